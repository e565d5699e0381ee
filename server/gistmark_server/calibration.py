"""Put raw scores on a teacher's scale, from a few of the teacher's grades."""

import math
import statistics
from collections.abc import Sequence
from typing import NamedTuple

from gistmark.errors import Reason
from gistmark_jobs.errors import Refusal

FEWEST_GRADES = 3

_LEVELS = 4
_EIGHTY_PERCENT = statistics.NormalDist().inv_cdf(0.9)
# Each is how many grades it takes to count as much as what is expected beforehand.
_SLOPE_PRIOR, _OWN_SCALE_SLOPE_PRIOR, _OWN_SCALE_OFFSET_PRIOR = 8, 15, 8
_REVERSED_CORRELATION = -0.6
_SMALLEST_NOISE = 0.4


class Calibration(NamedTuple):
    offset: float
    slope: float
    grade_count: int
    margin: float
    """Half an 80% interval, on the teacher's scale."""
    lowest: float
    highest: float
    """Levels divide the range between these."""
    has_ends: bool
    """Whether they are the scale's own ends, and not only the grades'."""

    def apply(self, raw: float, shift: float = 0) -> float:
        score = self.offset + self.slope * raw + shift
        if self.has_ends:
            return min(max(score, self.lowest), self.highest)
        return max(score, 0) if self.lowest >= 0 else score

    def level(self, raw: float) -> int:
        share = (self.apply(raw) - self.lowest) / (self.highest - self.lowest)
        return min(
            max(1 + math.floor(_LEVELS * (share if self.slope >= 0 else 1 - share)), 1), _LEVELS
        )


def calibrate(
    name: str,
    raw: Sequence[float],
    grades: Sequence[float],
    noise: float | None,
    scale: tuple[float, float] | None = None,
) -> Calibration:
    """Fit a line that is shrunk toward the one expected of a model that ranks well.

    `noise` is the model's usual error in raw units, if it is known.
    """
    _check(name, grades, scale)
    count, mean_raw, mean_grade = len(raw), statistics.fmean(raw), statistics.fmean(grades)
    spread = statistics.variance(raw)
    noise = noise or _SMALLEST_NOISE * math.sqrt(spread)
    if not spread:
        raise _invalid(f"The model gave every graded summary the same {name} score. Grade others.")
    fitted = statistics.covariance(raw, grades) / spread
    # A grade varies with the score and with the noise, which tells the size of the teacher's unit.
    unit = statistics.stdev(grades) / math.sqrt(spread + noise**2)
    if count > FEWEST_GRADES and statistics.correlation(raw, grades) < _REVERSED_CORRELATION:
        unit = -unit
    gap = mean_grade - mean_raw
    # Only a standardised scale has negative grades. Then the model's own is the best guess.
    is_own_scale = not scale and min(grades) < 0 and 0.5 < unit < 2 and abs(gap) < 2 * noise
    if is_own_scale:
        unit, slope = 1, _shrunk(fitted, 1, count, _OWN_SCALE_SLOPE_PRIOR)
        mean_grade = mean_raw + _shrunk(gap, 0, count, _OWN_SCALE_OFFSET_PRIOR)
    else:
        slope = unit * max(_shrunk(fitted / unit, 1, count, _SLOPE_PRIOR), 0.1)
    offset = mean_grade - slope * mean_raw
    misses = sum((grade - offset - slope * x) ** 2 for x, grade in zip(raw, grades, strict=True))
    variance = _shrunk(misses / (count - 1), (unit * noise) ** 2, count - 1, _SLOPE_PRIOR)
    margin = _EIGHTY_PERCENT * math.sqrt(variance * (1 + 1.5 / count))
    lowest, highest = scale or (min(grades), max(grades))
    return Calibration(offset, slope, count, margin, lowest, highest, scale is not None)


def noise_of(interval_widths: Sequence[float]) -> float | None:
    return statistics.fmean(interval_widths) / (2 * _EIGHTY_PERCENT) if interval_widths else None


def evenly_spread(scores: dict[int, float], count: int) -> list[int]:
    """Return keys at even steps of rank. Grades of like summaries would leave the slope open."""
    ranked = sorted(scores, key=scores.__getitem__)
    count = min(count, len(ranked))
    return [ranked[len(ranked) * (2 * step + 1) // (2 * count)] for step in range(count)]


def _shrunk(seen: float, expected: float, count: int, prior_count: int) -> float:
    return (count * seen + prior_count * expected) / (count + prior_count)


def _check(name: str, grades: Sequence[float], scale: tuple[float, float] | None) -> None:
    if len(grades) < FEWEST_GRADES:
        raise _invalid(f"Calibrating {name} needs {FEWEST_GRADES} grades; it has {len(grades)}.")
    if not all(abs(number) < 1e12 for number in (*grades, *(scale or ()))):
        raise _invalid(f"A {name} grade, or an end of its scale, is not a usable number.")
    if max(grades) - min(grades) < 1e-9:
        raise _invalid(
            f"Every {name} grade is the same. Grade a weaker and a stronger summary too."
        )
    if scale and not scale[0] <= min(grades) <= max(grades) <= scale[1]:
        raise _invalid(f"A {name} grade lies outside the scale from {scale[0]:g} to {scale[1]:g}.")


def _invalid(message: str) -> Refusal:
    return Refusal(Reason.INVALID_GRADES, message)
