"""Crashes, hangs, rivals, full disks and damage."""

import errno
import itertools
import os
import resource
import shutil
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import apsw
import numpy as np
import pytest
from filelock import FileLock

import conspect
from conspect.indexing import readers, update, writer
from conspect.indexing.sources import listed
from conspect.indexing.workers import Workers
from conspect.records import Columns, Skipped
from conspect.store.arrays import write_arrays
from conspect.store.roots import Roots

COMMAND = [sys.executable, "-m", "conspect"]
OLD = {f"d{number}": f"otter number {number}" for number in range(6)}
NEW = {f"d{number}": f"otter river {number % 2}" for number in range(3, 9)}


def texts(library):
    return {document.id: document.text for document in library.export()}


def test_a_crash_or_hang_costs_only_its_file(tmp_path, monkeypatch):
    def finish(document):
        if document.text == "crash":
            os.abort()
        time.sleep(600 * (document.text == "hang"))
        return document.text

    monkeypatch.setattr(readers, "READ_SECONDS", 3)
    for name, text in zip("abcd", ["one", "crash", "hang", "two"], strict=True):
        (tmp_path / f"{name}.txt").write_text(text)
    with listed([tmp_path]) as (listing,):
        columns = {file.name: Columns() for file in listing.files}
        read = readers.read_files(listing.files, columns, Workers(1), finish, Roots())
        results = [item for _, items in read for item in items]
    shown = [item.cause if isinstance(item, Skipped) else item for item in results]
    assert shown == ["one", "damaged", "damaged", "two"]


@pytest.mark.parametrize("beyond", [-1, 0, 1])
def test_a_file_is_read_whole_on_either_side_of_the_size_that_is_fetched_ahead(tmp_path, beyond):
    text = "otters swim. " * 10_000
    text = text[: readers.SMALL_FILE_BYTES + beyond - 1] + "!"
    (source := tmp_path / "otters.txt").write_text(text)
    with conspect.Library(tmp_path / "library") as library:
        library.index(source, fast=True)
        assert texts(library) == {"otters.txt": text}


def test_a_failed_sync_of_an_early_array_leaves_no_file(tmp_path, monkeypatch):
    failures = [OSError(errno.EIO, "Input/output error")]

    def fsync(_):
        if failures:  # the system tells of it once
            raise failures.pop()

    monkeypatch.setattr(os, "fsync", fsync)
    with pytest.raises(conspect.InputError, match="Input/output error"):
        write_arrays(tmp_path / "arrays", [("large", [np.zeros(1 << 20)]), ("small", [np.ones(1)])])
    assert not list(tmp_path.iterdir())


def test_a_killed_run_resumes(tmp_path, write_records):
    records = {f"d{number}": f"otter {number}" for number in range(30_000)}
    source, library = write_records(records), conspect.Library(tmp_path / "library")
    library.create(fast=True)
    with subprocess.Popen([*COMMAND, "index", source, "--library", library.path]) as process:
        with closing(apsw.Connection(str(library.path / "library.sqlite"))) as sql:
            sql.set_busy_timeout(5000)
            while process.poll() is None and not sql.execute("SELECT max(key) FROM documents").get:
                time.sleep(0.01)
        process.kill()
    report = library.index(source)
    assert report.unchanged > 0
    assert report.unchanged + report.added == library.status().passages == len(records)


def test_a_second_writer_fails_clearly_and_readers_go_on(library_of, write_records, monkeypatch):
    library = library_of(OLD)
    monkeypatch.setattr(writer, "LOCK_SECONDS", 0.05)
    with FileLock(library.path / "index.lock"):
        with pytest.raises(conspect.LibraryError, match="another process is indexing"):
            library.index(write_records({"x": "y"}))
        assert len(library.search("otter", ranker="bm25").hits) == 6


class FailingDisk(apsw.VFS):
    """SQLite's own file layer, but for the nth write and all after it."""

    def __init__(self):
        super().__init__("failing", "", makedefault=True)
        self.left = float("inf")

    def xOpen(self, name, flags):
        return FailingFile(self, name, flags)


