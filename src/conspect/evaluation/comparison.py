"""Rankers side by side, before and after query expansion."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from conspect.errors import InputError
from conspect.evaluation.retrieval import CURVE, MEASURES, RECALLS, JudgedQueries, Scores, score
from conspect.evaluation.retrieval_results import Comparison, QueryScores, RankerScores
from conspect.evaluation.significance import holm, paired_p
from conspect.records import Source
from conspect.search.options import Expansion, Options

USUAL_RANKERS = ("bm25", "tfidf", "dirichlet", "auto")
EMBEDDING_RANKERS = ("dense", "hybrid")
_EXPANDING_RANKERS = ("auto", "rm3")  # they use pseudo feedback already


@dataclass(frozen=True, slots=True)
class System:
    """A ranker, with or without expansion."""

    ranker: str
    expand: Expansion | None = None

    @property
    def name(self) -> str:
        """Such as `bm25`, or `bm25+rm3`."""
        return f"{self.ranker}+{self.expand}" if self.expand else self.ranker


def usual_rankers(*, embeddings: bool) -> list[str]:
    """The rankers that are compared when none is named."""
    return [*USUAL_RANKERS[:-1], *(EMBEDDING_RANKERS if embeddings else ()), USUAL_RANKERS[-1]]


def systems_of(rankers: Sequence[str], expand: Expansion | None) -> list[System]:
    """Each ranker, followed by its expanded form if there is to be one."""
    if not rankers:
        raise InputError("no ranker is named. Name one, such as bm25.")
    systems = []
    for ranker in dict.fromkeys(rankers):
        Options(ranker, expand)  # refuses an unknown name before any ranking is done
        systems.append(System(ranker))
        if expand and not (expand == "rm3" and ranker in _EXPANDING_RANKERS):
            systems.append(System(ranker, expand))
    return systems


def compare(
    test: JudgedQueries, systems: Sequence[System], rank: Callable[[System], list[list[str]]]
) -> Comparison:
    """Score each system. An expanded one is tested against its plain self, the rest the first."""
    scores = {
        system: score(test, dict(zip(test.queries, rank(system), strict=True)))
        for system in systems
    }
    rivals = {each: System(each.ranker) if each.expand else systems[0] for each in systems[1:]}
    ndcg_p, map_p = (
        holm([paired_p(scores[each][name], scores[rival][name]) for each, rival in rivals.items()])
        for name in ("ndcg10", "map")
    )
    rows = [_means(systems[0], scores[systems[0]])]
    for at, (system, rival) in enumerate(rivals.items()):
        pairs = list(zip(scores[system]["ndcg10"], scores[rival]["ndcg10"], strict=True))
        rows.append(
            replace(
                _means(system, scores[system]),
                against=rival.name,
                better=sum(own > other for own, other in pairs),
                worse=sum(own < other for own, other in pairs),
                ndcg10_p=ndcg_p[at],
                map_p=map_p[at],
            )
        )
    per_query = [
        QueryScores(system.name, query, *(scores[system][name][at] for name in MEASURES))
        for system in systems
        for at, query in enumerate(test.queries)
    ]
    return Comparison(rows, per_query, test.notes)


def _means(system: System, scores: Scores) -> RankerScores:
    return RankerScores(
        system.name,
        len(scores["map"]),
        ndcg10=fmean(scores["ndcg10"]),
        map=fmean(scores["map"]),
        precision10=fmean(scores["precision10"]),
        recall100=fmean(scores["recall100"]),
        mrr=fmean(scores["mrr"]),
        precision_at_recall=tuple(fmean(scores[name]) for name in CURVE),
    )


def plot_precision_recall(rankers: Sequence[RankerScores], path: Source) -> None:
    """Draw a curve for each ranker, dashed in the same colour for its expanded form."""
    from conspect.output.plots import COLOURS, plotting

    colours: dict[str, str] = {}
    with plotting(path, size=(8.0, 4.8)) as axes:
        for row in rankers:
            ranker, expanded, _ = row.ranker.partition("+")
            colour = colours.setdefault(ranker, COLOURS[len(colours) % len(COLOURS)])
            style, label = "--" if expanded else "-", f"{row.ranker} ({row.map:.3f})"
            axes.plot(RECALLS, row.precision_at_recall, style, color=colour, label=label)
        axes.set(xlabel="Recall", ylabel="Interpolated precision", xlim=(0, 1))
        axes.set_ylim(bottom=0)
        axes.set_title(f"Precision and recall over {rankers[0].queries:,} queries")
        axes.legend(title="Ranker (MAP)", loc="upper left", bbox_to_anchor=(1, 1), alignment="left")
