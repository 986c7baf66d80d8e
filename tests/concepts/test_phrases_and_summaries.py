"""Key phrases, definitions and summaries, as a reader judges them."""

import pytest

from conspect.concepts.definitions import LIKELY
from conspect.concepts.phrases import mentions
from conspect.concepts.sections import RUNNING
from conspect.language.analysis import analyze
from conspect.records import Document

ABSTRACT = (
    "Spectral clustering of protein networks\n"
    "We apply spectral clustering to a large example. The method finds functional modules with "
    "a sparse eigensolver, as Smith et al. did. Many problems encountered in practice remain."
)
TOPICS = ["bee", "wasp", "moth", "beetle", "spider"]
PROPOSAL = """# Lazy imports

## Background

Imports load modules at once. Large programs import many modules, and the imports slow their start.
Modules that are never used still cost time at each start of the program.

This proposal adds lazy imports, which load a module when it is first used. See Appendix B for the
timings of lazy imports and modules.

## Rejected ideas

### Global switch

Lazy imports of modules make every program slow and every module unsafe at its start.
"""


def names(concepts):
    return [found.concept.lower() for found in concepts]


def defined(text):
    document = Document("a", text)
    found = mentions(document, analyze(document))
    return [mention.spelling for mention in found if mention.definition >= LIKELY]


def test_a_phrase_that_occurs_once_can_be_a_key_phrase(library_of):
    found = names(library_of({"a": ABSTRACT}).concepts(n=4))
    assert found[0] == "spectral clustering"
    assert set(found[1:]) == {"protein networks", "functional modules", "sparse eigensolver"}


def test_a_phrase_of_the_title_or_the_opening_outranks_a_later_one(library_of):
    text = "We saw paper wasps. " + "It was so. " * 200 + "We saw honey bees."
    records = [{"id": "plain", "text": text}, {"id": "titled", "title": "Honey bees", "text": text}]
    library = library_of(records)
    assert names(library.concepts("plain")) == ["paper wasps", "honey bees"]
    assert names(library.concepts("titled")) == ["honey bees", "paper wasps"]


def test_embeddings_prefer_the_phrase_on_the_documents_subject(library_of):
    text = "A wooden chair stood near hungry bees. They gather pollen and make honey in the hive."
    for fast, first in ((True, "wooden chair"), (False, "hungry bees")):
        assert names(library_of({"a": text}, fast=fast).concepts())[0] == first


def test_template_markup_and_authors_are_no_concepts(library_of):
    records = [
        {
            "id": topic,
            "author": "Grace Okafor",
            "text": f"Worked Example: {topic}\n\nThe {topic} eats nectar. A {topic} has legs. "
            f"Birds hunt the {topic}. Okafor drew the {topic}.\n\n.. code-block:: python\n\n"
            f"    widget = make widget of {topic}.\n\nThis document is under a copyright licence.",
        }
        for topic in TOPICS
    ]
    found = names(library_of(records).concepts(n=8))
    assert set(TOPICS) <= set(found)
    for junk in ("example", "code", "widget", "copyright", "licence", "okafor"):
        assert junk not in " ".join(found)


@pytest.mark.parametrize(
    ("sentence", "term"),
    [
        ("A pointer is a variable that holds an address.", "pointer"),
        ("Marginal cost is the additional cost of producing one more unit.", "Marginal cost"),
        ("Inflation refers to a general rise in prices.", "Inflation"),
        ("An expression that names a place is called an lvalue.", "lvalue"),
        ("Key terms\n\npremium: a payment made to an insurance company", "premium"),
        ("Key terms\n\n- merger: two firms that were separate become one", "merger"),
        ("A price floor is the lowest price that one can legally pay for a good.", "price floor"),
        ("An inactive user is one that has not logged in for a year.", "inactive user"),
        ("A merger occurs when two separate firms combine to become a single firm.", "merger"),
        ("filename is a string that holds the name of the file to open.", None),
        ("The return value is a list of the rows that matched.", None),
        ("Grasping is a pivotal capability of embodied systems.", None),
        ("A slice is a kind of reference, so it does not have ownership.", None),
        ("Losses are the black thundercloud that causes businesses to flee.", None),
        ("An exception is the first argument of the handler.", None),
        ("The body is a block that contains two statements.", None),
        ("The kernel is a premier example of what people can do.", None),
        ("A pointer is not a variable that holds a number.", None),
        ("Resource group: The resource group for the failover instance.", None),
        ("Warning: you must write parentheses around the type.", None),
        ("A manifest is a text file that holds lines of the form...", None),
        ("A tool for cleaning a grainy picture is called the Denoise (Median.", None),
        ("Economists refer to this pattern as the law of demand.", None),
    ],
)
def test_only_a_definition_defines(sentence, term):
    assert defined(sentence) == ([term] if term else [])


