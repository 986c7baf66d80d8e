"""Which sentences define a term: by genus and difference, by naming it, or as a glossary does.

"A pointer is a variable that holds an address" does. "An exception is the first argument" and
"Losses are the black thundercloud…" have the same verb, and only say something of their subject.
Rules find the sentences that have such a form, and a classifier tells how likely each is to define.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from conspect.concepts.classifiers import Features, classifier
from conspect.concepts.context import Outline, SentenceInContext, nearest
from conspect.concepts.generic import EVALUATIONS, GENERIC_NOUNS, LABELS, LOOSE_MODIFIERS
from conspect.concepts.sections import ASIDE, HEADING, RUNNING, Prose
from conspect.concepts.statements.compression import core_of
from conspect.concepts.statements.factuality import is_negated
from conspect.concepts.syntax import SUBJECTS, DependencyTree
from conspect.language.lexicon import UNKNOWN, lexicon

Extent = tuple[int, int]  # a first and a last token

POSSIBLE = 0.15  # the least probability at which a sentence is kept, for a second opinion
LIKELY = 0.5  # at which it counts toward its term's rank
SURE = 0.8  # and at which, once verified, it is offered: higher withholds more real definitions
SURE_OF_ONE_USE = 0.85  # the same, for a phrase that nothing else shows to be a term
FEWEST_WORDS = 4  # of what defines: fewer can only name a class

_STATING = re.compile(
    r"(?:refers? to|means|denotes?|stands for|(?:is|are|can be) (?:\w+ly )?defined (?:as|to be))"
    r" (?!that|this|it\b|follows|you|we)"
)
_NAMING = re.compile(r"\b(?:is|are) (?:\w+ly |often |sometimes )?(?:called|known as|termed)$")
_OF_AN_EXAMPLE = re.compile(
    r"\bthe (?:variable|array|function|list|file) `|\b(?:above|below|according to)\b"
)
_NO_TERM = LOOSE_MODIFIERS | EVALUATIONS | {"special", "valid"}
_CALLING = {
    cue[0]: cue for cue in [("called",), ("termed",), ("known", "as"), ("referred", "to", "as")]
}
_ARTICLES = ("a", "an", "the")
_QUOTES = ('"', "“", "”", "‘", "’")
_POINTING = frozenset(
    {"this", "these", "those", "such", "here", "above", "below", "our", "we", "i", "my"}
    | {"following", "figure", "table", "former", "latter", "example", "certain", "case"}
)
# Nouns that say how a thing matters or where it ranks, and not what it is.
_NO_GENUS = frozenset(
    {"example", "instance", "case", "exception", "problem", "issue", "concern", "challenge", "key"}
    | {"reason", "cause", "factor", "topic", "subject", "focus", "goal", "idea", "choice", "lot"}
    | {"bit", "matter", "thing", "step", "consequence", "alternative", "default", "candidate"}
    | {"success", "mistake", "requirement", "priority", "question", "answer", "one", "source"}
    | {"member", "site", "centre", "center", "home", "obstacle", "threat", "maximum", "win"}
    | {"result", "convenience", "detail", "president", "head", "host", "hallmark", "option"}
    | {"solution", "cornerstone", "foundation"}
)
_DIFFERENCES = ("acl", "acl:relcl", "nmod", "advcl", "obl")
_REASONS = frozenset({"because", "since", "so", "thus", "therefore", "though", "although", "if"})
_UNFINISHED = ("WDT", "DT", "CC", "VBZ", "VBP", "IN", "TO", "-LRB-")  # last tags of a cut line
_CLAUSES = ("conj", "parataxis", "advcl", "ccomp")


class _Candidate(NamedTuple):
    """A term's tokens, the form in which it seems to be defined, and its class if it has one."""

    first: int
    last: int
    form: Literal[
        "stated", "glossed", "classified", "occurring", "named", "equated", "described", "called"
    ]
    genus: int = -1


