"""Each stage of the default search decides at least one case that goes wrong without it."""

import pytest

from conspect.answering.feedback import rocchio

FILLER = {f"other{at}": f"Recipe {at} takes flour, sugar and a hot oven." for at in range(8)}


def order(library, question, **options):
    return [hit.document for hit in library.search(question, **options).hits]


def test_the_cross_encoder_prefers_the_passage_that_has_the_answer(library_of):
    library = library_of(
        {
            "talk": "Visitors often ask about the age of the Orm bridge, as the bridge looks old.",
            "year": "The Orm bridge was built in 1712, so it has stood for over 300 years.",
            **FILLER,
        },
        fast=False,
    )
    assert order(library, "How old is the Orm bridge?", rerank=False)[0] == "talk"
    assert order(library, "How old is the Orm bridge?")[0] == "year"


@pytest.mark.parametrize("fast", [True, False])
def test_the_features_put_a_definition_above_a_mere_use(library_of, fast):
    library = library_of(
        {
            "use": "Buy a kiln soon, if you have room.",
            "definition": "A kiln is an oven that hardens clay for potters.",
            **FILLER,
        },
        fast=fast,
    )
    assert library.rank(["kiln"])[0][0][0] == "use"
    assert order(library, "What is a kiln?", rerank=False)[0] == "definition"


@pytest.mark.parametrize("fast", [True, False])
def test_the_features_prefer_what_a_question_quotes_as_it_is_written(library_of, fast):
    library = library_of(
        {
            "words": "A graduate compared it with other works.",
            "name": 'Critics compared it with "The Graduate", among other old works.',
            **FILLER,
        },
        fast=fast,
    )
    hits = library.search('Why was it compared with "The Graduate"?', 2, explain=True).hits
    lifted = [(hit.document, hit.explanation.get("(quoted)", 0) > 0) for hit in hits]
    assert lifted == [("name", True), ("words", False)]


@pytest.mark.parametrize(("fast", "weight"), [(True, "TERM_SHARE"), (False, "TOWARD")])
def test_rocchio_lifts_what_is_like_a_marked_passage(library_of, monkeypatch, fast, weight):
    library = library_of(
        {
            "cat": "The jaguar is a spotted predator that stalks prey in the rainforest.",
            "alike": "A leopard is a spotted predator that stalks prey at night.",
            "car": "The Jaguar sedan has a quiet engine.",
            **FILLER,
        },
        fast=fast,
    )
    library.feedback("jaguar", "cat")

    def score():
        hits = library.search("jaguar", rerank=False).hits
        return sum(hit.score for hit in hits if hit.document == "alike")

    lifted = score()
    monkeypatch.setattr(rocchio, weight, 0.0)
    assert lifted > score() + 0.05