def test_a_glossary_defines_by_its_layout(library_of, tmp_path):
    entries = (
        "Tuple (row)\n\nA collection of attributes in a fixed order.\n\nVacuum\n\nSee the guide."
    )
    assert defined(f"Glossary\n\n{entries}") == ["Tuple"]
    assert defined(f"Type definitions\n\n{entries}") == []
    (tmp_path / "terms.md").write_text(f"# Glossary\n\n{entries}\n")
    library = library_of({"a": "A query returns each tuple. The server stores a tuple."})
    library.index(tmp_path / "terms.md")
    entry = library.words_define("tuple")
    assert entry.definition == "Tuple (row): A collection of attributes in a fixed order."


def test_a_definition_loses_its_emphasis_and_the_marks_of_its_quotation(library_of):
    text = "> A _pointer_ is a variable that\n> holds an address.\n\nPrograms copy each pointer."
    entry = library_of({"a": text}).words_define("pointer")
    assert (entry.definition, entry.count) == ("A pointer is a variable that holds an address.", 2)


def test_a_footnotes_mark_leaves_its_sentence_running_text():
    document = Document("a", "Bees carry pollen.⁶⁴ Wasps hunt flies.")
    assert {mention.form for mention in mentions(document, analyze(document))} == {RUNNING}


def test_a_path_and_an_abbreviation_hold_no_concept(library_of):
    texts = {one: f"Daemons read /dev for {one} disks, tapes, etc. at night." for one in TOPICS}
    found = names(library_of(texts).concepts())
    assert "daemons" in found and not {"dev", "etc.", "etc"} & {*found}


def test_the_prefix_of_a_link_or_a_name_is_no_concept(library_of):
    texts = {one: f"The {one} daemon calls linkgit:git-log and fills a std::map." for one in TOPICS}
    found = names(library_of(texts).concepts())
    assert "daemon" in found and not {"linkgit", "std"} & {*found}


def test_an_acronym_counts_as_the_form_that_it_is_nearly_always_given(library_of):
    def uses_of_the_model(slips):
        texts = [f"A large language model (LLM) writes {n} words." for n in range(10)]
        texts += [f"A local linear map (LLM) has {n} rows." for n in range(slips)]
        texts.append("An LLM predicts tokens.")
        found = library_of(dict(enumerate(texts))).concepts()
        return {one.concept: one.count for one in found}["large language model"]

    assert uses_of_the_model(1) > uses_of_the_model(5) == 10


def test_an_everyday_word_rises_if_the_text_defines_it(library_of):
    def score_of_value(opening):
        uses = "The ledger lists the value of a {0}. The value of the {0} rises in spring."
        texts = {one: uses.format(one) for one in TOPICS} | {"opening": opening}
        return {one.concept: one.score for one in library_of(texts).concepts()}["value"]

    defined = score_of_value("A value is an amount that a buyer will pay for a good.")
    assert defined > 12 * score_of_value("A buyer will pay a value for a good.")


def test_a_title_that_opens_its_text_is_no_statement(library_of):
    title = "Bees carry pollen to hives."
    library = library_of([{"id": "a", "title": title, "text": f"{title} Wasps hunt flies."}])
    assert (library.facts(action="carry").total, library.facts(action="hunt").total) == (0, 1)


def test_a_file_of_one_sentence_still_states_it(library_of, tmp_path):
    (tmp_path / "note.txt").write_text("Bees carry pollen to hives.\n")
    library = library_of({"a": "Wasps hunt flies."})
    library.index(tmp_path / "note.txt")
    assert library.facts(action="carry").total == 1


def test_a_word_that_any_manual_uses_ranks_below_a_rarer_one_of_the_subject(library_of):
    uses = (
        "The default sets the output of {}. The output has a default. A checksum guards a packet."
    )
    found = names(library_of({one: uses.format(one) for one in ("it", "all")}).concepts())
    assert set(found[:2]) == {"checksum", "packet"} and {"default", "output"} <= set(found)


