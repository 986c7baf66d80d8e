"""Calls several peers at once. Whatever one of them does, the others' answers arrive in time."""

from __future__ import annotations

import ssl
import threading
import time
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, TypeVar

import httpx
import orjson
from pydantic import TypeAdapter

from conspect.peers.registry import Address
from conspect.search.results import PeerStatus

Answer = TypeVar("Answer")

WAIT_SECONDS = 5.0  # for each of a search's calls
MOST_ANSWER_BYTES = 64 << 20


class _RefusalError(Exception):
    """A peer answered, but not with what was asked for."""


def call_all(
    peers: Mapping[str, Address], route: str, body: Any, shape: type[Answer]
) -> dict[str, Answer | PeerStatus]:
    """Each peer's answer, or what became of the call."""
    content, deadline = orjson.dumps(body), time.monotonic() + WAIT_SECONDS
    late = f"it did not answer within {WAIT_SECONDS:g} seconds"
    answers: dict[str, Answer | PeerStatus] = {n: PeerStatus(n, "slow", late) for n in peers}

    def call(name: str) -> None:
        try:
            answers[name] = _reader(shape).validate_json(
                _post(peers[name], route, content, deadline)
            )
        except (httpx.TimeoutException, TimeoutError):
            pass
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            answers[name] = PeerStatus(name, "unreachable", f"it cannot be reached: {error}")
        except _RefusalError as refusal:
            answers[name] = PeerStatus(name, "refused", str(refusal))
        except ValueError:
            answers[name] = PeerStatus(name, "refused", "its answer is not a Conspect library's")

    # Daemon threads: a name lookup that hangs must not keep the command from ending.
    threads = [threading.Thread(target=call, args=(name,), daemon=True) for name in peers]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join(max(deadline - time.monotonic(), 0))
    return dict(answers)


def _post(peer: Address, route: str, content: bytes, deadline: float) -> bytes:
    headers = {"Authorization": f"Bearer {peer.token}", "Content-Type": "application/json"}
    url = f"{peer.url}/api/peer/{route}"
    with _client().stream(
        "POST", url, content=content, headers=headers, timeout=WAIT_SECONDS
    ) as response:
        if response.status_code != httpx.codes.OK:
            raise _RefusalError(_reason(response.status_code))
        received = bytearray()
        for part in response.iter_raw():
            received += part
            if len(received) > MOST_ANSWER_BYTES:
                raise _RefusalError(f"its answer is over {MOST_ANSWER_BYTES >> 20} MB")
            if time.monotonic() > deadline:
                raise TimeoutError
    return bytes(received)


def _reason(status: int) -> str:
    if status in (httpx.codes.UNAUTHORIZED, httpx.codes.FORBIDDEN):
        return "it refused our token; add the peer again with a new one"
    if httpx.codes.is_redirect(status):
        return "it redirects, and a token never follows; add the peer again at its final address"
    return f"it answered with HTTP status {status}"


@cache
def _client() -> httpx.Client:
    """No redirects and no proxy, so a token goes to its peer's address and nowhere else."""
    return httpx.Client(
        follow_redirects=False,
        trust_env=False,
        verify=ssl.create_default_context(),
        headers={"Accept-Encoding": "identity"},
        limits=httpx.Limits(max_connections=None, keepalive_expiry=2),
    )


_reader: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)
