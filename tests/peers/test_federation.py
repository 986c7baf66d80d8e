"""Real servers on loopback, searched as one library."""

import random
import socket
import threading
from contextlib import ExitStack, contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

import conspect
from conspect.peers import client, federation
from conspect.server.running import Server

WORDS = [f"w{number}x" for number in range(50)]
CHANCE = random.Random(5)
TEXTS = {
    f"d{n}": " ".join(CHANCE.choices(WORDS[n // 3 :], k=CHANCE.randint(5, 40))) for n in range(90)
}


@pytest.fixture
def connect():
    with ExitStack() as servers:

        def connect(home, name, library):
            server = servers.enter_context(Server(library).in_background())
            home.add_peer(name, server.url, library.create_token("home", "editor").token)
            return server.url

        yield connect


@pytest.fixture
def home(library_of, connect):
    home, near, far = (library_of(dict(list(TEXTS.items())[at : at + 30])) for at in (0, 30, 60))
    connect(home, "near", near)
    connect(home, "far", far)
    return home


@contextmanager
def odd_peer(status, headers=(), body=b""):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            server.seen.append(self.rfile.read(int(self.headers["Content-Length"])))
            self.send_response(status)
            for header in headers:
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(body)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.seen, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield server
        finally:
            server.shutdown()


def test_scores_are_those_of_one_merged_library(home, library_of):
    merged = library_of(TEXTS)
    for ranker in ("bm25", "dirichlet", "jelinek-mercer", "poisson", "auto"):
        for query in ("w2x w45x", "w12x w25x w25x w48x"):
            ours = home.search(query, ranker=ranker, peers=True).hits
            theirs = merged.search(query, ranker=ranker).hits
            if ranker == "auto":  # it estimates some counts, so a near tie may turn
                merged_scores = {hit.document: hit.score for hit in theirs}
                best = [hit.score for hit in ours[:3]]
                assert best == pytest.approx([hit.score for hit in theirs[:3]], abs=0.1)
                assert best == pytest.approx([merged_scores[h.document] for h in ours[:3]], abs=0.1)
            else:
                assert ours[0].document == theirs[0].document
                assert [h.score for h in ours] == pytest.approx([h.score for h in theirs], rel=1e-6)
            assert all(
                h.library == ("local", "near", "far")[int(h.document[1:]) // 30] for h in ours
            )


def test_one_id_in_two_libraries_and_a_peer_without_embeddings(library_of, connect):
    home = library_of({"notes": "Otters hunt fish in rivers."}, fast=False)
    connect(home, "other", library_of({"notes": "Otters sleep in holts.", "key": "Otters: B."}))
    hits = home.search("otters", ranker="hybrid", peers=True).hits
    assert {(hit.library, hit.document) for hit in hits} == {
        ("local", "notes"),
        ("other", "notes"),
        ("other", "key"),
    }


def test_a_short_answer_quotes_and_names_a_peer(library_of, connect):
    definition = "A holt is the den of an otter."
    home, other = (
        library_of({"a": "Otters swim."}),
        library_of({"b": f"Rivers flood. {definition}"}),
    )
    connect(home, "other", other)
    (excerpt,) = home.search("What is a holt?", peers=True).answer
    assert (excerpt.library, excerpt.document, excerpt.text) == ("other", "b", definition)
    assert other.show("b").text[excerpt.start : excerpt.end] == definition


def test_a_peers_hidden_documents_stay_hidden(library_of, connect):
    home, other = library_of({"a": "otter"}), library_of({"b": "otter", "key": "otter answers"})
    other.hide("key")
    connect(home, "other", other)
    assert {h.document for h in home.search("otter", ranker="bm25", peers=True).hits} == {"a", "b"}


def test_failing_peers_are_named_while_the_others_answer(home, monkeypatch):
    monkeypatch.setattr(client, "WAIT_SECONDS", 3)
    with (
        socket.create_server(("127.0.0.1", 0)) as silent,
        socket.socket() as closed,
        odd_peer(200, body=b'{"passages": "many"}') as garbled,
        odd_peer(307, [("Location", f"{garbled.url}/elsewhere")]) as moved,
    ):
        closed.bind(("127.0.0.1", 0))
        for name, listener in (("slow", silent), ("dead", closed)):
            home.add_peer(name, f"http://127.0.0.1:{listener.getsockname()[1]}", "secret")
        home.add_peer("garbled", garbled.url, "secret")
        home.add_peer("moved", moved.url, "secret")
        home.add_peer("far", next(p.url for p in home.peers() if p.name == "far"), "revoked")
        result = home.search("w40x", ranker="bm25", peers=True)
    assert {peer.name: peer.status for peer in result.peers} == {
        "near": "answered",
        "far": "refused",
        "slow": "slow",
        "dead": "unreachable",
        "garbled": "refused",
        "moved": "refused",
    }
    assert len(garbled.seen) == 1  # the redirect was not followed
    assert {hit.library for hit in result.hits} == {"local", "near"}


def test_feedback_decides_among_many_peers(library_of, connect, monkeypatch):
    monkeypatch.setattr(federation, "MOST_ASKED", 1)
    home = library_of({"a": "heron"})
    for name in ("one", "two"):
        connect(home, name, library_of({name: "otter"}))
    for liked, other, marks in (("two", "one", 2), ("one", "two", 5)):
        for _ in range(marks):
            home.rate_peer(other, helpful=False)
            home.rate_peer(liked)
        result = home.search("otter", ranker="bm25", peers=True)
        assert [hit.library for hit in result.hits] == [liked]
    assert [(peer.asked, peer.contributed) for peer in home.peers()] == [(1, 1), (1, 1)]


def test_the_commands_never_show_a_token(run, library_of):
    library = ("--library", library_of({"a": "otter"}).path)
    added = run("peers", "add", "lab", "https://127.0.0.1:9", *library, stdin="s3cret\n")
    listed = run("peers", "list", "--json", *library)
    assert listed.lines[0]["name"] == "lab"
    assert "s3cret" not in added.out + listed.out
    run("peers", "remove", "lab", *library)
    assert "no peers" in run("search", "otter", "--peers", *library, code=1).err


@pytest.mark.parametrize(
    "url", ["ftp://127.0.0.1", "127.0.0.1:80", "http://u:p@127.0.0.1", "http://["]
)
def test_a_bad_address_is_refused(library_of, url):
    with pytest.raises(conspect.InputError, match="address"):
        library_of({"a": "otter"}).add_peer("lab", url, "token")


GERMAN = "Die Kinder spielen in den alten Häusern am Fluss, und Tesla baute dort zwei Brücken."


def test_a_peer_in_another_language(library_of, connect):
    texts = {"home": "Tesla drew the mill, which stood by the river.", "away": GERMAN}
    home, merged = library_of({"home": texts["home"]}, fast=False), library_of(texts)
    connect(home, "other", library_of({"away": GERMAN}))
    result = home.search("Wer baute die Brücke?", peers=True)
    assert (result.hits[0].library, result.corrected, result.reranked) == ("other", None, False)
    for query in ("Haus", "Tesla mills", "Wo ist das Kind?"):
        ours, theirs = (
            {hit.document: hit.score for hit in found.hits}
            for found in (
                home.search(query, ranker="bm25", peers=True),
                merged.search(query, ranker="bm25"),
            )
        )
        assert ours and ours == pytest.approx(theirs)


def test_look_ups_reach_peers(library_of, connect):
    home = library_of({"a": "A lab has 7 rules."})
    connect(home, "other", library_of({"lab-07": "Write a->b.", "c": "Write ab."}))
    for query, regex in (("lab 7", False), ("->", False), (r"a\W+b", True)):
        assert home.search(query, regex=regex, peers=True).hits[0].document == "lab-07"