def test_an_everyday_word_rises_if_the_leading_terms_are_made_of_it(library_of):
    def score_of_account(noun):
        texts = {
            kind: f"The ledger lists the {kind} {noun}. Auditors close each {kind} {noun}. "
            f"In {kind}, an account has a value. The value of the account rises with {kind}."
            for kind in ("savings", "checking", "expense", "income", "equity", "trading")
        }
        return {one.concept: one.score for one in library_of(texts).concepts()}["account"]

    assert score_of_account("account") > 2 * score_of_account("book")


def test_the_cross_encoder_offers_more_definitions_and_no_more_remarks(library_of):
    texts = {
        "a": "Inflation is a general rise in the level of prices. "
        "Parsing is a celebrated problem that many have studied.",
        "b": "Inflation hurts savers. Parsing needs tokens, and parsing is slow.",
    }
    assert not library_of(texts).words_define("inflation").definition
    library = library_of(texts, fast=False)
    assert library.words_define("inflation").definition.startswith("Inflation is a general rise")
    assert not library.words_define("parsing").definition


def test_a_summary_leads_with_the_purpose_and_omits_what_is_rejected(library_of, tmp_path, run):
    (tmp_path / "lazy.md").write_text(PROPOSAL)
    library = library_of({"other": "Bees hum."})
    library.index(tmp_path / "lazy.md")
    summary = library.summarize("lazy.md")
    assert summary.text.startswith("This proposal adds lazy imports, which load a module when it")
    assert "Imports load modules at once." in summary.text
    assert "Appendix" not in summary.text and "unsafe" not in summary.text
    command = ["summarize", "lazy.md", "--library", library.path]
    assert "→" not in run(*command).out
    assert "This proposal → add → lazy imports" in run(*command, "--relations").out


def test_a_summary_quotes_no_explanation_without_its_term(library_of):
    entry = "Default\n\nThe time when a borrower fails to repay a loan to the lender."
    text = f"{entry}\n\nLenders charge interest."
    assert library_of({"a": text}).summarize(n=1).text == "Lenders charge interest."


def test_the_abstract_outweighs_the_body(library_of):
    body = "Bees carry pollen from flowers to hives. Bees store pollen in hives near flowers. "
    text = f"Bees\n\n{body}\n\nAbstract\n\nForaging bees prefer blue flowers.\n\nINTRODUCTION\n\n"
    text += "Keepers move hives between fields in spring. " * 6
    assert library_of({"a": text}).summarize(n=1).text == "Foraging bees prefer blue flowers."


def test_a_run_in_heading_opens_the_abstract(library_of):
    body = "Bees carry pollen from flowers to hives. Bees store pollen in hives near flowers."
    text = f"{body}\n\nAbstract Foraging bees prefer blue flowers.\n\nINTRODUCTION\n\n{body * 3}"
    assert library_of({"a": text}).summarize(n=1).text == "Foraging bees prefer blue flowers."


def test_a_licence_is_left_out_on_any_page_unless_it_is_the_subject(library_of):
    clauses = {
        "4. Modifications": "A Modified Version must keep every notice, as this License requires.",
        "8. Translation": "A translation is a modification. Translators must include this License.",
    }
    guide = {one: f"The {one} eats nectar. A {one} has legs. Birds hunt a {one}." for one in TOPICS}
    library = library_of(guide | clauses)
    said = [library.summarize().text, *(fact.statement for fact in library.facts())]
    assert "nectar" in said[0] and "odifi" not in " ".join(said + names(library.concepts()))
    assert "Modified Version" in library_of(clauses).summarize().text


def test_a_folder_is_summarized_by_topic(library_of):
    texts = {f"bee{n}": f"Bees carry pollen to {n} hives. Hives store honey." for n in range(2, 5)}
    texts |= {f"car{n}": f"Engines burn fuel in {n} cylinders. Pistons move." for n in range(2, 4)}
    summary = library_of(texts).summarize(n=4)
    assert [topic.documents for topic in summary.topics] == [
        ("bee2", "bee3", "bee4"),
        ("car2", "car3"),
    ]
    bees, cars = summary.text.split("\n\n")
    assert "pollen" in bees and "fuel" in cars and "fuel" not in bees
