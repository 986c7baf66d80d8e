"""Words and marks, cut as the English Universal Dependencies treebanks cut them.

Markdown and HTML markup makes no token. Inline code and formulas make one token each.
"""

import re

from conspect.language.markup import simplified

Span = tuple[int, int]

# These stand before a name or an example, so their full stop ends no sentence.
_LEADING = """
    mr mrs ms dr drs prof st mt ft gen lt col sgt capt cmdr maj rev gov sen hon messrs vs cf viz
    eg ie approx
"""
LEADING_ABBREVIATIONS = _LEADING.split()
# These may also be the last word of a sentence.
_OTHER = """
    etc inc corp co ltd bros jr sr esq al dept univ assn ave blvd rd jan feb apr aug sep sept
    oct nov dec tues thurs fri ph.d resp incl
"""
OTHER_ABBREVIATIONS = _OTHER.split()
# These are abbreviations only before a number.
_NUMBER = "no nos fig figs eq eqs vol ch sec art pp ext ca mar jun jul tel mon wed sat sun"
NUMBER_ABBREVIATIONS = _NUMBER.split()

_PREFIXES = (
    "e|non|pre|anti|mid|re|post|co|over|pro|multi|ex|sub|semi|cross|neo|socio|counter|intra|inter|"
    "vice|micro|macro|un|de|ultra|pseudo|quasi|bi|tri|mis"
)
_FUSED = (
    r"can(?=not\b)|gon(?=na\b)|wan(?=na\b)|got(?=ta\b)|i(?=m\b|ve\b)|(?:that|what|there)(?=s\b)|"
    r"(?:do|does|did|ca|wo|is|was|are|ai|has|have|would|could|should)(?=nt\b)|you(?=re\b)"
)
_ABBREVIATED = "|".join(map(re.escape, LEADING_ABBREVIATIONS + OTHER_ABBREVIATIONS))
_CLITIC = r"(?:s|m|d|ll|ve|re)\b"
_UNITS = "[ap]m|[kmb]|bn|mm|cm|km|kg|ft|lbs?|[kmg]b|[kmg]?hz|mph"
_LETTER = r"[\w\u0300-\u036f\u00ad]"
_NOT_LAST = r"(?![\"'”’)\]]{0,3}\Z)"

_MARKUP = r"""
    (?<![\w*])\*{1,3}+(?=[^\s*]) | (?<=[^\s*])\*{1,3}+(?![\w*])                    # emphasis
  | !?\[(?=[^\[\]]{0,200}+\]\() | \]\([^()\s]{0,500}+(?:\ "[^"\n]{0,200}")?\)      # link
  | </?(?:a|b|i|u|p|em|br|hr|ul|ol|li|tr|td|th|div|img|pre|sub|sup|code|span|table|strong|h[1-6])
    (?:\s[^<>]{0,500}+)?/?>
  | \{[a-z]{2,12}\}(?=`) | (?::[a-z]{1,12}){1,2}:(?=`) | \\(?=[^\w\s])             # role, escape
  | [\x00-\x1f\x7f-\x9f\u00ad\u200b-\u200f\ufeff\ufffe]                            # invisible
"""

# The first branch that fits wins.
_TOKEN = rf"""
    (?i:{_FUSED})                                                   # can|not
  | [A-Za-z]++(?=[;)?!"\s,]|\.?\Z)
  | ``[^`\s][^`\n]{{0,120}}`` | (?<![\w`])`[^`\n]{{1,120}}`(?!`)    # code
  | \$[^\s\d$](?:[^$\n]{{0,120}}[^\s$])?\$(?!\w)                    # formula
  | (?i:https?://|ftp://|www\.)[^\s<>"]{{0,2000}}[^\s<>".,;:!?)\]'*]
  | \w[\w.+-]{{0,63}}+@\w++(?:[.-]\w++)*+
  | (?i:{_ABBREVIATED})\.(?!\w|\.\.){_NOT_LAST}                     # etc.
  | (?i:{"|".join(NUMBER_ABBREVIATIONS)})\.(?=\ ?\d)                # Fig. 3
  | (?:[A-Za-z]\.){{2,8}}(?!\w|\.\.){_NOT_LAST} | [A-Z]\.(?=\ )     # U.S., J. Smith
  | (?i:[a-z]{{1,8}}(?=n['’]t\b) | n['’]t\b | (?<=[\w.`])['’]{_CLITIC})
  | (?:\d{{3}}-){{1,2}}\d{{4}}\b | \d{{4}}-\d\d-\d\d\b | \d\d?/\d\d?(?:/\d{{2,4}})?\b
  | \d++(?:[.,:]\d++)*+(?=(?i:{_UNITS})\b)                          # 10|km
  | \d++(?:[.,:]\d++)++\w*+ | (?<![\w.])\.\d++ | ['’]\d\ds?\b | \d++['’]s\b
  | [A-Za-z]\+\+(?!\w) | [A-Z]\#(?!\w) | [A-Z]{{1,2}}&[A-Z]\b | (?i:[bw]/[co]\b|w/)
  | (?i:(?:{_PREFIXES})-(?=[a-z]))?{_LETTER}++                      # non-stop, main.c, O'Neil
    (?:(?:\.(?=[a-z\d]|[A-Z]{{1,3}}\b)|['’](?!(?i:{_CLITIC}))){_LETTER}++)*+
  | [:;=]-?[()DP](?!\w) | \^_\^ | [.!?]++ | -> | [<>!=]=
  | [()\[\]{{}}"] | (?P<mark>\S)(?P=mark)*+
"""

# Nine tokens in ten. This only saves time: it passes over words that end as fused ones do.
_PLAIN = r"[A-Za-z][a-z]*+(?=[\s,]|\.\Z)(?<!nt|ot|na|ta|ts|[Ii]m)(?<![Ii]ve|res|ure)|,|\.\Z"

_PATTERN = re.compile(rf"\s*+(?:({_PLAIN})|(?:{_MARKUP})|({_TOKEN})|\Z)", re.VERBOSE)


def tokenize(text: str, start: int = 0, end: int | None = None) -> list[Span]:
    """The tokens of the sentence `text[start:end]`, as offsets in `text`."""
    matches = _PATTERN.finditer(simplified(text, start, len(text) if end is None else end))
    spans = [match.span(match.lastindex) for match in matches if match.lastindex]
    return [(start + first, start + last) for first, last in spans]


def is_literal(word: str) -> bool:
    """Whether a token is inline code or a formula."""
    return word[0] in "`$" and word[-1] == word[0] and bool(word.strip("`$"))
