"""Sum up a job's reviews in one pass."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from sqlalchemy import Connection

from gistmark.v1.reviews_pb2 import AspectMeans, AspectReport, GroupReport, RatingBin, ReviewReport
from gistmark_jobs import queries
from gistmark_jobs.records import Kind, Ref
from gistmark_server.review_report.highlights import Candidates

SMALLEST_GROUP = 5
_MOST_GROUPS = 200
_BINS = 5
_ESTIMATED, _ACTUAL = "estimated", "actual"


@dataclass
class _Totals:
    """Counts and sums are by aspect and by whether a rating is estimated or actual."""

    reviews: int = 0
    counts: Counter[tuple[str, str]] = field(default_factory=Counter)
    sums: defaultdict[tuple[str, str], float] = field(default_factory=lambda: defaultdict(float))

    def absorb(self, other: "_Totals") -> None:
        self.reviews += other.reviews
        self.counts += other.counts
        for key, total in other.sums.items():
            self.sums[key] += total

    def means(self, aspect: str) -> AspectMeans:
        def mean(source: str) -> float | None:
            total = self.sums.get((aspect, source))
            return None if total is None else total / self.counts[aspect, source]

        return AspectMeans(
            discussed_count=self.counts[aspect, _ESTIMATED],
            estimated=mean(_ESTIMATED),
            actual_count=self.counts[aspect, _ACTUAL],
            actual=mean(_ACTUAL),
        )


class _Aspect:
    def __init__(self, low: float, high: float) -> None:
        self.low, self.step = low, (high - low) / (_BINS - 1)
        self.off_scale = 0
        self.bins: Counter[tuple[int, str]] = Counter()
        self.highest, self.lowest = Candidates(), Candidates()

    def count(self, rating: float, source: str) -> None:
        position = min(max((rating - self.low) / self.step, 0), _BINS - 1)
        self.bins[int(position + 0.5), source] += 1

    def consider(self, sentence: str, review_index: int, rating: float, relevance: float) -> None:
        """A telling sentence is clearly about the aspect, and far from the scale's middle."""
        steps_from_middle = (rating - self.low) / self.step - (_BINS - 1) / 2
        if relevance >= 0.5 and abs(steps_from_middle) >= 0.5:
            side = self.highest if steps_from_middle > 0 else self.lowest
            side.offer(relevance * abs(steps_from_middle), sentence, review_index, rating)


def build_report(connection: Connection, ref: Ref) -> ReviewReport:
    job = queries.get_job(connection, ref, Kind.REVIEWS)
    aspects: dict[str, _Aspect] = {}
    groups: defaultdict[str, _Totals] = defaultdict(_Totals)
    for item in queries.iterate_results(connection, job):
        if not isinstance(analysis := item.outcome, dict):
            continue
        group = groups[item.details["group"].strip()]
        group.reviews += 1
        for column, (name, low, high) in enumerate(analysis["scales"]):
            aspect = aspects.get(name) or aspects.setdefault(name, _Aspect(low, high))
            estimated, actual = analysis["ratings"][column], item.details["actual"].get(name)
            if actual is not None and not low <= actual <= high:
                aspect.off_scale, actual = aspect.off_scale + 1, None
            for source, rating in (_ESTIMATED, estimated), (_ACTUAL, actual):
                if rating is not None:
                    aspect.count(rating, source)
                    group.counts[name, source] += 1
                    group.sums[name, source] += rating
            for (start, end), ratings, relevance in zip(
                analysis["spans"], analysis["sentence_ratings"], analysis["relevance"], strict=True
            ):
                aspect.consider(
                    item.text[start:end], item.position, ratings[column], relevance[column]
                )
    everyone = _Totals()
    for group in groups.values():
        everyone.absorb(group)
    shown = _safe_to_show(groups)
    for key in everyone.counts:
        _hide_small_means([group for _, group in shown], key)
    return ReviewReport(
        review_count=everyone.reviews,
        aspects=[_aspect_report(name, aspect, everyone) for name, aspect in aspects.items()],
        groups=[
            GroupReport(
                group=name,
                review_count=group.reviews,
                means={aspect: group.means(aspect) for aspect in aspects},
            )
            for name, group in shown
        ],
    )


def _aspect_report(name: str, aspect: _Aspect, everyone: _Totals) -> AspectReport:
    return AspectReport(
        aspect=name,
        means=everyone.means(name),
        distribution=[
            RatingBin(
                rating=aspect.low + index * aspect.step,
                estimated_count=aspect.bins[index, _ESTIMATED],
                actual_count=aspect.bins[index, _ACTUAL],
            )
            for index in range(_BINS)
        ],
        off_scale_count=aspect.off_scale,
        highest=aspect.highest.best(),
        lowest=aspect.lowest.best(),
    )


def _hide_small_means(groups: list[_Totals], key: tuple[str, str]) -> None:
    """Hide means of few ratings, and enough others that the total does not give them away."""
    hidden = 0
    for group in sorted(groups, key=lambda group: group.counts[key]):
        if group.counts[key] < SMALLEST_GROUP or 0 < hidden < SMALLEST_GROUP:
            hidden += group.counts[key]
            group.sums.pop(key, None)


def _safe_to_show(groups: dict[str, _Totals]) -> list[tuple[str, _Totals]]:
    """Pool small groups. A small pool could be worked out from the total, so it is filled up."""
    pool = groups.pop("", _Totals())
    named = sorted(groups.items(), key=lambda group: (-group[1].reviews, group[0]))
    while named and (
        named[-1][1].reviews < SMALLEST_GROUP
        or 0 < pool.reviews < SMALLEST_GROUP
        or len(named) > _MOST_GROUPS
    ):
        pool.absorb(named.pop()[1])
    named.sort(key=lambda group: group[0])
    return [*named, ("", pool)] if named and pool.reviews else named
