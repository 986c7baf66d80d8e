import random
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from conspect.answering import close_reading
from conspect.answering.answer_span import answering_segments
from conspect.answering.fitted import weights
from conspect.answering.kinds.kind_features import pieces_of, signs_of
from conspect.answering.question import about_subject, question_of
from conspect.answering.segments import segments_of, without_markup
from conspect.answering.sentence import candidates_in
from conspect.language.languages import ENGLISH
from conspect.records import Passage
from conspect.search.options import Options
from conspect.search.retrieval import request_for

REFERENCE = """Shuffling
---------

.. index:: shuffle, order

.. function:: shuffle(x, **options)

   Mix the :class:`~builtins.list` *x* in place, as :pep:`8` and `this page <a.html>`_ say::

      shuffle(deck)
          # 2**3 cards

   It takes:

   * ``x**2`` steps. No more.
   * **little** room

| Name | Use |
|---|---|
| `seed` | [repeats](seeds.md) a run |

```c
int *p = a * b;
```"""


def asked(library, text, kinds=(1, 0, 0, 0)):
    request = request_for(library.snapshot(), text, Options(), library.workers)
    return question_of(about_subject(request, text), np.array(kinds, float))


def marked(library, question):
    hit = library.search(question).hits[0]
    return hit.text[hit.answer_start - hit.start : hit.answer_end - hit.start]


def test_mentions_are_the_words_whose_stems_were_asked(fast_course):
    chance, snapshot = random.Random(4), fast_course.snapshot()
    for passage in snapshot.passages(chance.choices(range(snapshot.rows), k=60)):
        some = chance.sample(re.findall(r"[a-z]{4,}", passage.text), chance.randint(1, 3))
        question = asked(fast_course, " ".join(some))
        words = re.finditer(r"[A-Za-z0-9]+(?:'[a-z]{1,2}\b)?", passage.text)
        stemmed = [(*word.span(), ENGLISH.stem([word[0].lower()])[0]) for word in words]
        wanted = ENGLISH.content_stems(question.text) or ENGLISH.stem(question.text.split())
        assert question.forms.mentions(passage.text) == [one for one in stemmed if one[2] in wanted]


def test_a_passage_is_cut_into_what_can_be_quoted():
    assert [(one.form, one.text) for one in segments_of(REFERENCE, "Shuffling")] == [
        ("heading", "Shuffling"),
        ("signature", "shuffle(x, **options)"),
        ("prose", "Mix the builtins.list x in place, as PEP 8 and this page say:"),
        ("code", "shuffle(deck)\n    # 2**3 cards"),
        ("prose", "It takes:"),
        ("item", "x**2 steps."),
        ("item", "No more."),
        ("item", "little room"),
        ("row", "| Name | Use |"),
        ("row", "| seed | repeats a run |"),
        ("code", "int *p = a * b;"),
    ]
    span = REFERENCE.index("It takes"), REFERENCE.index("| Name")
    shown = without_markup(REFERENCE, "Shuffling", *span)
    assert shown == "It takes:\n* x**2 steps. No more.\n* little room"


@pytest.mark.parametrize(
    ("text", "is_caption"),
    [
        ("Figure 6.5. The “Follow Stream” dialog", True),
        ("**Table 3-1:** Keys of the main window", True),
        ("Fig. 4 The heart", True),
        ("Figure 2. Demand. As the price rises, less is bought", False),
        ("Figure 2 Shows that prices fell.", False),
        ("Table 3 lists the keys", False),
    ],
)
def test_a_short_caption_is_one_segment(text, is_caption):
    assert ([one.form for one in segments_of(text, "")] == ["caption"]) == is_caption


@pytest.mark.parametrize("fast", [True, False])
def test_a_caption_is_no_answer(library_of, fast):
    answer = "Choose Merge from the File menu, and pick the other file."
    text = f"Figure 5.6. Merging two capture files\n\n{answer}"
    assert marked(library_of({"a": text}, fast=fast), "How do I merge two capture files?") == answer


@given(st.lists(st.sampled_from([*REFERENCE.split("\n"), "", "a::", "# b", ".. c::", "Ab."])))
def test_segments_lie_in_order_within_any_text(lines):
    text = "\n".join(lines)
    edges = [edge for one in segments_of(text, "Shuffling") for edge in one[:2]]
    assert edges == sorted(edges) and all(0 <= edge <= len(text) for edge in edges)


def test_a_mark_is_a_run_of_segments_that_crosses_no_heading(fast_course):
    chance = random.Random(7)
    lines = [*REFERENCE.split("\n"), "", "# Why", "So it is.", "Why?", "It differs, as it helps."]
    texts = ("Why shuffle a deck?", "How do I shuffle?", "shuffle vs seed")
    questions = [asked(fast_course, text, (0, 1, 0, 0)) for text in texts]
    for _ in range(300):
        text, question = "\n".join(chance.choices(lines, k=12)), chance.choice(questions)
        candidates = candidates_in(Passage("a", "", "", None, 0, len(text), text), question)
        marked = [candidates.segments[at] for at in answering_segments(candidates, question)]
        assert bool(marked) == bool(candidates.segments)
        assert all(one.form != "heading" for one in marked[1:])


