import random
import statistics

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gistmark_server.calibration import calibrate, evenly_spread

NOISE = 0.5


def sample(count, seed=0):
    rng = random.Random(seed)
    raw = [rng.gauss(0, 0.85) for _ in range(count)]
    return raw, [score + rng.gauss(0, NOISE) for score in raw]


@given(seed=st.integers(0, 99), unit=st.floats(0.01, 100), origin=st.floats(10, 100))
def test_the_teachers_units_do_not_matter(seed, unit, origin):
    raw, grades = sample(10, seed)
    plain = calibrate("content", raw, [10 + grade for grade in grades], NOISE)
    scaled = calibrate("content", raw, [unit * (origin + grade) for grade in grades], NOISE)
    assert scaled.apply(1.3) / unit - origin == pytest.approx(plain.apply(1.3) - 10, abs=1e-6)
    assert [scaled.level(score) for score in raw] == [plain.level(score) for score in raw]


@pytest.mark.parametrize(("origin", "unit"), [(0.3, 1), (70, 8)])
def test_five_grades_beat_a_plain_fit_and_intervals_hold(origin, unit):
    ours, plain, within = [], [], []
    for seed in range(300):
        raw, grades = sample(25, seed)
        grades = [origin + unit * grade for grade in grades]
        fitted = calibrate("content", raw[:5], grades[:5], NOISE)
        slope, offset = statistics.linear_regression(raw[:5], grades[:5])
        for score, grade in zip(raw[5:], grades[5:], strict=True):
            ours.append((fitted.apply(score) - grade) ** 2)
            plain.append((offset + slope * score - grade) ** 2)
            within.append(abs(fitted.apply(score) - grade) <= fitted.margin)
    assert statistics.fmean(ours) < 0.9 * statistics.fmean(plain)
    assert 0.72 < statistics.fmean(within) < 0.88


def test_on_a_scale_where_lower_is_better_good_work_still_gets_the_top_level():
    fitted = calibrate("content", [-1.5, -0.5, 0.4, 1.6], [5, 4, 3, 1], NOISE, (1, 6))
    assert (fitted.apply(4), fitted.level(1.6)) == (1, 4)
    assert (fitted.apply(-4), fitted.level(-4)) == (6, 1)


def test_suggestions_run_from_weak_to_strong():
    assert evenly_spread({index: -index for index in range(100)}, 5) == [89, 69, 49, 29, 9]
    assert evenly_spread({7: 0.5}, 5) == [7]
    assert evenly_spread({}, 5) == []
