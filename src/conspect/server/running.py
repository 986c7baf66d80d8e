"""Listening: the socket, TLS, and the owner's sign-in link."""

from __future__ import annotations

import contextlib
import os
import socket
import threading
import webbrowser
from collections.abc import Iterator
from html import escape
from typing import Self

import uvicorn

from conspect.api.tokens import OWNER
from conspect.errors import ConspectError, InputError
from conspect.library import Library
from conspect.server.access import Authenticator, Caller, Settings
from conspect.server.app import create_app
from conspect.server.context import Site
from conspect.server.jobs import Job

__all__ = ["Server", "Settings"]

UPKEEP_SECONDS = 0.5
_BACKLOG = 2048
_LAUNCHER = "sign-in.html"


class Server:
    """A library's web app and API. It holds its port from the moment that it is made."""

    def __init__(self, library: Library, settings: Settings | None = None) -> None:
        self.library, self.settings = library, settings or Settings()
        if not (self.settings.private or (library.exists and library.tokens())):
            raise InputError(
                "other machines could reach this server, so the library needs a token. "
                "Make one with `conspect token create NAME`."
            )
        if not library.exists:
            library.create(fast=self.settings.fast)
        library.open()
        self.site = Site(library, Authenticator(library, self.settings))
        self._server = uvicorn.Server(self._configured())
        self._socket = _listen(self.settings)
        if library.has_unread_uploads:  # the last server stopped before it had read them
            owner = Caller(OWNER, "editor")
            self.site.jobs.start(Job("Adding files", owner, Library.read_uploads, writes=True))

    @property
    def url(self) -> str:
        """Where it listens."""
        return self.settings.address(self._socket.getsockname()[1])

    @property
    def public_url(self) -> str:
        """Where learners reach it, which may be a proxy."""
        return self.settings.public_address(self._socket.getsockname()[1])

    @property
    def owner_token(self) -> str:
        """An editor's token that is stored nowhere, and ends with this server."""
        return self.site.authenticator.owner_secret

    @property
    def sign_in_link(self) -> str:
        """The link that signs a browser in as the owner."""
        return f"{self.url}/sign-in?token={self.owner_token}"

    def open_browser(self) -> None:
        """Open the link by way of a private file, since other users can read a command line."""
        launcher = self.library.path / _LAUNCHER
        link = escape(self.sign_in_link)
        with contextlib.suppress(webbrowser.Error, OSError):
            launcher.touch(mode=0o600)
            launcher.write_text(f'<meta http-equiv="refresh" content="0;url={link}">', "utf-8")
            if not isinstance(browser := webbrowser.get(), webbrowser.GenericBrowser) or isinstance(
                browser, webbrowser.BackgroundBrowser
            ):  # a text browser would take over the terminal
                threading.Thread(target=browser.open, args=[launcher.as_uri()], daemon=True).start()

    def run(self) -> None:
        """Answer requests until interrupted."""
        stopped = threading.Event()
        upkeep = threading.Thread(target=self._keep_up, args=[stopped], daemon=True)
        upkeep.start()
        embedding = threading.Thread(target=self.library.keep_embedding, args=[stopped])
        embedding.start()
        try:
            with contextlib.suppress(KeyboardInterrupt):
                self._server.run([self._socket])
        finally:
            stopped.set()
            with contextlib.suppress(OSError):
                (self.library.path / _LAUNCHER).unlink()
            self.site.close()
        upkeep.join(5)
        embedding.join()

    @contextlib.contextmanager
    def in_background(self) -> Iterator[Self]:
        """Answer requests in a thread, until the block ends."""
        thread = threading.Thread(target=self.run, daemon=True)
        thread.start()
        try:
            yield self
        finally:
            self._server.should_exit = True
            thread.join()

    def _configured(self) -> uvicorn.Config:
        settings = self.settings
        if settings.key and not settings.certificate:
            raise InputError("a `key` needs its `certificate`. Give both.")
        config = uvicorn.Config(
            create_app(self.site),
            log_level="warning",
            access_log=False,  # it would hold learners' questions, and sign-in links
            server_header=False,
            lifespan="off",
            ws="none",
            timeout_graceful_shutdown=3,
            timeout_keep_alive=75,  # longer than proxies keep a connection, so they close it first
            ssl_certfile=settings.certificate,
            ssl_keyfile=settings.key,
        )
        try:
            config.load()
        except OSError as error:
            raise InputError(
                f"cannot use {settings.certificate} and its key ({error.strerror}). Give PEM files."
            ) from error
        return config

    def _keep_up(self, stopped: threading.Event) -> None:
        """Empty the logs once changes pause, so that they stay short and a restored copy is safe.

        That drops the snapshots, so a search then loads what the next question will need.
        """
        self._warm_up()
        before = settled = None
        while not stopped.wait(UPKEEP_SECONDS):
            with contextlib.suppress(ConspectError, OSError):  # the next request reports it
                logs = self._logs()
                if logs == before != settled and not self.site.jobs.unfinished():
                    self.library.checkpoint()
                    self._warm_up()
                    settled = self._logs()
                before = logs

    def _logs(self) -> list[int]:
        return [path.stat().st_mtime_ns for path in sorted(self.library.path.glob("*-wal"))]

    def _warm_up(self) -> None:
        """Load the kernels and models before the first question. That reports any error itself."""
        with contextlib.suppress(Exception):  # the library may even be closed by now
            self.library.search("what is this about", record=False)


def _listen(settings: Settings) -> socket.socket:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        made = socket.create_server((settings.host, settings.port), family=family, backlog=_BACKLOG)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such address"
        raise InputError(
            f"cannot listen on {settings.host}:{settings.port} ({cause}). "
            "Name another `host` or `port`."
        ) from error
    made.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return made
