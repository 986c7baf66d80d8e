"""English words that any subject uses, and that therefore name no subject's concepts."""

import re

_SYMBOL = re.compile(r"[A-Za-z][a-z]?\d*\W?")


def word_set(listed: str) -> frozenset[str]:
    """The words of a list that white space separates."""
    return frozenset(listed.split())


QUANTITIES = word_set(
    """
    amount billion bit bunch combination couple deal dozen example group half handful hundred kind
    lot majority million number pair part percent percentage piece plenty portion quarter range
    rest series set sort third thousand trillion type unit variety version
    """
)
"""Nouns that measure or sample what follows "of", as in "a number of firms"."""

GENERIC_NOUNS = QUANTITIES | word_set(
    """
    ability addition answer approach article aspect attention author basis beginning bottom case
    cause century challenge change chapter choice circumstance cit column comparison concept
    conclusion consequence context contrast course criterion day decade decline decrease definition
    degree description detail diagram difference direction discussion effect end everybody exercise
    explanation extent fact factor feature fig fig. figure finding findings focus form front
    functionality glossary goal hand hour ibid idea illustration impact implementation importance
    increase instance introduction issue item key left lesson level line link look manner matter
    meaning method middle minute module moment month name need nobody note nothing objective one
    opposite option order outcome outline overview page panel paper paradigm paragraph pattern
    people period person perspective place point possibility problem purpose question reader reason
    reduction reference regard relation relationship requirement respect result right rise role row
    scenario second section sense side situation size slide solution somebody start step study stuff
    subject summary table task technique term text thing time today tool top topic total turn use
    video view way week word work world year yesterday
    """
)
"""Nouns that mean little alone. They still count inside a term, such as "price level"."""

LOOSE_MODIFIERS = word_set(
    """
    able actual additional appropriate big certain corresponding current different due entire
    especially exact existing extra extremely fairly few first following former further given good
    great greater higher highly important individual initial interesting key large last latter
    least less likely little lower main major multiple necessary new next numerous old only
    original overall particular possible previous proposed really recent relatively relevant
    respective resulting second separate several significant similar simple small so-called specific
    substantial third typical useful usual usually various whole
    """
)
"""Modifiers that point or judge, and so seldom belong to a name."""

EVALUATIONS = word_set(
    """
    actually also always analogous ancient another attractive bad big busy central challenging cheap
    common commonly convenient critical crucial currently dangerous different difficult dominant
    easy effective essential example excellent famous few final first fundamental good great handy
    hard however huge important indeed interesting just key last latter leading main major many more
    most much necessary never new next nice no not novel now obvious official often only other
    overall perhaps poor popular powerful predominant premier primary probably promising quite
    rather really recognised recognized rich same second serious significant similar so sometimes
    still such then therefore third thus too typical useful valuable very vital well
    """
)
"""Words that judge, rank or compare a thing, where a definition would classify it."""

LABELS = word_set(
    """
    answer attention author caution caveat copyright date default error example exception figure
    hint important input note notice output problem proof question reason remark result return
    see solution source status step summary table tip title todo update usage version warning
    """
)
"""Words that stand before a colon to label a remark, and not to be defined."""

SUPPORT_VERBS = word_set(
    """
    appear ask assume begin believe come consider continue describe discuss explain find follow
    get give go happen hope illustrate imagine keep know learn let like look mention need note
    notice put read recall remember say see seem show start suggest suppose take talk tell tend
    think try turn understand use want wish
    """
)
"""Verbs that carry a text along without stating anything about its subject."""


def names_nothing(key: str, spelling: str) -> bool:
    """Whether a term is made of generic nouns, or is a symbol such as "D0" or "Qs"."""
    words = (word for word in key.split() if word not in ("of", "to", "high", "low"))
    return GENERIC_NOUNS.issuperset(words) or _SYMBOL.fullmatch(spelling) is not None


def is_telling(key: str, spelling: str) -> bool:
    """Whether a word or term of any kind says something about a subject."""
    return not (names_nothing(key, spelling) or key in LOOSE_MODIFIERS or key in SUPPORT_VERBS)
