import csv
import io
import os
import re
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import urlencode

import openpyxl
import orjson
import pytest
import schemathesis
from filelock import FileLock
from hypothesis import HealthCheck, Phase, given, settings
from PIL import Image
from schemathesis import checks

import conspect
from conspect.server.context import SEARCHERS

LATER = {"Prefer": "respond-async"}
POINTERS = "c-course/08-pointers.md"
EXAMPLES = int(os.environ.get("CONSPECT_TEST_EXAMPLES", 4))  # for each route
PHASES = [Phase.generate]
NEGATIVE = schemathesis.GenerationMode.NEGATIVE


def finished(client, reply):
    while (job := client.get(reply.headers["location"]).json())["state"] in ("waiting", "running"):
        time.sleep(0.05)
    return job


@pytest.mark.parametrize(
    ("address", "command"),
    [
        ("search?q=hw do pointers work", ["search", "hw do pointers work"]),
        ("search?q=loop&n=3&kind=procedural", ["search", "loop", "-n", 3, "--kind", "procedural"]),
        ("search?q=loop&ranker=poisson", ["search", "loop", "--ranker", "poisson"]),
        ("status", ["status"]),
    ],
)
def test_replies_are_what_the_command_prints(served, run, address, command):
    reply = served.owner.get(f"/api/{address}").json()
    (printed,) = run(*command, "--json", "--library", served.library.path).lines
    assert reply | {"bytes": 0} == printed | {"bytes": 0}


def test_every_verb_of_the_python_api_has_a_route(served):
    paths = served.owner.get("/api/openapi.json").json()["paths"]
    routes = {each["operationId"] for methods in paths.values() for each in methods.values()}
    routes |= {f"learn_{kind}" for kind in ("dictionary", "entities", "relations")}
    verbs = {name for name in dir(conspect.Library) if not name.startswith("_")}
    plumbing = {"authenticate", "close", "create", "entries", "exists", "requires_token"}
    plumbing |= {"snapshot", "temporary", "view", "not_english", "rank_with_peers", "checkpoint"}
    plumbing |= {"revision", "is_empty", "is_indexing"}
    plumbing |= {"embedded_snapshot", "embedded_share", "keep_embedding"}
    plumbing |= {"reassign_feedback", "hidden_among", "notices", "has_unread_uploads"}
    plumbing |= {"upload", "read_uploads", "discard"}  # the routes `index` and `remove`
    plumbing |= {"last_sorted", "last_submitted", "last_planned"}
    plumbing |= {"open", "submissions_library", "findings_revision"}
    assert verbs - routes - plumbing == {"watch", "add_peer", "remove_peer"}


def test_the_server_reaches_the_store_only_through_the_library_s_methods():
    modules = Path(conspect.__file__).with_name("server").rglob("*.py")
    reaching = re.compile(r"snapshot\(|\.entries\b")
    assert [path.name for path in modules if reaching.search(path.read_text())] == []


def test_routes_return_what_their_verbs_do(served):
    library, owner = served.library, served.owner
    judged = {"queries": {"q": "what is a pointer"}, "judgements": {"q": {POINTERS: 1}}}
    assert len(owner.post("/api/feedback/import", json=judged).json()["judgements"]) == 1
    for address, body, result in [
        (f"similar?document={POINTERS}&n=3", None, library.similar(POINTERS, 3)),
        (f"passages?document={POINTERS}", None, library.passages(POINTERS)),
        (f"analyze?document={POINTERS}", None, next(library.analyze(documents=POINTERS))),
        (f"kinds?documents={POINTERS}", None, library.kinds(POINTERS)),
        ("outline?by=folder", None, library.outline(by="folder")),
        ("facts?about=loop&n=4", None, library.facts(about="loop", n=4)),
        ("summarize?documents=c-course&n=2", None, library.summarize(n=2)),
        ("graph?concept=pointer", None, library.graph("pointer")),
        ("words/context?word=array&n=2", None, library.words_context("array", n=2)),
        ("cluster?k=3", None, library.cluster(k=3)),
        ("map?k=2", None, library.map(library.cluster(k=2))),
        ("reformulate", {"n": 3}, library.reformulate(n=3)),
        ("evaluate", judged | {"rankers": ["bm25"]}, library.evaluate(**judged, rankers=["bm25"])),
        ("extract", {"documents": [POINTERS]}, library.extract(documents=POINTERS, keep=False)),
        ("check", {}, library.check()),
    ]:
        reply = owner.request("GET" if body is None else "POST", f"/api/{address}", json=body)
        assert reply.json() == orjson.loads(orjson.dumps(result)), address
    total = owner.get("/api/facts?about=loop&n=4").headers["X-Total-Count"]
    assert int(total) == len(library.facts(about="loop", n=1000)) > 4
    assert owner.get("/api/graph/file?concept=pointer").text == library.graph("pointer").svg()
    assert "skos:" in owner.get("/api/words/thesaurus/file?format=ttl").text


