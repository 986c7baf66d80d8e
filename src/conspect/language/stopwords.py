"""English function words. They are indexed, but count only where a query needs them."""

STOP_WORDS = frozenset(
    """
    a an the this that these those some any each every either neither both all another such
    i me my mine myself we us our ours ourselves you your yours yourself yourselves
    he him his himself she her hers herself it its itself they them their theirs themselves
    who whom whose which what whatever whichever when where why how whether
    am is are was were be been being have has had having do does did doing
    can could may might must shall should will would ought cannot
    i'm i've i'd i'll we're we've we'd we'll you're you've you'd you'll he's she's it's
    they're they've they'd they'll that's there's here's what's who's how's where's let's
    isn't aren't wasn't weren't hasn't haven't hadn't doesn't don't didn't
    can't couldn't mustn't shouldn't won't wouldn't
    about above across after against along among around as at before below between beyond by
    during for from in into of off on onto out over per since than through throughout
    to toward towards under until up upon via with within without
    and or but nor so yet if because although though while whereas unless
    not no also too very just only even ever again already still quite rather
    then there here thus hence therefore however moreover thereby
    more most much many other others own same
    anyone anything someone something everyone everything etc e.g i.e
    """.split()  # noqa: SIM905
)
