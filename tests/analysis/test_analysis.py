from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from conspect.language.analysis import (
    analyze,
    analyze_many,
    analyze_many_with_states,
    pack,
    unpack,
)
from conspect.language.network import WEIGHTS, network
from conspect.language.sentences import split_sentences
from conspect.language.word_features import MAX_TOKENS
from conspect.records import Document

COURSE = Path(__file__).parents[2] / "examples" / "c-course"


def frames_of(text):
    return {
        sentence.tokens[frame.predicate].lemma: {a.role: text[a.start : a.end] for a in frame.args}
        for sentence in analyze(Document("d", text)).sentences
        for frame in sentence.frames
    }


def test_words_get_lemmas_tags_and_heads():
    (sentence,) = analyze(Document("d", "The children ate two apples.")).sentences
    assert [(t.lemma, t.upos, t.xpos, t.head, t.deprel) for t in sentence.tokens] == [
        ("the", "DET", "DT", 1, "det"),
        ("child", "NOUN", "NNS", 2, "nsubj"),
        ("eat", "VERB", "VBD", -1, "root"),
        ("two", "NUM", "CD", 4, "nummod"),
        ("apple", "NOUN", "NNS", 2, "obj"),
        (".", "PUNCT", ".", 2, "punct"),
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Acme bought Zed.", {"buy": {"ARG0": "Acme", "ARG1": "Zed"}}),
        ("Zed was bought by Acme.", {"buy": {"ARG1": "Zed", "ARG0": "by Acme"}}),
        ("Acme did not buy Zed.", {"buy": {"ARG0": "Acme", "ARGM-NEG": "not", "ARG1": "Zed"}}),
        ("A pointer is an address.", {"be": {"ARG1": "A pointer", "ARG2": "an address"}}),
        ("- 🐘\n- The **firm** calls `f(x)`", {"call": {"ARG0": "The **firm", "ARG1": "`f(x)`"}}),
        (
            "Acme plans to buy Zed.",
            {
                "plan": {"ARG0": "Acme", "ARG1": "to buy Zed"},
                "buy": {"ARG0": "Acme", "ARG1": "Zed"},
            },
        ),
    ],
)
def test_verbs_get_their_arguments(text, expected):
    assert frames_of(text) == expected


@pytest.mark.parametrize("case", [str, str.lower, str.upper])
def test_case_does_not_change_the_roles(case):
    (roles,) = frames_of(case("The soldiers attacked the village on Monday.")).values()
    assert roles == {
        "ARG0": case("The soldiers"),
        "ARG1": case("the village"),
        "ARGM-TMP": case("on Monday"),
    }


@pytest.mark.parametrize(
    "row",
    [
        "mice NNS mouse", "subclasses NNS subclass", "elasticities NNS elasticity",
        "indices NNS index", "hypotheses NNS hypothesis", "Economics NNS economics",
        "went VBD go", "rewritten VBN rewrite", "dereferencing VBG dereference",
        "swapped VBD swap", "initialized VBN initialize", "simplified VBN simplify",
        "freed VBN free", "tied VBD tie", "bigger JJR big", "Texas NNP Texas",
        "fled VBD flee", "shed VBD shed", "risen VBN rise", "shot VBD shoot", "lent VBD lend",
        "unbound VBN unbind", "misled VBD mislead", "resized VBN resize", "rang VBD ring",
        "nuclei NNS nucleus", "parentheses NNS parenthesis", "chairwomen NNS chairwoman",
        "misunderstood VBN misunderstand", "underlain VBN underlie",
        "Romans NNPS Roman", "n’t RB not", "`max_len` NN max_len",
    ],
)  # fmt: skip
def test_lemmas(row):
    word, tag, expected = row.split()
    assert network().lemma(word, network().xpos.index(tag)) == expected


@pytest.mark.parametrize(
    ("text", "english"),
    [
        ("Der Preis steigt, wenn die Nachfrage größer ist als das Angebot.", False),
        ("Le prix augmente quand la demande est plus forte que l'offre.", False),
        ("El precio sube cuando la demanda es mayor que la oferta.", False),
        ("Цена растёт, когда спрос превышает предложение.", False),
        ("当需求大于供给时，价格就会上涨。", False),
        ("Bei hupanda wakati mahitaji yanazidi ugavi, hivyo wauzaji wengi huongeza uzalishaji "
         "wao kila msimu mpya unapoanza.", False),
        ("Guten Tag", True),
        ("", True),
        ("Pointers, arrays, structures, unions, loops, files, functions, macros", True),
        ("The hotel La Casa de las Flores is in El Paso.", True),
        ("The word 数据库 means database.", True),
        ("int main(void) { for (int i = 0; i < n; i++) sum += a[i]; return sum; }", True),
    ],
)  # fmt: skip
def test_only_clear_evidence_marks_a_text_as_not_english(text, english):
    analysis = analyze(Document("d", text))
    assert analysis.english is english
    assert bool(analysis.sentences) is (english and bool(text))


def test_a_run_on_sentence_is_cut_at_its_marks_and_loses_no_word():
    text = "the firm sells bread, " * 500 + "word " * 500 + "end"
    sentences = analyze(Document("d", text)).sentences
    tokens = [token for sentence in sentences for token in sentence.tokens]
    assert "".join(text[token.start : token.end] for token in tokens) == text.replace(" ", "")
    assert max(len(sentence.tokens) for sentence in sentences) <= MAX_TOKENS
    assert all(text[sentence.end - 1] == "," for sentence in sentences[:20])


def test_results_do_not_depend_on_the_batch():
    text = (COURSE / "08-pointers.md").read_text(encoding="utf-8")
    documents = [Document(str(start), text[start:end]) for start, end in split_sentences(text)]
    documents += [Document("empty", ""), Document("whole", text)]
    together = analyze_many_with_states(documents)
    assert [analysis for analysis, _ in together] == analyze_many(documents[::-1])[::-1]
    for document, (analysis, states) in zip(documents, together, strict=True):
        ((alone, own_states),) = analyze_many_with_states([document])
        assert alone == analysis
        assert len(states) == sum(len(sentence.tokens) for sentence in analysis.sentences)
        np.testing.assert_allclose(states, own_states, atol=1e-5)


WORDS = ["the", "dog", "saw", "is", "running", "that", "and", ",", ".", "\n\n", "Ann", "`x`", "to"]


@settings(max_examples=60)
@given(st.lists(st.sampled_from(WORDS), max_size=60).map(" ".join) | st.text())
def test_any_text_gives_trees_and_spans_that_survive_packing(text):
    analysis = analyze(Document("d", text))
    assert unpack("d", pack(analysis)) == analysis
    for sentence in analysis.sentences:
        tokens = sentence.tokens
        assert [t.deprel for t in tokens if t.head < 0 or t.deprel == "root"] == ["root"]
        for token in tokens:
            for _ in tokens:
                token = tokens[token.head] if token.head >= 0 else token
            assert token.head == -1
        for frame in sentence.frames:
            verb = tokens[frame.predicate]
            spans = sorted((part.start, part.end) for part in (verb, *frame.args))
            edges = [sentence.start, *(edge for span in spans for edge in span), sentence.end]
            assert edges == sorted(edges)


def test_the_model_stays_small():
    assert sum(file.stat().st_size for file in WEIGHTS.rglob("*")) < 20_000_000
