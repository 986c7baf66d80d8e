"""The libraries that this one may ask, their tokens, and what asking each has been worth."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping
from typing import NamedTuple
from urllib.parse import urlsplit

from conspect.errors import InputError, NotFoundError
from conspect.peers.protocol import Peer
from conspect.store.entries import Entries

HOME = "local"  # what a hit of the asking library is said to come from
FEEDBACK_WEIGHT = 3  # a person's mark tells more than a place among the hits
CURIOSITY = 0.5  # how soon a seldom asked peer gets another chance

_PEERS, _RECORDS = "peers", "peer records"
_NAME = re.compile(r"\w[\w.-]{0,63}")
_TALLIES = ("asked", "contributed", "helpful", "unhelpful")


class Address(NamedTuple):
    """Where a peer answers, and the token that it issued to us."""

    url: str
    token: str


def add(entries: Entries, name: str, url: str, token: str) -> None:
    """Register a peer, or give a registered one a new address and token."""
    if not _NAME.fullmatch(name) or name == HOME:
        raise InputError(f"a peer cannot be named {name!r}. Use letters, digits and hyphens.")
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable or parts.username or parts.query or parts.fragment or not url.isprintable():
        raise InputError("a peer's address looks like https://HOST:PORT, with nothing after it.")
    if not re.fullmatch(r"[!-~]+", token.strip()):
        raise InputError("that is no token. Ask the peer's owner for `conspect token create NAME`.")
    entries.put(_PEERS, name, Address(url.rstrip("/"), token.strip())._asdict())


def remove(entries: Entries, name: str) -> None:
    """Forget a peer, its token and its record."""
    _require(entries, name)
    with entries.transaction():
        entries.delete(_PEERS, name)
        entries.delete(_RECORDS, name)


def addresses(entries: Entries) -> dict[str, Address]:
    """Every peer's address, by name."""
    return {name: Address(**value) for name, value in sorted(entries.items(_PEERS))}


def listed(entries: Entries) -> list[Peer]:
    """Every peer with its record, and without its token."""
    records = dict(entries.items(_RECORDS))
    return [
        Peer(name, address.url, *(records.get(name, {}).get(tally, 0) for tally in _TALLIES))
        for name, address in addresses(entries).items()
    ]


def note_search(entries: Entries, contributed: Mapping[str, bool]) -> None:
    """Record, for each peer that a search asked, whether it had any of the hits."""
    with entries.transaction():
        for name, useful in contributed.items():
            _count(entries, name, {"asked": 1, "contributed": useful})


def note_feedback(entries: Entries, name: str, helpful: bool) -> None:
    """Record that a person found one of a peer's hits helpful, or not."""
    _require(entries, name)
    with entries.transaction():
        _count(entries, name, {"helpful" if helpful else "unhelpful": 1})


def worth(peer: Peer, searches: int) -> float:
    """The chance that asking a peer pays, plus the benefit of the doubt (an upper bound, UCB)."""
    successes = peer.contributed + FEEDBACK_WEIGHT * peer.helpful + 1
    trials = peer.asked + FEEDBACK_WEIGHT * (peer.helpful + peer.unhelpful) + 2
    return successes / trials + CURIOSITY * math.sqrt(math.log(searches + 1) / trials)


def _count(entries: Entries, name: str, steps: Mapping[str, int]) -> None:
    record = entries.get(_RECORDS, name, {})
    entries.put(_RECORDS, name, record | {k: record.get(k, 0) + step for k, step in steps.items()})


def _require(entries: Entries, name: str) -> None:
    if entries.get(_PEERS, name) is None:
        raise NotFoundError(f"there is no peer {name!r}. See `conspect peers list`.")
