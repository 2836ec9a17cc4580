import math

import numpy as np
import pytest
import scipy.stats
from hypothesis import given
from hypothesis import strategies as st

from benchmarks import clusters as simulation
from needlework.analysis import stats

COUNTS = st.tuples(st.integers(0, 40), st.integers(0, 40)).filter(any)  # of hits and of misses


def scores(hits, misses):
    return [1.0] * hits + [0.0] * misses


def test_the_exact_tests_give_the_textbook_values():
    assert stats.sign_flips([1] * 6) == pytest.approx(1 / 64)
    assert stats.fisher_test([1, 1, 1, 0], [1, 0, 0, 0]) == pytest.approx(17 / 70)


@given(COUNTS)
def test_the_sign_test_is_scipys_and_leaves_out_ties(counts):
    drops = [1] * counts[0] + [-1] * counts[1] + [0]
    expected = scipy.stats.binomtest(counts[0], sum(counts), alternative="greater").pvalue
    assert stats.sign_flips(drops) == pytest.approx(expected)


@given(COUNTS, COUNTS)
def test_fishers_test_is_scipys(first, second):
    expected = scipy.stats.fisher_exact([first, second], alternative="greater").pvalue
    assert stats.fisher_test(scores(*first), scores(*second)) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("drops", "tolerance"),
    [([3, -1, 2, 2, -4, 1, 5, 0], 1e-9), ([1, 2, -1, -2, 3, -3] * 20 + [2] * 15, 0.01)],
    ids=["exact", "approximate"],
)
def test_sign_flips_agree_with_scipys_permutation_test(drops, tolerance):
    expected = scipy.stats.permutation_test(
        (drops,), np.sum, permutation_type="samples", alternative="greater", rng=0
    )
    assert stats.sign_flips(drops) == pytest.approx(expected.pvalue, abs=tolerance)


def test_the_trend_in_one_stratum_follows_from_scipys_correlation():
    weights, hits = [0, 1, 2, 3] * 3, [1, 1, 0, 0, 1, 0, 1, 0, 1, 1, 1, 0]
    z = scipy.stats.pearsonr(weights, hits).statistic * math.sqrt(len(hits) - 1)
    stratum = list(zip(weights, hits, strict=True))
    assert stats.trend_test([stratum]) == pytest.approx(scipy.stats.norm.cdf(z))


@pytest.mark.parametrize("correlation", [0, 0.3, 1])
def test_in_simulation_coverage_and_findings_hold(correlation):
    assert simulation.intervals(correlation, 0.8, runs=40)[0] >= 0.9
    assert simulation.findings(correlation, sag=0, runs=80) <= 0.05
    assert simulation.findings(correlation, sag=0.375, runs=15) > 0.6
