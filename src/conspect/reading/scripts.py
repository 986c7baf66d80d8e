"""Superscripts and subscripts, written so that 10⁶ does not become 106.

A reader wraps each raised or lowered run with `marked`, and `spell_scripts` writes them out once
the line is whole, since one exponent is often several runs.
"""

import re
from typing import Literal

Position = Literal["", "super", "sub"]

LONGEST = 30  # characters; a longer run is only small type
POSITIONS: dict[str, Position] = {
    "superscript": "super",
    "subscript": "sub",
}  # as Office names them
SYMBOL_FONT = dict(
    zip(
        "-+=<>abgdeqlmprstfwDSW£³¥´¸¹»±°®",
        "−+=<>αβγδεθλμπρστφωΔΣΩ≤≥∞×÷≠≈±°→",
        strict=True,
    )
)
"""What the commoner letters of the Symbol font draw."""

_OPENERS = {"super": "\ufdd0", "sub": "\ufdd1"}  # Unicode keeps these for programs' own use
_CLOSER = "\ufdd2"
_RUNS = re.compile("([\ufdd0\ufdd1])[^\ufdd0-\ufdd2]*+(?:\ufdd2\\1[^\ufdd0-\ufdd2]*+)*+\ufdd2?")
_UNMARKED = dict.fromkeys(range(0xFDD0, 0xFDD3))
_PLAIN = "0123456789+-−–=()"
_SMALL = {
    "\ufdd0": str.maketrans(_PLAIN, "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻⁼⁽⁾"),
    "\ufdd1": str.maketrans(_PLAIN, "₀₁₂₃₄₅₆₇₈₉₊₋₋₋₌₍₎"),
}
_NUMERIC = re.compile(r"[-−–+=()0-9]+(?:[,*†‡∗] ?[-–0-9]*)*")
_ENDING = re.compile(r"st|nd|rd|th|er|re|e|ème|TM|\W+|\[.*\]")  # 1st, ®, [3]: clear as they are


def marked(text: str, position: Position) -> str:
    """A run of text with its position noted."""
    return _OPENERS[position] + text + _CLOSER if position and text else text


def spell_scripts(text: str) -> str:
    """Marked runs as Unicode's small digits and signs, or else as TeX has them: `x^{n}`."""
    if "\ufdd0" not in text and "\ufdd1" not in text:
        return text.replace(_CLOSER, "")
    return _RUNS.sub(_spelled, text).replace(_CLOSER, "")


def _spelled(runs: re.Match[str]) -> str:
    whole = runs[0].translate(_UNMARKED)
    script, raised = whole.strip(), runs[1] == _OPENERS["super"]
    if _NUMERIC.fullmatch(script):
        return whole.translate(_SMALL[runs[1]])
    if not script or len(script) > LONGEST or (raised and _ENDING.fullmatch(script)):
        return whole
    return whole.replace(script, f"{'^' if raised else '_'}{{{script}}}")
