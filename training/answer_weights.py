"""Fit the models of ranking, sentence selection, coverage and quoting, and write `weights.json`.

    python training/answer_weights.py ANSWER_EXAMPLES [--work FOLDER]

`answer_examples.py` describes the questions. None is about a collection that Conspect is scored on.
The models are fitted in the order in which a search uses them, each on what those before it give.
The probe has many weights, so later models see each question through a probe fitted without it.
It takes about twenty minutes of one core. FOLDER keeps the libraries and the cross-encoder's
outputs, after which it takes three.
"""

from __future__ import annotations

import argparse
import json
import pickle
import tempfile
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from answer_examples import ENCYCLOPEDIA, FOLDS, collections
from answer_searches import Search, fitted_features, searched, written
from scipy.optimize import minimize
from scipy.special import expit

import conspect
from conspect.answering import close_reading, coverage, quotable, rerank, sentence
from conspect.answering.answer import leading_candidates
from conspect.answering.answer_span import answering_segments
from conspect.answering.fitted import ADAPTER, MODELS, Floats, cross_encoder, probability, weights
from conspect.answering.kinds.prediction import kinds_of
from conspect.answering.ranking_features import ranking_features
from conspect.language.cross_encoder import Encoding, Pair
from conspect.search.request import Scored

EARLIER = "earlier stages"
# These texts have few glossaries, objectives or exercises, which should never lead an explanation.
STUBS = {"glossary": -4, "objectives": -4, "exercises": -3, "summary": -1, "announcement": -1}
PRIOR = {EARLIER: 4, "quoted": 2, **STUBS}  # few of the questions quote
SPREAD = {"closeness": 0.1, "words": 0.5}  # a feature of narrow range needs a larger weight
RANKING_PENALTY, SENTENCE_PENALTY, PROBE_PENALTY = 1.5, 0.5, 15.0  # L2, toward the prior
# An encyclopedia's question against a technical one. There are more of them, and each was written
# from its answer, so they say little about which of several passages explains best.
IN_RANKING, IN_SENTENCES = 0.2, 0.5
IN_COVERAGE = 2.0  # they are people's own, and each unanswered one lacks just its answer
COVERAGE_PENALTY = 1.5
# In coverage: the few foreign questions count double, and a learner is taken to ask half as many
# unanswered questions as the technical collections have.
FOREIGN, TECHNICAL_UNANSWERED = 2.0, 0.5
# The features of coverage that do not simply speak for an answer.
AGAINST = ("unknown word", "unknown name", "missed name", "subject in the title")
EITHER_WAY = ("bias", "length", "keyness", "factual", "problem", "personal")
BOUNDS = dict.fromkeys(AGAINST, (None, 0)) | dict.fromkeys(EITHER_WAY, (None, None))
PASSAGES_READ = ("passage", "likely passage", "probe")
SENTENCES_READ = ("passage", "probe", "sentence")
IN_ANY_LANGUAGE = ("subject", "subject in a sentence", "length")


class Choice(NamedTuple):
    """Each feature of some alternatives, the credit that each earns, and the choice's weight."""

    features: Mapping[Any, Floats]
    credit: Floats
    weight: float


def main() -> None:
    parser = argparse.ArgumentParser(description="Fit the weights of answering.")
    parser.add_argument("examples", type=Path, help="the folder of SelQA's documents and questions")
    parser.add_argument("--work", type=Path, help="a folder that keeps costly results between runs")
    arguments = parser.parse_args()
    with ExitStack() as stack:
        work = arguments.work or Path(stack.enter_context(tempfile.TemporaryDirectory()))
        embedded, by_words = [], []
        for name, texts, examples in collections(arguments.examples):
            library = stack.enter_context(conspect.Library(work / name / "library"))
            library.index(written(texts, work / name / "docs"))
            embedded += searched(library, library.snapshot(), examples)
            by_words += searched(library, library.snapshot().without_embeddings(), examples)
        weights().clear()
        fit_sentences_by_words(embedded)
        for searches, model in ((by_words, rerank.BY_WORDS), (embedded, rerank.WITH_EMBEDDINGS)):
            fit_features(searches, model)
            fit_coverage(searches)
        with remembered_encodings(work / f"{zlib.crc32(ADAPTER.read_bytes())}.pickle"):
            fit_close_reading(embedded)
        fit_marks(embedded, fit_coverage(embedded))
    text = json.dumps(weights(), indent=1)
    probe = json.dumps({"probe": weights()[close_reading.PROBE]}, indent=1)[2:-2]
    (MODELS / "weights.json").write_text(text.replace(probe, " " + " ".join(probe.split())) + "\n")


