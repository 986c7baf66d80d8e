"""Words and marks, cut as the English Universal Dependencies treebanks cut them.

Markdown and HTML markup makes no token. Inline code and formulas make one token each.
"""

import re

Span = tuple[int, int]

# These stand before a name or an example, so their full stop ends no sentence.
LEADING_ABBREVIATIONS = [
    "mr",
    "mrs",
    "ms",
    "dr",
    "drs",
    "prof",
    "st",
    "mt",
    "ft",
    "gen",
    "lt",
    "col",
    "sgt",
    "capt",
    "cmdr",
    "maj",
    "rev",
    "gov",
    "sen",
    "hon",
    "messrs",
    "vs",
    "cf",
    "viz",
    "approx",
]
# These may also be the last word of a sentence.
OTHER_ABBREVIATIONS = [
    "etc",
    "inc",
    "corp",
    "co",
    "ltd",
    "bros",
    "jr",
    "sr",
    "esq",
    "al",
    "dept",
    "univ",
    "assn",
    "ave",
    "blvd",
    "rd",
    "jan",
    "feb",
    "apr",
    "aug",
    "sep",
    "sept",
    "oct",
    "nov",
    "dec",
    "tues",
    "thurs",
    "fri",
    "ph.d",
    "resp",
    "incl",
]
# These are abbreviations only before a number.
NUMBER_ABBREVIATIONS = [
    "no",
    "nos",
    "fig",
    "figs",
    "eq",
    "eqs",
    "vol",
    "ch",
    "sec",
    "art",
    "pp",
    "ext",
    "ca",
    "mar",
    "jun",
    "jul",
    "tel",
]

_PREFIXES = (
    "e|non|pre|anti|mid|re|post|co|over|pro|multi|ex|sub|semi|cross|neo|socio|counter|intra|inter|"
    "vice|micro|macro|un|de|ultra|pseudo|quasi|bi|tri|mis"
)
_FUSED = (
    r"can(?=not\b)|gon(?=na\b)|wan(?=na\b)|got(?=ta\b)|i(?=m\b|ve\b)|(?:that|what|there)(?=s\b)|"
    r"(?:do|does|did|ca|wo|is|was|are|ai|has|have|would|could|should)(?=nt\b)|you(?=re\b)"
)
_LETTER = r"[\w\u0300-\u036f\u00ad]"
_NOT_LAST = r"(?![\"'”’)\]]{0,3}\Z)"

_MARKUP = r"""
    (?<![\w*])\*{1,3}+(?=[^\s*]) | (?<=[^\s*])\*{1,3}+(?![\w*])
  | !?\[(?=[^\[\]]{0,200}+\]\() | \]\([^()\s]{0,500}+(?:\ "[^"\n]{0,200}")?\)
  | </?(?:a|b|i|u|p|em|br|hr|ul|ol|li|tr|td|th|div|img|pre|sub|sup|code|span|table|strong|h[1-6])
    (?:\s[^<>]{0,500}+)?/?>
  | \{[a-z]{2,12}\}(?=`) | \\(?=[^\w\s])
  | [\x00-\x1f\x7f-\x9f\u00ad\u200b-\u200f\ufeff\ufffe]
"""

_TOKEN = rf"""
    (?i:{_FUSED})
  | [A-Za-z]++(?=[\s,;)?!"]|\Z)
  | ,
  | ``[^`\s][^`\n]{{0,120}}`` | (?<!\w)`[^`\n]{{1,120}}`(?!`)
  | \$[^\s\d$](?:[^$\n]{{0,120}}[^\s$])?\$(?!\w)
  | (?i:https?://|ftp://|www\.)[^\s<>"]{{0,2000}}[^\s<>".,;:!?)\]'*]
  | \w[\w.+-]{{0,63}}+@\w++(?:[.-]\w++)*+
  | (?i:{"|".join(map(re.escape, LEADING_ABBREVIATIONS + OTHER_ABBREVIATIONS))})\.(?![\w.]){_NOT_LAST}
  | (?i:{"|".join(NUMBER_ABBREVIATIONS)})\.(?=\ ?\d)
  | (?:[A-Za-z]\.){{2,8}}(?![\w.]){_NOT_LAST} | [A-Z]\.(?=\ )
  | (?i:[a-z]{{1,8}}(?=n['’]t\b) | n['’]t\b | (?<=[\w.`])['’](?:s|m|d|ll|ve|re)\b)
  | \d{{3}}-\d{{3}}-\d{{4}}\b | \d{{3}}-\d{{4}}\b | \d{{4}}-\d\d-\d\d\b | \d\d?/\d\d?(?:/\d{{2,4}})?\b
  | \d++(?:[.,:]\d++)*+(?=(?i:[ap]m|[kmb]|bn|mm|cm|km|kg|ft|lbs?|[kmg]b|[kmg]?hz|mph)\b)
  | \d++(?:[.,:]\d++)++\w*+ | (?<![\w.])\.\d++ | ['’]\d\ds?\b | \d++['’]s\b
  | [A-Za-z]\+\+(?!\w) | [A-Z]\#(?!\w) | [A-Z]{{1,2}}&[A-Z]\b | (?i:[bw]/[co]\b|w/)
  | (?i:(?:{_PREFIXES})-(?=[a-z]))?{_LETTER}++
    (?:(?:\.(?=[a-z\d]|[A-Z]{{1,3}}\b)|['’](?!(?i:s|m|d|ll|ve|re)\b)){_LETTER}++)*+
  | [:;=]-?[()DP](?!\w) | \^_\^ | [.!?]++ | -> | [<>!=]=
  | (?P<mark>\S)(?P=mark)*+(?<![()\[\]{{}}"]) | \S
"""

# The first branch is the common case, a plain word, tried before the rare ones.
_PATTERN = re.compile(rf"\s*+(?:(?![A-Za-z,])(?:{_MARKUP})|({_TOKEN})|\Z)", re.VERBOSE)


def tokenize(text: str, start: int = 0, end: int | None = None) -> list[Span]:
    """The tokens of the sentence `text[start:end]`, as offsets in `text`."""
    matches = _PATTERN.finditer(text, start, len(text) if end is None else end)
    return [match.span(1) for match in matches if match.lastindex]


def is_literal(word: str) -> bool:
    """Whether a token is inline code or a formula."""
    return word[0] in "`$" and word[-1] == word[0] and bool(word.strip("`$"))
