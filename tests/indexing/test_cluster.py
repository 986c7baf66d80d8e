"""A real Dask scheduler and two worker processes, on loopback."""

import os
import signal
from pathlib import Path

import pytest
from distributed import Client, LocalCluster

import conspect
from conspect.indexing import workers

COURSE = Path(__file__).parents[2] / "examples" / "c-course"


def stored(library):
    sql = library.snapshot().catalogue.sql
    return [
        sql.run(f"SELECT * FROM {table} ORDER BY 1, 2")
        for table in ("documents", "passages", "analyses")
    ]


def test_a_cluster_builds_what_one_machine_does_though_a_worker_dies(tmp_path, monkeypatch):
    monkeypatch.setattr("conspect.indexing.embedding.EMBED_BATCH", 2)
    with conspect.Library(tmp_path / "local", jobs=1) as local:
        local.index(COURSE, frames=True)
        expected = stored(local)
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=2, **options) as cluster, Client(cluster) as client:
        victims = list(client.run(os.getpid).values())[:1]

        def kill_one(stage, done, total):
            if stage == "passages embedded" and victims:
                os.kill(victims.pop(), signal.SIGKILL)

        address = cluster.scheduler_address
        with conspect.Library(tmp_path / "far", scheduler=address, progress=kill_one) as far:
            far.index(COURSE, frames=True)
            assert not victims
            assert stored(far) == expected


def test_local_processes_build_what_one_does(tmp_path, course, monkeypatch):
    monkeypatch.setattr(workers, "INLINE_SECONDS", -1)
    with conspect.Library(tmp_path / "two", jobs=2) as library:
        library.index(COURSE)
        assert stored(library) == stored(course)


def test_a_scheduler_address_that_cannot_be_used(tmp_path):
    with pytest.raises(conspect.InputError, match="no Dask scheduler"):
        conspect.Library(tmp_path / "library", scheduler="nonsense://").index(COURSE, fast=True)
