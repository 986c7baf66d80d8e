"""Sentence compression: the words that state one clause, by pruning the dependency tree.

Nothing is reworded, and whatever denies or qualifies the clause stays.
"""

from __future__ import annotations

import re
from collections.abc import Iterable

from conspect.concepts.generic import word_set
from conspect.concepts.statements.factuality import GRANTING, NEGATIVES, WHENEVER, limits, retracts
from conspect.concepts.syntax import SUBJECTS, DependencyTree

CONNECTIVES = word_set(
    """
    accordingly additionally again also besides consequently conversely finally first furthermore
    hence however indeed instead lastly likewise meanwhile moreover nevertheless nonetheless notably
    rather second similarly so specifically then therefore third though thus yet
    """
)
_LINKING_NOUNS = word_set("example instance addition contrast word hand short fact course result")
_JOINING = GRANTING | word_set("and but that so yet")
_BEFORE_A_PHRASE = word_set(", a an the of or and as")
_BEFORE_A_VALUE = word_set(", : = array interval list range reference shape size value vector")
_BEFORE_A_CITATION = ("NOUN", "PROPN", "ADJ", "ADV", "PUNCT")
_RESTRICTING = word_set(
    """
    after apart assuming before but except excluding if not only provided since unless until up when
    where while without
    """
)
_BOUNDING = re.compile(r"\((?:\w+ than|at (?:least|most)|with the exception|subject to)\b")
_ADDED = ("appos", "acl:relcl", "advcl:relcl")
_REMARKS = frozenset({*_ADDED, "discourse"})
_SUBORDINATE = ("acl:relcl", "advcl:relcl", "advcl", "ccomp")
# As in "reticulum (ER)-anchored", and a call that is written "max (a, b)".
_OF_A_NAME = re.compile(r"\((?:[^()]{1,40}\)-\w|(?:[a-z_]\w*|[A-Z])(?:, \w+)*\))")
_CITATION = re.compile(  # such as [4, 13] and [Bowers 2002], and not "a[1]" or the range [0, 1]
    r"(?<=[\s.,;”\"])\[(?:[1-9]\d{0,2}(?:\s?[,–-]\s?\d{1,3})*"
    r"|[A-Z][^\[\]]{1,40}(?:19|20)\d\d[a-z]?)\](?!_)"  # `spelled` drops those of reST
)
_EDGE_MARKS = word_set(", ; : . ! - -- --- – — :: .. ... ....")


def compressed(
    tree: DependencyTree, head: int, scope: int, needed: Iterable[int]
) -> list[tuple[int, int]]:
    """The first and last token of each run that states the clause at `head` within `scope`."""
    path = [head]
    while path[-1] != scope:
        path.append(tree.tokens[path[-1]].head)
    kept, waiting = set(path), []
    for at in path:
        children = [child for child in tree.children[at] if child not in path]
        if any(_can_bypass(tree, at, later) for later in tree.under(at, "conj") if later in path):
            kept.remove(at)  # with what follows it: only what is before it is shared
            children = [child for child in children if child < at]
        waiting += [child for child in children if not _is_aside(tree, child, at == scope)]
    for at in waiting:
        for child in tree.children[at]:
            if tree.deprels[child] not in _REMARKS or not _is_remark(tree, child):
                waiting.append(child)
    kept.update(waiting)
    for at in path[:-1]:
        if tree.tokens[at].head not in kept:
            kept -= set(tree.under(at, "cc", "punct"))
    kept.update(needed)
    return _runs(tree, kept, _bracketed(tree, head) | _cited(tree))


def core_of(tree: DependencyTree, inside: list[int]) -> list[int]:
    """A phrase up to the remark that a comma or bracket adds to it: "Acme" of "Acme, a bank"."""
    for at in inside:
        if tree.deprels[at] in _ADDED and tree.tokens[at].head in inside and _is_remark(tree, at):
            before = [one for one in inside if one < tree.subtree(at)[0]]
            while before and tree.words[before[-1]] in (*_EDGE_MARKS, "("):
                before.pop()
            return before or inside
    return inside


