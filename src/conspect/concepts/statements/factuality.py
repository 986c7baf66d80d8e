"""Whether a sentence asserts one of its clauses, denies it, or only entertains it.

The path from the clause up to the root is read link by link. A clause under another predicate is
unasserted unless that predicate is known to entail it (Nairn, Condoravdi and Karttunen, 2006).
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field

from conspect.concepts.generic import word_set
from conspect.concepts.syntax import SUBJECTS, DependencyTree

NEGATIVES = word_set("not n't never neither nor without nowhere")
NOBODY = word_set("no none nobody nothing neither")
ADDING = word_set("only just simply merely solely purely exclusively")  # "not only" denies nothing
PARTIAL = word_set("always necessarily entirely completely fully usually often yet automatically")
NEAR_MISSES = word_set("almost nearly")
DOUBTS = word_set(
    """
    allegedly apparently arguably conceivably hardly hopefully hypothetically ideally likely maybe
    occasionally ostensibly perhaps possibly potentially presumably probably purportedly rarely
    reportedly reputedly scarcely seemingly seldom sometimes supposedly theoretically unlikely
    erroneously falsely incorrectly mistakenly wrongly
    """
)
SOURCES = word_set(
    """
    account analyst critic estimate expert legend official report rumor rumour source study witness
    """
)
CONDITIONS = word_set("if unless whether provided assuming suppose supposing")
GRANTING = word_set("because since although though whereas while as after despite")
WHENEVER = word_set("when whenever once where wherever")
ASKING = word_set("how why whether")  # which open a title that only raises a subject

# What a predicate says of the clause under it. "To" and "-ing" clauses first:
ACHIEVING = word_set("manage begin start continue keep happen cause force make lead go succeed end")
FAILING = word_set("fail refuse decline forget neglect avoid prevent stop cease")
# Then "that" clauses, which hold whatever is said of the first set, and if the second is asserted.
FACTIVE = word_set("know realize realise remember recall regret notice note forget aware fact")
ENTAILING = word_set(
    "show find learn confirm reveal admit prove discover demonstrate mean see observe"
    " true clear obvious evident"
)
FALSIFYING = word_set("false untrue")
RETRACTING = FALSIFYING | word_set("doubtful fallacy incorrect misconception myth unproven wrong")
WEAKENING = word_set("almost half less least nearly partially partly somewhat")  # "partly true"

UNSTATED = frozenset(
    {"question", "command", "unclear", "if", "unless", "whether", "when", "those that", "or"}
)
"""Hedges under which a clause is not what its sentence says."""

_SUPPOSING = frozenset({("long", "as"), ("in", "case"), ("providing", "that"), ("subject", "to")})
_TOLD = ("it", "i", "we")
_COMPLEMENTS = ("xcomp", "ccomp", "csubj", "csubj:pass", "advcl", "acl")


@dataclass(slots=True)
class Factuality:
    """`hedges` lists what keeps a clause from being asserted, outermost first.

    `scope` is the head of the smallest clause that holds those hedges and can stand alone.
    """

    scope: int
    negated: bool = False
    hedges: list[str] = field(default_factory=list)


def factuality(tree: DependencyTree, head: int) -> Factuality:
    """The factuality of the clause with this head: its verb, or what follows its copula."""
    found = Factuality(head, is_negated(tree, head), _own_hedges(tree, head))
    if NEAR_MISSES.intersection(found.hedges):
        found.negated = not found.negated
    at, holds = head, False
    while (parent := tree.tokens[at].head) >= 0:
        hedges, flipped = (None, False) if holds else _link(tree, at, parent, found.negated)
        if flipped and at != head:  # "failed to show that…" leaves that open, and does not deny it
            hedges, flipped = [*(hedges or []), tree.lemmas[parent]], False
        holds = hedges is None  # whatever is said around it, so only its scope is still sought
        found.hedges[:0], found.negated = hedges or [], found.negated != flipped
        if hedges or flipped or not _stands_alone(tree, found.scope):
            found.scope = parent
        at = parent
    if not holds and (mood := _mood(tree, at)):
        found.scope = at
        found.hedges = mood + [hedge for hedge in found.hedges if hedge != "unclear"]
    return found


def is_negated(tree: DependencyTree, head: int) -> bool:
    """Whether the clause's own words deny it."""
    for at in tree.children[head]:
        word, before, after = tree.lemmas[at], tree.word(at - 1), tree.word(at + 1).strip("_")
        if word in NEGATIVES and after not in ADDING and before not in ("or", "whether"):
            return True
        if word in ("long", "longer") and before == "no":
            return True
        if tree.tokens[at].deprel == "obl" and tree.word(at - 1) == "no":  # "at no time"
            return tree.lemmas[at] in ("time", "way", "means", "mean", "point", "circumstance")
        if tree.tokens[at].deprel == "mark" and word in ("instead", "rather"):
            return True
    return False