def test_uploads_are_read_replaced_only_if_asked_and_removed_for_good(served):
    owner = served.owner

    def upload(name, text, **form):
        return owner.post("/api/index", files={"files": (name, text)}, data=form)

    assert upload("week 1/órgãos 🐘.md", "Walruses dig for clams.").json()["added"] == 1
    id = "uploads/week 1/órgãos 🐘.md"
    assert upload("week 1/órgãos 🐘.md", "Other words.").status_code == 409
    assert owner.get("/api/original", params={"document": id}).text == "Walruses dig for clams."
    assert upload("week 1/órgãos 🐘.md", "Walruses sing.", replace="true").json()["updated"] == 1
    assert upload("week 1", "A file with a folder's name.").status_code == 400

    assert owner.post("/api/remove", json={"documents": [id, POINTERS]}).json() == [POINTERS, id]
    report = upload("other.txt", "Otters float.").json()
    assert (report["added"], report["unchanged"]) == (1, 0)
    assert (
        served.library.snapshot()
        .original("c-course/05-loops.md")
        .with_name("08-pointers.md")
        .exists()
    )


def test_a_pdfs_pages_are_drawn_and_other_originals_cannot_run(served, write_pdf, tmp_path):
    pdf = write_pdf(tmp_path / "a.pdf", ["Walruses dig for clams."], ["Otters float."] * 40)
    page = "<script>document.title = 1</script><p>Seals bark.</p>"
    files = [("files", ("a.pdf", pdf.read_bytes())), ("files", ("b.html", page))]
    served.owner.post("/api/index", files=files)
    learner = served.learner()

    def ink(number):
        reply = learner.get(f"/api/page?document=uploads/a.pdf&page={number}")
        return sum(Image.open(io.BytesIO(reply.content)).convert("L").histogram()[:128])

    assert 0 < ink(1) < ink(2)
    assert learner.get("/api/page?document=uploads/a.pdf&page=3").status_code == 404
    assert learner.get("/api/original?document=uploads/a.pdf").content == pdf.read_bytes()
    headers = served.owner.get("/api/original?document=uploads/b.html").headers
    assert headers["content-type"] == "application/octet-stream"
    assert headers["content-disposition"].startswith("attachment")


def test_search_and_feedback_go_on_while_a_job_waits_and_runs(served):
    owner, learners = served.owner, [served.learner(f"learner {n}") for n in range(8)]

    def study(learner):
        hit = learner.get("/api/search?q=pointer").json()["hits"][0]
        verdict = {"query": "pointer", "document": hit["document"], "start": hit["start"]}
        return learner.post("/api/feedback", json=verdict).json()["id"]

    with FileLock(served.library.path / "index.lock"), ThreadPoolExecutor(8) as pool:
        reply = owner.post("/api/index", files={"files": ("a.txt", "Otters.")}, headers=LATER)
        marks = set(pool.map(study, learners))
        assert [job["state"] for job in owner.get("/api/jobs").json()] == ["running"]
    assert reply.status_code == 202 and finished(owner, reply)["result"]["added"] == 1
    assert {mark.id for mark in served.library.judgements()} == marks and len(marks) == 8


def test_searches_that_others_wait_behind_skip_the_cross_encoder(served, monkeypatch):
    crowd, asked, release = 12, [], threading.Event()
    result = served.library.search("pointer")

    def search(library, query, rerank=True, **_):
        asked.extend([rerank] * (query == "pointer"))
        release.wait()
        return result

    monkeypatch.setattr(conspect.Library, "search", search)
    with ThreadPoolExecutor(crowd) as pool:
        replies = pool.map(served.owner.get, ["/api/search?q=pointer"] * crowd)
        while served.site.searchers.statistics().tasks_waiting < crowd - SEARCHERS:
            time.sleep(0.01)
        release.set()
    assert all(reply.status_code == 200 for reply in replies) and False in asked
    served.owner.get("/api/search?q=pointer")
    assert asked[-1] is True


