import random

import numpy as np
import pytest
from scipy.special import erf, softmax

import conspect
from conspect.answering import fitted
from conspect.errors import InputError, ModelError
from conspect.language import cross_encoder
from conspect.language.hub import fetch

POINTER_QUESTIONS = [
    ("What is a pointer?", "factual", "What is a pointer?"),
    ("How do I use a pointer?", "procedural", "How to use a pointer"),
    ("Why do pointers exist?", "conceptual", "Why pointers exist"),
    ("my pointer code crashes", "problem_solving", "Debugging a crash"),
]
TARIFFS = """# Tariffs

## Learning objectives

By the end of this section, you will be able to:

- Define a tariff
- Explain what a tariff is and why a tariff raises prices

## Taxes at the border

Governments have long taxed goods as they cross the border. A tariff is a tax on imported goods.
It raises their price at home, so shoppers buy fewer of them and local makers sell more. The money
goes to the treasury, which for a long time had few other sources of income.

## Key terms

- tariff: a tax on imports
- protective tariff: a tariff that shields an industry
- revenue tariff: a tariff that raises money

## Review questions

What is a tariff? Who pays a tariff? What is a tariff for?
"""


@pytest.fixture(params=["course", "fast_course"])
def either(request):
    return request.getfixturevalue(request.param)


def test_each_kind_of_question_leads_with_its_own_passage(either):
    for question, kind, heading in POINTER_QUESTIONS:
        result = either.search(question)
        assert (result.kind, result.hits[0].kind, result.covered) == (kind, kind, True)
        assert result.hits[0].heading.startswith(f"Pointers > {heading}")
        assert len({hit.kind for hit in result.hits}) > 1, "the question's kind must not filter"
        assert sum(result.kinds.values()) == pytest.approx(1, abs=1e-3)
        assert sum(result.hits[0].kinds.values()) == pytest.approx(1, abs=1e-3)


def test_the_answering_sentence_is_marked(fast_course, run):
    hit = fast_course.search("what is a dangling pointer").hits[0]
    text = fast_course.snapshot().document(hit.document).text
    assert text[hit.answer_start : hit.answer_end].startswith("A dangling pointer is one")
    printed = run("search", "wat is a danglng pointer", "-n", 1, "--library", fast_course.path).out
    assert printed.startswith("Read as: what is a dangling pointer")
    assert "»A dangling pointer" in printed


@pytest.mark.parametrize("fast", [True, False])
def test_stubs_do_not_outrank_the_explanation(tmp_path, fast):
    (tmp_path / "tariffs.md").write_text(TARIFFS)
    with conspect.Library(tmp_path / "library", jobs=1) as library:
        library.index(tmp_path / "tariffs.md", fast=fast)
        assert (
            not library.search("What is a tariff?", ranker="bm25")
            .hits[0]
            .heading.endswith("border")
        )
        assert library.search("What is a tariff?").hits[0].heading.endswith("Taxes at the border")
        assert library.search("review questions on tariffs").hits[0].heading.endswith("questions")


@pytest.mark.parametrize("ranker", ["auto", "bm25"])
def test_kind_filters_before_the_cut_off(library_of, ranker):
    records = {f"{at}": f"A kettle is a kettle, a vessel of type {at}." for at in range(120)}
    records["steps"] = "To descale it, first fill the kettle. Then add vinegar. Finally, rinse it."
    hits = library_of(records).search("kettle", 5, kind="Procedural", ranker=ranker).hits
    assert [hit.document for hit in hits] == ["steps"]


def test_an_unknown_kind_is_refused(fast_course):
    with pytest.raises(InputError, match="problem_solving"):
        fast_course.search("pointer", kind="fun")


def test_another_courses_question_is_not_covered_and_is_listed(either, run):
    foreign = "How does the value of money change when a government raises taxes?"
    printed = run("search", foreign, "--library", either.path).out
    assert printed.index("does not seem to cover") < printed.index("1. ") and "»" not in printed
    assert not either.search(foreign.lower()).covered
    assert not either.search("Why did the Roman Empire fall?", record=False).covered
    assert either.search("hw 2 read a txt file").covered
    assert [(one.question, one.times) for one in either.unanswered()] == [(foreign.lower(), 2)]


def test_new_material_takes_a_question_off_the_list(fast_course, write_records, run):
    fast_course.search("What is osmosis?")
    fast_course.search("What is a sonnet?")
    text = "Osmosis is the movement of water through a membrane."
    fast_course.index(write_records({"osmosis": text}), fast=True)
    listed = run("unanswered", "--recheck", "--clear", "--json", "--library", fast_course.path)
    assert [line["question"] for line in listed.lines] == ["What is a sonnet?"]
    assert fast_course.unanswered() == []


@pytest.mark.parametrize("fast", [True, False])
def test_an_ambiguous_query_offers_its_senses(library_of, fast):
    library = library_of(
        {
            "a": "The river bank is muddy after a flood, and willows grow by the water.",
            "b": "Otters dig holes in the river bank, close to the water and the willows.",
            "c": "The central bank sets interest rates and lends money to fight inflation.",
            "d": "When inflation is high, the central bank raises interest rates on money.",
        },
        fast=fast,
    )
    assert set(library.search("bank").senses) == {"river bank", "central bank"}
    assert library.search("river bank").senses == ()


def test_suggestions_are_nearby_topics_that_the_library_covers(fast_course, library_of):
    assert fast_course.search("What is a pointer?").suggestions[0] == "What is a null pointer?"
    suggestions = fast_course.search("What is an array?").suggestions
    assert "How do I create and traverse an array?" in suggestions
    assert all(fast_course.search(one).covered for one in suggestions)
    bare = library_of({"a": "Lines are limited to 79 characters, whatever the glyph."})
    assert bare.search("Why is the limit 79 characters?").suggestions == ()


