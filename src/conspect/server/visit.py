"""What a route is handed: the caller, their view of the library, and ways to do long work."""

from __future__ import annotations

import asyncio
import os
from collections.abc import Callable, Hashable, Iterable
from concurrent.futures import wait
from dataclasses import dataclass
from typing import Annotated, Any, TypeVar

from anyio import CapacityLimiter, to_thread
from fastapi import Depends, HTTPException, Request

from conspect.api.base import HIDDEN
from conspect.errors import NotFoundError
from conspect.library import Library
from conspect.server.access import Caller, Doorkeeper
from conspect.server.jobs import Job, Jobs, JobStatus

Result = TypeVar("Result")

PAGE_WAIT_SECONDS = 0.6  # work that takes longer shows a progress bar instead of a blank tab
CORES = os.cpu_count() or 1


class Site:
    """What all requests to one server share."""

    def __init__(self, library: Library, doorkeeper: Doorkeeper) -> None:
        self.library, self.doorkeeper = library, doorkeeper
        self.jobs = Jobs(library)
        # More threads than this only fight for the interpreter, which makes every search slower.
        self.searchers = CapacityLimiter(min(CORES + 1, 8))


class Accepted(Exception):
    """Ends a request whose client asked not to wait for its job."""

    def __init__(self, job: Job[Any]) -> None:
        self.job = job


@dataclass(frozen=True, slots=True)
class Visit:
    """One request. `library` lacks whatever the caller may not see."""

    request: Request
    site: Site
    caller: Caller
    library: Library

    @property
    def busy(self) -> bool:
        """Whether other searches keep every core occupied."""
        return self.site.searchers.borrowed_tokens >= CORES

    async def searching(self, work: Callable[[], Result]) -> Result:
        """Do a search's work in its turn."""
        return await to_thread.run_sync(work, limiter=self.site.searchers)

    async def job(
        self,
        name: str,
        work: Callable[[Library], Result],
        *,
        writes: bool = False,
        patient: bool = False,
    ) -> Result:
        """Do work as a job, and wait for it unless the client sent `Prefer: respond-async`.

        A `patient` route always waits, because its reply is a file and not the job's result.
        """
        job = self.site.jobs.start(Job(name, self.caller, work, writes))
        if not patient and "respond-async" in self.request.headers.get("prefer", ""):
            raise Accepted(job)
        return await asyncio.shield(asyncio.wrap_future(job.future))

    def page_job(
        self, name: str, key: Hashable, work: Callable[[Library], Any], *, lasting: bool = True
    ) -> tuple[JobStatus, Any]:
        """A page's long work: its status, and its result if that is ready in a moment.

        The page comes back for it. A `lasting` result depends on the documents alone, and serves
        everyone of the caller's role until they change.
        """
        hiding = self.library.entries.revision(HIDDEN)
        stamp = self.library.snapshot().commit.token if lasting else None
        job = self.site.jobs.join_or_start(
            (name, key, self.caller.role, hiding),
            stamp,
            Job(name, self.caller, work, for_page=True),
        )
        wait([job.future], PAGE_WAIT_SECONDS)
        status = job.status()
        if status.state in ("done", "failed"):
            job.fresh_until = 0
        return status, job.future.result() if status.state == "done" else None


def known_id(library: Library, id: str) -> str:
    """An exact id. The library's verbs also take paths on disk, which a client may never name."""
    if id not in library.snapshot():
        raise NotFoundError(f"the library has no document {id!r}. Check its id.")
    return id


def known_ids(library: Library, names: Iterable[str]) -> list[str]:
    """The documents that have these ids, or lie in these folders of the library."""
    snapshot, ids = library.snapshot(), set[str]()
    for name in names:
        ids |= snapshot.catalogue.ids_under([name]) - snapshot.hidden or {known_id(library, name)}
    return sorted(ids)


async def _visit(request: Request) -> Visit:
    site: Site = request.app.state.site
    caller: Caller = request.state.caller
    return Visit(request, site, caller, site.library.view(learner=not caller.edits, patient=False))


async def editor_visit(request: Request) -> Visit:
    """The visit, if an editor makes it."""
    visit = await _visit(request)
    if not visit.caller.edits:
        raise HTTPException(
            403,
            "only an editor may do this. Use an editor's token, or the link that serve printed.",
        )
    return visit


Reader = Annotated[Visit, Depends(_visit)]
Editor = Annotated[Visit, Depends(editor_visit)]
