"""English words that any subject uses, and that therefore name no subject's concepts."""

import re

_SYMBOL = re.compile(r"[A-Za-z][a-z]?\d*\W?")


def _words(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


QUANTITIES = _words(
    """
    amount billion bit bunch combination couple deal dozen example group half handful hundred kind
    lot majority million number pair part percent percentage piece plenty portion quarter range
    rest series set sort third thousand trillion type unit variety version
    """
)
"""Nouns that measure or sample what follows "of", as in "a number of firms"."""

GENERIC_NOUNS = QUANTITIES | _words(
    """
    ability addition answer approach article aspect attention author basis beginning bottom case
    cause century challenge change chapter choice circumstance column comparison concept
    conclusion consequence context contrast course day decade decline decrease definition degree
    description detail diagram difference direction discussion effect end everybody exercise
    explanation extent fact factor feature fig figure focus form front glossary goal hand hour
    idea illustration impact implementation importance increase instance introduction issue item
    key left lesson level line link look manner matter meaning method middle minute module moment
    month name need nobody note nothing objective one opposite option order outcome outline
    overview page panel paper paragraph pattern people period person perspective place point
    possibility problem purpose question reader reason reduction reference regard relation
    relationship respect result right rise role row scenario second section sense side situation
    size slide solution somebody start step study stuff subject summary table task term text thing
    time today top topic total turn use video view way week word work world year yesterday
    """
)
"""Nouns that mean little alone. They still count inside a term, such as "price level"."""

LOOSE_MODIFIERS = _words(
    """
    able actual additional appropriate big certain corresponding current different due entire
    especially exact existing extra extremely fairly few first following former further given good
    great greater higher highly important individual initial interesting key large last latter
    least less likely little lower main major multiple necessary new next numerous old only
    original overall particular possible previous really recent relatively relevant respective
    resulting second separate several significant similar simple small so-called specific
    substantial third typical useful usual usually various whole
    """
)
"""Modifiers that point or judge, and so seldom belong to a name."""

SUPPORT_VERBS = _words(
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
