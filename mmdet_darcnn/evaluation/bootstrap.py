"""Whether one detector's figure differs from another's by more than the choice of images explains."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np

from mmdet_darcnn.evaluation.curves import REFERENCE_FPPI, Curve, log_average_miss_rate


@dataclass(frozen=True)
class Difference:
    """The second figure less the first, with its 95% interval. Below 0, the second is better."""

    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.value:+.2f} (95% interval {self.low:+.2f} to {self.high:+.2f})"


def miss_rate_difference(first: Curve, second: Curve, resamples: int = 1000, seed: int = 0) -> Difference:
    """In points, by a paired bootstrap: both detectors are scored on each draw of the images, with replacement."""
    first_rate, second_rate = _resampler(first), _resampler(second)
    differences = [second_rate(weights) - first_rate(weights) for weights in _draws(first, second, resamples, seed)]
    low, high = 100 * np.percentile(differences, [2.5, 97.5])
    value = 100 * (second.log_average_miss_rate() - first.log_average_miss_rate())
    return Difference(value, float(low), float(high))


def fppi_difference(
    first: Curve, second: Curve, recall: float, resamples: int = 1000, seed: int = 0
) -> Difference | None:
    """The same for the FPPI at `recall`. None if either detector falls short of it on any draw."""
    differences = []
    for weights in chain([np.ones_like(first.people)], _draws(first, second, resamples, seed)):
        before, after = (curve.repeated(weights).fppi_at(recall) for curve in (first, second))
        if before is None or after is None:
            return None
        differences.append(after - before)
    low, high = np.percentile(differences[1:], [2.5, 97.5])
    return Difference(differences[0], float(low), float(high))


def _draws(first: Curve, second: Curve, resamples: int, seed: int) -> Iterator[np.ndarray]:
    """How often each image comes up, in each draw."""
    if not np.array_equal(first.people, second.people):
        raise ValueError("the two curves must come from the same annotations and box type")
    count = len(first.people)
    random = np.random.default_rng(seed)
    while resamples:
        weights = np.bincount(random.integers(count, size=count), minlength=count)
        if weights @ first.people:  # a draw with nobody in it has no recall
            resamples -= 1
            yield weights


def _resampler(curve: Curve) -> Callable[[np.ndarray], float]:
    """A function that gives the curve's MR when image i counts `weights[i]` times."""
    hit_images, false_images = curve.images[curve.hits], curve.images[~curve.hits]
    hits_before = np.cumsum(curve.hits)[~curve.hits]

    def miss_rate(weights: np.ndarray) -> float:
        # FPPI first reaches a reference value at a false positive, so those points and the last are enough.
        # Most of them usually lie beyond the last reference value, and are summed only if they do not.
        fppi = np.cumsum(weights[false_images[: 2 * len(weights)]]) / len(weights)
        if len(fppi) and fppi[-1] < REFERENCE_FPPI[-1]:
            fppi = np.cumsum(weights[false_images]) / len(weights)
        found = np.concatenate([[0], np.cumsum(weights[hit_images])])
        recall = np.append(found[hits_before[: len(fppi)]], found[-1]) / (weights @ curve.people)
        return log_average_miss_rate(np.append(fppi, np.inf), recall)

    return miss_rate
