"""The jobs that interfaces.py times, each as a Python call, as requests and as commands."""

import json
import re
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from extraction import lines_of

from conspect import Library
from conspect.peers.registry import Address

QUESTION = "How does the kernel allocate memory for a device?"
NAMES = ["memory management", "networking", "file systems", "device drivers"]
QUERIES = 20
PEER = Address("https://peer.invalid", "token")  # it is registered, and never asked
CURVE_DOCUMENTS = 15  # the one size of a learning curve
# Each kind of model: its examples in the data folder, and the lines of them taken for each file.
EXAMPLES = {
    "dictionary": ("muc4/train.jsonl.gz", 1),
    "entities": ("entities/train.bio", 100),
    "relations": ("relations/train.jsonl.gz", 4),
}


class Task(NamedTuple):
    """One job. A job that changes the library undoes that, so that it can be repeated."""

    name: str
    call: Callable[[Library], Any]
    commands: list[list[Any]]
    requests: tuple[tuple[str, Any], ...] = ()  # "METHOD route", and what is sent


def task(verb: str, command: list[Any], route: str = "", **given: Any) -> Task:
    """A verb whose arguments have the same names in Python and in a request."""

    def call(library: Library) -> Any:
        result = getattr(library, verb)(**given)
        return list(result) if isinstance(result, Iterator) else result

    return Task(verb.replace("_", " "), call, [command], ((route, given),) if route else ())


def reading(verb: str, **given: str) -> Task:
    return task(verb, [*verb.split("_"), *given.values()], f"GET {verb.replace('_', '/')}", **given)


def search(ranker: str) -> Task:
    call = partial(Library.search, query=QUESTION, ranker=ranker)
    sent = {"q": QUESTION, "ranker": ranker}
    command = ["search", QUESTION, "--ranker", ranker]
    return Task(f"search, {ranker}", call, [command], (("GET search", sent),))


def document_tasks(source: Path, document: str) -> list[Task]:
    (note := source.with_name("note.md")).write_text(f"# A note\n\n{QUESTION}")
    chosen = {"documents": [document]}
    return [
        Task("index, unchanged", lambda library: library.index(source), [["index", source]]),
        Task(
            "index one, remove",
            lambda library: (library.index(note), library.remove(note)),
            [["index", note], ["remove", note]],
        ),
        Task(
            "hide, undo",
            lambda library: (library.hide(document), library.unhide(document)),
            [["hide", document], ["hide", document, "--undo"]],
            (("POST hide", chosen), ("POST unhide", chosen)),
        ),
        reading("show", document=document),
        *map(reading, ("status", "export")),
        task("check", ["check"], "POST check"),
        task("tokens", ["token", "list"], "GET tokens"),
        Task(
            "token create, revoke",
            lambda library: (library.create_token("Ada"), library.revoke_token("Ada")),
            [["token", "create", "Ada"], ["token", "revoke", "Ada"]],
        ),
        task("peers", ["peers", "list"], "GET peers"),
        Task(
            "peers add, rate, remove",
            lambda it: (it.add_peer("far", *PEER), it.rate_peer("far"), it.remove_peer("far")),
            [["peers", "add", "far", PEER.url], *(["peers", v, "far"] for v in ("rate", "remove"))],
        ),
    ]


def teaching(library: Library, name: str, teach: Callable[..., Any], *given: Any) -> Task:
    """A lesson on kinds, which has the same id each time that it is taught."""
    library.forget_lesson(lesson := teach(library, *given).id)
    return Task(
        f"kinds {name}, forget",
        lambda library: library.forget_lesson(teach(library, *given).id),
        [["kinds", name, *given], ["kinds", "forget", lesson]],
    )


def asking(library: Library, source: Path, documents: dict[str, str]) -> list[Task]:
    """A query is the opening of a document, which is judged its one answer."""
    document, asked = next(iter(documents)), list(documents.items())[:QUERIES]
    queries = {str(at): " ".join(text.split()[10:22]) for at, (_, text) in enumerate(asked)}
    judged = {str(at): {id: 1} for at, (id, _) in enumerate(asked)}
    files = source.with_name("queries.jsonl"), source.with_name("qrels.txt")
    files[0].write_text("\n".join(json.dumps({"id": k, "text": v}) for k, v in queries.items()))
    files[1].write_text("\n".join(f"{at} 0 {id} 1" for at, (id, _) in enumerate(asked)))
    evaluate = ["evaluate", "--queries", files[0], "--qrels", files[1]]
    mark = {"query": QUESTION, "document": document}
    return [
        *map(search, ("auto", "hybrid", "bm25", "poisson", "tfidf", "concept")),
        reading("similar", document=document),
        task("evaluate", evaluate, "POST evaluate", queries=queries, judgements=judged),
        reading("outline"),
        task("kinds", ["kinds", "show"], "GET kinds"),
        Task(
            "kinds ask",
            lambda library: library.kind_of(QUESTION),
            [["kinds", "ask", QUESTION]],
            (("GET kinds/question", {"q": QUESTION}),),
        ),
        task("lessons", ["kinds", "lessons"], "GET kinds/lessons"),
        teaching(library, "correct", Library.correct_kind, document, 0, "procedural"),
        teaching(library, "cue", Library.add_cue, "allocate", "procedural"),
        reading("unanswered"),
        task("feedback", ["feedback", "add", *mark.values()], "POST feedback", **mark),
        task("judgements", ["feedback", "list"], "GET feedback"),
        Task(
            "feedback import, undo",
            lambda library: (library.import_feedback(files[1], files[0]), library.undo_feedback()),
            [["feedback", "import", files[1], "--queries", files[0]], ["feedback", "undo"]],
        ),
        task("reformulate", ["feedback", "loop", QUESTION], "POST reformulate", query=QUESTION),
    ]