@pytest.mark.parametrize(
    "definition",
    [
        "A natural monopoly arises when one firm is the cheapest.",
        "Economists call such a market a natural monopoly.",
        "Natural monopolies are markets with room for one firm.",
        "Natural monopolies are markets that keep one firm for a variety of reasons.",
    ],
)
def test_a_definition_is_the_answer_to_what(library_of, definition):
    text = f"Most states regulate a natural monopoly in some way.\n\n{definition}\n\nAsk why."
    assert marked(library_of({"a": text}), "What is a natural monopoly?") == definition


@pytest.mark.parametrize("fast", [True, False])
@pytest.mark.parametrize(
    ("question", "text"),
    [
        (
            "Why is the limit 79 characters?",
            "Limit all lines to 79 characters.\n\nFor comments the limit is 72.\n\n"
            "«Narrow windows make it possible to have several files open side by side.»",
        ),
        (
            "Why are strings immutable?",
            "# Why are strings immutable?\n\nThere are several reasons.\n\n"
            "«Storage can be set aside once, because the size never changes.»",
        ),
        (
            "Why should only the owner write to the cache?",
            "The cache came with version 2. «Entries pile up until the disk is full. "
            "For this reason, only the owner should write to the cache.» Logs are apart.",
        ),
        (
            "What is amortization?",
            "Accrual\n\nIncome that is earned before it is received.\n\n"
            "«Amortization\n\nThe paying off of a debt by regular instalments.»",
        ),
        (
            "How do I descale the kettle?",
            "The kettle is steel.\n\n«To descale the kettle:\n\n1. Fill it with vinegar.\n"
            "2. Boil.\n3. Rinse twice.»\n\nThe warranty lasts a year.",
        ),
        (
            "How do I clear the cache?",
            "Logs are kept apart. «To clear the cache, run:\n\n```sh\ntool purge --all\n```»\n\n"
            "The warranty lasts a year.",
        ),
    ],
)
def test_the_mark_is_a_whole_answer_and_no_echo(library_of, question, text, fast):
    library = library_of({"a": re.sub("[«»]", "", text)}, fast=fast)
    assert marked(library, question) == re.search("(?s)«(.*)»", text)[1]


@pytest.mark.parametrize("fast", [True, False])
@pytest.mark.parametrize(
    ("question", "text"),
    [
        (
            "How do I merge two playlists?",
            "Songs are kept in playlists. Often you will want to merge two playlists. "
            "«Drag one onto the other.» The cover can be changed later in the settings menu.",
        ),
        (
            "How do I undo a payment?",
            "Let's look at how to undo a payment. «Open it and press Reverse.»",
        ),
    ],
)
def test_a_mark_goes_past_what_only_sets_the_scene(library_of, question, text, fast):
    mark = marked(library_of({"a": re.sub("[«»]", "", text)}, fast=fast), question)
    assert mark.endswith(re.search("«(.*)»", text)[1]) and not mark.startswith(text[:9])


def test_the_cross_encoder_finds_an_answer_in_other_words(library_of):
    text = (
        "Many people ask what the museum costs to heat and light.\n\nThe roof dates from 1890.\n\n"
        "Admission to the museum is twelve euros for adults."
    )
    question = "What does a ticket for the museum cost?"
    assert marked(library_of({"a": text}), question).startswith("Many people")
    assert marked(library_of({"a": text}, fast=False), question).startswith("Admission")


def test_the_probe_finds_the_answer_within_a_passage_that_was_read(library_of, monkeypatch):
    text = "The Orm tower stands by the river. Visitors like the view. It rises to ninety metres."
    passage = Passage("a", "Orm tower", "", None, 0, len(text), text)
    question = asked(library_of({"a": text}), "What is the height of the Orm tower?")
    assert close_reading.read_passages(question, [passage])[0].scores.argmax() == 2
    monkeypatch.setitem(weights(), close_reading.PROBE, np.zeros(384))
    assert close_reading.read_passages(question, [passage])[0].scores.argmax() == 0


def test_the_cross_encoder_is_shown_the_part_of_a_long_passage_that_matters(library_of):
    filler = "Many other things could be said first, at some length. " * 40
    prose = "Call free on the heap when you are done."
    passage = Passage("a", "Memory", "Memory", None, 0, 0, filler + prose)
    question = asked(library_of({"a": prose}), "free the heap")
    ((candidates, shown, encoding),) = close_reading.encoded(question, [passage])
    assert shown[0] > 0 and candidates.segments[shown[-1]].text == prose
    assert len(encoding.states) == len(shown) + 1


def test_signs_are_words_and_pairs_with_their_marks():
    assert set(signs_of(pieces_of("An ion is an atom with a charge"))) == {"definition"}
    assert set(signs_of(pieces_of("Stir well. Add salt"))) == {"command"}
    assert set(signs_of(pieces_of("It rose by 5%, because of this"))) == {
        "figure",
        "number",
        "cause",
    }
    assert signs_of(pieces_of("They add salt to a fixture")) == {}
