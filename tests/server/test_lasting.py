"""A server outlasts many changes, a library that is replaced, and a disk that takes no writes."""

import gc
import mimetypes
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import httpx
import pytest

import conspect
from conspect.server.running import Server
from conspect.store import handles


def log_of(library):
    return sum(path.stat().st_size for path in library.path.glob("*-wal"))


def found(client, word):
    hits = client.get("/api/search", params={"q": word, "ranker": "bm25"}).json()["hits"]
    return [hit["document"] for hit in hits]


def settle(library):
    deadline = time.monotonic() + 60
    while log_of(library) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert not log_of(library)


@pytest.mark.skipif(sys.platform != "linux", reason="it counts descriptors in /proc")
def test_descriptors_and_the_log_stay_level(library_of, write_records, monkeypatch):
    monkeypatch.setattr(handles, "LONG_LOG_BYTES", 1 << 20)
    library, levels = library_of({"a": "Otters swim."}), []
    library.view(learner=True).search("otters")  # and then no learner comes again
    gc.disable()
    try:
        for change in range(40):
            library.index(write_records({"b": f"Seals dive {change} times."}))
            assert f" {change} " in library.search("how do seals dive").hits[0].text
            levels.append((len(list(Path("/proc/self/fd").iterdir())), log_of(library)))
    finally:
        gc.enable()
    descriptors, logs = zip(*levels, strict=True)
    assert max(descriptors[20:]) <= max(descriptors[:20])
    assert max(logs) < 2 << 20


def move_folder(new, old):
    shutil.rmtree(old)
    new.rename(old)


def move_files(new, old):
    for path in new.glob("*.sqlite"):
        path.replace(old / path.name)


def copy_over(new, old):
    shutil.copytree(new, old, dirs_exist_ok=True, copy_function=shutil.copyfile)


@pytest.mark.parametrize("replace", [move_folder, move_files, copy_over])
def test_a_library_that_is_replaced_is_served_on_its_own_terms(serve, library_of, replace):
    served = serve(library_of({"old": "Otters swim."}))
    before = served.learner()
    served.owner.post("/api/index", files={"files": ("first.txt", "Herons wade.")})
    assert found(before, "otters") == ["old"]
    other = library_of({f"new {n}": "Seals dive. " * 2000 for n in range(9)} | {"key": "Zanzibar."})
    other.hide("key")
    after = served.client(other.create_token("next year").token)
    other.close()
    settle(served.library)
    found(served.owner, "otters")  # which waits for the snapshot that the server is opening

    replace(other.path, served.library.path)
    deadline = time.monotonic() + 60
    while before.get("/api/status").status_code == 503 and time.monotonic() < deadline:
        time.sleep(0.05)  # a search that began before the copy is still under way
    assert before.get("/api/status").status_code == 401
    assert (found(after, "otters"), found(after, "zanzibar")) == ([], [])
    assert served.owner.post("/api/index", files={"files": ("a.txt", "Voles dig.")}).is_success
    assert (found(after, "voles"), bool(found(after, "seals"))) == (["uploads/a.txt"], True)
    assert served.library.check().ok


def test_a_file_that_is_half_copied_is_left_alone(library_of):
    library = library_of({"a": "Otters swim."})
    library.create_token("class")
    library.checkpoint()
    entries = library.path / "entries.sqlite"
    whole = entries.read_bytes()
    entries.write_bytes(b"")
    with pytest.raises(conspect.LibraryError, match="being replaced"):
        library.tokens()
    assert entries.stat().st_size == 0
    entries.write_bytes(whole)
    assert [token.name for token in library.tokens()] == ["class"]


def test_a_library_that_is_away_is_not_available(served):
    away = served.library.path.rename(served.library.path.with_name("away"))
    assert served.client().get("/api/status").status_code == 503
    away.rename(served.library.path)
    assert served.client().get("/api/status").status_code == 200


def test_a_cache_does_not_bring_back_the_folder_of_a_library_that_is_away(library_of):
    library = library_of({"a": "Otters swim."})
    snapshot = library.snapshot()
    library.path.rename(library.path.with_name("away"))
    assert snapshot.cached("sizes", lambda: {"rows": snapshot.keys})["rows"].size == 1
    assert not library.path.exists()


def test_static_files_keep_their_types_whatever_the_system_says(served, monkeypatch):
    mimetypes.init()
    monkeypatch.setitem(mimetypes.types_map, ".js", "text/plain")
    assert served.client().get("/static/app.js").headers["content-type"].startswith("text/javas")


def use_without_writing(start, disk):
    """Search a library on a full disk, then on a read-only one. This process has its own mounts."""
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=4m", "tmpfs", disk], check=True)
    path, filler = shutil.copytree(start, disk / "library"), disk / "filler"
    shutil.rmtree(path / "derived")
    filler.write_bytes(bytes(shutil.disk_usage(disk).free))
    with conspect.Library(path, jobs=1) as library:
        use(library)
        filler.unlink()
        library.create_token("once there is room")
        library.revoke_token("once there is room")
    subprocess.run(["mount", "-o", "remount,ro", disk], check=True)
    with conspect.Library(path, jobs=1) as library:
        use(library)
        with Server(library).in_background() as server:
            owner = {"Authorization": f"Bearer {server.owner_token}"}
            with httpx.Client(base_url=server.url, headers=owner, trust_env=False) as client:
                assert "swim" in client.get("/?q=otters", timeout=120).text
    assert not os.access(path, os.W_OK)


def use(library):
    for ranker in ("auto", "tfidf"):
        assert library.search("otters", ranker=ranker).hits[0].document == "open"
    assert not library.view(learner=True).search("zanzibar").hits
    assert library.concepts() is not None
    with pytest.raises(conspect.LibraryError, match="space"):
        library.create_token("class")


def test_a_library_that_cannot_be_written_can_be_searched(library_of, tmp_path):
    private = ["unshare", "--map-root-user", "--mount"]
    if not shutil.which("unshare") or subprocess.run([*private, "true"]).returncode:
        pytest.skip("this needs Linux's user namespaces")
    library = library_of({"open": "Otters swim.", "key": "Zanzibar."})
    library.hide("key")
    library.close()
    (disk := tmp_path / "disk").mkdir()
    command = [*private, sys.executable, __file__, library.path, disk]
    ran = subprocess.run(command, capture_output=True, text=True)
    assert (ran.returncode, ran.stderr) == (0, ""), ran.stderr


if __name__ == "__main__":
    use_without_writing(*map(Path, sys.argv[1:]))
