"""What raters' scores cannot teach, as the raters saw only on-topic work on short readings.

A summary that misses its reading earns little, however well it is written. A long reading calls
for a longer summary, and for a choice of what matters. Amounts are in standard deviations of the
training scores, and each pair is for a short reading and for a long one.
"""

import math

import numpy as np

from gistmark_models.results import Scale
from gistmark_models.scoring.analysis.summary import Analysis
from gistmark_models.scoring.results import Scores
from gistmark_models.scoring.tagged.folder import ScorerConfig

_SHORT_AND_LONG_WORDS = 1_000, 1_500
# Content may reach the mean at this fit. Among more sentences, more fit by chance.
_AVERAGE_FIT = 0.45, 0.56
_CEILING_PER_FIT, _LOWEST_CEILING = 14, -1.2
# What a summary of 50 words covers, and how much more a longer one does.
_USUAL_COVERAGE, _COVERAGE_PER_LOG_WORD = (0.5, 0.55), 0.085
_WORTH_OF_COVERAGE = 0.6, 5
_COST_PER_LOG_READING_WORD = 0.7


def held_to_the_reading(
    content: float, wording: float, analysis: Analysis, config: ScorerConfig
) -> Scores:
    words = len(analysis.reading.clean.words)
    longest_known = max(config.norms.reading_words[1], _SHORT_AND_LONG_WORDS[0])
    cost = _COST_PER_LOG_READING_WORD * max(0, math.log(words / longest_known))
    of_content, of_wording = config.scales.values()
    gain, ceiling = _gain_and_ceiling(analysis) if analysis.sentences else (0, math.inf)
    highest = of_content.mean + ceiling * of_content.standard_deviation
    return Scores(
        min(_moved(content, gain - cost, of_content), highest), _moved(wording, -cost, of_wording)
    )


def _gain_and_ceiling(analysis: Analysis) -> tuple[float, float]:
    reading = analysis.reading
    average_fit, usual, worth = (
        float(np.interp(len(reading.clean.words), _SHORT_AND_LONG_WORDS, pair))
        for pair in (_AVERAGE_FIT, _USUAL_COVERAGE, _WORTH_OF_COVERAGE)
    )
    coverage = float((analysis.vectors @ reading.vectors[reading.key_sentences].T).max(0).mean())
    usual += _COVERAGE_PER_LOG_WORD * math.log(len(analysis.counted.words) / 50)
    match = float(np.average(analysis.matches, weights=np.ptp(analysis.sentences, axis=1)))
    ceiling = _CEILING_PER_FIT * ((match + coverage) / 2 - average_fit)
    return worth * (coverage - usual), max(_LOWEST_CEILING, ceiling)


def _moved(score: float, deviations: float, scale: Scale) -> float:
    """Nothing is pushed below the lowest score that a rater gave."""
    return max(min(score, scale.minimum), score + deviations * scale.standard_deviation)
