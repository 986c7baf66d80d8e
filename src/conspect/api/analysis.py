"""The verb that tells who did what to whom, sentence by sentence."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import Annotated

from conspect.api.base import LibraryBase, Sources, as_list
from conspect.errors import UsageError
from conspect.language.results import Analyzed
from conspect.records import Analysis, Columns, Document, Skipped
from conspect.verbs import Option, verb


@verb
def analyze_text(text: Annotated[str, Option("A sentence or a few.")]) -> Analyzed:
    """The sentences of a text, with their tags, dependency trees and semantic roles."""
    from conspect.language import analysis

    # Undecodable bytes in a command line arrive as lone surrogates, which no format can write.
    document = Document("text", text.encode(errors="replace").decode())
    return next(_with_texts([(document, analysis.analyze(document))]))


def analyze(
    sources: Sources,
    *,
    columns: Columns | None = None,
    jobs: int | None = None,
    on_skip: Callable[[Skipped], None] | None = None,
) -> Iterator[Analyzed]:
    """Each document of these files and folders, analysed as it is read. It needs no library."""
    return AnalysisVerbs(jobs=jobs).analyze(sources, columns=columns, on_skip=on_skip)


class AnalysisVerbs(LibraryBase):
    """What each sentence says."""

    @verb
    def analyze(
        self,
        sources: Annotated[
            Sources | None,
            Option(
                "Files, folders or -. Default: the library's documents.",
                local=True,
                positional=True,
                metavar="SOURCE",
            ),
        ] = None,
        *,
        documents: Annotated[
            Sources,
            Option(
                "Only these documents or folders of the library.",
                flags=("--document",),
                metavar="NAME",
            ),
        ] = (),
        columns: Columns | None = None,
        on_skip: Callable[[Skipped], None] | None = None,
    ) -> Iterator[Analyzed]:
        """Each document's sentences, with their tags, dependency trees and semantic roles.

        The analyses of the library's documents are kept. Sources stay out of the library.
        """
        from conspect.indexing.frames import analyses, analyze_all
        from conspect.indexing.sources import read_sources
        from conspect.store.selection import select

        names = as_list(documents)
        if sources is None:
            snapshot = self.snapshot()
            ids = select(snapshot, names) if names else None
            return _with_texts(analyses(snapshot, self.workers, ids))
        if names:
            raise UsageError("give sources or `documents`, and not both.")
        read = read_sources(as_list(sources), columns or Columns(), self.workers, on_skip)
        return _with_texts(analyze_all(read, self.workers))


def _with_texts(pairs: Iterable[tuple[Document, Analysis]]) -> Iterator[Analyzed]:
    for document, analysis in pairs:
        yield Analyzed(document.id, analysis.english, document.text, analysis.sentences)
