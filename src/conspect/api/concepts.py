"""The verbs that tell what documents are about: concepts, facts, graphs and summaries."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Annotated

from conspect.api.base import LibraryBase, as_list
from conspect.api.outputs import check_outputs
from conspect.concepts.drawing import Graph
from conspect.concepts.results import Concept, Facts, Scheme, Summary
from conspect.output.files import guarded
from conspect.verbs import Count, Documents, Option, Sources, count, verb

if TYPE_CHECKING:
    from conspect.concepts.corpus import Corpus

Offset = Annotated[int, Option("How many to pass over first.", least=0, most=2**31, metavar="N")]


@verb
def sentence_graph(text: Annotated[str, Option("A sentence, or a few.")]) -> Graph:
    """The conceptual graph of a sentence, or of a few. It needs no library."""
    from conspect.concepts import graphs

    return guarded(graphs.sentence_graph(text), partial(check_outputs, LibraryBase()))


def corpus_of(library: LibraryBase, documents: Sources = ()) -> Corpus:
    """The named documents of a library's current snapshot, or all."""
    from conspect.concepts.corpus import Corpus
    from conspect.store.selection import select

    snapshot, names = library.snapshot(), as_list(documents)
    return Corpus(snapshot, library.workers, select(snapshot, names) if names else None)


class ConceptVerbs(LibraryBase):
    """What the documents are about, and what they state."""

    @verb
    def concepts(
        self,
        documents: Documents = (),
        *,
        n: Count = 30,
        weighting: Annotated[
            Scheme | None,
            Option("Rank verbs, arguments and words by this scheme of the concept-based model."),
        ] = None,
    ) -> list[Concept]:
        """The key concepts as readable phrases, best first, each with sentences that show it."""
        from conspect.concepts.keyphrases import key_concepts, weighted_concepts

        corpus = corpus_of(self, documents)
        return weighted_concepts(corpus, n, weighting) if weighting else key_concepts(corpus, n)

    @verb
    def facts(
        self,
        documents: Documents = (),
        *,
        agent: Annotated[str | None, Option("Who or what acts.")] = None,
        action: Annotated[str | None, Option("The verb, in any tense.")] = None,
        object: Annotated[str | None, Option("Who or what is acted on, or receives.")] = None,
        recipient: Annotated[str | None, Option("Who or what receives.")] = None,
        time: Annotated[str | None, Option("When it happens.")] = None,
        place: Annotated[str | None, Option("Where it happens.")] = None,
        amount: Annotated[str | None, Option("A sum, a number or a unit.")] = None,
        about: Annotated[str | None, Option("Words in any role.")] = None,
        n: Count = 20,
        offset: Offset = 0,
    ) -> Facts:
        """Who does what to whom, in the active or the passive, and what `extract` has found.

        Each role given must hold all of its words. With none, the facts are an overview. The list's
        `total` counts all that match.
        """
        from conspect.concepts.facts import Roles, find_facts

        roles = Roles(agent, action, object, about, recipient, time, place, amount)
        return find_facts(corpus_of(self, documents), self.entries, roles, n, offset)

    @verb
    def graph(
        self,
        concept: Annotated[
            str | None,
            Option("The concept at the centre. Default: the leading one.", positional=True),
        ] = None,
        documents: Documents = (),
        *,
        n: Annotated[int, count("How many relations to draw.")] = 16,
    ) -> Graph:
        """The n strongest relations around a concept, or else around the leading one."""
        from conspect.concepts.graphs import concept_graph

        drawn = concept_graph(corpus_of(self, documents), self.entries, concept, n)
        return guarded(drawn, partial(check_outputs, self))

    @verb
    def summarize(
        self,
        documents: Documents = (),
        *,
        n: Annotated[
            int | None, count("How many sentences. Default: 7, or 14 of several documents.")
        ] = None,
        segments: Annotated[bool, Option("Also split each document into subtopics.")] = False,
    ) -> Summary:
        """A paragraph of a document's own sentences, or one for each topic of several documents."""
        from conspect.concepts.summary import summarize

        return summarize(corpus_of(self, documents), n, segments=segments)

    def not_english(self, documents: Sources = ()) -> list[str]:
        """The ids of the documents that these verbs, and those of `words`, pass over."""
        return corpus_of(self, documents).not_english()
