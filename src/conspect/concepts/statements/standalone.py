"""Whether a statement holds out of its context: one that may not is kept out of overviews."""

from __future__ import annotations

import re
from collections.abc import Sequence

from conspect.concepts.classifiers import Features
from conspect.concepts.context import SentenceInContext
from conspect.concepts.generic import SUPPORT_VERBS, word_set
from conspect.concepts.syntax import SUBJECTS

POINTING = word_set(
    """
    it its they their them he his him she her this that these those such we our us i my you your
    former latter following above below other others another same both here there
    """
)
VAGUE = word_set(
    "additional certain different few many more most one particular several some various"
)
_DEICTIC = word_set("this these those here otherwise we our us i me my aforementioned subsequent")
_POINTING_BACK = re.compile(
    # Phrases that stand for something said before:
    r"\b(?:the (?:other|latter|former|following|two|first|second|third|last|next|previous)"
    r"|(?<!of )the same(?!.* as )|^an? (?:second|third|final|last)|^\w+ another|any other|preceding"
    r"|both (?!.*\band\b)|the (?:present|proposed|resulting)|at the (?:time|point)"
    r"|such (?!as )|(?:similar|related)(?! to)|additional(?:ly)?|further|in question"
    r"|them|(?:for|of|to|in|on|with|from|by) it|(?:above|below)(?! (?:an?|the|its|their|\d+)\b)"
    # Words that link the sentence to the last one, or to the next:
    r"|again|then|later|earlier|thus|hence|therefore|accordingly|in turn|as usual|in addition"
    r"|as follows|(?:as well|so|too|instead|as a result|i\.e|e\.g)$"
    # References to the document itself:
    r"|^as you|the (?:example|figure)|the (?:book|chapter|table|text|video) \w+(?:s|ed) ,"
    r"|(?:appendix|chapter|example|figure|listing|section|step|table)s? (?:\d+|[b-z]))\b"
)
_RUN_ON = re.compile(r"\s(?:[a-z]+\s[A-Z]|etc)\.\s+[A-Z][a-z]+\s[a-z]")  # "in C. Each file is"
_FORMULA = re.compile(r"\\[(\[]")  # whose symbols the text around it has introduced
_LABEL = re.compile(r'["“][^"”]+["”] (?!is\b|are\b)')  # of an option: "Size" sets the width
_CONTINUING = re.compile(r"\W*(?:As a result|Then|Now|Next|Later|In (?:this|that|either)|Here)\b")


def points_elsewhere(tree: SentenceInContext, kept: Sequence[int]) -> bool:
    """Whether these tokens have a word that only the context can explain, or announce a list."""
    words = [tree.words[at] for at in kept]
    if any(tree.words[at] == "that" and _is_demonstrative(tree, at) for at in kept):
        return True
    if not _DEICTIC.isdisjoint(words) or tree.words[-1].endswith(":"):
        return True
    if tree.word(kept[-1] + 1) == ":" and _only_counts(tree, kept[-1]):
        return True
    subject = min((at for at in kept if tree.deprels[at] in SUBJECTS), default=0)
    fronted = (at for at in kept if at < subject and tree.words[at] != "your")
    if any(tree.tokens[at].xpos == "PRP$" for at in fronted):  # "In their approach, …"
        return True
    opening = tree.tokens[kept[0]]
    if opening.deprel == "case" and tree.under(opening.head, "cop"):  # "On the right is a list"
        return True
    start, end = tree.sentence.start, tree.sentence.end
    if _CONTINUING.match(tree.text, start) or _LABEL.match(tree.text, opening.start):
        return True
    if _FORMULA.search(tree.text, start, end):
        return True
    return _POINTING_BACK.search(" ".join(words)) is not None


def _is_demonstrative(tree: SentenceInContext, at: int) -> bool:
    """Whether "that" points, as in "at that price". After a noun, it opens a clause."""
    after_noun = at > 0 and tree.tokens[at - 1].upos in ("NOUN", "PRON")
    return tree.tokens[at].xpos == "DT" and not after_noun


def is_broken(tree: SentenceInContext, kept: Sequence[int]) -> bool:
    """Whether these tokens are less than one whole clause, or more."""
    words = [tree.words[at] for at in kept]
    first, last = tree.tokens[kept[0]], tree.tokens[kept[-1]]
    if not {";", ".."}.isdisjoint(words) or (words[0] in ("if", "unless") and "," not in words):
        return True
    if tree.words[0] in (",", "-", "."):  # the sentence lost its beginning
        return True
    if tree.is_cut_off(kept) or _RUN_ON.search(tree.text, first.start, last.end):
        return True
    unopened = first.upos in ("PUNCT", "SYM", "CCONJ") and words[0] not in '"“'
    return unopened or last.upos in ("ADP", "AUX", "CCONJ", "DET", "SCONJ")


