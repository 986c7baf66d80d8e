"""Each document is searched by its own language, also among others."""

import random
import shutil

import numpy as np
import pytest
import Stemmer

from conspect.language import detection, languages
from conspect.language.detection import detect
from conspect.store import inversion

TEXTS = {
    "de": "Die Kinder spielen in den alten Häusern am Fluss. Der Ingenieur Tesla baute dort eine "
    "Brücke, die noch heute steht. Im Winter ist es dort sehr kalt.",
    "es": "Los niños cantaban canciones en las plazas de la ciudad. Tesla visitó el puerto y "
    "habló con los pescadores.",
    "fr": "Les chevaux traversent la rivière pour rejoindre les prairies du village, où l'herbe "
    "est plus haute.",
    "ru": "Студенты читали новые книги в большой библиотеке, а потом обсуждали их в Москве.",
    "zh": "莱茵河流经许多城堡和葡萄园。这座大学成立于一六三六年。图书馆收藏了很多古老的地图。",
    "en": "A die shapes the metal in a press. Tesla drew the corn mill, which stood by the river.",
}


@pytest.fixture
def mixed(library_of):
    return library_of(TEXTS, fast=False)


def first(library, query, **options):
    return library.search(query, **options).hits[0].document


def test_languages_are_detected_and_odd_english_stays_english():
    assert {code: detect(text).code for code, text in TEXTS.items()} == {c: c for c in TEXTS}
    for text in ("", "magnetostriction form effect", "Shr 8 cts vs 12 cts", "int x = y * 2; " * 20):
        assert detect(text) is languages.ENGLISH


def test_what_is_no_prose_gets_no_foreign_language():
    chance = random.Random(0)
    genes = [" ".join("".join(chance.choices("acgt", k=10)) for _ in range(60)) for _ in range(20)]
    names = "mu sigma theta0 phi0 obstime param_names inverse nbytes ndim dtype itemsize"
    stub = "".join(f".. autofunction:: {name}\n" for name in names.split())
    for text in (stub, f"© 2024\n{stub}", *genes):
        assert detect(text) is languages.ENGLISH, text


def test_short_foreign_texts_and_lists_of_words_keep_their_language():
    texts = {
        "la": "Corpus omne perseverare in statu suo quiescendi vel movendi uniformiter in "
        "directum, nisi quatenus illud a viribus impressis cogitur statum suum mutare.",
        "de": "Die Funktion read_csv liest eine Datei und gibt sie als DataFrame aus.",
        "es": "El tren sale de la ciudad por la tarde.",
        "it": "formaggio\nprosciutto\nzucchero\nfragola\ncipolla\nciliegia\ncucchiaio\nforchetta\n"
        "coltello\nbicchiere\ntovagliolo\nbottiglia\ncolazione\nassaggiare",
    }
    assert {code: detect(text).code for code, text in texts.items()} == {c: c for c in texts}


def test_scripts_tell_chinese_japanese_and_korean_apart():
    texts = {
        "ja": "東京大学の図書館は多数の古地図を所蔵している。",
        "ko": "이 대학의 도서관에는 오래된 地圖가 많이 있습니다.",
        "zh": f"{TEXTS['zh']}日语的「の」表示所属，参见 Linux 内核文档。",
    }
    assert {code: detect(text).code for code, text in texts.items()} == {c: c for c in texts}


def test_the_unpacked_detector_scores_as_the_packed_one_does():
    packed = detection._packed_detector()
    for text in TEXTS.values():
        assert detection._detector().classify(text) == packed.classify(text)


def test_the_table_names_real_stemmers_and_words_as_they_are_scanned():
    table = languages._table()
    assert set(" ".join(table["stemmers"].values()).split()) <= set(Stemmer.algorithms())
    for code in table["stop_words"]:
        spoken = languages.language(code)
        words = sorted(spoken.stop_words)
        assert all(word in languages.words_of(word, compounds=True) for word in words), code
        assert not languages.ENGLISH.are_stops(spoken.terms(words)).any()