@contextmanager
def remembered_encodings(path: Path) -> Iterator[None]:
    """Let the cross-encoder read each pair once, in this run and later ones."""
    model, known = cross_encoder(), pickle.loads(path.read_bytes()) if path.exists() else {}
    encode = model._encode

    def remembering(pair: Pair) -> Encoding:
        if (key := hash((*pair.tokens, *(span.start for span in pair.spans)))) not in known:
            known[key] = encode(pair)
        return known[key]

    model._encode = remembering
    try:
        yield
    finally:
        path.write_bytes(pickle.dumps(known))


def fit_features(searches: list[Search], model: str) -> None:
    choices = []
    for one in searches:
        if one.example.answers:
            first, kinds = one.ranked.top, kinds_of(one.request.snapshot, None)
            found = ranking_features(one.request, one.question, first, kinds)
            trust = rerank.trust_in_features(one.question)
            features = {name: trust * values for name, values in found.items()}
            features[EARLIER] = first.scores / first.scores[0]
            choices.append(
                Choice(features, one.passage_credit(rerank.RERANKED), one.weight(IN_RANKING))
            )
    weights()[model] = fit_ranking(choices)
    if model == rerank.WITH_EMBEDDINGS:
        # These questions were written from their answers, and share more words with them than a
        # learner's do. The feature takes that up in the fit, and is left out of the model.
        del weights()[model]["words"]
    for one in searches:
        one.rank_by_features()
    report(model, searches)


def fit_sentences_by_words(searches: list[Search]) -> None:
    weights()[sentence.BY_WORDS] = {"subject": 1.0}
    choices = [
        Choice(fitted_features(own), one.segment_credit(own), one.weight(IN_SENTENCES))
        for one in with_sentences(searches)
        for passage in one.request.snapshot.passages(one.ranked.top.rows)
        if one.example.found_in(passage)
        and (own := sentence.candidates_in(passage, one.question)).segments
    ]
    weights()[sentence.BY_WORDS] = listwise(choices, SENTENCE_PENALTY)


def with_sentences(searches: Iterable[Search]) -> list[Search]:
    return [one for one in searches if one.example.answers and one.example.sentences]


def fit_close_reading(searches: list[Search]) -> None:
    choices = [(one.example.fold, probe_choice(one)) for one in with_sentences(searches)]
    probes = [
        fit_probe([choice for own, choice in choices if own != fold]) for fold in range(FOLDS + 1)
    ]
    before = [one.ranked.top for one in searches]

    def read_passages(fitted: dict[str, float]) -> None:
        for one, top in zip(searches, before, strict=True):
            weights().update(probes[one.example.fold])
            one.ranked = rerank.by_passages(one.request.snapshot, one.question, top, fitted)
        weights().update(probes[FOLDS])

    read_passages({})
    weights()[rerank.BY_PASSAGES] = fit_lifts(searches, rerank.CROSS_ENCODED, PASSAGES_READ)
    read_passages(weights()[rerank.BY_PASSAGES])
    report(rerank.BY_PASSAGES, searches)
    fit_sentences_alone(searches)
    unlifted = [
        replace(one, ranked=rerank.by_sentences(one.question, one.ranked, {})) for one in searches
    ]
    fitted = fit_lifts(unlifted, len(rerank.SENTENCES_READ), SENTENCES_READ)
    weights()[rerank.BY_SENTENCES] = fitted
    for one in searches:
        one.ranked = rerank.by_sentences(one.question, one.ranked, fitted)
    report(rerank.BY_SENTENCES, searches)


def probe_choice(search: Search) -> Choice:
    """Among the segments of all the passages read, so that the scores compare between passages."""
    passages = search.request.snapshot.passages(search.ranked.top.rows[: rerank.CROSS_ENCODED])
    tables, credit = [], []
    for own, shown, encoding in close_reading.encoded(search.question, passages):
        if shown:
            named = {name: values[shown] for name, values in fitted_features(own).items()}
            named["passage"] = np.full(len(shown), encoding.log_odds)
            tables.append(np.column_stack([encoding.states[1:], *named.values()]))
            credit.append(search.segment_credit(own)[shown])
    names = [*range(tables[0].shape[1] - len(named)), *named]
    features = dict(zip(names, np.vstack(tables).astype(np.float32).T, strict=True))
    return Choice(features, np.concatenate(credit), search.weight(IN_SENTENCES))


def fit_probe(choices: list[Choice]) -> dict[str, Any]:
    names = choices[0].features
    penalty = np.array([PROBE_PENALTY if isinstance(n, int) else SENTENCE_PENALTY for n in names])
    fitted = listwise(choices, penalty)
    probe = [fitted.pop(name) for name in names if isinstance(name, int)]
    del fitted["passage"]
    return {close_reading.IN_PASSAGE: fitted, close_reading.PROBE: probe}