def test_hidden_documents_reach_no_repair_or_suggestion(library_of):
    secret = "The zebrafish answer is a zebrafish kettle."
    library = library_of({"open": "A kettle boils water.", "key1": secret, "key2": secret})
    library.feedback("kettle", "key1")
    library.hide(["key1", "key2"])
    learner = library.view(learner=True)
    assert library.search("zebrafsh").corrected == "zebrafish"
    assert "zebrafish" not in repr([learner.search("zebrafsh"), learner.search("kettle")])
    assert learner.judgements() == []


def test_scores_fall_and_their_parts_add_up(course):
    hits = course.search("How do I read a file?", 40, explain=True).hits
    assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)
    for hit in hits:
        assert sum(hit.explanation.values()) == pytest.approx(hit.score, abs=1e-4)
    assert course.search("How do I read a file?", 3).hits[2].start == hits[2].start


def test_an_updated_library_answers_as_a_fresh_one(fast_course, write_records, tmp_path):
    extra = write_records({"x": "An arry of pointers is a pointer table. " * 9})
    before = fast_course.search("hw 2 pass arry to func")
    fast_course.index(extra, fast=True)
    fast_course.remove(["x"])
    after = fast_course.search("hw 2 pass arry to func")
    assert (after.corrected, after.suggestions) == (before.corrected, before.suggestions)
    assert [hit.score for hit in after.hits] == pytest.approx([hit.score for hit in before.hits])


def test_the_result_says_whether_it_was_reranked(course, fast_course, monkeypatch):
    assert course.search("What is a loop?").reranked
    assert not course.search("What is a loop?", rerank=False).reranked
    assert not fast_course.search("What is a loop?").reranked

    def offline(adapter):
        raise ModelError("no network")

    monkeypatch.setattr(fitted, "CrossEncoder", offline)
    monkeypatch.setattr("conspect.answering.rerank.cross_encoder", fitted.cross_encoder.__wrapped__)
    result = course.search("What is a loop?")
    assert not result.reranked and result.hits[0].heading.startswith("Loops")
    assert result.notes == ("Not re-ranked: no network",)


def bert(weights, ids, segments):
    """The published model in plain floating point."""

    def dense(x, name):
        return x @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]

    def norm(x, name):
        x = (x - x.mean(-1, keepdims=True)) / x.std(-1, keepdims=True)
        return x * weights[f"{name}.LayerNorm.weight"] + weights[f"{name}.LayerNorm.bias"]

    tables = {"word": ids, "position": np.arange(len(ids)), "token_type": segments}
    x = sum(weights[f"bert.embeddings.{name}_embeddings.weight"][at] for name, at in tables.items())
    x = norm(x, "bert.embeddings")
    for layer in (f"bert.encoder.layer.{number}" for number in range(6)):
        q, k, v = (
            dense(x, f"{layer}.attention.self.{name}").reshape(len(ids), 12, 32).transpose(1, 0, 2)
            for name in ("query", "key", "value")
        )
        mixed = (softmax(q @ k.transpose(0, 2, 1) / 32**0.5, -1) @ v).transpose(1, 0, 2)
        attended = dense(mixed.reshape(len(ids), -1), f"{layer}.attention.output.dense")
        x = norm(x + attended, f"{layer}.attention.output")
        inner = dense(x, f"{layer}.intermediate.dense")
        inner *= (1 + erf(inner / 2**0.5)) / 2
        x = norm(x + dense(inner, f"{layer}.output.dense"), f"{layer}.output")
    return dense(np.tanh(dense(x[0], "bert.pooler.dense")), "classifier")[0]


def test_the_quantized_reranker_matches_the_published_model():
    from safetensors.numpy import load_file
    from tokenizers import Tokenizer

    vocabulary, tensors = fetch(cross_encoder.MODEL, cross_encoder.FILES)
    weights, tokenizer = load_file(tensors), Tokenizer.from_file(str(vocabulary)).compile()
    question = "Why does ice float?"
    passages = ["Ice floats as it is less dense than water.", "Ice is cold.", "Taxes rose in May."]
    asked = list(tokenizer.encode(question).ids)
    model = cross_encoder.CrossEncoder()
    encodings = model.encode([model.pair(question, [one]) for one in passages])
    scores = [encoding.log_odds for encoding in encodings]
    for passage, score in zip(passages, scores, strict=True):
        rest = list(tokenizer.encode(passage).ids)[1:]
        expected = bert(weights, asked + rest, [0] * len(asked) + [1] * len(rest))
        assert score == pytest.approx(expected, abs=0.5)


def test_a_topic_among_records_keeps_the_first_stages_order(library_of):
    chance = random.Random(2)
    words = ["wing", "flow", "shock", "heat", "plate", "layer", "drag", "is", "because", "of"]
    texts = [" ".join(chance.choices(words, k=chance.randint(8, 120))) for _ in range(40)]
    library = library_of({f"r{at}": text for at, text in enumerate(texts)})
    topic = "shock heat drag of a wing"
    (first,) = library.rank([topic])
    assert [hit.document for hit in library.search(topic).hits] == [id for id, _ in first]
    assert "(length)" in library.search("What is drag?", explain=True).hits[0].explanation


def test_a_term_that_is_defined_once_is_covered(library_of):
    rest = "Cells need many other things as well, which come later. " * 14
    library = library_of({"a": f"Osmosis is the movement of water through a membrane. {rest}"})
    assert library.search("What is osmosis?").covered