def _stands_alone(tree: DependencyTree, head: int) -> bool:
    relation, first = tree.deprels[head], tree.tokens[head].head
    if relation == "conj" and any(tree.deprels[at] == "obl" for at in _fronted(tree, first)):
        return False  # in "On Windows, A and B", B may hold only there
    relative = relation.startswith("acl")
    return bool(tree.under(head, *SUBJECTS)) and tree.is_finite(head) and not relative


def _own_hedges(tree: DependencyTree, head: int) -> list[str]:
    return _conditions(tree, head) + _hedges_among(tree, head, tree.children[head])


def _hedges_among(tree: DependencyTree, head: int, dependents: Iterable[int]) -> list[str]:
    hedges = []
    for at in dependents:
        token, word = tree.tokens[at], tree.lemmas[at]
        negative = tree.word(at - 1) in ("not", "n't")
        if token.xpos == "MD" or (token.deprel == "advmod" and word in DOUBTS):
            hedges.append(word)
        elif word in ("ever", "theory", "principle") and tree.word(at - 1) in ("hardly", "in"):
            hedges.append(f"{tree.word(at - 1)} {word}")
        elif token.deprel == "advmod" and negative and word in PARTIAL:
            hedges.append(f"not {word}")
        elif word in NEAR_MISSES and token.deprel == "advmod" and tree.tokens[head].upos == "VERB":
            hedges.append(word)
        elif token.deprel in SUBJECTS:
            opening = tree.words[tree.subtree(at)[0]]
            hedges += [opening] * (opening in ("few", "hardly", "scarcely", "either"))
        elif _attributes(tree, at):
            hedges.append("according to")
        elif retracts(tree, at) or (token.deprel == "parataxis" and _only_reports(tree, at)):
            hedges.append("not " * is_negated(tree, at) + word)
        elif token.deprel == "conj" and token.upos == "VERB" and _is_alternative(tree, at):
            hedges += ["or"] * (not is_negated(tree, head))
        elif "until" in tree.lemmas_under(at, "case", "mark") and is_negated(tree, head):
            hedges.append("until")
    return hedges


def retracts(tree: DependencyTree, at: int) -> bool:
    """Whether a clause such as "…, which is a myth" takes back the one that it follows."""
    denied = tree.lemmas[at] in ("true", "case") and is_negated(tree, at)
    return tree.deprels[at].endswith(":relcl") and (denied or tree.lemmas[at] in RETRACTING)


def _attributes(tree: DependencyTree, at: int) -> bool:
    """Whether a phrase with "according to" names a source, unlike "sorted according to size"."""
    if "according" not in (tree.words[mark] for mark in tree.under(at, "case", "mark")):
        return False
    speaks = tree.tokens[at].upos in ("PROPN", "PRON") or tree.lemmas[at] in SOURCES
    return speaks or at < tree.tokens[at].head or tree.is_set_off(at)


def _conditions(tree: DependencyTree, head: int) -> list[str]:
    """Whether the clause depends on one with "if" or a general "when", unlike "even if"."""
    measures = (at for at in tree.under(head, "advmod") if tree.words[at] == "long")
    clauses = [at for above in (head, *measures) for at in tree.under(above, "advcl")]
    clauses += [at for at in tree.under(head, "conj") if limits(tree, at)]
    holding = (at for at in clauses if "even" not in tree.lemmas_under(at, "advmod"))
    return ["on condition"] * any(_condition(tree, at) for at in holding)