def understanding(source: Path) -> list[Task]:
    matrix = source.with_name("matrix.mtx")
    return [
        task("analyze", ["analyze", "--json"]),
        *map(reading, ("concepts", "facts", "summarize")),
        reading("graph", concept="driver"),
        *(reading(verb, word="driver") for verb in ("words_similar", "words_context")),
        reading("words_define", word="driver"),
        reading("words_analogy", a="driver", b="device", c="kernel"),
        reading("words_pairs", first="driver", second="device"),
        reading("words_patterns", pattern="X of Y"),
        *map(reading, ("words_groups", "words_relations", "words_thesaurus")),
        task("words_matrix", ["words", "matrix", "-o", matrix], output=matrix),
    ]


def sorting(source: Path, documents: dict[str, str]) -> list[Task]:
    """The labels are made up: whether a document speaks of drivers."""
    names, examples, clusters, model = (
        source.with_name(name) for name in ("names.txt", "labelled.jsonl", "clusters", "tracks")
    )
    names.write_text("\n".join(NAMES))
    records = [
        {"id": id, "text": text, "label": "drivers" if "driver" in text else "other"}
        for id, text in documents.items()
    ]
    examples.write_text("\n".join(map(json.dumps, records)))
    mark = {"document": next(iter(documents)), "category": NAMES[0]}
    learn = ["learn", "categories", examples, "-o", model, "--method", "patterns"]
    return [
        *map(reading, ("cluster", "duplicates")),
        task("cluster", ["cluster", "--save", clusters], save=clusters)._replace(
            name="cluster, saved"
        ),
        task("place", ["place", "--using", clusters], using=clusters),
        task("categorize", ["categorize", "--names", names], "POST categorize", names=NAMES),
        task("correct", ["correct", *mark.values()], "POST correct", **mark),
        Task(
            "learn categories",
            lambda library: library.learn_categories(examples, output=model, method="patterns"),
            [learn],
        ),
        task("patterns", ["patterns", model], model=model),
        Task(
            "evaluate categories",
            lambda library: library.evaluate_categories(examples, fast=True),
            [["evaluate", "categories", examples, "--fast"]],
        ),
        Task(
            "evaluate clusters",
            lambda library: library.evaluate_clusters(examples, fast=True),
            [["evaluate", "clusters", examples, "--fast"]],
        ),
    ]


def chairing(source: Path, documents: dict[str, str]) -> list[Task]:
    """The documents are the papers. Each third one's opening is also a reviewer's keywords."""
    reviewers, slots, export = map(source.with_name, ("reviewers.csv", "slots.csv", "export.csv"))
    openings = [" ".join(re.findall(r"\w+", text)[:40]) for text in documents.values()]
    reviewers.write_text(
        "\n".join(["name,keywords", *(f"R{n},{it}" for n, it in enumerate(openings[::3]))])
    )
    export.write_text(
        "\n".join(["#,abstract", *(f"{n},{it} {n}" for n, it in enumerate(openings))])
    )
    rooms = (
        f"Day {1 + n // 20},{9 + n // 5 % 4}:00,Room {n % 5},5" for n in range(len(documents) // 4)
    )
    slots.write_text("\n".join(["Day,Start,Room,Talks", *rooms]))
    document, kept = next(iter(documents)), f"uploads/{export.name}"
    return [
        task(
            "rename_category",
            ["rename-category", NAMES[1], NAMES[1]],
            old=NAMES[1],
            new=NAMES[1],
        ),
        task("desk_check", ["desk-check"]),
        task("assign", ["assign", "--reviewers", reviewers], reviewers=reviewers),
        task("programme", ["programme", "--slots", slots], slots=slots),
        task("move", ["move", document, 1], document=document, session=1),
        task("rename_session", ["rename-session", 1, "Drivers"], session=1, title="Drivers"),
        Task(
            "submit, remove",
            lambda library: (library.submit(export), library.remove_submitted(kept)),
            [["submit", export], ["submissions", "--remove", kept]],
        ),
    ]


def learning(source: Path, files: int, data: Path) -> Iterator[Task]:
    for kind, (name, lines) in EXAMPLES.items():
        examples = source.with_name(f"{kind}-{Path(name).name.removesuffix('.gz')}")
        examples.write_text("".join(lines_of(data / name)[: lines * files]))
        model = source.with_name(f"{kind}.model")
        yield task(
            f"learn_{kind}", ["learn", kind, examples, "-o", model], examples=examples, output=model
        )
        if kind == "dictionary":
            command = ["evaluate", "model", examples, "--using", model]
            yield task("evaluate_model", command, examples=examples, using=model)
            yield task(
                "dictionary_entries", ["review", model, "--list"], dictionary=model
            )._replace(name="review")
            command = ["evaluate", "curve", kind, examples, "--size", CURVE_DOCUMENTS]
            yield task(
                "learning_curve", command, kind=kind, examples=examples, sizes=[CURVE_DOCUMENTS]
            )._replace(name="evaluate curve")
    yield task("extract", ["extract", "--using", "names"], "POST extract", using=["names"])


def tasks(library: Library, source: Path, data: Path) -> list[Task]:
    """Every job, with the files that it needs written beside the source."""
    documents = {document.id: document.text for document in library.export()}
    return [
        *document_tasks(source, next(iter(documents))),
        *asking(library, source, documents),
        *understanding(source),
        *sorting(source, documents),
        *learning(source, len(documents), data),
        *chairing(source, documents),
    ]