class FailingFile(apsw.VFSFile):
    def __init__(self, disk, name, flags):
        super().__init__(apsw.vfs_names()[1], name, flags)
        self.disk = disk

    def xWrite(self, data, offset):
        self.disk.left -= 1
        if self.disk.left < 0:
            raise apsw.FullError
        super().xWrite(data, offset)


@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
def test_failing_the_nth_write_for_every_n(tmp_path, write_records, monkeypatch):
    monkeypatch.setattr(update, "COMMIT_PASSAGES", 3)
    with conspect.Library(tmp_path / "start") as library:
        library.index(write_records(OLD), fast=True)
    source, disk = write_records(NEW), FailingDisk()
    try:
        for n in itertools.count():
            with conspect.Library(
                shutil.copytree(tmp_path / "start", tmp_path / str(n))
            ) as library:
                disk.left = n
                try:
                    library.index(source)
                except conspect.LibraryError as error:
                    assert "full" in str(error)
                spare, disk.left = disk.left, float("inf")
                assert library.check().ok
                assert all(
                    text in (OLD.get(id), NEW.get(id)) for id, text in texts(library).items()
                )
                library.index(source)
                assert texts(library) == NEW
            if spare > 0:
                break
    finally:
        disk.unregister()
    assert n > 10


def test_a_full_disk_ends_with_one_line(library_of, write_records):
    library = library_of(OLD)
    source = write_records({f"x{number}": "heron " * 300 for number in range(2000)})
    done = subprocess.run(
        [*COMMAND, "index", source, "--library", library.path],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (400_000, 400_000)),
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "space" in done.stderr
    assert OLD.items() <= texts(library).items()


def test_a_newer_format_is_refused_untouched(library_of, write_records):
    library = library_of(OLD)
    library.close()
    with closing(sqlite3.connect(path := library.path / "library.sqlite")) as sql:
        sql.execute("PRAGMA user_version = 99")
    before = path.read_bytes()
    for verb in (library.status, lambda: library.index(write_records(NEW))):
        with pytest.raises(conspect.LibraryError, match="newer"):
            verb()
    assert path.read_bytes() == before


@pytest.mark.parametrize("harm", ["delete", "cut", "flip"])
def test_derived_arrays_can_be_lost(library_of, harm):
    library = library_of(OLD)
    before = library.rank(["otter 3"])
    library.close()
    for path in list((library.path / "derived").glob("*-base")):
        data = path.read_bytes()
        path.unlink()
        if harm != "delete":
            path.write_bytes(data[: len(data) // 2] if harm == "cut" else b"\x07" + data[1:])
    health = library.check()
    assert (health.ok, health.rebuilt) == (True, harm != "delete")
    assert library.rank(["otter 3"]) == before


@pytest.mark.parametrize(
    ("old", "new"), [(b"otter number 3", b"ottar number 3"), (b"SQLite", b"ruined")]
)
def test_check_exits_1_on_damage(run, library_of, old, new):
    library = library_of(OLD)
    library.close()
    run("check", "--library", library.path)
    path = library.path / "library.sqlite"
    path.write_bytes(path.read_bytes().replace(old, new))
    assert "damage" in run("check", "--library", library.path, code=1).err


def test_a_damaged_library_is_mended_as_its_message_says(run, library_of, write_records):
    library = library_of(OLD)
    library.hide("d1")
    library.close()
    (library.path / "library.sqlite").write_bytes(b"not a database" * 100)
    assert "delete it and index" in run("check", "--library", library.path, code=1).err
    (library.path / "library.sqlite").unlink()
    run("index", write_records(OLD), "--fast", "--library", library.path)
    listed = run("status", "--list", "--json", "--library", library.path).lines
    assert [row["id"] for row in listed if row["hidden"]] == ["d1"]
    assert "sound" in run("check", "--library", library.path).out


def test_a_newer_format_is_not_called_damage(run, library_of):
    library = library_of(OLD)
    library.close()
    with closing(sqlite3.connect(library.path / "library.sqlite")) as sql:
        sql.execute("PRAGMA user_version = 9")
    message = run("check", "--library", library.path, code=1).err
    assert "Upgrade" in message
    assert "damage" not in message.replace(str(library.path), "")