def limits(tree: DependencyTree, conjunct: int) -> bool:
    """Whether a conjunct is only a condition on the first, as in "…, but only if it rains"."""
    opening = [tree.words[at] for at in tree.subtree(conjunct) if tree.words[at] != ","][:2]
    return opening in (["but", "only"], ["but", "not"]) and bool(_condition(tree, conjunct))


def _condition(tree: DependencyTree, head: int) -> str:
    """The word that makes a clause a condition, if it is one."""
    first = next((at for at in tree.subtree(head) if tree.words[at] != ","), head)
    for at in (first, *tree.under(head, "mark", "advmod")):
        word = tree.words[at]
        if word in CONDITIONS and tree.word(at - 1) not in ("even", "as"):
            return word if word in ("unless", "whether") else "if"
        if not _SUPPOSING.isdisjoint([(tree.word(at - 1), word), (word, tree.word(at + 1))]):
            return "if"
        if (word in WHENEVER or _is_after(tree, at, head)) and at < head and not tree.is_past(head):
            return "when"
    return "if" if tree.words[first] in ("had", "should", "were") and first != head else ""


def _is_after(tree: DependencyTree, at: int, head: int) -> bool:
    """Whether "after" opens a clause with a tense, which in the present holds only at times."""
    return tree.words[at] == "after" and tree.is_finite(head)


def _only_reports(tree: DependencyTree, head: int) -> bool:
    """Whether a clause is a tag such as "…, critics claim"."""
    complete = tree.under(head, "obj", "ccomp", "xcomp", "cop", "obl", "advcl", "expl")
    subjects = tree.under(head, *SUBJECTS)
    if tree.under(head, "aux:pass") and any(tree.lemmas[at] not in _TOLD for at in subjects):
        return False  # "…: a reference is returned", unlike "…, it is said"
    return tree.tokens[head].upos == "VERB" and bool(subjects) and not complete


def _is_alternative(tree: DependencyTree, conjunct: int) -> bool:
    return "or" in tree.lemmas_under(conjunct, "cc")


def _link(
    tree: DependencyTree, at: int, parent: int, negated: bool
) -> tuple[list[str] | None, bool]:
    """What the link to its parent adds to a clause's hedges, and whether it reverses the clause."""
    relation, marks = tree.tokens[at].deprel, tree.lemmas_under(at, "mark")
    is_clause = tree.tokens[at].upos in ("VERB", "AUX") or tree.under(at, "cop")
    if relation == "conj" and is_clause:
        return _coordinated(tree, at, parent, negated)
    if relation == "parataxis":  # which is a wrong parse if no mark parts the two clauses
        first, last = sorted((at, parent))
        return ["unclear"] * all(token.upos != "PUNCT" for token in tree.tokens[first:last]), False
    if not (is_clause or relation in _COMPLEMENTS):
        return [], False
    if relation in ("acl:relcl", "advcl:relcl") or (relation == "acl" and not marks):
        is_noun = tree.tokens[parent].upos in ("NOUN", "PROPN", "PRON", "NUM", "DET")
        return _relative(tree, at, parent) if is_noun else ["unclear"], False
    if relation == "advcl" and marks not in (["from"], ["of"], ["in"]):  # "prevent it from rising"
        return _adverbial(tree, at, parent, marks), False
    return _embedded(tree, at, parent, marks)


def _coordinated(
    tree: DependencyTree, at: int, first: int, negated: bool
) -> tuple[list[str], bool]:
    """A later conjunct shares the first one's condition, and its auxiliaries if it has none."""
    if limits(tree, at):
        return [_condition(tree, at)], False
    alternative = _is_alternative(tree, at)
    reported = [one for one in tree.under(first, "ccomp") if first < one < at]
    # In "denied that A and B" and "It seems that A, and B", B may be under the verb too.
    if reported and (tree.under(first, "expl") or not tree.is_set_off(at)):
        return [*_own_hedges(tree, first), tree.lemmas[first]], False
    if tree.under(at, *SUBJECTS) or tree.is_finite(at):
        shared = _conditions(tree, first) + _hedges_among(tree, first, _fronted(tree, first))
        return shared + ["or"] * alternative, False
    denied = is_negated(tree, first) and "but" not in tree.lemmas_under(at, "cc") and not negated
    hedges = [hedge for hedge in _own_hedges(tree, first) if hedge != "or"]
    return hedges + ["or"] * (alternative and not denied), denied