def definitions(text: str, found: Prose, outline: Outline) -> dict[Extent, float]:
    """The phrases that a sentence seems to define, each with the probability that it does."""
    scored = (
        (extent, classifier("definitions").probability(features))
        for extent, features in definitions_with_features(text, found, outline)
    )
    return {extent: probability for extent, probability in scored if probability >= POSSIBLE}


def definitions_with_features(
    text: str, found: Prose, outline: Outline
) -> Iterator[tuple[Extent, Features]]:
    """Those phrases before they are classified."""
    if found.form == HEADING or found.section >= ASIDE or text[found.sentence.end - 1] in "?:":
        return
    if found.form != RUNNING and found.sentence.tokens[-1].xpos in _UNFINISHED:
        return
    if text[found.sentence.start] in ",.":  # it lost its beginning
        return
    tree = SentenceInContext(text, found, outline)
    if tree.is_cut_off(range(len(tree.tokens))):
        return
    loose = (*_subject(tree), *_called(tree)) if found.form == RUNNING else ()
    for extent, candidate in {
        one[:2]: one for one in (*loose, *_named(tree), *_opening(tree))
    }.items():
        yield extent, _features(tree, candidate)


def _features(tree: SentenceInContext, candidate: _Candidate) -> Features:
    first, last, form, genus = candidate
    term, everything = range(first, last + 1), range(len(tree.tokens))
    head = next((at - 1 for at in term[1:] if tree.words[at] in ("of", "to")), last)
    start, rank = tree.tokens[first].start, lexicon().find([tree.lemmas[head]])[0]
    commonness = "unknown" if rank == UNKNOWN else f"{len(str(rank // 2))}-digit"
    article = tree.word(first - 1) if tree.word(first - 1) in _ARTICLES else "no article"
    names = {*tree.place_features, *tree.word_features(everything)}
    names.update(tree.phrase_features("term", head))
    holds = {
        form: True,
        f"{form}, {article.replace('an', 'a')}, {tree.tokens[head].xpos}": True,
        f"{form}, in lower case": tree.text[tree.sentence.start].islower(),
        f"{min(len(term), 4)} words": True,
        f"{'word' if first == last else 'phrase'} of {commonness} rank": True,
        f"term begins with {tree.tokens[first].xpos}": True,
        f"term before '{tree.word(last + 1)}'": True,
        f"term after {tree.text[start - 1 : start].strip() or 'a space'}": True,
        f"{form}, in a glossary": tree.in_glossary,
        "points elsewhere": not _POINTING.isdisjoint(tree.words),
        "contrasts": "but" in tree.words,
        "unfinished": form != "glossed" and tree.found.form != RUNNING,
        f"{form}, gives a reason": not _REASONS.isdisjoint(tree.words),
        "term repeated": tree.lemmas.count(tree.lemmas[head]) > 1,
        "several clauses": any(tree.is_finite(at) for at in tree.under(tree.root, *_CLAUSES)),
        "in capitals": all(tree.text[one.start].isupper() for one in tree.tokens[-2:]),
    }
    slots = {"term": [tree.lemmas[head]], "content": tree.lemmas_of(everything, "NOUN", "VERB")}
    if genus >= 0:
        names.update(tree.phrase_features("genus", genus))
        for at in tree.under(genus, *_DIFFERENCES):
            marks = tree.lemmas_under(at, "case", "mark")
            names.add(f"differs by {' '.join([tree.tokens[at].deprel, *marks[:1]])}")
        told = len(tree.lemmas_of(_restricting(tree, genus), "NOUN", "VERB", "ADJ", "PROPN"))
        names.add(f"told apart by {min(told, 6) // 2} pairs of words")
        names.add(f"genus {int(nearest(tree.lemmas[genus], _NO_GENUS) * 5)} fifths empty")
        holds["judges"] = tree.judges(range(last + 1, genus))
        holds["ranks"] = _ranks(tree, range(last + 1, genus), genus)
        holds["nothing restricts"] = not told
        slots["genus"] = [tree.lemmas[genus]]
        slots["modifiers"] = tree.lemmas_of(range(last + 1, genus), "ADJ", "ADV", "VERB")
    elif form == "described":
        names.update((f"verb {tree.lemmas[tree.root]}", f"verb {tree.tokens[tree.root].xpos}"))
        names.update(f"verb with {tree.deprels[at]}" for at in tree.children[tree.root])
        slots["verb"] = [tree.lemmas[tree.root]]
    elif form == "named":
        for subject in tree.under(tree.root, *SUBJECTS):
            names.update(tree.phrase_features("description", subject))
    return Features(names | {name for name, held in holds.items() if held}, slots)


