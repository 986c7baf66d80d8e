import pytest

from conspect.language.analysis import analyze
from conspect.language.coreference import referents
from conspect.records import Document


def chains(text, sure=False):
    """Each fullest name, with the other mentions of its thing."""
    found = referents(text, analyze(Document("a", text)).sentences)
    return {
        text[name.start : name.end]: [
            text[m.start : m.end] for m in mentions if m != name and (m.sure or not sure)
        ]
        for name, mentions in found
    }


def test_short_names_pronouns_and_descriptions_join_the_fullest_name():
    text = (
        "Borg-Warner Corp said it sold a plant to Smith and Sons Ltd in May. "
        "Borg-Warner declined to name a price. The company will cut its debt."
    )
    assert chains(text) == {
        "Borg-Warner Corp": ["it", "Borg-Warner", "The company", "its"],
        "Smith and Sons Ltd": [],
        "May": [],
    }


def test_a_person_goes_by_a_surname_and_a_body_by_its_initials():
    text = "President Ana Ruiz met the Road Safety Board (RSB). Ruiz said she trusts the RSB."
    assert chains(text) == {"Ana Ruiz": ["Ruiz", "she"], "Road Safety Board": ["RSB", "RSB"]}


def test_an_acronym_is_not_sure_of_a_name_that_lacks_one_of_its_words():
    text = "We use generic Segmentation Offload (GSO) here. The kernel enables GSO."
    assert chains(text, sure=True) == {"Segmentation Offload": []}


def test_names_that_begin_alike_stay_apart():
    text = "Norton Co sold Norton Abrasives Ltd to Acme Corp and Zed Inc."
    assert list(chains(text)) == ["Norton Co", "Norton Abrasives Ltd", "Acme Corp", "Zed Inc"]


@pytest.mark.parametrize(
    "text",
    [
        "Acme Corp said it is unlikely that prices will fall.",
        "Acme Corp built a pump. It leaked.",
        "Acme Corp built a pump and sold it.",
        "Charles Darwin said it changed slowly.",
        "Acme Corp and Zed Inc said it failed.",
    ],
)
def test_a_pronoun_that_may_mean_something_else_is_not_sure(text):
    assert not any(chains(text, sure=True).values())


def test_a_company_that_reports_on_itself_is_sure():
    assert chains("Acme said it bought Zed.", sure=True) == {"Acme": ["it"], "Zed": []}
