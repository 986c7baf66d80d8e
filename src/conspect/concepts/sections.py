"""Which sentences are a document's own prose, and in what kind of section each stands.

Code and markup are passed over. A collection's template is found by repetition.
"""

from __future__ import annotations

import re
import zlib
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from conspect.concepts.quotes import spelled
from conspect.numeric import spread_sample
from conspect.records import Analysis, Document, Heading, Sentence

if TYPE_CHECKING:
    from conspect.concepts.columns import ColumnTable
    from conspect.store.arrays import Arrays
    from conspect.store.snapshot import Snapshot

RUNNING, FRAGMENT, HEADING = range(3)
"""Forms of sentence. Running text has a verb and a closing mark; bullets and cells have not."""

BODY, ABSTRACT, CONCLUSION, LICENCE, ASIDE, BACK_MATTER = range(6)
"""Kinds of section. An aside holds others' work, or views that the document does not take."""

LONGEST_HEADING = 12  # words of a line that is not marked as a heading, to be taken for one
SAMPLED_DOCUMENTS = 200  # read to find the template: more would find rarer ones, more slowly
SAMPLED_CHARACTERS = 10_000  # at each end of a document, where templates mostly are
TEMPLATE_DOCUMENTS = 3  # that must share a sentence for it to be no one document's own
TEMPLATE_REPEATS = 5  # of a line within the documents at hand, as of a page's header
LICENCE_REACH = 2_500  # characters from a licence's own words, within their section, that are of it

_SECTIONS = {
    ABSTRACT: r"abstract|(?:executive )?summary|overview|synopsis|tl;?dr",
    CONCLUSION: r".*\b(?:conclusions?|concluding remarks|summary)\b.*",
    ASIDE: r".*\b(?:(?:related|previous|prior) (?:work|research|art)|rejected|objections?"
    r"|alternatives|open (?:issues|questions)|deferred|appendix|exercises|faq)\b.*",
    BACK_MATTER: r"references(?: and footnotes)?|bibliography|works cited|footnotes|copyright"
    r"|acknowledge?ments?|licen[sc]e|see also|further reading|external links|about the authors?",
}
_SECTION = re.compile(
    r"(?i)(?:[\d.]+|[IVX]+\.?)?\s*(?:" + "|".join(f"({one})" for one in _SECTIONS.values()) + r"):?"
)
_LICENSING = re.compile(  # how a licence speaks of itself, whatever its heading or page
    r"[Tt]his\s(?:[A-Z]\w+\s){0,3}Licen[sc]e\b|Permission is (?:hereby )?granted"
    r"|WITHOUT\s(?:ANY\s)?WARRANT|IS\sNO\sWARRANTY|AS\sIS\W{1,4}(?:AND|WITH|BASIS)"
    r"|cop(?:y|ies)\sof\sthe\s(?:Document|Program|Software|Work)\b"
)
_MARKUP = re.compile(
    r"[{}]|</?\w+[ >/]|\);|\w=[\"']|\|.*\||://|^:[\w-]+:(?!`)|^(?:\.\. |>>>|[$#] )|\w@\w"
)
_LITERAL_BLOCK = re.compile(  # reStructuredText's: what is indented under "::" or a code directive
    r"^([ \t]*+)(?:\.\. (?:[\w-]*code[\w-]*|doctest|toctree|index|math|productionlist|raw)::.*+"
    r"|(?!\.\. ).*::[ \t]*+)\n((?:\1[ \t].*+\n?|[ \t]*+\n)++)",
    re.MULTILINE,
)
_CLOSED = re.compile(r"[.!?:;][\"'”’)\]*_`]*(?:\[\d+\]|[⁰¹²³⁴-⁹])*\Z")
_NUMBERED = re.compile(r"\d+(?:\.\d+)*\.?\s")
_NOT_LETTERS = re.compile(r"[\W\d_]+")


class Prose(NamedTuple):
    """A sentence of language. `digest` is the same for sentences of the same letters."""

    sentence: Sentence
    form: int
    section: int
    digest: int


def is_prose(text: str, sentence: Sentence) -> bool:
    """Whether this is language, as opposed to code, markup or a row of a table."""
    written = text[sentence.start : sentence.end]
    letters = sum(map(str.isalpha, written))
    return letters > 0.6 * len("".join(written.split())) and not _MARKUP.search(written)