@pytest.mark.parametrize("ranker", ["auto", "bm25", "dirichlet", "boolean"])
def test_a_word_finds_its_other_forms(mixed, ranker):
    forms = {
        "Haus": "de",
        "cancion": "es",
        "cheval": "fr",
        "книга": "ru",
        "地图": "zh",
        "mills": "en",
    }
    assert {word: first(mixed, word, ranker=ranker) for word in forms} == forms


def test_a_name_is_found_in_every_language_and_a_stop_word_only_in_its_own(mixed):
    assert {id for id, _ in mixed.rank(["Tesla"], ranker="bm25")[0]} == {"de", "es", "en"}
    assert [id for id, _ in mixed.rank(["press die"], ranker="bm25")[0]] == ["en"]
    assert [id for id, _ in mixed.rank(["Wo ist die Brücke?"], ranker="bm25")[0]] == ["de"]
    assert first(mixed, '"in den alten Haus"') == "de"


@pytest.mark.parametrize(
    ("question", "document", "sentence"),
    [
        ("Wer baute die Brücken?", "de", "Der Ingenieur"),
        ("¿Con quién habló Tesla en el puerto?", "es", "Tesla visitó"),
        ("这座大学是什么时候成立的？", "zh", "这座大学成立于一六三六年。"),
    ],
)
def test_no_english_model_touches_another_language(mixed, question, document, sentence):
    result = mixed.search(question, explain=True)
    hit = result.hits[0]
    assert (hit.document, result.corrected, result.reranked) == (document, None, False)
    assert result.covered and "(meaning)" not in hit.explanation
    assert hit.text[hit.answer_start : hit.answer_end].startswith(sentence)


def test_english_keeps_its_models_and_other_subjects_are_not_covered(mixed):
    assert mixed.search("What shapes the metal?").reranked
    assert not mixed.search("Wie funktioniert die Photosynthese der Algen im Winter?").covered


def test_chunks_do_not_change_a_documents_language(library_of, monkeypatch):
    long = "\n\n".join([TEXTS["en"] * 8, *[TEXTS["de"] * 8] * 6])
    library = library_of(TEXTS | {"long": long})
    whole = library.snapshot().segments[0].arrays
    assert library.snapshot().language_of("long").code == "de"
    library.close()
    shutil.rmtree(library.path / "derived")
    monkeypatch.setattr(inversion, "CHUNK_PASSAGES", 2)
    for name in ("languages", "terms", "stops", "posting_rows"):
        np.testing.assert_equal(library.snapshot().segments[0].arrays[name], whole[name])


def test_an_english_question_about_a_german_document_goes_by_words(mixed):
    result = mixed.search("Who is the Ingenieur?")
    assert (result.hits[0].document, result.corrected, result.reranked) == ("de", None, False)


def test_english_models_judge_only_the_english_passages_of_a_mixed_library(mixed):
    result = mixed.search("Who was Tesla?", explain=True)
    judged = {
        hit.document: not hit.explanation.keys().isdisjoint(["(meaning)", "(re-ranker)"])
        for hit in result.hits
    }
    assert not judged.pop("de") and not judged.pop("es") and judged.keys() == {"en"}
    for hit in result.hits:
        assert sum(hit.explanation.values()) == pytest.approx(hit.score, abs=1e-4)


def test_a_foreign_passage_with_less_of_an_english_question_is_left_out(mixed):
    result = mixed.search("Which mill did Tesla draw?")
    assert [hit.document for hit in result.hits] == ["en"] and result.reranked


def test_a_hit_in_another_language_is_not_quoted(mixed):
    result = mixed.search("When did the Ingenieur Tesla visit the Fluss?")
    assert (result.hits[0].document, result.reranked, result.answer) == ("de", False, ())


def test_cluster_labels_have_no_stop_words(library_of):
    texts = {f"{code}{n}": TEXTS[code] for code in ("de", "es", "en") for n in range(3)}
    for cluster in library_of(texts).cluster(k=3):
        stops = languages.language(cluster.documents[0][:2]).stop_words
        assert cluster.terms and stops.isdisjoint(cluster.terms + cluster.label.split(", "))


def test_an_unknown_compound_is_found_by_its_constituents(mixed):
    result = mixed.search("Eisenbahnbrücke")
    (hit,) = result.hits
    assert [hit.text[start:end] for start, end in hit.highlights] == ["Brücke"]
