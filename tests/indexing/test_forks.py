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


def test_a_worker_that_never_lets_go_of_the_interpreter_ends_with_its_parent():
    with started("""
import ctypes
from conspect.indexing.forks import forked
def stuck(channel):
    channel.send(None)
    ctypes.PyDLL(None).sleep(30)
with forked(lambda channel: time.sleep(30)), forked(stuck) as channel:
    channel.receive()
    time.sleep(0.2)
    os._exit(1)
""") as process:
        process.communicate(timeout=20)


def test_ctrl_c_ends_the_wait_though_another_thread_receives_it():
    with started("""
import signal
def interrupt():
    time.sleep(0.5)
    signal.pthread_kill(threading.get_ident(), signal.SIGINT)
def batches():
    yield [1]
    threading.Thread(target=interrupt).start()
try:
    list(Workers(2).map_guarded(lambda batch: time.sleep(30), batches(), str))
except KeyboardInterrupt:
    print("stopped")
""") as process:
        assert process.communicate(timeout=20)[0] == "stopped\n"
