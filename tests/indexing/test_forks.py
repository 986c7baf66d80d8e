"""Workers that are copies of a process, which has to be one without threads."""

import os
import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks workers")

START = """
import os, sys, threading, time
from conspect.indexing.forks import can_fork
from conspect.indexing.workers import Workers
"""


def started(program):
    command = [sys.executable, "-u", "-c", START + program]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True)


def test_a_crash_costs_its_item_and_an_error_reaches_the_caller():
    with started("""
def task(batch):
    return [os._exit(1) if item == 3 else len(bytes(item * 10**6)) // item for item in batch]
print(can_fork(), *Workers(2).map_guarded(task, [[1, 2], [3, 4], [5]], str))
try:
    list(Workers(2).map_guarded(task, [[0]], str))
except ZeroDivisionError:
    threading.Thread(target=time.sleep, args=[9], daemon=True).start()
    print(can_fork())
""") as process:
        assert process.stdout.read() == "True 1000000 1000000 3 1000000 1000000\nFalse\n"


@pytest.mark.parametrize("signal", [9, 2])
def test_busy_workers_end_with_their_parent(signal):
    with started("""
def task(batch):
    os.write(1, b"busy\\n")
    time.sleep(60)
list(Workers(2).map_guarded(task, [[1], [2], [3]], str))
""") as process:
        assert process.stdout.readline() == process.stdout.readline() == "busy\n"
        os.kill(process.pid, signal)
        process.communicate(timeout=20)  # the workers hold the pipe open while they live


def test_a_stuck_worker_keeps_no_other_alive_after_their_parent():
    with started("""
import signal
from conspect.indexing.forks import forked
def stuck(channel):
    os.close(1)
    channel.send(os.getpid())
    os.kill(os.getpid(), signal.SIGSTOP)
with forked(lambda channel: time.sleep(60)), forked(stuck) as channel:
    print(worker := channel.receive())
    os.waitpid(worker, os.WUNTRACED)
    os._exit(1)
""") as process:
        worker = int(process.stdout.readline())
        try:
            process.communicate(timeout=20)
        finally:
            os.kill(worker, 9)
