"""Coreference within a document: which names, pronouns and descriptions stand for one thing?

Rule sieves run from the surest to the least sure, as in Lee and others (2013): the same name,
short names and acronyms, and then pronouns and descriptions such as "the company".
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from conspect.records import Sentence

LOOK_BACK = 3  # sentences in which an antecedent is sought: more finds more, and more wrongly
MOST_NAME_TOKENS = 12  # a longer run of proper nouns is a list or a headline

LEGAL_FORMS = frozenset(
    "inc incorporated corp corporation co company cos ltd limited plc llc llp lp pty ag sa nv bv "  # noqa: SIM905
    "ab spa gmbh oy".split()
)
_BODIES = LEGAL_FORMS | frozenset(
    "agency airline association authority bank club commission committee conglomerate "  # noqa: SIM905
    "council department firm foundation front fund group holdings industries institute insurer "
    "international manufacturer ministry movement organisation organization partners partnership "
    "party retailer society trust union university".split()
)
_TITLES = frozenset(
    "capt chairman chancellor col colonel director dr father gen governor judge lt mayor minister "  # noqa: SIM905
    "mr mrs ms president prof professor secretary sen senator sir".split()
)
_PRONOUNS = dict.fromkeys(("it", "its", "itself"), "it") | {
    form: forms[0] for forms in (("he", "him", "his"), ("she", "her")) for form in forms
}
_SAYING = frozenset({"say", "tell", "announce", "add", "report", "confirm", "deny", "disclose"})
_SUBJECTS = ("nsubj", "nsubj:pass")


class Mention(NamedTuple):
    """Words that stand for a thing. `head`, `first` and `last` index the sentence's tokens.

    A mention is `sure` if nothing else nearby could have been meant.
    """

    sentence: int
    head: int
    first: int
    last: int
    start: int
    end: int
    kind: Literal["name", "pronoun", "description"]
    sure: bool = True


class Referent(NamedTuple):
    """A named thing: its fullest name, and all its mentions in the order of the text."""

    name: Mention
    mentions: tuple[Mention, ...]


@dataclass(eq=False, slots=True)
class _Chain:
    """A referent while it is being built. `pronoun` is the one that it takes, once known."""

    name: Mention
    words: tuple[str, ...]
    is_person: bool
    pronoun: str = ""
    mentions: list[Mention] = field(default_factory=list)

    def takes(self, pronoun: str) -> bool:
        return self.pronoun == pronoun if self.pronoun else pronoun != "it" or not self.is_person


def referents(text: str, sentences: Sequence[Sentence]) -> list[Referent]:
    """The named things of a document. A pronoun that stands for no name is in none of them."""
    words = [[text[t.start : t.end].lower() for t in sentence.tokens] for sentence in sentences]
    chains = _name_chains(sentences, words, _names(text, sentences, words))
    _Anaphora(sentences, words, chains).resolve()
    return [Referent(chain.name, tuple(sorted(chain.mentions))) for chain in chains]


def name_core(words: Sequence[str]) -> tuple[str, ...]:
    """A name's lower-case words without its legal form: those of "Acme" for "Acme Co. Ltd"."""
    core = list(_plain(words))
    while len(core) > 1 and core[-1] in LEGAL_FORMS:
        core.pop()
    return tuple(core)


def _plain(words: Sequence[str]) -> tuple[str, ...]:
    return tuple(
        w.replace(".", "") for w in words if w.strip(".") not in ("", ",", "-", "&", "and")
    )


def _names(text: str, sentences: Sequence[Sentence], words: list[list[str]]) -> Iterator[Mention]:
    """Runs of proper nouns. They are read off the tags, since long names are often misparsed."""
    runs = [
        list(_runs(text, sentence, own)) for sentence, own in zip(sentences, words, strict=True)
    ]
    opening = {
        own[first]
        for own, some in zip(words, runs, strict=True)
        for first, _ in some
        if own[first - 1] != "and"
    }
    for number, (sentence, own) in enumerate(zip(sentences, words, strict=True)):
        joined: list[tuple[int, int]] = []
        for run in runs[number]:
            if joined and _is_one_name(own, joined[-1], run, opening):
                run = (joined.pop()[0], run[1])
            joined.append(run)
        tokens = sentence.tokens
        for first, last in joined:
            if last - first < MOST_NAME_TOKENS:
                tops = [at for at in range(first, last + 1) if not first <= tokens[at].head <= last]
                head = max(tops, key=lambda at: (tokens[at].deprel not in ("punct", "cc"), at))
                if tokens[head].deprel == "flat":  # as in "homebuilder Winley Inc"
                    head = tokens[head].head
                yield Mention(
                    number, head, first, last, tokens[first].start, tokens[last].end, "name"
                )


