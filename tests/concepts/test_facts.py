import pytest

from conspect import InputError
from conspect.concepts.findings import Finding, keep_findings
from conspect.errors import ModelError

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
    "After the firm buys the factory, prices rise.": (False, "when"),
    "After the firm bought the factory, prices rose.": (False, ""),
    "Even if prices rise, the firm buys the factory.": (False, ""),
    "Not all firms buy factories.": (True, "not all"),
    "How firms buy factories": (False, "question"),
    "Did the firm buy the factory?": (False, "question"),
    "The mayor denied that the firm bought the factory.": (False, "deny"),
    "The firm not only bought the factory but also sold it.": (False, ""),
    "The factory could not be bought by the firm.": (True, "could"),
    "The firm buys the factory as long as prices rise.": (False, "on condition"),
    "The firm buys the factory, provided that prices rise.": (False, "on condition"),
    "The firm buys the factory, but only if prices rise.": (False, "on condition"),
    "The firm buys a spare factory in case prices rise.": (False, "on condition"),
    "The audit failed to confirm that the firm bought the factory.": (False, "fail"),
    "It is partly true that the firm bought the factory.": (False, "partly"),
    "The mayor explained that the firm bought the factory.": (False, "explain"),
    "According to the mayor, the firm bought the factory.": (False, "according to"),
    "The firm buys factories according to their size.": (False, ""),
    "It seems that the bank lent money, and the firm bought the factory.": (False, "seem"),
    "The firm buys the factory, subject to the bank being willing.": (False, "on condition"),
    "Perhaps the bank lent money, and the firm bought the factory.": (False, "perhaps"),
}


def test_negation_and_modality_are_marked(library_of):
    library = library_of({str(number): text for number, text in enumerate(CASES)})
    facts = library.facts(agent="firm", action="buy", n=50)
    found = {quote.text: (fact.negated, fact.modality) for fact in facts for quote in fact.evidence}
    assert found == CASES


UNASSERTED = [
    "It is not true that Marlin sued Nimbus.",
    "Reports that Alder fired Birch are false.",
    "There seemed little evidence that Cedar bribed Dune.",
    "It seems highly unlikely that Elm sold Fir.",
    "Orion almost acquired Petrel.",
    "Quill allegedly acquired Raven.",
    "Neither pump moved water.",
    "Neither farmer sold wheat.",
    "Had Gale bought Heron, prices would have risen.",
    "Iris bought Jade, critics claim.",
    "According to a rumor, Kite bought Lark.",
    "Either Moss bought Nile or Opal sold Pike.",
    "Nobody showed that Reed bought Sage.",
    "Teal was rumored to have bought Umber.",
    "Vale may buy Wren and sell Yew.",
    "Acme did not buy Zed or sell Bolt.",
    "The mayor denied that Ash bought Bay and Cole sold Dale.",
    "Owls rarely buy land.",
]


def test_what_a_sentence_does_not_assert_is_marked_and_keeps_its_qualifiers(library_of):
    library = library_of({str(at): text for at, text in enumerate(UNASSERTED)})
    verbs = ("sue", "fire", "bribe", "sell", "acquire", "move", "buy")
    facts = [fact for verb in verbs for fact in library.facts(action=verb, n=99)]
    assert len(facts) >= len(UNASSERTED)
    assert [fact.statement for fact in facts if not (fact.negated or fact.modality)] == []
    (sued,) = library.facts(agent="Marlin", action="sue")
    assert (sued.statement, sued.negated) == ("It is not true that Marlin sued Nimbus", True)


