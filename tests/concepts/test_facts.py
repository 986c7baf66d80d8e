import pytest

from conspect import InputError
from conspect.concepts.findings import Finding, keep_findings

DEALS = {
    "active": "Acme bought Zed.",
    "passive": "Zed was bought by Acme.",
    "denied": "Acme did not buy Zed.",
    "other": "Zed sold its factory to Bolt in 2010.",
}


def stated(facts):
    return [(f.agent, f.action, f.object, f.negated, f.modality, f.count) for f in facts]


def test_active_and_passive_are_one_fact_and_a_negation_is_another(library_of):
    bought, denied = library_of(DEALS).facts(agent="acme")
    assert stated([bought, denied]) == [
        ("Acme", "buy", "Zed", False, "", 2),
        ("Acme", "buy", "Zed", True, "", 1),
    ]
    assert [quote.document for quote in bought.evidence] == ["active", "passive"]
    assert [quote.text for quote in denied.evidence] == [DEALS["denied"]]


def test_roles_are_told_apart(library_of):
    library = library_of(DEALS)
    (sale,) = library.facts(agent="Zed")
    assert (sale.action, sale.object, sale.details["time"]) == ("sell", "its factory", "in 2010")
    assert {fact.action for fact in library.facts(object="Zed")} == {"buy"}
    assert library.facts(about="Bolt") == [sale]
    assert library.facts(agent="Acme", action="sell") == []
    assert library.facts("other") == [sale]


def test_an_action_is_found_in_any_tense(library_of):
    library = library_of(DEALS)
    for action in ("buys", "bought", "Buying", "was bought by"):
        assert library.facts(action=action) == library.facts(action="buy") != []


CASES = {
    "The firm may buy the factory.": (False, "may"),
    "The firm never bought the factory.": (True, ""),
    "No firm bought the factory.": (True, ""),
    "The firm no longer buys the steel.": (True, ""),
    "The firm failed to buy the factory.": (True, ""),
    "The firm managed to buy the factory.": (False, ""),
    "The firm is planning to buy the factory.": (False, "plan to"),
    "The firm does not want to buy the factory.": (False, "not want to"),
    "If the firm buys the factory, prices will rise.": (False, "if"),
    "If prices rise, the firm buys the factory.": (False, "on condition"),
    "Even if prices rise, the firm buys the factory.": (False, ""),
    "Not all firms buy factories.": (True, "not all"),
    "How firms buy factories": (False, "question"),
    "Did the firm buy the factory?": (False, "question"),
    "The mayor denied that the firm bought the factory.": (False, "deny"),
    "The firm not only bought the factory but also sold it.": (False, ""),
    "The factory could not be bought by the firm.": (True, "could"),
}


def test_negation_and_modality_are_marked(library_of):
    library = library_of({str(number): text for number, text in enumerate(CASES)})
    facts = library.facts(agent="firm", action="buy", n=50)
    found = {quote.text: (fact.negated, fact.modality) for fact in facts for quote in fact.evidence}
    assert found == CASES


def test_a_negative_word_is_not_marked_twice(library_of):
    facts = library_of({"a": "Acme bought no shares."}).facts()
    assert stated(facts) == [("Acme", "buy", "shares", True, "", 1)]


def test_different_quantities_are_different_facts(library_of):
    library = library_of({"a": "More firms entered the market. Fewer firms entered the market."})
    assert sorted(fact.agent for fact in library.facts(action="enter")) == [
        "Fewer firms",
        "More firms",
    ]


def test_a_role_without_a_word_is_refused(library_of):
    with pytest.raises(InputError, match="no word"):
        library_of(DEALS).facts(agent="?")


def test_findings_feed_facts_and_graphs_until_the_text_changes(library_of, write_records):
    library = library_of({"a": "Rain fell. Smoke from the fire spread.", "b": "Bees hum."})
    findings = [Finding("Cause-Effect", tail=(11, 16), head=(26, 30)), Finding("Weather", (0, 4))]
    keep_findings(library.entries, "mine", [(library.snapshot().document("a"), findings)])
    (fact,) = library.facts(action="Cause-Effect")
    assert (fact.agent, fact.object, fact.model) == ("fire", "Smoke", "mine")
    assert fact.evidence[0].text == "Smoke from the fire spread."
    assert stated(library.facts(action="weather")) == [("a", "Weather", "Rain", False, "", 1)]
    assert "Cause-Effect" in {node.label for node in library.graph("fire").nodes}
    assert library.facts("b", action="weather") == []

    library.index(write_records({"a": "Snow fell. Smoke from the fire spread."}, "records-1.jsonl"))
    assert library.facts(action="weather") == []


def test_the_command_prints_marks_sentences_and_sources(library_of, run):
    library = library_of(DEALS)
    out = run("facts", "--agent", "Acme", "--library", library.path).out
    assert "Acme → buy → Zed (2×)" in out
    assert "Acme → NOT buy → Zed [negated]\n    Acme did not buy Zed.\n    denied\n" in out
    table = run("facts", "--agent", "Acme", "--csv", "--library", library.path).out.splitlines()
    assert table[0].startswith("agent,action,object,negated,modality,count,")
    assert table[2].endswith("denied,,0,21,Acme did not buy Zed.")
    nothing = run("facts", "--agent", "Nobody", "--json", "--library", library.path)
    assert (nothing.out, nothing.err) == ("", "no fact matches\n")