def _restricting(tree: DependencyTree, genus: int) -> list[int]:
    """The tokens after a class that narrow it, as opposed to remarks that a comma adds."""
    parts = (at for at in tree.under(genus, *_DIFFERENCES) if at > genus)
    narrowing = (
        at
        for at in parts
        if not tree.is_set_off(at) and _REASONS.isdisjoint(tree.lemmas_under(at, "mark"))
    )
    return [one for at in narrowing for one in tree.subtree(at)]


def _opening(tree: DependencyTree) -> Iterator[_Candidate]:
    """The term with which the sentence begins, if the rest defines it."""
    first = _after_setting(tree)
    article = tree.word(first) if tree.word(first) in _ARTICLES else ""
    first += bool(article)
    first += tree.word(first) in ("term", "word") and tree.word(first + 1) not in ("is", "refers")
    first += tree.word(first) in ('"', "“")
    last = first
    while _continues_term(tree, last + 1):
        last += 1
    after = last + 1 + (tree.word(last + 1) in ('"', "”"))
    if tree.word(after) == "(" and ")" in tree.words[after:]:
        after = tree.words.index(")", after) + 1
    rest = tree.words[after:]
    if len(rest) <= FEWEST_WORDS or _POINTING.intersection(tree.words[: after + 3]):
        return
    if tree.words[first] in _NO_TERM:
        return
    start = tree.tokens[first].start
    mark, named = tree.text[max(start - 1, 0) : start], tree.word(first - 1) in ("term", "word")
    stressed = named or mark in ("*", "_") or (mark in ('"', "“") and tree.text[start].islower())
    if _OF_AN_EXAMPLE.search(tree.text, tree.tokens[after].start, tree.sentence.end):
        return
    if _STATING.match(" ".join(rest)):
        # "A name refers to a function" and "Ovid refers to his birthday" use the verb otherwise.
        person = tree.tokens[last].upos == "PROPN" and tree.words[last].isalpha() and last > first
        if stressed or not rest[0].startswith(("refer", "stands")) or not (person or article):
            yield _Candidate(first, last, "stated")
    elif rest[0] == ":":
        if first == 0 and _is_gloss(tree, last, after + 1):
            yield _Candidate(first, last, "glossed")
    elif rest[:2] == ["occurs", "when"] and article != "the":
        yield _Candidate(first, last, "occurring")
    elif rest[0] in ("is", "are"):
        # "The body is a block…" is about one body, unless the word is set off as a new term.
        article = "" if article == "the" and stressed else article
        particular = last == first or not GENERIC_NOUNS.isdisjoint(tree.lemmas[first : last + 1])
        if not (article == "the" and particular) and _classifies(tree, after, last, article):
            yield _Candidate(first, last, "classified", tree.tokens[after].head)


def _after_setting(tree: DependencyTree) -> int:
    """Where the subject may begin: after "In economics," or "Formally,", or else at once."""
    commas = [at for at in (1, 2, 3) if tree.word(at) == ","]
    field = tree.word(0) == "in" and commas and tree.tokens[commas[0] - 1].upos in ("NOUN", "PROPN")
    general = tree.word(0) in ("formally", "simply", "technically", "briefly", "generally")
    if commas and (general or (field and tree.word(1) not in (*_ARTICLES, "fact", "addition"))):
        return commas[0] + 1
    return 0