def _runs(text: str, sentence: Sentence, words: list[str]) -> Iterator[tuple[int, int]]:
    """A run ends after its legal form, and leaves out a person's title."""
    tokens, first = sentence.tokens, None
    for at, token in enumerate(tokens):
        legal = words[at].replace(".", "") in LEGAL_FORMS
        capital = text[token.start].isupper()
        title = words[at].rstrip(".") in _TITLES and at + 1 < len(tokens)
        title = title and tokens[at + 1].xpos == "NNP" and words[at + 1] not in _BODIES
        inside = proper = token.xpos.startswith("NNP") and not title
        if first is not None:
            ended = words[at - 1].replace(".", "") in LEGAL_FORMS and at - 1 > first
            inside = (proper or (capital and token.upos in ("NOUN", "ADJ"))) and not title
            inside = inside and not (ended and tokens[at - 1].head != at)
            inside = inside or (token.deprel == "nummod" and first <= token.head < at)
            inside = inside or (legal and (capital or len(words[at]) < 5))
            if not inside or "\n\n" in text[tokens[at - 1].end : token.start]:
                yield first, at - 1
                first = None
                inside = proper
        if inside and first is None and words[at][0].isalnum() and words[at].strip(".") != "and":
            first = at
    if first is not None:
        yield first, len(tokens) - 1


def _is_one_name(
    words: list[str], left: tuple[int, int], right: tuple[int, int], openings: set[str]
) -> bool:
    """Whether two runs are parts of one name, as in "Borg-Warner" and "Smith and Sons Ltd".

    `openings` has the words that begin a name of their own somewhere in the document.
    """
    between = words[left[1] + 1 : right[0]]
    closed = words[left[1]].replace(".", "") in LEGAL_FORMS
    opening, ending = (words[at].replace(".", "") for at in right)
    if between == ["of"]:
        return not closed and words[left[1]] in _BODIES and left[1] - left[0] < 2
    if between in (["-"], ["&"]):
        return not closed
    if between in ([","], ["."], ["and"], [")"]) and opening in LEGAL_FORMS:
        return between != [")"] or "(" in words[left[0] : left[1]]
    if between == ["("]:
        return not closed and "".join(words[right[1] + 2 : right[1] + 3]) in LEGAL_FORMS
    if between in (["'s"], ["’s"]):
        return (
            left[0] == left[1]
            and len(name_core(words[right[0] : right[1] + 1])) == 1
            and ending in _BODIES
        )
    return between == ["and"] and not closed and ending in _BODIES and opening not in openings


def _name_chains(
    sentences: Sequence[Sentence], words: list[list[str]], names: Iterator[Mention]
) -> list[_Chain]:
    chains: list[_Chain] = []
    by_spelling: dict[tuple[str, ...], list[_Chain]] = defaultdict(list)
    for name in names:
        own, tokens = words[name.sentence], sentences[name.sentence].tokens
        spelled = _plain(own[name.first : name.last + 1])
        known = by_spelling[spelled]
        bracketed = own[name.first - 1 : name.first] == ["("] and chains
        if not known and bracketed and _is_alias(chains[-1], name, spelled):
            known.append(chains[-1])
        if not known:
            flat = any(token.deprel == "flat" for token in tokens[name.first : name.last + 1])
            is_body = spelled[-1] in _BODIES or "of" in spelled
            chains.append(_Chain(name, spelled, flat and not is_body, "it" * is_body))
            for short in _short_forms(chains[-1]):
                by_spelling[short].append(chains[-1])
        chain = next((chain for chain in known if chain.words == spelled), known[0])
        if len(spelled) > len(chain.words):
            chain.name, chain.words = name, spelled
        same = chain.words == spelled
        spelled_out = _is_acronym(spelled, chain.words) and len(spelled[0]) <= len(chain.words)
        typed = chain.is_person or chain.words[-1] in LEGAL_FORMS or spelled_out
        chain.mentions.append(name._replace(sure=same or (typed and len(known) == 1)))
    return chains