@pytest.mark.parametrize(
    ("sentence", "action", "statement"),
    [
        ("Price ceilings do not simply benefit renters.", "benefit", None),
        ("Price ceilings prevent a price from rising above a level.", "prevent", None),
        ("The study found that smoking causes cancer.", "cause", "Smoking causes cancer"),
        ("However, Acme, which owns Bolt, bought Zed (a bank).", "buy", "Acme bought Zed"),
        ("BACKGROUND & AIMS Tumour cells need oxygen.", "need", "Tumour cells need oxygen"),
        ("Acme bought Zed and sold Bolt.", "sell", "Acme sold Bolt"),
        ("Acme sells tin (Sn), lead (Pb), and zinc.", "sell", "Acme sells tin, lead, and zinc"),
        ("A lock blocks a query (without a hint) at once.", "block", None),
        ("The server accepts float and float(p) as types.", "accept", None),
        ("A value is a single number, string, BLOB or NULL.", "be", None),
        ("The operator takes a char *, a size and a flag.", "take", None),
        ("jsonb supports hash indexes.", "support", None),
        ("Cells contain many reticulum (ER)-anchored proteins.", "contain", None),
        ("A switch takes a - (minus) sign.", "take", None),
        ("kill (labels) removes all the names of results.", "remove", None),
        ("2 Broke Girls is an American television sitcom.", "be", None),
        ("Scripts use the flag --local.", "use", None),
        ("Careful scripts avoid --local.", "avoid", None),
        ("--force overwrites existing files.", "overwrite", None),
        ('The tool checks the files in "/var/info/*.sums".', "check", None),
        ("The shell expands *.txt to a *list*.", "expand", "The shell expands *.txt to a list"),
        ("Caches reduce latency [13].", "reduce", "Caches reduce latency"),
        ("Caches hide delay [Bowers 2002] in networks.", "hide", "Caches hide delay in networks"),
        ("The function returns a value in the range [0, 1].", "return", None),
        ("The authors prove the theorem in [3].", "prove", None),
        ("The king was exiled and replaced by his brother.", "exile", None),
        ("On Windows, shells expand names, and editors hide extensions.", "hide", None),
        ("Scripts use the :command-line:`grep` tool.", "use", "Scripts use the grep tool"),
        ("The filter makes noise by using the Lightness, Chroma, Hue color model.", "make", None),
        ("Pixels have values from 0 (unselected) to 255 (fully selected).", "have", None),
        ("The call returns a basis of span (A).", "return", None),
        ("Acme, a bank, bought Zed.", "buy", "Acme bought Zed"),
        ("Files keep a date (by default. Tools reset it.)", "keep", "Files keep a date"),
        ("Workers (later than version 3) send their variables.", "send", None),
        ("Drivers use polling (with the exception of alarms).", "use", None),
        ("The coef_ attribute holds the weights that the _solver function found.", "hold", None),
        ("A _smart pointer_ owns its _target_.", "own", "A smart pointer owns its target"),
        ("> Free markets\n> reward thrift.", "reward", "Free markets reward thrift"),
        ("Kubernetes_ runs containers [#k]_.", "run", "Kubernetes runs containers"),
        (
            "Each :ref:`build<all-builds>` sends a report about all the `Step`\\s that failed.",
            "send",
            "Each build sends a report about all the Steps that failed",
        ),
        ("The search [Storn1997]_ selects new points.", "select", "The search selects new points"),
        ("A lamp gives light, is cheap and lasts for years.", "give", "A lamp gives light"),
        (
            "The :func:`open` function returns a *file*.",
            "return",
            "The open function returns a file",
        ),
    ],
)
def test_an_assertion_reads_as_english(library_of, sentence, action, statement):
    (fact,) = library_of({"a": sentence}).facts(action=action)
    assert (fact.negated, fact.modality) == (False, "")
    assert fact.statement == (statement or sentence[:-1])


def test_a_statement_keeps_a_condition_that_commas_set_off(library_of):
    sentence = "Swapping allows the kernel, when lacking memory, to free some pages"
    (fact,) = library_of({"a": f"{sentence}."}).facts(action="allow")
    assert (fact.statement, fact.modality) == (sentence, "on condition")


def test_a_statement_keeps_an_item_that_the_parse_takes_for_a_remark(library_of):
    sentence = (
        "The CIE lch Noise filter creates noise in the active layer or selection by using the "
        "Lightness, Chroma, Hue color model, according to the CIE "
        "(“Compagnie Internationale de l'Éclairage”) specifications."
    )
    (fact,) = library_of({"a": sentence}).facts(action="create")
    assert "the Lightness, Chroma, Hue color model" in fact.statement


def test_a_statement_keeps_a_clause_that_takes_it_back(library_of):
    sentence = "Bats suck blood from cattle, which is a myth"
    (fact,) = library_of({"a": f"{sentence}."}).facts(action="suck")
    assert fact.statement == sentence


def test_an_irregular_verb_is_one_action_in_any_tense(library_of):
    library = library_of({"a": "Prices have risen. Rents rose. Tenants fled the town."})
    assert sorted(fact.agent or fact.object for fact in library.facts(action="rise")) == [
        "Prices",
        "Rents",
    ]
    assert [fact.action for fact in library.facts(agent="tenants")] == ["flee"]


def test_an_object_keeps_what_completes_it(library_of):
    library = library_of({"a": "Price ceilings prevent a price from rising."})
    assert library.facts(action="prevent")[0].object == "a price from rising"
    assert "price from rising" in {node.label for node in library.graph("ceilings").nodes}


def test_recipient_time_place_and_amount_are_searched(library_of):
    texts = {
        "a": "Firms sell goods to households.",
        "b": "In Ohio, Acme paid Bolt $5 million in 2010.",
    }
    library = library_of(texts)
    (sale,) = library.facts(agent="firms", action="sell", object="households")
    assert sale.details == {"recipient": "to households"}
    assert library.facts(recipient="household") == [sale]
    assert library.facts(recipient="goods") == library.facts(time="Ohio") == []
    (paid,) = library.facts(recipient="Bolt", time="2010", place="Ohio", amount="5 million")
    assert paid.statement == texts["b"][:-1]


