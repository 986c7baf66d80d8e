"""Models over HTTP: learned into the library, used, scored and downloaded."""

import io
import zipfile
from pathlib import Path

from scipy.io import mmread

import conspect

INCIDENTS = Path(__file__).parents[2] / "examples" / "incidents"
TEXTS = {
    f"{topic} {n}": " ".join(words.split()[n:])
    for topic, words in {"sea": "otters seals whales swim", "code": "bugs loops bytes run"}.items()
    for n in range(3)
}


def upload(path):
    return {"files": (path.name, path.read_bytes())}


def test_submissions_are_placed_in_the_kept_clusters(serve, library_of):
    owner = serve(library_of(TEXTS)).owner
    assert owner.get("/api/place").status_code == 404
    clusters = owner.post("/api/learn/clusters", json={"k": 2}).json()
    owner.post("/api/submissions", files={"files": ("new.txt", "Seals and whales swim.")})
    (placed,) = owner.get("/api/place?of=submissions").json()
    assert [c["cluster"] for c in clusters if "sea 0" in c["documents"]] == [placed["cluster"]]


def test_a_model_of_categories_shows_its_patterns_and_works_elsewhere(serve, library_of, tmp_path):
    served = serve(library_of(TEXTS))
    table = "label,text\n" + "\n".join(f"{id[:-2]},{text}" for id, text in TEXTS.items())
    served.owner.post("/api/examples", files={"files": ("old.csv", table)})
    served.owner.post("/api/learn/categories", json={"method": "patterns"}).raise_for_status()
    found = served.owner.get("/api/patterns?category=sea").json()
    assert "swim" in str(found) and "run" not in str(found)
    (model := tmp_path / "a.model").write_bytes(served.owner.get("/api/models/categories").content)
    (new := tmp_path / "new.txt").write_text("Whales swim.")
    assert conspect.categorize(new, using=model, fast=True)[0].category == "sea"
    assert served.owner.get("/api/models/entries.sqlite").status_code == 422


def test_uploaded_annotations_teach_and_score(serve, tmp_path):
    with conspect.Library(tmp_path / "library", jobs=1) as library:
        library.index(INCIDENTS / "reports", fast=True)
        owner, answers = serve(library).owner, INCIDENTS / "answers.csv"
        owner.post("/api/learn/dictionary/examples", files=upload(INCIDENTS / "marked.csv"))
        scores = owner.post(
            "/api/evaluate/model", files=upload(answers), data={"using": "dictionary"}
        )
        expected = library.evaluate_model(answers, using="dictionary")
        assert [each["f1"] for each in scores.json()] == [each.f1 for each in expected]
        asked = {"kind": "dictionary", "sizes": [2]}
        curve = owner.post("/api/evaluate/curve", files=upload(answers), data=asked)
        assert [point["documents"] for point in curve.json()] == [2]
        bad = owner.post("/api/evaluate/model", files={"files": ("a.bio", "untagged")})
        assert bad.status_code == 400 and bad.json()["error"].startswith("a.bio, line 1")


def test_a_learners_matrix_lacks_hidden_documents(serve, library_of):
    served = serve(library_of({"a": "Otters eat fish.", "key": "Otters eat zebras and zebras."}))
    served.library.hide("key")
    reply = served.learner().get("/api/words/matrix?min_count=1")
    files = zipfile.ZipFile(io.BytesIO(reply.content))
    assert mmread(io.BytesIO(files.read("matrix.mtx"))).shape[1] == 1
    terms = files.read("matrix.terms.csv")
    assert b"fish" in terms and b"zebra" not in terms