def _short_forms(chain: _Chain) -> set[tuple[str, ...]]:
    """How a name may be written once it has been given in full."""
    words, core = chain.words, name_core(chain.words)
    forms = {words, core}
    if chain.is_person:
        return forms | {words[-1:], (words[0], words[-1])}
    if words[-1] in _BODIES or len(words) > 2:
        forms |= {core[:length] for length in range(1, len(core))}
    if core != words:
        forms |= {(word,) for word in core[1:2] if len(core[0]) < 3}  # after initials
    return forms | {("".join(w[0] for w in some),) for some in (words, core) if len(some) > 2}


def _is_alias(chain: _Chain, name: Mention, spelled: tuple[str, ...]) -> bool:
    """Whether a name in brackets abbreviates the one before them, or spells it out."""
    before = chain.mentions[-1]
    adjacent = (before.sentence, before.last + 2) == (name.sentence, name.first)
    return adjacent and (_is_acronym(spelled, chain.words) or _is_acronym(chain.words, spelled))


def _is_acronym(short: tuple[str, ...], words: tuple[str, ...]) -> bool:
    """Whether most of its letters are initials of the words, in any order: it may be foreign."""
    initials = {word[0] for word in words}
    shared = sum(letter in initials for letter in short[0])
    return len(short) == 1 < len(words) and 2 * shared > len(short[0]) and short[0] not in words