def test_a_sure_pronoun_is_resolved_and_another_stays_out_of_the_overview(library_of):
    texts = {"a": "Acme Corp said it bought Zed.", "b": "Rain fell on the dam. It holds water."}
    library = library_of(texts)
    (bought,) = library.facts(agent="Acme", action="buy")
    assert (bought.agent, bought.modality) == ("Acme Corp", "say")
    assert library.facts(action="hold")[0].agent == "It"
    assert "hold" not in {fact.action for fact in library.facts()}
    assert not library.graph("water").edges


def test_an_overview_withholds_what_needs_its_context_and_a_search_finds_it(library_of):
    sound = ["Price ceilings prevent a price from rising.", "A tariff is a tax on imported goods."]
    doubtful = {
        "fall": "Quantity demanded has fallen to 500 gallons.",
        "match": "The second arm matches a request.",
        "offer": "Conditional requests offer two benefits.",
        "enforce": "Rust enforces a similar rule for references.",
        "reach": "Firms reach that point in the long run.",
        "create": "The first command creates a new directory.",
        "be": "On the right is a display area with a list of regions.",
        "return": "The function returns the value.",
        "list": "A manifest lists files in lines of the form...",
        "reduce": "The proposed algorithm reduces network latency.",
        "share": "In their approach, routers share routing tables.",
        "limit": '"MaxIter" limits the number of iterations in an optimization.',
        "aid": "Racism aids the consolidation of elite power . . .",
        "utilise": 'Capitalism "utilises technology for capitalist ends.',
        "translate": "A compiler translates programs written in C. Object files hold the result.",
    }
    library = library_of({text: text for text in sound} | doubtful)
    overview = library.facts()
    assert (sorted(f"{fact.statement}." for fact in overview), overview.total) == (sorted(sound), 2)
    for action, sentence in doubtful.items():
        assert sentence in [fact.evidence[0].text for fact in library.facts(action=action)]


def test_the_cross_encoder_withholds_what_only_looks_like_a_general_statement(library_of):
    sound = [
        "A firewall filters the packets that enter a network.",
        "A tariff raises import prices.",
    ]
    examples = ["A robin is a bird.", "Each tool has its advantages and drawbacks."]
    texts = {text: text for text in sound + examples}
    assert {f"{fact.statement}." for fact in library_of(texts, fast=False).facts()} == set(sound)


def test_an_overview_needs_no_cross_encoder(library_of, monkeypatch):
    def offline():
        raise ModelError("The hub cannot be reached.")

    library = library_of({"a": "A tariff raises import prices."}, fast=False)
    monkeypatch.setattr("conspect.concepts.verification._adapted", offline)
    assert [fact.statement for fact in library.facts()] == ["A tariff raises import prices"]


@pytest.mark.parametrize("added", [": a reference is returned", "; there is a delay"])
def test_an_added_clause_reports_nothing(library_of, added):
    facts = library_of({"a": f"The map supports the index operator{added}."}).facts(agent="map")
    assert [fact.modality for fact in facts] == [""]


def test_an_overview_does_not_dwell_on_one_formula(library_of):
    causes = ("Overflow", "Truncation", "Rounding", "Cancellation")
    texts = [f"{cause} in a calculator generates arithmetic errors." for cause in causes]
    texts.append("A calculator stores intermediate results in registers.")
    library = library_of({text: text for text in texts})
    assert {fact.action for fact in library.facts(n=2)} == {"generate", "store"}


def test_an_overview_has_one_fact_of_a_sentence(library_of):
    library = library_of({"a": "Bees collect nectar from flowers and produce honey in hives."})
    assert (library.facts().total, library.facts(agent="bees").total) == (1, 2)


def test_headings_are_not_facts(library_of, tmp_path):
    (tmp_path / "a.md").write_text("# Costs raise prices\n\nFirms hire workers.\n")
    library = library_of({"b": "Taxes Reduce Demand\n\nBees carry pollen."})
    library.index(tmp_path / "a.md")
    assert library.facts(action="raise") == library.facts(action="reduce") == []
    assert {fact.action for fact in library.facts()} == {"hire", "carry"}


def test_facts_come_in_pages_with_a_total(library_of):
    library = library_of({str(n): f"Acme bought {n + 2} ships." for n in range(7)})
    pages = [library.facts(agent="Acme", n=3, offset=offset) for offset in (0, 3, 6, 9)]
    assert [(len(page), page.total) for page in pages] == [(3, 7), (3, 7), (1, 7), (0, 7)]
    assert [fact for page in pages for fact in page] == library.facts(agent="Acme")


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
    assert "Acme bought Zed (2×)" in out
    assert "Acme did not buy Zed [denied]\n    denied\n" in out
    assert "\n    Zed was bought by Acme.\n    passive\n" in out
    table = run("facts", "--agent", "Acme", "--csv", "--library", library.path).out.splitlines()
    assert table[0].startswith("agent,action,object,negated,modality,count,")
    assert table[2].endswith("denied,,0,21,Acme did not buy Zed.")
    nothing = run("facts", "--agent", "Nobody", "--json", "--library", library.path)
    assert (nothing.out, nothing.err) == ("", "no fact matches\n")
