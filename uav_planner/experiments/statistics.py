"""Summaries and tests of independent runs."""

from typing import NamedTuple

import numpy as np
from scipy import stats

from uav_planner.arrays import Floats


class Difference(NamedTuple):
    u: float
    p: float
    cliffs_delta: float  # -1 if every value of the first sample is below every value of the second


def mean_and_spread(values: Floats) -> tuple[float, float]:
    """The mean and the sample standard deviation; NaN where there are too few values."""
    return float(values.mean()) if len(values) else np.nan, float(values.std(ddof=1)) if len(values) > 1 else np.nan


def difference(first: Floats, second: Floats) -> Difference:
    """The two-sided Mann-Whitney U test, and Cliff's delta, which is a rescaled U."""
    if not (len(first) and len(second)):
        return Difference(np.nan, np.nan, np.nan)
    test = stats.mannwhitneyu(first, second, alternative="two-sided")
    return Difference(
        float(test.statistic), float(test.pvalue), float(2 * test.statistic / first.size / second.size - 1)
    )