def test_a_failed_job_names_its_cause(served):
    reply = served.owner.post("/api/learn/dictionary", headers=LATER)
    job = finished(served.owner, reply)
    assert job["state"] == "failed" and "annotations" in job["error"]


def test_a_page_shows_progress_and_comes_back_for_its_result(served, monkeypatch):
    release, calls, outline = threading.Event(), [], conspect.Library.outline

    def slow(library):
        calls.append(library.workers.report("passages", 3, 40))
        release.wait()
        return outline(library)

    monkeypatch.setattr(conspect.Library, "outline", slow)
    assert all("<progress" in served.owner.get("/explore/outline").text for _ in range(2))
    (job,) = served.owner.get("/api/jobs").json()
    assert (job["stage"], job["done"], job["total"]) == ("passages", 3, 40)
    release.set()
    while "<progress" in (page := served.owner.get("/explore/outline").text):
        time.sleep(0.05)
    assert "Pointers" in page and len(calls) == 1


def test_a_formula_stays_text_in_downloaded_tables(served):
    table = 'Title,Abstract\n"=1+1",Otters and seals swim in the sea.\n@Sum,Compilers parse code.\n'
    served.owner.post("/api/submissions", files={"files": ("papers.csv", table)})
    asked = {"of": "submissions", "names": {"=Animals": "otters, seals", "Code": "compilers"}}
    assert served.owner.post("/api/categorize", json=asked).status_code == 200

    text = served.owner.get("/api/categorize/table?of=submissions").content.decode("utf-8-sig")
    first = next(csv.DictReader(io.StringIO(text)))
    assert (first["Title"], first["category"]) == ("'=1+1", "'=Animals")
    book = served.owner.get("/api/categorize/table?of=submissions&format=xlsx").content
    cells = [cell for row in openpyxl.load_workbook(io.BytesIO(book)).active for cell in row]
    assert "=1+1" in [cell.value for cell in cells] and all(c.data_type != "f" for c in cells)


def test_every_page_and_route_of_an_empty_library_answers(serve, tmp_path):
    served = serve(conspect.Library(tmp_path / "new", jobs=1), fast=True)
    pages = "/ /?q=loop /library /library/access /sort /sort/unsure /sort/table /docs /teach"
    pages += " /teach/dictionary /teach/extractions /teach/kinds /explore /explore/outline"
    pages += " /explore/graph /explore/facts /explore/thesaurus /explore/thesaurus?word=loop"
    for page in pages.split():
        assert served.owner.get(page).status_code == 200, page
    for path, methods in served.owner.get("/api/openapi.json").json()["paths"].items():
        if "get" in methods:
            assert served.owner.get(path).status_code < 500, path


def test_the_api_keeps_to_its_schema(served):
    """Generated requests, valid and not. Real ids are slipped in, so that they get past a 404."""
    headers = {"Authorization": f"Bearer {served.owner_token}"}
    raw = served.owner.get("/api/openapi.json").json()
    schema = schemathesis.openapi.from_dict(raw)
    wanted = [checks.not_a_server_error] + [
        getattr(checks, f"{what}_conformance")
        for what in ("status_code", "content_type", "response_schema")
    ]
    statuses = set()
    quick = settings(max_examples=EXAMPLES, suppress_health_check=list(HealthCheck), phases=PHASES)
    for operation in (result.ok() for result in schema.get_all_operations()):

        @quick
        @given(case=operation.as_strategy() | operation.as_strategy(generation_mode=NEGATIVE))
        def ask(case):
            for fields in (case.query, case.body):
                if isinstance(fields, dict) and len(str(fields.get("document", "x"))) % 2 == 0:
                    fields["document"] = POINTERS
            if len(urlencode(case.query or {}, doseq=True)) > 60_000:
                return  # the HTTP parser refuses an address of 64 KB, before any route
            reply = case.call_and_validate(base_url=served.url, headers=headers, checks=wanted)
            statuses.add(reply.status_code)

        ask()
    assert {200, 404, 422} <= statuses
