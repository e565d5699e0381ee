"""The report as one HTML page, with no script and nothing to fetch."""

import zlib
from collections.abc import Iterator, Mapping, Sequence

import jinja2

from gistmark.v1.results_pb2 import ItemResult, ReviewAnalysis
from gistmark.v1.reviews_pb2 import ReviewReport
from gistmark_server.review_report.building import SMALLEST_GROUP


def render_page(
    title: str,
    report: ReviewReport,
    texts: Sequence[str],
    results: Sequence[ItemResult],
    actual: Mapping[str, Sequence[float | None]],
) -> str:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, ""),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    return templates.get_template("page.html").render(
        title=title,
        report=report,
        # The file's order could show which group a review is from.
        results=sorted(results, key=lambda result: zlib.crc32(texts[result.index].encode())),
        texts=texts,
        actual=actual,
        pieces=_pieces,
        smallest_group=SMALLEST_GROUP,
    )


def _pieces(review: ReviewAnalysis) -> Iterator[tuple[str, int | None]]:
    """Yield the whole text in order: sentences with their index, and what lies between."""
    position = 0
    for index, span in enumerate(review.sentences):
        yield review.text[position : span.start], None
        yield review.text[span.start : span.end], index
        position = span.end
    yield review.text[position:], None
