import csv
import json
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

import pytest

import conspect
from conspect.sorting.features.collection import Collection

CONFERENCE = Path(__file__).parents[2] / "examples" / "conference"
REVIEWERS = CONFERENCE / "reviewers.csv"
SUBJECTS = {
    "1": "Query optimization for joins in a column store database",
    "2": "Routing packets around failed switches in a network",
    "3": "Segmenting tumours in medical images",
}
COMMITTEE = """\
Name,Email,Keywords
Edgar Codd,codd@one.example,"database, query optimization"
Paul Baran,baran@two.example,"routing, packets"
David Marr,marr@three.example,"images, segmenting"
"""


@pytest.fixture
def write(tmp_path):
    def write(name, text):
        (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
        return path

    return write


@pytest.fixture
def three(library_of):
    def make(**fields):
        return library_of(
            [{"id": id, "title": text, "text": text, **fields} for id, text in SUBJECTS.items()]
        )

    return make


@pytest.fixture
def conference(tmp_path):
    with conspect.Library(tmp_path / "conference", jobs=1) as library:
        library.index(CONFERENCE / "submissions.csv", fast=True)
        yield library


def pairs(assignment):
    return {(match.document, match.reviewer) for match in assignment.matches}


EXPERTS = {("1", "Edgar Codd"), ("2", "Paul Baran"), ("3", "David Marr")}


@pytest.mark.parametrize(
    "table",
    [
        COMMITTEE,
        COMMITTEE + "Total,,3\n",
        "\ufeffProgramme committee 2027\r\n\r\n"
        + COMMITTEE.replace("\n", "\r\n\r\n")
        .upper()
        .replace("EDGAR CODD", "Edgar Codd")
        .replace("PAUL BARAN", "Paul Baran")
        .replace("DAVID MARR", "David Marr"),
        "First name;Last name;E-mail;Topics\nEdgar;Codd;a@x.example;database, query\n"
        "Paul;Baran;b@x.example;routing\nDavid;Marr;c@x.example;images\n",
        "first,last,email,topic: database,topic: routing,topic: images\n"
        "Edgar,Codd,a@x.example,2,-2,\nPaul,Baran,b@x.example,-1,4,0\nDavid,Marr,c@x.example,,,2\n",
        "reviewer,title\nEdgar Codd,A database model\nEdgar Codd,Query languages\n"
        "Paul Baran,On routing\nDavid Marr,Edges in images\n",
    ],
    ids=["clean", "totals", "title rows", "semicolons", "hotcrp", "a row a paper"],
)
def test_a_table_of_reviewers_however_it_is_saved(three, write, table):
    found = three().assign(reviewers=write("pc.csv", table), per_paper=1)
    assert pairs(found) == EXPERTS and len(found.reviewers) == 3


def test_reviewers_as_folders_bibliographies_and_records_explain_their_matches(three, write):
    write("pc/Edgar Codd/model.md", "# A relational model\n\nA database and its query language.")
    write("pc/Edgar Codd/other.md", "# Cellular automata\n\nCells that copy themselves.")
    write("pc/Paul_Baran.bib", "@article{a, title={On distributed routing}, abstract={Packets.}}")
    record = {"id": "v", "reviewer": "David Marr", "title": "Vision", "text": "Edges in images."}
    records = write("marr.jsonl", json.dumps(record))
    found = three().assign(reviewers=[records.with_name("pc"), records], per_paper=1)
    assert pairs(found) == EXPERTS
    closest = ["A relational model", "On distributed routing", "Vision"]
    assert [match.closest for match in found.matches] == closest


def test_embeddings_find_an_expert_who_shares_no_word_and_are_made_once(
    library_of, write, monkeypatch
):
    library = library_of(SUBJECTS, fast=False)
    table = "name,keywords\nA,SQL\nB,Internet protocols\nC,cancer radiology\n"
    scores = {
        (it.document, it.reviewer): it.score
        for it in library.affinities(reviewers=write("pc.csv", table))
    }
    assert [max("ABC", key=lambda name: scores[id, name]) for id in SUBJECTS] == ["A", "B", "C"]
    embedded, vectors = [], Collection.vectors
    monkeypatch.setattr(Collection, "vectors", lambda it: embedded.extend(it.ids) or vectors(it))
    again = library.affinities(reviewers=write("pc.csv", table + "D,baking\n"))
    assert len(embedded) == 1
    assert scores.keys() < {(it.document, it.reviewer) for it in again}


@pytest.mark.parametrize(
    ("author", "row", "reason"),
    [
        ("E. F. Codd", "", "author"),
        ("Ted <CODD@one.example>", "", "author"),
        ("Jim Gray <gray@cs.one.example>", "", "institution"),
        ("Jim Gray (Univ. of Michigan)", "University of Michigan,", "institution"),
        ("Jim Gray", ",Jim Gray (IBM); Pat Selinger", "declared"),
        ("Jim Gray (IBM)", ",All (IBM)", "declared"),
        ("Jim Gray <gray@ibm.example>", ",ibm.example", "declared"),
        ("Raymond Boycé", "", "coauthor"),
        ("Charles Bachman", "", None),  # a co-author long ago
        ("Elizabeth Codd", "", None),
        ("Jim Gray (Michigan State University)", "University of Michigan,", None),
        ("Jim Gray (Independent researcher)", "Independent Researcher,", None),
    ],
)
def test_conflicts_are_found(three, write, author, row, reason):
    details = write("more.csv", f"email,affiliation,conflicts\ncodd@one.example,{row}\n")
    works = "reviewer,title,authors,year\nEdgar Codd,Normal forms,Raymond F. Boyce,2020\n"
    works = write("works.csv", works + "Edgar Codd,A debate,Charles Bachman,1974\n")
    found = three(authors=author).assign(
        reviewers=[write("pc.csv", COMMITTEE), details, works], per_paper=1
    )
    assert {(it.reviewer, it.reason) for it in found.conflicts} == (
        {("Edgar Codd", reason)} if reason else set()
    )
    assert (("1", "Edgar Codd") in pairs(found)) == (reason is None)


def test_public_mail_domains_are_no_institution(three, write):
    table = write("pc.csv", COMMITTEE.replace("one.example", "gmail.com"))
    assert three(authors="Jim Gray <jim@gmail.com>").assign(reviewers=table).conflicts == ()


@pytest.mark.parametrize(
    "bids",
    [
        "reviewer,paper,bid\nC,1,yes\nA,1,no\nB,1,conflict\nZ,1,yes\n",
        "paper,email,preference\n1,c@x.example,15X\n1,a@x.example,-10\n1,b@x.example,-100\n9,a@x.example,1\n",
        "Paper ID\tReviewer Email\tBid\n1\tc@x.example\t5 - Eager\n"
        "1\ta@x.example\tNot Willing\n1\tb@x.example\tConflict\n8\ta@x.example\tEager\n",
        "13,1,yes\n11,1,no\n12,1,conflict\n99,1,maybe\n",
        "13.0,1.0,10.0\n11.0,1.0,-10.0\n12.0,1.0,-100.0\n99.0,1.0,0.0\n",
    ],
    ids=["plain", "hotcrp", "cmt", "easychair", "pandas"],
)
def test_bids_in_each_systems_words(three, write, bids):
    rows = "".join(f"{11 + at},{name},{name}@x.example,standard\n" for at, name in enumerate("ABC"))
    found = three().assign(
        reviewers=write("reviewer.csv", rows), bids=write("bids.csv", bids), per_paper=1
    )
    assert (found.matches[0].reviewer, found.matches[0].bid) == ("C", 1)
    assert found.conflicts == (conspect.Conflict("1", "B", "declared"),)
    assert "1 of the rows of bids.csv" in found.notes[0]


def test_a_fixed_pair_overrules_a_namesake_but_not_a_declared_conflict(three, write):
    library, table = three(authors="E. Codd"), write("pc.csv", COMMITTEE)
    fixed = write("fixed.csv", "paper,reviewer\n3,codd@one.example\n")
    assert ("3", "Edgar Codd") in pairs(library.assign(reviewers=table, fixed=fixed, per_paper=1))
    with pytest.raises(conspect.InputError, match="Edgar Codd is fixed for paper 3"):
        library.assign(conflicts=fixed)


def test_loads_are_even_and_a_reviewers_own_limit_holds(conference, write):
    limits = write("limits.csv", "name,max\nReviewer 1,2\n")
    found = conference.assign(reviewers=[REVIEWERS, limits])
    assert set(Counter(match.document for match in found.matches).values()) == {3}
    loads = Counter(match.reviewer for match in found.matches)
    assert loads.pop("Reviewer 1") == 2 and set(loads.values()) == {11, 12}
    assert "120" in [each.document for each in found.without_expert]  # it is about sourdough


def test_when_a_reviewer_drops_out_the_rest_stays(conference, write, run):
    conflicts = write("conflicts.csv", "reviewer,paper\nReviewer 8,104\n")
    before = pairs(conference.assign(reviewers=REVIEWERS, conflicts=conflicts, per_paper=2))
    conference.close()
    run("assign", "--drop", "reviewer7@example.org", "--library", conference.path)
    after = pairs(conference.assignment())
    assert before - after == {pair for pair in before if pair[1] == "Reviewer 7"} != set()
    assert len(after) == len(before) and ("104", "Reviewer 8") not in after

    late = write("late.jsonl", json.dumps({"id": "200", "text": "Routing with BGP"}))
    conference.index(late)
    assert pairs(conference.assignment()) == after
    assert {id for id, _ in pairs(conference.assign(keep=True)) ^ after} == {"200"}
    assert "Reviewer 7" not in dict(map(reversed, pairs(conference.assign(reviewers=REVIEWERS))))
    assert ("104", "Reviewer 7") not in pairs(conference.assign(restore="Reviewer 7"))
    assert ("104", "Reviewer 7") in pairs(conference.assign())


def test_each_systems_file(three, write, run, tmp_path):
    library = three(forum="aB-3")
    ids = "email,#,profile\ncodd@one.example,7,~Edgar_Codd1\nbaran@two.example,8,~Paul_Baran1\n"
    reviewers = [write("pc.csv", COMMITTEE), write("ids.csv", ids)]
    library.assign(reviewers=reviewers, per_paper=1)
    with pytest.raises(conspect.InputError, match="member # of David Marr"):
        library.assignment(output="x.csv", format="easychair")
    write("ids.csv", ids + "marr@three.example,9,~David_Marr1\n")
    score = library.assign().matches[0].score

    def written(format, name="out.csv"):
        run("assign", "--format", format, "-o", name, "--library", library.path)
        return (tmp_path / name).read_text(encoding="utf-8")

    assert written("easychair") == "7,1\n8,2\n9,3\n"
    assert written("hotcrp").startswith("paper,action,email\n1,primary,codd@one.example\n")
    assert next(csv.reader([written("openreview").split()[0]])) == [
        "aB-3",
        "~Edgar_Codd1",
        str(score),
    ]
    root = ElementTree.fromstring(written("cmt", "out.xml"))
    assert root.find("submission[@submissionId='2']/user").get("email") == "baran@two.example"
    refused = run("assign", "-o", reviewers[0], "--library", library.path, code=1)
    assert "files being read" in refused.err and reviewers[0].read_text() == COMMITTEE


def test_the_command_scores_and_assigns_without_a_library(run, tmp_path):
    common = ("assign", CONFERENCE / "submissions.csv", "--reviewers", REVIEWERS, "--fast")
    scores = run(*common, "--scores", "--json").lines
    assert len(scores) == 43 * 12
    assert (
        max((it for it in scores if it["document"] == "104"), key=lambda it: it["score"])[
            "reviewer"
        ]
        == "Reviewer 7"
    )
    assert "Raise --most, lower --per-paper" in run(*common, "--most", 3, code=1).err
    assert len(run(*common, "--per-paper", 1, "--json").lines) == 43
    assert not (tmp_path / ".conspect").exists()


def test_two_reviewers_of_one_name_stay_two(three, write):
    table = write("pc.csv", "name,email\nWei Wang,a@one.example\nWei Wang,b@two.example\n")
    found = three().assign(reviewers=table, per_paper=2)
    assert [each.reviewer for each in found.reviewers] == ["a@one.example", "b@two.example"]
    with pytest.raises(conspect.InputError, match="several reviewers are called Wei Wang"):
        three().assign(reviewers=table, drop="Wei Wang")
