"""The curve that ranked hits and false positives trace, and the figures read from it, as fractions."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

# Rounded as in the toolkit behind the published figures; exact powers of ten can pick other points.
REFERENCE_FPPI = np.array([0.0100, 0.0178, 0.0316, 0.0562, 0.1000, 0.1778, 0.3162, 0.5623, 1.000])


@dataclass(frozen=True)
class Curve:
    """P points, one for each detection that counts, by falling score."""

    hits: np.ndarray  # (P,) a hit, or else a false positive
    images: np.ndarray  # (P,) the image that each point is from
    people: np.ndarray  # (I,) the people to find in each image

    @cached_property
    def _found(self) -> np.ndarray:
        return np.cumsum(self.hits)

    @cached_property
    def recall(self) -> np.ndarray:
        return self._found / self.people.sum()

    @cached_property
    def precision(self) -> np.ndarray:
        return self._found / np.arange(1, len(self.hits) + 1)

    @cached_property
    def fppi(self) -> np.ndarray:
        return np.cumsum(~self.hits) / len(self.people)

    def within(self, images: np.ndarray) -> Curve:
        """The curve of the marked images alone."""
        keep = images[self.images]
        return Curve(self.hits[keep], (np.cumsum(images) - 1)[self.images[keep]], self.people[images])

    def repeated(self, counts: np.ndarray) -> Curve:
        """The curve of a set that holds image i `counts[i]` times. Its points all name the first copy."""
        copies = counts[self.images]
        firsts = np.cumsum(counts) - counts
        return Curve(self.hits.repeat(copies), firsts[self.images].repeat(copies), self.people.repeat(counts))

    def log_average_miss_rate(self) -> float:
        return log_average_miss_rate(self.fppi, self.recall)

    def final_recall(self) -> float:
        return float(self.hits.sum() / self.people.sum())

    def average_precision(self) -> float:
        """The trapezoid area, which starts at the first point and not at recall 0."""
        return float(np.sum(np.diff(self.recall) * (self.precision[1:] + self.precision[:-1]) / 2))

    def coco_average_precision(self) -> float:
        """The mean, over 101 recalls, of the best precision at that recall or beyond."""
        envelope = np.append(np.maximum.accumulate(self.precision[::-1])[::-1], 0)
        return float(envelope[self.recall.searchsorted(np.linspace(0, 1, 101))].mean())

    def fppi_at(self, recall: float) -> float | None:
        """The FPPI of the first point that reaches `recall`, if one does."""
        point = self.recall.searchsorted(recall)
        return float(self.fppi[point]) if point < len(self.hits) else None


def log_average_miss_rate(fppi: np.ndarray, recall: np.ndarray) -> float:
    if not len(fppi):
        return 1.0
    points = np.minimum(fppi.searchsorted(REFERENCE_FPPI), len(fppi) - 1)
    # A root of the product needs no special case for a miss rate of 0, as a mean of logarithms would.
    return float(np.prod(1 - recall[points]) ** (1 / len(points)))