def fit_sentences_alone(searches: list[Search]) -> None:
    choices = []
    for one in with_sentences(searches):
        right = [own for own in one.ranked.read.values() if one.segment_credit(own).any()]
        counts = rerank.SENTENCES_READ[:1] * len(right)
        read = close_reading.alone(one.question, right, counts)
        for own, (best, features) in zip(right, read, strict=True):
            choices.append(
                Choice(features, one.segment_credit(own)[best], one.weight(IN_SENTENCES))
            )
    weights()[close_reading.ALONE] = listwise(choices, SENTENCE_PENALTY)


def fit_lifts(searches: list[Search], count: int, names: Sequence[str]) -> dict[str, float]:
    choices = []
    for one in searches:
        top: Scored = one.ranked.top
        read = [one.ranked.read[row].evidence for row in top.rows[:count].tolist()]
        features = {name: np.array([own[name] for own in read]) for name in names}
        features[EARLIER] = top.scores[:count]
        choices.append(Choice(features, one.passage_credit(count), one.weight(IN_RANKING)))
    return fit_ranking(choices)


def fit_ranking(choices: list[Choice]) -> dict[str, float]:
    """Weights on the scale of the earlier stages' scores."""
    names = choices[0].features
    penalty = RANKING_PENALTY * np.array([SPREAD.get(name, 1.0) for name in names]) ** 2
    fitted = listwise(choices, penalty, np.array([PRIOR.get(name, 0.0) for name in names]))
    scale = fitted.pop(EARLIER)
    return {name: round(weight / scale, 4) for name, weight in fitted.items()}


def listwise(
    choices: list[Choice], penalty: float | Floats, prior: float | Floats = 0.0
) -> dict[Any, float]:
    """Softmax regression. Half its loss asks that some answer lead, and half that all rank well."""
    choices = [one for one in choices if one.credit.any()]
    names, sizes = list(choices[0].features), [len(one.credit) for one in choices]
    table = np.vstack([np.column_stack([one.features[name] for name in names]) for one in choices])
    starts, owner = np.cumsum([0, *sizes[:-1]]), np.repeat(np.arange(len(sizes)), sizes)
    credit = np.concatenate([one.credit for one in choices])
    shares = credit / np.add.reduceat(credit, starts)[owner]
    weight = np.array([one.weight for one in choices])

    def loss(fitted: Floats) -> tuple[float, Floats]:
        scores = (table @ fitted.astype(table.dtype)).astype(float)
        logs = scores - np.logaddexp.reduceat(scores, starts)[owner]
        chances = np.exp(logs)
        earned = np.add.reduceat(chances * credit, starts) + 1e-30
        total = -(weight @ np.log(earned) + (weight[owner] * shares) @ logs) / 2
        slope = weight[owner] * (chances - (chances * credit / earned[owner] + shares) / 2)
        pull = penalty * (fitted - prior)
        return total + pull @ (fitted - prior), slope.astype(table.dtype) @ table + 2 * pull

    found = minimize(loss, np.zeros(len(names)) + prior, jac=True, method="L-BFGS-B").x
    return dict(zip(names, found.round(4).tolist(), strict=True))


def fit_coverage(searches: list[Search]) -> Floats:
    """Fit the regressions for these searches' means, and return each search's confidence."""
    each = []
    for one in searches:
        best = leading_candidates(one.request, one.question, one.ranked, coverage.EXAMINED)
        each.append(coverage.coverage_features(one.request, one.question, one.ranked, best))
    foreign = np.array([one.example.foreign for one in searches])
    answered = np.array([bool(one.example.answers) for one in searches])
    general = np.array([one.example.collection == ENCYCLOPEDIA for one in searches])
    means = fit_regressions(each, answered, foreign, general)
    confidence = np.array([coverage.by_regression(found) for found in each])
    report_coverage(means, searches, confidence)
    return confidence


def fit_marks(searches: list[Search], confidence: Floats) -> None:
    """Whether the first mark answers, among the searches that are confident enough to quote it."""
    each, right, weight = [], [], []
    for one, own in zip(searches, confidence, strict=True):
        if own >= quotable.CONFIDENT and one.example.sentences:
            best = leading_candidates(one.request, one.question, one.ranked, rerank.CROSS_ENCODED)
            each.append(quotable.mark_features(one.question, best, own))
            right.append(
                one.segment_credit(best[0])[answering_segments(best[0], one.question)].any()
            )
            weight.append(one.weight(IN_RANKING))
    names, right, weight = list(each[0])[1:], np.array(right), np.array(weight)
    table = np.array([[found[name] for name in names] for found in each])
    weights()[quotable.MARK_ANSWERS] = logistic(names, table, right, weight)
    chances = np.array([probability(quotable.MARK_ANSWERS, found) for found in each])
    print("quoted")
    for name, own in ((ENCYCLOPEDIA, weight < 1), ("technical", weight == 1)):
        quoted = own & (chances >= quotable.LIKELY_MARK)
        sorts = {"right": right, "wrong": ~right}
        print(
            f"  {name:16}",
            *(f"{(quoted & of).sum()} of {(own & of).sum()} {sort}" for sort, of in sorts.items()),
        )


