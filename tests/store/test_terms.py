"""The scanner and the counts that rest on it."""

import random
import re
import shutil
from collections import Counter

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from conspect.language.languages import ENGLISH, language, terms_by_language
from conspect.language.scanner import hash_words, scan, words_of
from conspect.store import inversion
from conspect.store.arrays import read_arrays, write_arrays
from conspect.store.entries import Entries


@given(st.text("abAB1 -_.+#,\n", max_size=60))
def test_words_are_runs_of_letters_and_digits(text):
    assert words_of(text) == re.findall("[a-z0-9]+", text.lower())


@given(st.lists(st.text()))
def test_any_text_scans_and_hashes_consistently(texts):
    found = scan(texts)
    assert len(found.bounds) == len(texts) + 1
    assert found.hashes.tolist() == hash_words(found.words).tolist()


def test_compounds_follow_their_parts():
    assert " ".join(words_of("C++ max_len, it’s ﬁne.", compounds=True)) == (
        "c c++ max len max_len it's fine"
    )


def test_unspaced_scripts_are_found_by_characters_and_pairs():
    assert words_of("Ü漢字か、x\u00adY") == ["ü", "漢", "漢字", "字", "字か", "か", "xy"]


WORDS = [
    "the",
    "willing",
    "cafés",
    "doings",
    "c++",
    "für",
    "höheren",
    "Первый",
    "漢字",
    "ones",
    "aren",
]


@given(st.lists(st.sampled_from(WORDS) | st.text()))
def test_a_vocabulary_gets_the_terms_of_its_words(texts):
    found, languages = scan(texts), list(map(language, ["en", "und", "de", "ru", "zh", "tr"]))
    terms = terms_by_language(languages, found.lines.tobytes())
    for spoken, own in zip(languages, terms, strict=True):
        assert own.tolist() == hash_words(spoken.stem(found.words)).tolist()
    assert ENGLISH.are_stops(found.hashes).tolist() == [
        word in ENGLISH.stop_words for word in found.words
    ]


def test_a_vocabulary_outgrows_the_first_table():
    words = [f"{number:x}" for number in range(5000)]
    assert words_of(" ".join(words)) == words


def test_counts_agree_with_a_counter(library_of):
    chance, choices = random.Random(0), ["cat", "cats", "the", "Dog", "willing"]
    texts = [chance.choices(choices, k=chance.randint(1, 9)) for _ in range(50)]
    snapshot = library_of({f"d{at}": " ".join(text) for at, text in enumerate(texts)}).snapshot()
    expected = [Counter(ENGLISH.stem([word.lower() for word in text])) for text in texts]
    for term in set().union(*expected):
        rows, counts = snapshot.postings(int(hash_words([term])[0]))
        found = dict(zip(snapshot.ids_of(rows), counts[:, 0].tolist(), strict=True))
        assert found == {f"d{at}": held[term] for at, held in enumerate(expected) if held[term]}


def test_chunks_and_commits_do_not_change_the_index(library_of, monkeypatch):
    texts = {f"d{number}": f"otter{number % 7} rivers river {number}" for number in range(40)}
    whole = library_of(texts).snapshot().segments[0].arrays
    monkeypatch.setattr(inversion, "CHUNK_PASSAGES", 8)
    monkeypatch.setattr("conspect.indexing.update.COMMIT_PASSAGES", 3)
    monkeypatch.setattr("conspect.store.arrays._SPOOL_BYTES", 500)
    followed = library_of(texts)
    np.testing.assert_equal(followed.snapshot().segments[0].arrays, whole)
    followed.close()
    shutil.rmtree(followed.path / "derived")
    np.testing.assert_equal(followed.snapshot().segments[0].arrays, whole)


def test_arrays_come_back_as_written(tmp_path):
    arrays = {"grid": np.arange(12).reshape(3, 4).T, "none": np.empty((0, 2)), "one": np.array(2.5)}
    write_arrays(tmp_path / "file", [(name, [array]) for name, array in arrays.items()])
    np.testing.assert_equal(read_arrays(tmp_path / "file"), arrays)


def test_entries_are_private_and_never_reuse_a_key(tmp_path):
    entries = Entries(tmp_path)
    first = entries.add("marks", {"good": True})
    assert entries.delete("marks", first)
    second = entries.add("marks", [1])
    assert first != second
    assert Entries(tmp_path).items("marks") == [(second, [1])]
    assert {path.stat().st_mode & 0o077 for path in tmp_path.iterdir()} == {0}