def _continues_term(tree: DependencyTree, at: int) -> bool:
    word = tree.word(at)
    if word in ("", "is", "are", "refers", "means", "denotes", "stands", "can", "refer", "occurs"):
        return False
    return word in ("-", "of", "to") or tree.tokens[at].upos in ("NOUN", "PROPN", "ADJ", "VERB")


def _is_gloss(tree: DependencyTree, last: int, start: int) -> bool:
    """Whether a noun phrase follows "term:", and not a remark, a value or a list of names."""
    if LABELS.intersection(tree.lemmas[: last + 1]) or tree.tokens[last].upos == "VERB":
        return False
    written = tree.text[tree.tokens[start].start : tree.sentence.end]
    if sum(word.islower() for word in written.split()) < FEWEST_WORDS:
        return False
    repeats = " ".join(tree.words[: last + 1]) in " ".join(tree.words[start : start + last + 2])
    if repeats or {"you", "your"}.intersection(tree.words):  # a field of a form, or of a page
        return False
    if tree.word(start) in ("when", "where"):
        return written[0].islower() and tree.text[tree.sentence.start].islower()
    opener = tree.tokens[start].upos
    opens = tree.word(start) in _ARTICLES or (opener in ("NOUN", "ADJ") and written[0].islower())
    return opens and is_noun_phrase(tree, start)


def is_noun_phrase(tree: DependencyTree, start: int) -> bool:
    """Whether the rest of a sentence has no finite verb, but in the clauses inside it."""
    for at in range(start, len(tree.tokens)):
        token = tree.tokens[at]
        if token.xpos in ("WDT", "WP", "WRB") or tree.words[at] in (";", "that"):
            break
        governed = tree.tokens[token.head if token.deprel in ("aux", "aux:pass", "cop") else at]
        if token.xpos in ("VBZ", "VBP", "VBD", "MD") and governed.deprel != "acl:relcl":
            return False
    return True


def _classifies(tree: DependencyTree, verb: int, last: int, article: str) -> bool:
    """Whether "is" puts the term in a class, and tells it from the rest of that class."""
    genus = tree.tokens[verb].head
    if tree.tokens[verb].deprel != "cop" or genus < verb or is_negated(tree, genus):
        return False
    # "A price floor is the lowest price that…" defines, since it speaks of any price floor.
    generic = article in ("a", "an") and bool(_restricting(tree, genus))
    if tree.words[genus] == "one":  # "An inactive user is one that…"
        return generic and genus == verb + 1 and tree.word(genus + 1) != "of"
    if tree.tokens[genus].upos != "NOUN":
        return False
    before = range(verb + 1, genus)
    if tree.lemmas[genus] == tree.lemmas[last] and tree.word(last - 1) in ("", *_ARTICLES):
        return False  # circular
    if tree.word(verb + 1) in ("twice", "half", "both") or len(before) > 7:
        return False
    if any(tree.tokens[at].deprel in ("case", "nummod", "nmod:poss") for at in before):
        return False
    if len(_restricting(tree, genus)) <= 2 and not _REASONS.isdisjoint(tree.words):
        return False  # only a premise: "A slice is a kind of reference, so…"
    others = "but" in tree.words or any(tree.under(at, "nsubj") for at in tree.under(genus, "conj"))
    if (others or _ranks(tree, before, genus)) and not generic:
        return False  # a remark
    opener = next(iter(tree.lemmas_under(genus, "det")), "")
    plural, plural_genus = tree.word(verb) == "are", tree.tokens[genus].xpos == "NNS"
    nouns = [genus, *(at for at in tree.under(genus, "conj") if tree.tokens[at].upos == "NOUN")]
    differences = [at for noun in nouns for at in tree.under(noun, *_DIFFERENCES) if at > noun]
    if opener == "the":  # an equation, whose sides agree in number and name no one thing
        of = any(tree.lemmas_under(at, "case") for at in differences)
        if plural != plural_genus or not differences or (len(before) > 2 and not of):
            return False
    elif opener not in ("a", "an", "any") and not plural_genus:
        return False
    modifiers = len(tree.under(genus, "amod", "compound"))
    described = modifiers > 1 and tree.lemmas[genus] != tree.lemmas[last] and article != "the"
    return bool(differences) or described