class _Anaphora:
    """Gives each pronoun and description its antecedent, by the subjects that come before it."""

    def __init__(
        self, sentences: Sequence[Sentence], words: list[list[str]], chains: list[_Chain]
    ) -> None:
        self.tokens, self.words = [sentence.tokens for sentence in sentences], words
        self.known: list[dict[int, tuple[_Chain, Mention]]] = [{} for _ in sentences]
        for chain in chains:
            for mention in chain.mentions:
                self.known[mention.sentence][mention.head] = chain, mention
        self.subjects = [
            {token.head: at for at, token in enumerate(tokens) if token.deprel in _SUBJECTS}
            for tokens in self.tokens
        ]

    def resolve(self) -> None:
        for number, (tokens, words) in enumerate(zip(self.tokens, self.words, strict=True)):
            for at, word in enumerate(words):
                if word in _PRONOUNS and tokens[at].upos == "PRON" and tokens[at].deprel != "expl":
                    self._add(number, at, at, _PRONOUNS[word], self._of_pronoun(number, at))
                elif (
                    word in _BODIES and words[at - 1 : at] == ["the"] and self._is_bare(number, at)
                ):
                    self._add(number, at - 1, at, "it", self._of_description(number, at))

    def _add(
        self, number: int, first: int, at: int, pronoun: str, found: tuple[_Chain, bool] | None
    ) -> None:
        if found:
            (chain, sure), tokens = found, self.tokens[number]
            kind: Literal["pronoun", "description"] = "pronoun" if first == at else "description"
            span = tokens[first].start, tokens[at].end
            chain.mentions.append(mention := Mention(number, at, first, at, *span, kind, sure))
            chain.pronoun = chain.pronoun or pronoun * sure
            self.known[number][at] = chain, mention

    def _is_bare(self, number: int, at: int) -> bool:
        tokens = self.tokens[number]
        narrowed = any(t.head == at and t.deprel in ("nmod", "acl", "appos") for t in tokens[at:])
        return tokens[at].xpos == "NN" and tokens[at].deprel != "compound" and not narrowed

    def _of_pronoun(self, number: int, at: int) -> tuple[_Chain, bool] | None:
        """The subject of a clause above it, or else that of the sentence before."""
        tokens, pronoun = self.tokens[number], _PRONOUNS[self.words[number][at]]
        is_subject, verb = tokens[at].deprel in _SUBJECTS, tokens[at].head
        if not is_subject and tokens[at].deprel != "nmod:poss":
            return None  # "Acme sold it" is not about Acme
        acts = tokens[at].deprel == "nsubj" and tokens[verb].upos == "VERB"
        if pronoun == "it" and is_subject and not acts and tokens[at].deprel == "nsubj":
            return None  # "it is likely that"
        for above, subject in self._subjects_above(number, at):
            if subject not in self.known[number]:
                if tokens[subject].xpos in ("NN", "NNP") and (pronoun == "it" or not is_subject):
                    return None
                continue
            chain, mention = self.known[number][subject]
            if chain.takes(pronoun):
                reported = tokens[above].lemma in _SAYING
                if not is_subject:
                    between = tokens[mention.last + 1 : at]
                    alone = not any(t.upos in ("NOUN", "PROPN") for t in between)
                elif pronoun == "it":
                    alone = reported and acts and (chain.pronoun == "it" or number == 0)
                else:
                    alone = reported or not self._rivals(number, at, chain, pronoun)
                return chain, mention.sure and alone and not self._is_listed(number, mention)
        speaks = is_subject and tokens[verb].lemma in _SAYING
        found = self._earlier_subject(number, at, pronoun, LOOK_BACK if speaks else 1)
        return found and (found[0], found[1] and (speaks or pronoun != "it"))

    def _of_description(self, number: int, at: int) -> tuple[_Chain, bool] | None:
        """A subject stands for an earlier subject, and any other for the nearest other name."""
        word = self.words[number][at]
        if self.tokens[number][at].deprel in _SUBJECTS and word in ("company", "firm"):
            found = self._earlier_subject(number, at, "it", LOOK_BACK)
            return found and (found[0], found[1] and found[0].pronoun == "it")
        own = [self.known[number].get(subject) for _, subject in self._subjects_above(number, at)]
        acting = [chain for chain, _ in filter(None, own)]
        fitting = [
            chain
            for chain in self._recent(number, at, LOOK_BACK)
            if word in chain.words
            or (word in ("company", "firm") and chain.words[-1] in LEGAL_FORMS)
            if chain not in acting
        ]
        return (fitting[0], len(fitting) == 1 and word in fitting[0].words) if fitting else None

    def _subjects_above(self, number: int, at: int) -> Iterator[tuple[int, int]]:
        """Each clause that holds the token, from the inside out, with a subject before it."""
        above = at
        while (above := self.tokens[number][above].head) >= 0:
            if (subject := self.subjects[number].get(above, at)) < at:
                yield above, subject

    def _earlier_subject(
        self, number: int, at: int, pronoun: str, reach: int
    ) -> tuple[_Chain, bool] | None:
        for earlier in range(number - 1, max(number - reach, 0) - 1, -1):
            roots = (
                s for v, s in self.subjects[earlier].items() if self.tokens[earlier][v].head < 0
            )
            if found := self.known[earlier].get(next(roots, -1)):
                chain, mention = found
                if chain.takes(pronoun):
                    alone = earlier == number - 1 and not self._rivals(number, at, chain, pronoun)
                    return chain, mention.sure and alone and not self._is_listed(earlier, mention)
        return None

    def _recent(self, number: int, at: int, reach: int) -> list[_Chain]:
        """The things mentioned before a token, the nearest first."""
        found = (
            chain
            for earlier in range(number, max(number - reach, 0) - 1, -1)
            for head, (chain, _) in sorted(self.known[earlier].items(), key=lambda item: -item[0])
            if earlier < number or head < at
        )
        return list(dict.fromkeys(found))

    def _rivals(self, number: int, at: int, chain: _Chain, pronoun: str) -> bool:
        """Whether another thing that could take the pronoun was mentioned just before."""
        return any(
            other.takes(pronoun) and (pronoun == "it" or other.is_person or other.pronoun)
            for other in self._recent(number, at, 1)
            if other is not chain
        )

    def _is_listed(self, number: int, mention: Mention) -> bool:
        later = self.tokens[number][mention.last + 1 :]
        return any(token.head == mention.head and token.deprel == "conj" for token in later)
