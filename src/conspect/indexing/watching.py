"""Waits for sources to change."""

from __future__ import annotations

import threading
from collections.abc import Iterator, Sequence
from pathlib import Path

from conspect.errors import InputError

FIRST_LOOK_MILLISECONDS = 1000


def changes(sources: Sequence[Path], library: Path, stop: threading.Event | None) -> Iterator[None]:
    """Yield once the watch has begun, for what it may have missed, and after every change."""
    import watchfiles

    roots = [source.resolve() for source in sources]
    if missing := [root for root in roots if not root.exists()]:
        raise InputError(f"cannot watch {missing[0].name}. Name files or folders that exist.")
    own = library.resolve()

    def matters(_: object, name: str) -> bool:
        path = Path(name)
        return not path.is_relative_to(own) and any(map(path.is_relative_to, roots))

    # Editors replace a file rather than write to it, so a file is watched through its folder.
    events = watchfiles.watch(
        *{root if root.is_dir() else root.parent for root in roots},
        watch_filter=matters,
        stop_event=stop,
        recursive=any(root.is_dir() for root in roots),
        rust_timeout=FIRST_LOOK_MILLISECONDS,
        yield_on_timeout=True,
        ignore_permission_denied=True,
    )
    for number, changed in enumerate(events):
        if changed or not number:
            yield