def _ranks(tree: DependencyTree, before: range, genus: int) -> bool:
    """Whether a class and the words before it judge or rank a thing, where they should sort it."""
    compared = (tree.tokens[at].xpos in ("JJS", "JJR", "RBS", "RBR") for at in before)
    judged = not EVALUATIONS.isdisjoint(tree.words[at] for at in before)
    return judged or any(compared) or tree.lemmas[genus] in _NO_GENUS


def _named(tree: DependencyTree) -> Iterator[_Candidate]:
    """The term in "An expression that names a place is called an lvalue"."""
    verb = tree.root
    stop = verb + 1 + (tree.word(verb) == "known")
    if not _NAMING.search(" ".join(tree.words[max(verb - 2, 0) : stop])):
        return
    subjects = tree.under(verb, "nsubj:pass", "nsubj", "csubj", "csubj:pass")
    described = [tree.words[at] for subject in subjects for at in tree.subtree(subject)]
    if len(described) < FEWEST_WORDS or _POINTING.intersection(tree.words[:verb]):
        return
    if name := _name_at(tree, stop):
        yield _Candidate(*name, "named")


def _called(tree: DependencyTree) -> Iterator[_Candidate]:
    """A name given anywhere, as in "Text is cut into units called tokens"."""
    for at, word in enumerate(tree.words):
        stop = at + len(cue := _CALLING.get(word, ()))
        if cue and tuple(tree.words[at:stop]) == cue and (name := _name_at(tree, stop)):
            yield _Candidate(*name, "called")


def _name_at(tree: DependencyTree, start: int) -> Extent | None:
    """The phrase that begins here, less its article, if it ends its clause."""
    first = start + (tree.word(start) in _ARTICLES)
    first += tree.word(first) in _QUOTES
    last = first
    while _continues_term(tree, last + 1):
        last += 1
    ends = tree.word(last + 1) in ("", ".", ",", ";", "(", ")", "or", "because", "if", *_QUOTES)
    return (first, last) if ends and tree.word(first) else None


def _subject(tree: DependencyTree) -> Iterator[_Candidate]:
    """The plain subject of a general statement, as in "A router forwards packets between…"."""
    root, subjects = tree.root, tree.under(tree.root, "nsubj", "nsubj:pass")
    verbs = [root, *tree.under(root, "aux", "aux:pass", "cop")]
    present = any(tree.tokens[at].xpos in ("VBZ", "VBP") for at in verbs)
    if not subjects or not present or is_negated(tree, root):
        return
    head = subjects[0]
    inside = [at for at in core_of(tree, tree.subtree(head)) if tree.words[at] not in _QUOTES]
    inside = inside[tree.words[inside[0]] in _ARTICLES :] if inside else []
    if head not in inside or inside[-1] > root or len(tree.tokens) - root <= FEWEST_WORDS:
        return
    plain = (
        all(_continues_term(tree, at) for at in inside) and tree.words[inside[0]] not in _NO_TERM
    )
    if not plain or _POINTING.intersection(tree.words[: root + 2]):
        return
    if tree.tokens[root].upos == "VERB":
        yield _Candidate(inside[0], inside[-1], "described")
    elif tree.tokens[root].upos == "NOUN" and not tree.under(root, "case"):
        yield _Candidate(inside[0], inside[-1], "equated", root)
