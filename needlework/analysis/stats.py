"""The statistical tests behind a report's findings and a comparison."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from statistics import NormalDist, covariance

_MOST_COUNTED_EXACTLY = 100


def sign_flips(drops: Sequence[int]) -> float:
    """The one-sided test that these differences add up to more than they would by chance.

    By chance each is as likely to have the other sign. With differences of 1, it is the sign test.
    """
    sizes = Counter(abs(drop) for drop in drops if drop)
    if len(sizes) == 1:
        wins, n = sum(drop > 0 for drop in drops), sizes.total()
        chances = (math.exp(_log_comb(n, k) - n * math.log(2)) for k in range(wins, n + 1))
        return min(math.fsum(chances), 1.0)
    if sizes.total() > _MOST_COUNTED_EXACTLY:
        spread = math.sqrt(sum(drop * drop for drop in drops))
        return NormalDist().cdf(-(sum(drops) - min(sizes)) / spread)
    ways = Counter({0: 1})  # in which the signs can give each sum
    for size in sizes.elements():
        up = Counter({total + size: n for total, n in ways.items()})
        ways = up + Counter({total - size: n for total, n in ways.items()})
    observed = sum(drops)
    return sum(n for total, n in ways.items() if total >= observed) / ways.total()


def fisher_test(first: Sequence[float], second: Sequence[float]) -> float:
    """Fisher's one-sided exact test that `first` is better."""
    a, b, hits = len(first), len(second), round(sum(first))
    total = hits + round(sum(second))
    return math.fsum(
        math.exp(_log_comb(a, k) + _log_comb(b, total - k) - _log_comb(a + b, total))
        for k in range(hits, min(a, total) + 1)
    )


def trend_test(strata: Iterable[Sequence[tuple[float, float]]]) -> float:
    """Mantel's one-sided test that scores fall as a weight rises, comparing within each stratum.

    A stratum is a list of (weight, score).
    """
    total = variance = 0.0
    for weights, scores in (zip(*each, strict=True) for each in strata if len(each) > 1):
        freedom = len(weights) - 1
        total += freedom * covariance(weights, scores)
        variance += freedom * covariance(weights, weights) * covariance(scores, scores)
    return NormalDist().cdf(total / math.sqrt(variance)) if variance > 1e-12 else 1.0


def _log_comb(n: int, k: int) -> float:
    return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)
