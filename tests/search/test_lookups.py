"""What grep would find, the default search finds first."""

import pytest

import conspect

FILES = {
    "lab-01.md": "# How labs work\n\nEvery lab has a number. Read lab safety rule 7 before a lab.",
    "lab-07.md": "# Friction\n\nPull the block with a spring scale.",
    "lab02_springs.md": "# Springs\n\nHang a weight, and measure how far it sinks.",
    "peps/pep-0572.rst": "Assignment\n==========\n\nUse := to name a value.",
    "peps/pep-0008.rst": "Style\n=====\n\nThis PEP follows PEP 572, and PEP 572 follows this PEP.",
    "week3/notes.txt": "Entropy never falls.",
    "week4/notes.txt": "Notes on week 3: the week had 3 notes.",
    "versions.txt": "The operator ~= allows a compatible release.",
    "equal.txt": "The operator == compares, and the operator = assigns. Pointers use a->b.",
    "comments.txt": "A comment opens with <!-- and ends with --> in a page.",
    "runtime.txt": "The .NET runtime collects garbage.",
    "fishing.txt": "A net catches fish, and a net dries on a net rack.",
    "trees.txt": "A B* tree keeps its nodes fuller.",
    "vitamins.txt": "Vitamin B is in beans. B is for beans, and B times C is B*C.",
    "grant.txt": "The grant was 12,500 dollars.",
    "fee.txt": "The fee was 7300 dollars, for 12 of 500 seats.",
    "pill.txt": "Each pill has 250mg.",
    "dose.txt": "Each spoon holds 40 ml.",
    "law.txt": "The second law gives the force.",
    "floor.txt": "Go to the 3rd floor. The law office is on another floor.",
    "billing.py": "def parseInvoiceTotal(x):\n    return x\n",
    "clauses.txt": "HAVING tests groups once they are made, and WHERE tests rows.",
    "picnic.txt": "Where we are having lunch makes a difference. Cats AND dogs come.",
    "places.txt": "المَكْتَبَة مغلقة. Łódź. Ilık ışık. It grew by heather³.",
}


