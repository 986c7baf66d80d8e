"""What a route is handed: the caller, their view of the library, and ways to do long work."""

from __future__ import annotations

import asyncio
import os
import threading
from collections.abc import Callable, Hashable
from concurrent.futures import wait
from dataclasses import dataclass
from typing import Annotated, Any, TypeVar

from anyio import CapacityLimiter, to_thread
from fastapi import Depends, HTTPException, Request

from conspect.answering.results import SearchResult
from conspect.library import Library
from conspect.server.access import Authenticator, Caller
from conspect.server.jobs import Job, Jobs, JobStatus
from conspect.server.submissions import Of

Result = TypeVar("Result")

PAGE_WAIT_SECONDS = 0.6  # work that takes longer shows a progress bar instead of a blank tab
# More threads than this only fight for the interpreter, which makes every search slower.
SEARCHERS = min((os.cpu_count() or 1) + 1, 8)


class Site:
    """What all requests to one server share."""

    def __init__(self, library: Library, authenticator: Authenticator) -> None:
        self.library, self.authenticator = library, authenticator
        self.jobs = Jobs(library)
        self.searchers = CapacityLimiter(SEARCHERS)
        self.remembered: dict[Hashable, tuple[Hashable, Any]] = {}
        self._submissions: Library | None = None
        self._opening = threading.Lock()

    def library_of(self, of: Of, job: Library | None = None) -> Library:
        """The served library or that of submissions, for editors' routes alone.

        It reports its progress where the view of a `job` does.
        """
        library = self.library
        if of == "submissions":
            with self._opening:
                library = self._submissions = self._submissions or library.submissions_library()
        return library.view(remote=True, progress=job.workers.progress if job else None)

    def close(self) -> None:
        """Release what the server opened for itself. The served library is its caller's."""
        if self._submissions:
            self._submissions.close()


class Accepted(Exception):
    """Ends a request whose client asked not to wait for its job."""

    def __init__(self, job: Job[Any]) -> None:
        self.job = job


@dataclass(frozen=True, slots=True)
class RequestContext:
    """One request. `library` lacks whatever the caller may not see."""

    request: Request
    site: Site
    caller: Caller
    library: Library

    async def searching(self, work: Callable[[], Result], *, remote: bool = False) -> Result:
        """Do a search's work in its turn. One that waits for peers takes no turn from the rest."""
        return await to_thread.run_sync(work, limiter=None if remote else self.site.searchers)

    def remembered(self, build: Callable[[Library], Result]) -> Result:
        """What a function makes of the caller's library, kept for their role until it changes."""
        key, revision = (build, self.caller.role), self.library.revision
        kept: tuple[Hashable, Result] | None = self.site.remembered.get(key)
        if kept is None or kept[0] != revision:
            kept = self.site.remembered[key] = (revision, build(self.library))
        return kept[1]

    def search(self, query: str, *, rerank: bool = True, **options: Any) -> SearchResult:
        """Search as the caller. While others wait for their turn, the slowest stage is skipped."""
        calm = not self.site.searchers.statistics().tasks_waiting
        return self.library.search(
            query, author=self.caller.author, rerank=rerank and calm, **options
        )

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
        job.future.add_done_callback(lambda _: self.site.jobs.forget(job))
        return await asyncio.shield(asyncio.wrap_future(job.future))

    async def job_on(
        self, of: Of, name: str, work: Callable[[Library], Result], **manner: bool
    ) -> Result:
        """As `job`, on the served library or on that of submissions."""
        return await self.job(name, lambda it: work(self.site.library_of(of, it)), **manner)

    def page_job(
        self, name: str, key: Hashable, work: Callable[[Library], Any], *, lasting: bool = True
    ) -> tuple[JobStatus, Any]:
        """A page's long work: its status, and its result if that is ready in a moment.

        The page comes back for it. A `lasting` result depends on the documents alone, and serves
        everyone of the caller's role until they change.
        """
        commit, hiding = self.library.revision
        # While indexing, each commit would start the work again, and it would never be shown.
        stamp = None if self.library.is_indexing else commit
        job = self.site.jobs.join_or_start(
            (name, key, self.caller.role, hiding),
            stamp,
            Job(name, self.caller, work, for_page=True),
            lasting=lasting and stamp is not None,
        )
        wait([job.future], PAGE_WAIT_SECONDS)
        status = job.status()
        if status.state in ("done", "failed"):
            job.fresh_until = 0
        return status, job.future.result() if status.state == "done" else None


async def _context(request: Request) -> RequestContext:
    site: Site = request.app.state.site
    caller: Caller = request.state.caller
    return RequestContext(
        request,
        site,
        caller,
        site.library.view(learner=not caller.edits, remote=True, patient=False),
    )


async def editor_context(request: Request) -> RequestContext:
    """The context, if the caller is an editor."""
    context = await _context(request)
    if not context.caller.edits:
        raise HTTPException(
            403,
            "only an editor may do this. Sign in with an editor's token or the owner's link.",
        )
    return context


Reader = Annotated[RequestContext, Depends(_context)]
Editor = Annotated[RequestContext, Depends(editor_context)]
