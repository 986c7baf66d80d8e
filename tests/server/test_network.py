"""A server on an address that is not loopback, in a network namespace that has no way out."""

import shutil
import subprocess
import sys

import httpx
import pytest

import conspect
from conspect.server.running import Server, Settings

ADDRESS = "192.0.2.1"  # reserved for examples
PRIVATE = ["unshare", "--map-root-user", "--net"]


def serve_to_the_network(path):
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    subprocess.run(["ip", "address", "add", ADDRESS, "dev", "lo"], check=True)
    with conspect.Library(path, jobs=1) as library:
        with pytest.raises(conspect.InputError, match="needs a token"):
            Server(library, Settings(ADDRESS))
        token = library.create_token("class").token
        for host in (ADDRESS, "0.0.0.0"):
            with Server(library, Settings(host)).in_background() as server:
                check(f"http://{ADDRESS}:{server.url.rpartition(':')[2]}", token)


def check(url, token):
    with httpx.Client(base_url=url, trust_env=False, timeout=120) as client:
        assert client.get("/api/health").status_code == 200
        for posing in ({}, {"Host": "localhost"}, {"X-Forwarded-For": "127.0.0.1"}):
            assert client.get("/api/status", headers=posing).status_code == 401
        assert client.get("/sign-in", params={"token": token}).status_code == 303
        assert "memory address" in client.get("/?q=what is a pointer").text
        assert client.get("/api/tokens").status_code == 403
        assert client.get("/api/status", headers={"Origin": "http://a.example"}).status_code == 403


def test_other_machines_get_in_only_with_a_token(fast_course):
    if not all(map(shutil.which, ("unshare", "ip"))) or subprocess.call([*PRIVATE, "true"]):
        pytest.skip("this needs Linux's user namespaces, and ip")
    ran = subprocess.run(
        [*PRIVATE, sys.executable, __file__, fast_course.path], capture_output=True, text=True
    )
    assert (ran.returncode, ran.stderr) == (0, "")


if __name__ == "__main__":
    serve_to_the_network(sys.argv[1])