def _can_bypass(tree: DependencyTree, first: int, later: int) -> bool:
    """Whether "A bought B and sold C" can be cut to "A sold C"."""
    plain = tree.lemmas_under(later, "cc") in (["and"], []) and tree.tokens[first].upos == "VERB"
    negated = NEGATIVES.intersection(tree.lemmas[at] for at in tree.children[first])
    same_form = tree.tokens[first].xpos == tree.tokens[later].xpos
    own = tree.under(later, "aux", "aux:pass", "cop", *SUBJECTS)
    return plain and same_form and not negated and not own


def _is_aside(tree: DependencyTree, at: int, outermost: bool) -> bool:
    """Whether a dependent of the clause, or of one around it, can be left out."""
    token, word = tree.tokens[at], tree.lemmas[at]
    if token.deprel in _REMARKS:
        return _is_remark(tree, at)
    if at and tree.opens_option(at - 1):
        return False
    if token.deprel in ("conj", "parataxis"):
        clause = bool(tree.under(at, "cop", *SUBJECTS)) or token.upos in ("VERB", "AUX")
        complete = token.deprel == "conj" or tree.under(at, "obj", "obl", "cop", "xcomp", "ccomp")
        parts = clause and bool(complete) and "or" not in tree.lemmas_under(at, "cc")
        parts = parts and "not only" not in " ".join(tree.words[:at])
        parts = parts and not (token.deprel == "conj" and _completes(tree, at))
        return parts or (token.deprel == "parataxis" and not clause)
    if token.deprel == "advcl":
        marks = tree.lemmas_under(at, "mark")
        granted = GRANTING.intersection(marks) - {"as", "after"} and tree.is_set_off(at)
        if marks == ["as"] and token.xpos == "VBN" and not tree.is_finite(at):  # "as noted above"
            return tree.is_set_off(at) or tree.subtree(at)[0] == 0
        marked = marks or WHENEVER.intersection(tree.lemmas_under(at, "advmod"))
        return bool(granted) or (not marked and token.xpos == "VBG" and tree.is_set_off(at))
    if token.deprel == "obl":
        return word in _LINKING_NOUNS and "," in (tree.word(at + 1), tree.word(at - 2))
    if token.deprel == "advmod":
        opening = at == 0 or "," in (tree.word(at - 1), tree.word(at + 1))
        return (
            word in CONNECTIVES and (opening or (word == "also" and "only" not in tree.words))
        ) or (outermost and word == "when")
    opens = outermost and token.deprel in ("cc", "mark") and at <= tree.subtree(token.head)[0] + 1
    return opens and word in _JOINING


def _completes(tree: DependencyTree, at: int) -> bool:
    """Whether the first clause would be garbled, or say more, without this conjunct."""
    paired = "neither" in tree.lemmas_under(tree.tokens[at].head, "cc:preconj", "advmod")
    return paired or limits(tree, at) or _may_join_less(tree, at) or _may_own_more(tree, at)


def _may_join_less(tree: DependencyTree, at: int) -> bool:
    """Whether "and" could join the clause to something inside the first one, and not to all of it.

    It does in "a chart where bins are drawn and points are counted", whatever the parse says.
    """
    if tree.lemmas_under(at, "cc") != ["and"]:
        return False
    first, opening = tree.tokens[at].head, tree.subtree(at)[0]
    inner = (
        one
        for one in range(first + 1, opening)
        if tree.tokens[one].deprel in _SUBORDINATE and tree.is_finite(one)
    )
    nouns = tree.words[opening] == "and" and tree.tokens[opening - 1].upos in ("NOUN", "PROPN")
    subjects = nouns and bool(tree.under(at, *SUBJECTS))  # "by supply and demand sets prices"
    return subjects or any(
        tree.deprels[one] not in _ADDED or not _is_remark(tree, one) for one in inner
    )


def _may_own_more(tree: DependencyTree, at: int) -> bool:
    """Whether what follows two passives may be the second's alone: "exiled and replaced by X"."""
    first = tree.tokens[at].head
    adjacent = tree.subtree(at)[0] == first + 1 and not tree.under(at, "aux", "aux:pass")
    return adjacent and tree.tokens[first].xpos == tree.tokens[at].xpos == "VBN"


