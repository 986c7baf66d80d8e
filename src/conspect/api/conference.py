"""The verbs for a conference: its submissions, desk checks and programme."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Self, Unpack

from conspect.api.base import as_list, without_library
from conspect.api.documents import DocumentVerbs
from conspect.api.outputs import check_outputs
from conspect.api.search import Where, conditions_of
from conspect.api.sorting import ReadingOptions, SortingBase, ToSort
from conspect.errors import InputError, NotFoundError
from conspect.records import Columns, Source
from conspect.sorting.results import Flag, LastPlanned, Session, Submitted, SubmittedFile
from conspect.verbs import OneDocument, Option, Sources, count, verb

if TYPE_CHECKING:
    from conspect.sorting.conference.programme import Programme
    from conspect.sorting.conference.submissions import SubmittedFiles
    from conspect.sorting.features.collection import LibraryCollection

ChosenText = Annotated[str | None, Option("The column that holds the abstracts.", metavar="NAME")]
ChosenId = Annotated[str | None, Option("The column that holds the numbers.", metavar="NAME")]
FileName = Annotated[str, Option("A file's name, as `submissions` lists it.", positional=True)]
SessionNumber = Annotated[int, Option("The session's number.", least=1, positional=True)]


class ConferenceVerbs(SortingBase, DocumentVerbs):
    """From a conference system's export to a programme."""

    @verb
    def submit(
        self,
        *files: Annotated[
            Sources,
            Option(
                "Exports, papers, tables of authors, or a table with corrections.",
                local=True,
                positional=True,
                metavar="FILE",
            ),
        ],
        text_column: ChosenText = None,
        id_column: ChosenId = None,
        fast: Annotated[bool, Option("Use no downloaded model.", local=True)] = False,
        replace: Annotated[bool, Option("Overwrite papers' files of the same names.")] = False,
        skip_existing: Annotated[bool, Option("Keep those, and add only new files.")] = False,
    ) -> Submitted:
        """Take in submissions. A newer export, under any name, updates the same papers.

        The library keeps a copy of each file. Decisions stay with their papers.
        """
        named = dict(each for path in as_list(*files) for each in _files_below(Path(path)))
        if not named:
            raise NotFoundError("no file was named. Name an export, or a folder of papers.")
        self.create(fast=fast)
        columns = Columns(text_column, id_column)
        return self._submitted().add(named, columns, replace=replace, skip_existing=skip_existing)

    @verb
    def submissions(self) -> list[SubmittedFile]:
        """The files that `submit` took, and any uploaded examples."""
        return list(self._submitted().listed())

    def last_submitted(self) -> Submitted | None:
        """What the files that came last changed, unless a file was removed since."""
        return self._submitted().latest()

    def submissions_library(self) -> Self:
        """The library inside this one where the web app keeps submissions, with the same model."""
        library = type(self)(self.path / "submissions", jobs=self.workers.jobs)
        if not library.exists:
            model = self.snapshot().chosen_model
            library.create(fast=model is None, model=model)
        return library

    @verb
    def choose_columns(
        self, name: FileName, *, text_column: ChosenText = None, id_column: ChosenId = None
    ) -> Submitted:
        """Read a submitted table again, by other columns."""
        return self._submitted().read_again(name, Columns(text_column, id_column))

    @verb
    def remove_submitted(self, name: FileName) -> None:
        """Delete a submitted file and its papers. Decisions on them wait for their return."""
        self._submitted().remove(name)

    @verb
    def clear_submissions(self) -> None:
        """Delete all submitted and uploaded papers, every decision, and the programme."""
        self._submitted().clear()

    @verb
    def clear_examples(self) -> None:
        """Delete the uploaded examples. The names stay, for the next sorting."""
        self._submitted().clear_examples()

    @verb
    def desk_check(
        self, *sources: ToSort, where: Where = None, **reading: Unpack[ReadingOptions]
    ) -> list[Flag]:
        """Copied and paraphrased papers, identical titles, and placeholders such as "TBD"."""
        from conspect.sorting.conference.desk_checks import desk_check

        with self._collection(sources, reading, where=where) as collection:
            return desk_check(collection, self._papers(collection))

    @verb
    def programme(
        self,
        slots: Annotated[
            Source | None,
            Option("Plan for this table of times and rooms.", local=True, metavar="FILE"),
        ] = None,
        *,
        minutes: Annotated[
            int | None, count("The length of a talk, for slots that have no size.")
        ] = None,
        where: Where = None,
        again: Annotated[bool, Option("Plan afresh for the same slots.")] = False,
        output: Annotated[
            Sources,
            Option(
                "Write a table (.xlsx or .csv), or a page to print (.html).",
                local=True,
                flags=("--output", "-o"),
                metavar="FILE",
            ),
        ] = (),
    ) -> list[Session]:
        """The sessions of the accepted papers, or of those that `where` chooses.

        Without `slots` or `again` it gives the stored programme, in which only papers that were
        accepted since get a place. Planning keeps the sessions that you have edited.
        """
        from conspect.sorting.conference import programme as stored
        from conspect.sorting.conference.slots import read_slots

        for path in (paths := as_list(output)):
            stored.check_programme_file(path)
        check_outputs(self, paths, [slots])
        if (slots is None and minutes) or (where and not (slots or again)):
            raise InputError("`minutes` goes with `slots`, and `where` with `slots` or `again`.")
        timetable = None if slots is None else read_slots(slots, minutes)
        last = None if slots else self.last_planned()
        conditions = list(conditions_of(where)) or (last.where if last else [])
        programme, collection = self._programme(conditions, planned=slots is None)
        if timetable or again:
            programme.plan(timetable or programme.slots, collection, self._people)
            self.entries.put(stored.TOPIC, "where", conditions)
        elif not programme.is_complete:
            programme.complete(collection, self._people)
        sessions = programme.sessions()
        for path in paths:
            stored.write_programme(path, sessions)
        return sessions

    def last_planned(self) -> LastPlanned | None:
        """How the stored programme came about, or None if there is none."""
        from conspect.sorting.conference.programme import TOPIC

        if not self.entries.keys(TOPIC):
            return None
        return LastPlanned(self.entries.get(TOPIC, "where", []), self.entries.revision(TOPIC))

    @verb
    def move(
        self,
        document: OneDocument,
        session: SessionNumber,
        *,
        position: Annotated[int | None, count("Its place in the session. Default: last.")] = None,
    ) -> list[Session]:
        """Move a paper to a session. A full session or a busy speaker shows in `problems`."""
        from conspect.store.selection import select_one

        id = select_one(self.snapshot(), document)
        with self.entries.transaction():
            programme, _ = self._programme()
            programme.move(id, session, position)
        return programme.sessions()

    @verb
    def rename_session(
        self,
        session: SessionNumber,
        title: Annotated[str, Option("Its new title.", positional=True)],
    ) -> list[Session]:
        """Give a session your own title."""
        with self.entries.transaction():
            programme, _ = self._programme()
            programme.rename(session, title)
        return programme.sessions()

    def _programme(
        self, conditions: list[str] | None = None, *, planned: bool = True
    ) -> tuple[Programme, LibraryCollection]:
        """Of the papers that pass the conditions; else of the accepted, if any is; else of all."""
        from conspect.sorting.conference.programme import Programme

        if (last := self.last_planned()) is None and planned:
            raise NotFoundError("there is no programme yet. Give a table of times as `slots`.")
        conditions = last.where if conditions is None and last else conditions
        with self._collection((), {}, where=conditions) as collection:
            papers = self._papers(collection)
        if not papers:
            raise InputError("there are no papers. Hand in an export first.")
        papers = [paper for paper in papers if paper.accepted and not conditions] or papers
        collection.ids = [paper.id for paper in papers]
        return Programme(self.entries, papers), collection

    def _submitted(self) -> SubmittedFiles:
        from conspect.sorting.conference.submissions import SubmittedFiles

        return SubmittedFiles(
            self.path,
            self.entries,
            self.snapshot,
            lambda paths, columns: self.index(
                paths, text_column=columns.text, id_column=columns.id
            ),
        )


def _files_below(path: Path) -> list[tuple[str, Path]]:
    """A file, or a folder's files, each with its name from that folder's on."""
    if not path.exists():
        raise NotFoundError(f"{path} does not exist. Check the path.")
    found = (
        [file for file in sorted(path.rglob("*")) if file.is_file()] if path.is_dir() else [path]
    )
    return [((path.resolve().name / file.relative_to(path)).as_posix(), file) for file in found]


desk_check = without_library(ConferenceVerbs, ConferenceVerbs.desk_check)