def _fronted(tree: DependencyTree, head: int) -> list[int]:
    """The adverbs and phrases before a clause's subject, which may govern the next clause too."""
    subject = min(tree.under(head, *SUBJECTS), default=0)
    return [at for at in tree.under(head, "advmod", "obl") if at < subject]


def _adverbial(tree: DependencyTree, at: int, parent: int, marks: list[str]) -> list[str]:
    if condition := _condition(tree, at):
        return [condition]
    if {"so", "to"}.intersection(marks):
        return ["in order to"]
    if tree.is_finite(at):
        opening = [*marks, *tree.lemmas_under(at, "advmod")]
        granted = (GRANTING | WHENEVER).intersection(opening) and not {"if", "long"} & {*opening}
        return _conditions(tree, parent) if granted else marks[:1] or ["unclear"]
    if {"without", "instead", "rather"}.intersection(marks):
        return _own_hedges(tree, parent)
    if set(marks) <= {"by", "after", "while"} and not is_negated(tree, parent):
        return _own_hedges(tree, parent)
    return marks[:1] or ["unclear"]


def _relative(tree: DependencyTree, at: int, noun: int) -> list[str] | None:
    """A clause such as "firms that pollute" picks some out. "Acme, which pollutes" asserts."""
    definite = "the" in tree.lemmas_under(noun, "det") and tree.is_past(at) and tree.is_finite(at)
    named = tree.tokens[noun].upos == "PROPN"
    return None if named or definite or tree.is_set_off(at) else ["those that"]


def _embedded(
    tree: DependencyTree, at: int, parent: int, marks: list[str]
) -> tuple[list[str] | None, bool]:
    """A clause that is the subject or the complement of a verb, an adjective or a noun."""
    predicate, hedges = tree.lemmas[parent], _own_hedges(tree, parent)
    subjects = [one for subject in tree.under(parent, *SUBJECTS) for one in tree.subtree(subject)]
    negated = is_negated(tree, parent) or any(tree.lemmas[one] in NOBODY for one in subjects[:1])
    complement = tree.tokens[at].deprel in _COMPLEMENTS
    if CONDITIONS.intersection(marks):
        return [*hedges, "whether"], False
    if complement and tree.is_finite(at):
        hedges += sorted(WEAKENING.intersection(tree.lemmas_under(parent, "advmod")))
        if predicate in FACTIVE and not negated and not hedges:
            return None, False
        if predicate in ENTAILING and not negated:
            return hedges, False
        if (predicate in FALSIFYING and not negated) or (predicate == "true" and negated):
            return hedges, True
    elif complement and tree.tokens[parent].upos == "VERB":
        failing = predicate in FAILING or (predicate == "keep" and "from" in marks)
        if failing and (not negated or predicate == "fail"):
            return hedges, not negated
        if not failing and predicate in ACHIEVING and (not negated or predicate == "manage"):
            going = tree.words[parent] == "going"
            return hedges + ["will"] * going, negated
    if not complement:
        return ["unclear" if tree.is_finite(at) else "in general"], False
    return [*hedges, " ".join(["not"] * negated + [predicate] + ["to"] * ("to" in marks))], False


def _mood(tree: DependencyTree, root: int) -> list[str]:
    """What keeps a whole sentence from asserting."""
    opening = next((word for word in tree.words if word.isalpha()), "")
    if "?" in tree.words[-2:] or (opening in ASKING and not tree.under(root, "csubj")):
        return ["question"]
    if CONDITIONS.intersection(marks := tree.lemmas_under(root, "mark")):
        return ["if"]
    if tree.tokens[root].xpos == "VB" and not tree.is_finite(root):
        return ["command"] if not tree.under(root, *SUBJECTS) and not marks else ["unclear"]
    # A "that" before the main verb, with no clause of its own, means that the parse is wrong.
    for at in range(root):
        if tree.words[at] == "that" and tree.tokens[at].head == root and at + 1 < root:
            return ["unclear"] * (tree.tokens[at].upos == "SCONJ")
    return []