def _is_remark(tree: DependencyTree, at: int) -> bool:
    token = tree.tokens[at]
    if token.deprel == "discourse":  # a number with no mark after it is part of a name
        return not tree.words[at].isdigit() or not tree.word(at + 1).isalpha()
    if not tree.is_set_off(at) or retracts(tree, at):
        return False
    opening = tree.subtree(at)[:2]
    if _opens_a_part(tree, opening[0]) or _opens_a_part(tree, opening[0] - 1):
        return False
    if token.deprel == "appos":  # which may be an item of a list: "a number, string or name"
        listed = tree.under(at, "conj") or tree.under(token.head, "conj")[-1:] > [at]
        listed = listed or _goes_on(tree, tree.subtree(at)[-1])
        return not listed or tree.words[opening[0]] == "("
    return all(tree.words[one] != "that" for one in opening)  # which only restricts


def _goes_on(tree: DependencyTree, last: int) -> bool:
    """Whether a comma and a noun follow, as they do "Saturation" in "Hue, Saturation, Value"."""
    after = last + 1 + (tree.words[last] != ",")
    is_noun = after < len(tree.tokens) and tree.tokens[after].upos in ("NOUN", "PROPN")
    return is_noun and tree.words[after - 1] == ","


def _bracketed(tree: DependencyTree, head: int) -> set[int]:
    """The tokens in round brackets that add a remark. A clause in them loses just the marks."""
    found: set[int] = set()
    opened = None
    for at, word in enumerate(tree.words if "(" in tree.words else ()):
        if word == "(":
            opened = at
        elif word == ")" and opened is not None:
            if not _opens_a_part(tree, opened):
                found.update((opened, at) if opened < head < at else range(opened, at + 1))
            opened = None
    if opened is not None:  # and closed in a later sentence
        found.update([opened] if opened < head else range(opened, len(tree.words)))
    return found


def _cited(tree: DependencyTree) -> set[int]:
    """The tokens of citations that follow a word. The one of "in [3]" is part of its sentence."""
    found: set[int] = set()
    for citation in _CITATION.finditer(tree.text, tree.sentence.start + 1, tree.sentence.end):
        inside = tree.between(*citation.span())
        follows = inside and tree.tokens[inside[0] - 1].upos in _BEFORE_A_CITATION
        if follows and tree.word(inside[0] - 1) not in _BEFORE_A_VALUE:
            found.update(inside)
    return found


def _opens_a_part(tree: DependencyTree, at: int) -> bool:
    """Whether a bracket is needed, as in "f(x)", "a (x, y) pair", "0 (off)" and "(up to 9)"."""
    if at <= 0 or tree.words[at] != "(":
        return False
    start = tree.tokens[at].start
    attached = not tree.text[start - 1].isspace() or bool(_OF_A_NAME.match(tree.text, start))
    awaited = tree.words[at - 1] in _BEFORE_A_PHRASE or tree.words[at - 1].isdigit()
    restricts = tree.word(at + 1) in _RESTRICTING or bool(_BOUNDING.match(tree.text, start))
    return attached or awaited or restricts


def _runs(tree: DependencyTree, kept: set[int], bracketed: set[int]) -> list[tuple[int, int]]:
    """Stretches with no mark at a cut, but for a semicolon, and a list's comma after brackets."""
    runs: list[list[int]] = []
    for at in sorted(kept - bracketed):
        if runs and runs[-1][-1] == at - 1:
            runs[-1].append(at)
        elif (tree.words[at] not in _EDGE_MARKS or tree.opens_option(at)) or (
            runs and (tree.words[at] == ";" or bracketed.issuperset(range(runs[-1][-1] + 1, at)))
        ):
            runs.append([at])
    for run in runs:
        while run and tree.words[run[-1]] in _EDGE_MARKS:
            run.pop()
    return [(run[0], run[-1]) for run in runs if run]
