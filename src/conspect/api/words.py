"""The verbs that tell how the library's own text uses its words."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Annotated

from conspect.api.base import LibraryBase
from conspect.api.concepts import corpus_of
from conspect.api.outputs import check_outputs
from conspect.output.files import guarded
from conspect.records import Source
from conspect.verbs import Count, Option, count, output_file, verb
from conspect.words.results import (
    Context,
    Group,
    Headword,
    Listing,
    Neighbour,
    Pair,
    RelationGroup,
    Sense,
)

if TYPE_CHECKING:
    from conspect.words.pair_patterns import PairPatterns
    from conspect.words.space import WordSpace
    from conspect.words.term_document import TermDocumentMatrix

MOST_GROUPS = 100  # that a remote caller may ask for

Word = Annotated[
    str, Option("A word, a quoted term, or an acronym.", positional=True, most_remote=100)
]


class WordVerbs(LibraryBase):
    """A word may be a term of several words, or an acronym that the documents spell out."""

    @verb
    def words_define(self, word: Word) -> Headword:
        """A word's definition in the library, with its broader, narrower and related terms."""
        from conspect.words.thesaurus import headword

        return headword(self._space(), word)

    @verb
    def words_similar(self, word: Word, *, n: Count = 10) -> Listing[Neighbour]:
        """The words used most like this one."""
        from conspect.words.space import similar_words

        return similar_words(self._space(), word, n)

    @verb
    def words_groups(
        self,
        *,
        k: Annotated[int | None, count("How many groups.", MOST_GROUPS)] = None,
        depth: Annotated[int, count("Levels of groups and subgroups.", 4)] = 1,
    ) -> Listing[Group]:
        """The commonest nouns and terms in k groups, with subgroups down to `depth` levels."""
        from conspect.words.groups import word_groups

        return word_groups(self._space(), k, depth)

    @verb
    def words_senses(self, word: Word) -> Listing[Sense]:
        """The distinct ways in which a word is used, commonest first."""
        from conspect.words.groups import word_senses

        return word_senses(self._space(), word)

    @verb
    def words_context(
        self,
        word: Word,
        *,
        n: Count = 20,
        offset: Annotated[
            int | None,
            Option(
                "List the uses in order from this one, not a spread of them.",
                least=0,
                most=2**31,
                metavar="N",
            ),
        ] = None,
    ) -> Context:
        """A word's collocates, and n lines of its concordance."""
        from conspect.words.concordance import word_context
        from conspect.words.word_index import word_index_of

        return word_context(word_index_of(corpus_of(self)), word, n, offset)

    @verb
    def words_analogy(self, a: Word, b: Word, c: Word, *, n: Count = 5) -> Listing[Pair]:
        """Complete "a is to b as c is to ?". Each answer is the `second` of its pair."""
        from conspect.words.pair_patterns import analogy

        return analogy(self._pairs(), (a, b, c), n)

    @verb
    def words_pairs(self, first: Word, second: Word, *, n: Count = 10) -> Listing[Pair]:
        """The pairs of words that are related as these two are."""
        from conspect.words.pair_patterns import similar_pairs

        return similar_pairs(self._pairs(), (first, second), n)

    @verb
    def words_patterns(
        self,
        pattern: Annotated[str, Option('Such as "X causes Y", or just "causes".', positional=True)],
        *,
        n: Count = 10,
    ) -> Listing[Neighbour]:
        """The patterns most like one such as "X causes Y"."""
        from conspect.words.pair_patterns import similar_patterns

        return similar_patterns(self._pairs(), pattern, n)

    @verb
    def words_relations(
        self, *, k: Annotated[int, count("How many clusters.", MOST_GROUPS)] = 12
    ) -> Listing[RelationGroup]:
        """Pairs of words in k clusters, by the patterns that join them."""
        from conspect.words.pair_patterns import relation_clusters

        return relation_clusters(self._pairs(), k)

    @verb
    def words_thesaurus(
        self,
        *,
        n: Annotated[int, count("How many terms.")] = 500,
        output: Annotated[
            Source | None, output_file("Write a .csv, .xlsx or SKOS .ttl file.")
        ] = None,
    ) -> Listing[Headword]:
        """The n leading terms with their acronyms, and broader, narrower and related terms."""
        from conspect.words.thesaurus import save_thesaurus, thesaurus

        check_outputs(self, [output])
        found = thesaurus(self._space(), n)
        if output is not None:
            save_thesaurus(found.items, output)
        return found

    @verb
    def words_matrix(
        self,
        *,
        min_count: Annotated[int, count("Leave out rarer terms.")] = 2,
        output: Annotated[Source | None, output_file("Write a .csv, .xlsx or .mtx file.")] = None,
    ) -> TermDocumentMatrix:
        """The term-document matrix with its row and column names."""
        from conspect.words.term_document import matrix_files, term_document_matrix
        from conspect.words.word_index import word_index_of

        check_outputs(self, [] if output is None else matrix_files(output))
        matrix = term_document_matrix(word_index_of(corpus_of(self)), min_count)
        guarded(matrix, partial(check_outputs, self))
        if output is not None:
            matrix.save(output)
        return matrix

    def _space(self) -> WordSpace:
        from conspect.words.space import space_of

        return space_of(corpus_of(self))

    def _pairs(self) -> PairPatterns:
        from conspect.words.pair_patterns import pair_patterns_of

        return pair_patterns_of(corpus_of(self))
