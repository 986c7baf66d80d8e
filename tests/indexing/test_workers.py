"""Who computes a job, and that its results come in order."""

import os
import threading
import time

import numpy  # noqa: F401 - loads BLAS
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from conspect.algebra.threads import in_threads, unthreaded_products
from conspect.indexing import workers
from conspect.indexing.workers import FEW_BATCHES, Workers


def test_a_short_job_is_shared_among_threads_and_reported():
    meeting, reports = threading.Barrier(2, timeout=20), []

    def task(batch):
        meeting.wait()
        return sum(batch)

    shared = Workers(2, progress=lambda *report: reports.append(report))
    assert list(shared.map(task, [[1, 2], [4]], "adding", 3, threaded=True)) == [3, 4]
    assert reports == [("adding", 2, 3), ("adding", 3, 3)]


def test_one_job_keeps_to_the_caller_s_thread():
    found = Workers(1).map(lambda _: threading.get_ident(), [[1], [2]], threaded=True)
    assert set(found) == {threading.get_ident()}


def test_a_long_job_goes_to_processes_with_none_of_its_batches_lost(monkeypatch):
    monkeypatch.setattr(workers, "INLINE_SECONDS", -1)
    batches = range(FEW_BATCHES + 3)
    found = dict(Workers(2).map(lambda batch: (batch, os.getpid()), batches, threaded=True))
    assert list(found) == list(batches)
    assert os.getpid() not in found.values()


def test_blas_keeps_to_one_thread_until_the_last_holder_is_done():
    def threads():
        return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}

    with threadpool_limits(2, "blas"):
        first, second = unthreaded_products(), unthreaded_products()
        first.__enter__()
        second.__enter__()
        first.__exit__(None, None, None)
        assert threads() == {1}
        second.__exit__(None, None, None)
        assert threads() == {2}


def test_a_failure_does_not_wait_for_tasks_that_have_not_begun():
    begun = []

    def task(item):
        begun.append(item)
        time.sleep(0.3 * (item > 0))
        return 1 / item

    with pytest.raises(ZeroDivisionError):
        list(in_threads(task, range(3), 1))
    assert 2 not in begun