def prose(document: Document, analysis: Analysis) -> Iterator[Prose]:
    """The document's sentences that are language."""
    text = document.text
    blocks = _LITERAL_BLOCK.finditer(text) if "::" in text else ()
    literal = [edge for block in blocks for edge in block.span(2)]
    marked = {" ".join(heading.title.split()): heading for heading in document.headings}
    title = _digest(document.title)
    licences = _licences(document)
    above: list[tuple[int, int]] = []  # the level and kind of each open section
    for sentence in analysis.sentences:
        if bisect_right(literal, sentence.start) % 2 or not is_prose(text, sentence):
            continue
        written = spelled(text, sentence.start, sentence.end)
        digest = _digest(text[sentence.start : sentence.end])
        heading = marked.get(written) or _unmarked_heading(text, sentence, written)
        if heading and heading.level:
            above = [section for section in above if section[0] < heading.level]
            above.append((heading.level, _section(heading.title, sentence.start / len(text))))
        has_verb = any(token.xpos[:2] in ("VB", "MD") for token in sentence.tokens)
        form = RUNNING if has_verb and _CLOSED.search(written) else FRAGMENT
        form = HEADING if heading or digest == title else form
        section = max((kind for _, kind in above), default=BODY)
        section = max(section, LICENCE * (bisect_right(licences, sentence.start) % 2))
        yield Prose(sentence, form, section, digest)


def in_template(snapshot: Snapshot, table: ColumnTable) -> NDArray[np.bool_]:
    """Which rows are of a sentence that many documents share, a line that recurs, or a licence.

    A document that is mostly shared sentences is a copy of another, and has no template. Where most
    rows are of licences, those are the subject.
    """
    shared = snapshot.cached("template 2", lambda: _shared_sentences(snapshot))["digests"]
    firsts = np.unique(table.places("sentence"), return_index=True)[1]
    lines = table["digest"][firsts][table["form"][firsts] != RUNNING]
    digests, counts = np.unique(lines, return_counts=True)
    found = np.isin(table["digest"], np.append(shared, digests[counts >= TEMPLATE_REPEATS]))
    copies = np.bincount(table["document"], found) > np.bincount(table["document"]) * 2 / 3
    licensing = table["section"] == LICENCE
    licensing &= 2 * licensing.sum() < len(licensing)
    return np.asarray(found & ~copies[table["document"]] | licensing)


def sampled(ids: Sequence[str]) -> list[str]:
    """Enough of these documents to show what they share."""
    return [ids[at] for at in spread_sample(len(ids), SAMPLED_DOCUMENTS)]


def _shared_sentences(snapshot: Snapshot) -> Arrays:
    from conspect.language.sentences import split_sentences

    counts: Counter[int] = Counter()
    for document in snapshot.documents(sampled(snapshot.ids)):
        ends = {document.text[:SAMPLED_CHARACTERS], document.text[-SAMPLED_CHARACTERS:]}
        counts.update({_digest(end[slice(*at)]) for end in ends for at in split_sentences(end)})
    shared = sorted(digest for digest, count in counts.items() if count >= TEMPLATE_DOCUMENTS)
    return {"digests": np.array(shared, np.int32)}


def _licences(document: Document) -> list[int]:
    """The start and the end of each stretch of a licence, in order."""
    headings = [0, *(heading.start for heading in document.headings), len(document.text)]
    edges: list[int] = []
    for found in _LICENSING.finditer(document.text):
        after = bisect_right(headings, found.start())
        start = max(headings[after - 1], found.start() - LICENCE_REACH)
        if edges and start <= edges[-1] + LICENCE_REACH:
            edges.pop()
        else:
            edges.append(start)
        edges.append(min(headings[after], found.end() + LICENCE_REACH))
    return edges


def _digest(written: str) -> int:
    return zlib.crc32(_NOT_LETTERS.sub("", written).lower().encode(errors="replace")) >> 1


def _unmarked_heading(text: str, sentence: Sentence, written: str) -> Heading | None:
    """A short line with a heading's capitals. It has a level if it surely opens a section."""
    words = written.split()
    before, after = (
        text[max(sentence.start - 1, 0) : sentence.start],
        text[sentence.end : sentence.end + 3],
    )
    alone = before in ("", "\n", "*") and "\n" in (after if after.strip() else "\n")
    alone = alone or written.title() == "Abstract"  # which may be run in
    if not alone or len(words) > LONGEST_HEADING or written.endswith((".", "!", ",")):
        return None
    if _SECTION.fullmatch(written) and len(words) < 5 and not written[0].islower():
        return Heading(sentence.start, 9, written)
    if all(not word[0].islower() for word in words if len(word) > 4) and not written.islower():
        opens = (written.isupper() and len(written) > 5) or _NUMBERED.match(written)
        return Heading(sentence.start, 9 if opens or written == "Introduction" else 0, written)
    return None


def _section(title: str, place: float) -> int:
    """The kind of section under a heading, which stands at this share of the text's length."""
    named = _SECTION.fullmatch(title)
    kind = list(_SECTIONS)[named.lastindex - 1] if named and named.lastindex else BODY
    if kind == ABSTRACT and place > 0.5:
        return CONCLUSION if title.lower().endswith("summary") else BODY
    return BODY if kind > ABSTRACT and place < 0.02 else kind  # a title names no kind of section