@pytest.fixture(scope="module", params=[True, False], ids=["fast", "embedded"])
def library(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("lookups")
    for name, text in FILES.items():
        (folder / "files" / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / "files" / name).write_text(text, "utf-8")
    with conspect.Library(folder / "library", jobs=1) as made:
        made.index(folder / "files", fast=request.param)
        yield made


def names(result):
    return [hit.document.removeprefix("files/") for hit in result.hits]


def marked(hit):
    return [hit.text[start - hit.start : end - hit.start] for start, end in hit.highlights]


@pytest.mark.parametrize(
    ("query", "name", "mark"),
    [
        ("lab 7", "lab-07.md", None),
        ("Lab 2", "lab02_springs.md", None),
        ("lab-07.md", "lab-07.md", None),
        ("PEP 572", "peps/pep-0572.rst", None),
        ("week 3 notes", "week3/notes.txt", None),
        ("~=", "versions.txt", "~="),
        ('"~="', "versions.txt", "~="),
        (":=", "peps/pep-0572.rst", ":="),
        ("->", "equal.txt", "->"),
        (".NET", "runtime.txt", ".NET"),
        ("B*", "trees.txt", "B*"),
        ("12500", "grant.txt", "12,500"),
        ("7,300", "fee.txt", "7300"),
        ("250 mg", "pill.txt", "mg"),
        ("40ml", "dose.txt", "40"),
        ("2nd law", "law.txt", "second"),
        ("third floor", "floor.txt", "3rd"),
        ("invoice total", "billing.py", "Invoice"),
        ("المكتبة", "places.txt", "المَكْتَبَة"),
        ("lodz", "places.txt", "Łódź"),
        ("IŞIK", "places.txt", None),
        ("heather", "places.txt", "heather"),
    ],
)
def test_the_first_hit(library, query, name, mark):
    result = library.search(query)
    assert (names(result)[0], result.covered, result.corrected) == (name, True, None)
    assert mark is None or mark in marked(result.hits[0])


def test_a_symbol_is_required_where_it_is_the_subject(library):
    assert names(library.search("What does the ~= operator do?")) == ["versions.txt"]
    for ranker in ("auto", "hybrid", "bm25", "boolean"):
        assert names(library.search('"->"', ranker=ranker)) == ["equal.txt"]
    absent = library.search("<=>")
    assert (absent.hits, absent.covered) == ((), False)
    assert names(library.search("garbage*"))[0] == "runtime.txt"


@pytest.mark.parametrize("fast", [True, False])
def test_a_question_on_an_operator_gets_what_is_said_of_it(library_of, fast):
    said = "Write `->` to reach a field through a pointer."
    uses = "What does this mean? Set a->next to b->next, and then c->next to a. Now a += 2."
    texts = {
        "uses": uses,
        "said": f"An operator does something, and each means one thing.\n\n{said}",
    }
    library = library_of(texts, fast=fast)
    for question in ("What does -> mean?", "What does the -> operator do?"):
        assert [one.text for one in library.search(question).answer] == [said]
    assert len(library.search("->").hits) == 2
    only_used = library.search("What does += mean?")
    assert (names(only_used), only_used.answer) == (["uses"], ())


def test_a_stop_word_in_capitals_is_a_name(library):
    for question in ("What does HAVING do?", "What is the difference between WHERE and HAVING?"):
        result = library.search(question)
        assert names(result)[0] == "clauses.txt" and result.covered
        assert "HAVING" in marked(result.hits[0])
    assert names(library.search("What does AND do?")) == ["picnic.txt"]
    assert names(library.search("garbage AND runtime"))[0] == "runtime.txt"
    assert not library.search("What does WHO do?").covered


def test_a_question_need_not_quote_a_message_exactly(library):
    result = library.search('Why does it say "runtime is collecting the garbage now"?')
    assert names(result)[0] == "runtime.txt"
    assert names(library.search('What is "a net dries on"?')) == ["fishing.txt"]
    assert not library.search('"runtime is collecting the garbage now"').hits


def test_a_document_that_a_question_names_gains(library):
    found = names(library.search("What do I need for lab 7?", rerank=False))
    assert "lab-07.md" in found[:2]
    assert "lab-07.md" not in names(library.search("What do I need for lab 7?", ranker="bm25"))


def test_regular_expressions(library, run):
    result = library.search(r"\d+ ?m[gl]\b", regex=True)
    assert sorted(map(marked, result.hits)) == [["250mg"], ["40 ml"]] and result.covered
    assert names(library.search("net", regex=True)) == ["fishing.txt"]
    assert names(library.search("(?i)net", regex=True)) == ["fishing.txt", "runtime.txt"]
    assert not library.search("(a*)*(b*)*c{9}$", regex=True).hits
    ran = run("search", "a(", "--regex", "--library", library.path, code=1)
    assert "regular expression is wrong" in ran.err


def test_a_hidden_document_is_not_looked_up(library_of):
    library = library_of({"key-07": "Use <=> and 12,500.", "other": "Nothing here."})
    library.hide("key-07")
    learner = library.view(learner=True)
    for query, regex in (("key 7", False), ("<=>", False), ("12500", False), ("Use", True)):
        assert library.search(query, regex=regex).hits
        assert not learner.search(query, regex=regex).hits


def test_names_follow_changes_to_the_library(library_of, write_records):
    library = library_of({"lab-01": "Springs.", "lab-02": "Levers."})
    assert library.search("lab 1").hits[0].document == "lab-01"
    library.remove("lab-01")
    library.index(write_records({"lab-03": "Pulleys."}))
    found = {number: library.rank([f"lab {number}"])[0] for number in (1, 2, 3)}
    assert {number: [id for id, _ in hits] for number, hits in found.items()} == {
        1: [],
        2: ["lab-02"],
        3: ["lab-03"],
    }


def test_a_titles_label_names_its_document_and_its_subject_does_not(library_of):
    titles = {"a": "Lab 7: Friction", "b": "Interleukin 2 in mice", "c": "CD4 counts"}
    made = library_of([{"id": id, "title": it, "text": "Notes."} for id, it in titles.items()])

    def is_named(query):
        return "(document's name)" in str(made.search(query, explain=True).hits[0].explanation)

    assert is_named("When is lab 7 due?")
    assert not is_named("What blocks interleukin 2?") and not is_named("Who has low CD4?")
