"""How unlikely is it that someone who meant one word typed another? Costs are in nats."""

from __future__ import annotations

VOWELS = frozenset("aeiou")

DROPPED_VOWEL = 2.0
DROPPED_DOUBLE = 2.0
DROPPED_LETTER = 4.5
DOUBLED_LETTER = 3.5
EXTRA_LETTER = 6.0
SWAPPED_LETTERS = 3.5
OTHER_VOWEL = 4.0
SIMILAR_LETTER = 5.5  # a neighbouring key, or a letter that can make the same sound
OTHER_LETTER = 8.0
WRONG_START = 3.0  # people rarely get the first letter wrong
CLIPPED = 4.5  # `marg` for `marginal`
SHORTEST_CLIPPING = 3
DROPPED_G = 1.0  # `workin`

_KEYBOARD = ("qwertyuiop", "asdfghjkl", "zxcvbnm")
_SIMILAR = {
    frozenset(pair)
    for line in (*_KEYBOARD, *map("".join, zip(*_KEYBOARD, strict=False)), "kcsz", "iy", "gj")
    for pair in zip(line, line[1:], strict=False)  # noqa: RUF007
}


def slip_cost(typed: str, meant: str) -> float:
    """The cheapest series of slips that turns `meant` into `typed`: a weighted edit distance."""
    if meant == f"{typed}g" and typed.endswith("in"):
        return DROPPED_G
    cost = _edit_cost(typed, meant) + WRONG_START * (typed[0] != meant[0])
    if len(typed) >= SHORTEST_CLIPPING and meant.startswith(typed):
        return min(cost, CLIPPED)
    return cost


def _edit_cost(typed: str, meant: str) -> float:
    drops = [_drop_cost(meant, at) for at in range(len(meant))]
    rows = [[sum(drops[:length]) for length in range(len(meant) + 1)]]
    for i, letter in enumerate(typed):
        extra = DOUBLED_LETTER if i and letter == typed[i - 1] else EXTRA_LETTER
        above = rows[-1]
        row = [above[0] + extra]
        for j, wanted in enumerate(meant):
            best = min(
                above[j + 1] + extra, row[j] + drops[j], above[j] + _change_cost(letter, wanted)
            )
            if i and j and letter == meant[j - 1] and typed[i - 1] == wanted:
                best = min(best, rows[-2][j - 1] + SWAPPED_LETTERS)
            row.append(best)
        rows.append(row)
    return rows[-1][-1]


def _drop_cost(word: str, at: int) -> float:
    if at and word[at] == word[at - 1]:
        return DROPPED_DOUBLE
    return DROPPED_VOWEL if word[at] in VOWELS else DROPPED_LETTER


def _change_cost(letter: str, wanted: str) -> float:
    if letter == wanted:
        return 0.0
    if letter in VOWELS and wanted in VOWELS:
        return OTHER_VOWEL
    return SIMILAR_LETTER if frozenset((letter, wanted)) in _SIMILAR else OTHER_LETTER