def is_pronominal(tree: SentenceInContext, span: tuple[int, int], head: int, agent: bool) -> bool:
    """Whether an argument is a pronoun, or opens with one. An object's "its" is the agent's."""
    opening = {tree.words[at] for at in tree.between(*span)[:2] if at <= head}
    opening -= set() if agent else {"its", "their"}
    return tree.tokens[head].upos == "PRON" or bool(opening & POINTING)


def statement_features(
    tree: SentenceInContext, kept: Sequence[int], top: int, agent: int, object: int
) -> Features:
    """What the classifier reads of the clause at `top`. A missing argument's head is -1."""
    names = {*tree.place_features, *tree.word_features(kept), *_cuts(tree, kept, top)}
    names.update(f"has {tree.kind(at)}" for at in kept)
    for role, head in (("agent", agent), ("object", object)):
        names.update(tree.phrase_features(role, head) if head >= 0 else [f"no {role}"])
    words, clause = [tree.words[at] for at in kept], tree.tokens[top]
    compares = any(tree.tokens[at].xpos in ("JJR", "RBR") for at in kept)
    subject = next(iter(tree.under(top, *SUBJECTS)), agent)
    determiner = " ".join(tree.lemmas_under(subject, "det")[:1]) or tree.tokens[subject].xpos
    verb = "copula" if tree.under(top, "cop") else clause.xpos
    named = tree.lemmas_of(tree.subtree(subject), "PROPN")
    complements = [*tree.under(top, "obj", "obl"), *[object] * (object >= 0)]
    holds = {
        f"{determiner} before {verb}": True,
        "fronted phrase": kept[0] < tree.subtree(subject)[0],
        "disagrees": _disagrees(tree, subject, top),
        "vague": not VAGUE.isdisjoint(words),
        "counts things": any(tree.tokens[at].deprel == "nummod" for at in kept),
        "announces": ":" not in words and any(_only_counts(tree, at) for at in complements),
        "embedded": clause.deprel not in ("root", "conj"),
        "hypothetical": "would" in tree.lemmas_under(top, "aux"),
        "capital verb": clause.upos == "VERB" and tree.text[clause.start].isupper(),
        "judges": tree.judges(kept),
        f"predicate {clause.xpos}": True,
        f"clause {clause.deprel}": True,
        f"begins with {tree.tokens[kept[0]].xpos}": True,
        f"ends with {tree.tokens[kept[-1]].xpos}": True,
        "past": tree.is_past(top),
        "past, of no name": tree.is_past(top) and not named,
        "other things": "other" in words and not {"each", "than", "unlike", "like"} & {*words},
        "support verb": tree.lemmas[top] in SUPPORT_VERBS,
        "compares with nothing": compares and "than" not in words,
    }
    slots = {
        "predicate": [tree.lemmas[top]],
        "arguments": [tree.lemmas[head] for head in (agent, object) if head >= 0],
        "modifiers": tree.lemmas_of(kept, "ADJ", "ADV"),
        "content": tree.lemmas_of(kept, "NOUN", "VERB"),
    }
    return Features(names | {name for name, held in holds.items() if held}, slots)


def _disagrees(tree: SentenceInContext, subject: int, top: int) -> bool:
    """Whether a subject and its verb differ in number, as they do after a slip or a wrong parse."""
    verbs = {tree.tokens[at].xpos for at in (top, *tree.under(top, "aux", "aux:pass", "cop"))}
    plural = tree.tokens[subject].xpos.endswith("S") or tree.under(subject, "conj")
    return ("VBZ" if plural else "VBP") in verbs


def _only_counts(tree: SentenceInContext, noun: int) -> bool:
    """Whether a phrase such as "two main forms" says how many there are, and not which."""
    vague = VAGUE.intersection(tree.lemmas_under(noun, "amod", "det"))
    counted = vague or tree.under(noun, "nummod")
    return bool(counted) and not tree.under(noun, "nmod", "acl", "acl:relcl", "appos")


def _cuts(tree: SentenceInContext, kept: Sequence[int], top: int) -> set[str]:
    """What compression left out: each cut is a chance that the parse was wrong."""
    inside, cuts = set(kept), set()
    for at, token in enumerate(tree.tokens):
        if at not in inside and token.head in inside and token.deprel != "punct":
            cuts.add(f"cut {token.deprel} {'before' if at < top else 'after'}")
        if kept[0] < at < kept[-1] and at not in inside and tree.words[at] == ",":
            cuts.add("cut inside")
        if at not in inside and token.deprel == "appos" and tree.word(tree.subtree(at)[0]) != "(":
            cuts.add("cut a phrase after a comma")
    if tree.root not in inside:
        cuts.add("cut root")
    if any(cut.split()[1] in ("conj", "appos", "parataxis", "root") for cut in cuts):
        cuts.add("cut a clause or an item")
    return {*cuts, f"cut at '{tree.word(kept[-1] + 1)[:1]}'"} if cuts else {"whole"}