def fit_regressions(
    each: list[dict[str, float]], answered: Floats, foreign: Floats, general: Floats
) -> str:
    """Fit those with these features, with and without vectors if read. Return their names' end."""
    weight = np.where(general, IN_COVERAGE, 1.0)
    vectors, read = "closeness" in each[0], "passage" in each[0]
    if not vectors:
        table = np.array([[found[name] for name in IN_ANY_LANGUAGE] for found in each])
        weights()[coverage.IN_ANY_LANGUAGE] = logistic(IN_ANY_LANGUAGE, table, answered, weight)
    weight *= np.select([foreign, ~general & ~answered], [FOREIGN, TECHNICAL_UNANSWERED], 1.0)
    for embeddings in (False, True) if read else (vectors,):
        names = [name for name in each[0] if name != "bias" and (embeddings or name != "closeness")]
        table, own = np.array([[found[name] for name in names] for found in each]), ~foreign
        means = coverage.variant(embeddings=embeddings, cross_encoder=read)
        weights()[coverage.ON_TOPIC + means] = logistic(names, table, own, weight)
        weights()[coverage.ANSWERED + means] = logistic(
            names, table[own], answered[own], weight[own]
        )
    return means


def logistic(
    names: Sequence[str], table: Floats, labels: Floats, weight: Floats
) -> dict[str, float]:
    """Logistic regression in which a feature may only push the way that it is meant to.

    The features overlap, and weights of opposite signs that cancel here would not on other text.
    """
    centre, spread, signs = table.mean(axis=0), table.std(axis=0), 2.0 * labels - 1
    scaled = np.column_stack([np.ones(len(table)), (table - centre) / spread])
    penalty = np.array([0, *[COVERAGE_PENALTY] * len(names)])

    def loss(fitted: Floats) -> tuple[float, Floats]:
        margins = signs * (scaled @ fitted)
        slope = -(weight * signs * expit(-margins)) @ scaled
        return weight @ np.logaddexp(
            0, -margins
        ) + penalty @ fitted**2, slope + 2 * penalty * fitted

    bounds = [BOUNDS.get(name, (0, None)) for name in ["bias", *names]]
    bias, *found = minimize(loss, np.zeros(len(bounds)), jac=True, bounds=bounds).x
    fitted = np.round([bias - (found / spread) @ centre, *found / spread], 4).tolist()
    return dict(zip(["bias", *names], fitted, strict=True))


def report(stage: str, searches: list[Search]) -> None:
    """Print how often the right passage and sentence come first, and the marks' length."""
    print(stage)
    for collection in dict.fromkeys(one.example.collection for one in searches):
        own = [one for one in searches if one.example.collection == collection]
        passages = [one.passage_credit(1)[0] == 1 for one in own if one.example.answers]
        right, words = [], []
        for one in with_sentences(own):
            (first,) = leading_candidates(one.request, one.question, one.ranked, 1)
            marked = answering_segments(first, one.question)
            right.append(one.segment_credit(first)[marked].any())
            words.append(sum(len(first.segments[at].text.split()) for at in marked))
        print(
            f"  {collection:16} passage {np.mean(passages):.3f} of {len(passages)},",
            f"sentence {np.mean(right):.3f} of {len(right)}, in {np.mean(words):.0f} words",
            flush=True,
        )


def report_coverage(means: str, searches: list[Search], confidence: Floats) -> None:
    """Print the share of each sort of question that is covered, and the calibration."""
    answered = np.array([bool(one.example.answers) for one in searches])
    foreign = np.array([one.example.foreign for one in searches])
    general = np.array([one.example.collection == ENCYCLOPEDIA for one in searches])
    covered = confidence >= coverage.COVERED
    print(f"covered{means}")
    for name, own in ((ENCYCLOPEDIA, general), ("technical", ~general)):
        sorts = {"answered": answered, "unanswered": ~answered & ~foreign, "foreign": foreign}
        shares = (f"{sort} {covered[own & of].mean():.3f}" for sort, of in sorts.items())
        print(f"  {name:16}", *shares)
    fifths = np.minimum(confidence * 5, 4).astype(int)
    shares = (f"{answered[fifths == at].mean():.2f}" for at in np.unique(fifths))
    print("  answered, by fifths of confidence:", *shares, flush=True)


if __name__ == "__main__":
    main()
