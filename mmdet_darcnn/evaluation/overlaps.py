"""Finding the boxes that overlap, over all images at once and without a matrix of every pair.

Whatever the evaluator asks (IoU or IoA from one half up) needs half of one box to lie in the other,
which puts its centre there. So a sort by centre leaves only a few candidates for each box.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from mmdet_darcnn.errors import InputError
from mmdet_darcnn.formats import limits
from mmdet_darcnn.formats.records import offsets_of, present

THRESHOLD = 0.5
EPSILON = 1e-6  # the protocol's, in every denominator
_SLACK = 1e-6  # keeps pairs at exactly one half, whichever way they round
_CHUNK = 1 << 17  # candidates at a time, few enough to stay in the cache


@dataclass(frozen=True)
class Overlaps:
    """E pairs of boxes of one image, where at least half of the inner box lies in the outer."""

    inner: np.ndarray  # (E,) rows
    outer: np.ndarray  # (E,) rows
    intersection: np.ndarray  # (E,)

    def ratios(
        self, inner_areas: np.ndarray, outer_areas: np.ndarray, epsilon: float = EPSILON
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each pair's IoU, and its intersection over the inner box's area (IoA)."""
        inner = inner_areas[self.inner]
        union = inner + outer_areas[self.outer] - self.intersection
        return self.intersection / (union + epsilon), self.intersection / (inner + epsilon)


def areas(boxes: np.ndarray) -> np.ndarray:
    return (boxes[:, 2] - boxes[:, 0]) * (boxes[:, 3] - boxes[:, 1])


def intersections(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """(N,) the area that each row of `first` shares with the same row of `second`."""
    width = np.minimum(first[:, 2], second[:, 2]) - np.maximum(first[:, 0], second[:, 0])
    height = np.minimum(first[:, 3], second[:, 3]) - np.maximum(first[:, 1], second[:, 1])
    return np.maximum(width, 0) * np.maximum(height, 0)


def only(boxes: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """The same rows, with those not wanted made absent."""
    return np.where(wanted[:, None], boxes, np.nan)


def find_overlaps(
    inner: np.ndarray,
    inner_images: np.ndarray,
    outer: np.ndarray,
    outer_images: np.ndarray,
    places: list[str],
) -> Overlaps:
    """`places` names each image, for the refusal when there are too many overlaps to hold."""
    allowed = max(limits.MAX_OVERLAPS, limits.MAX_OVERLAPS_PER_BOX * (len(inner) + len(outer)))
    needed = areas(inner) * (THRESHOLD - _SLACK)
    chunks = [(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0))]
    total = 0
    for inside, outside in _centres_inside(inner, inner_images, outer, outer_images):
        shared = intersections(inner.take(inside, axis=0), outer.take(outside, axis=0))
        keep = np.flatnonzero(shared > np.maximum(needed[inside], 0))
        chunks.append((inside[keep], outside[keep], shared[keep]))
        total += len(keep)
        if total > allowed:
            worst = np.bincount(outer_images[np.concatenate([chunk[1] for chunk in chunks])]).argmax()
            raise InputError(
                f"{places[worst]}: boxes are stacked so deep, most of all in this image, that the pairs "
                f"which overlap are over the limit of {allowed:,}; are the detections from before NMS?"
            )
    return Overlaps(*map(np.concatenate, zip(*chunks, strict=True)))


def _centres_inside(
    inner: np.ndarray, inner_images: np.ndarray, outer: np.ndarray, outer_images: np.ndarray
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Chunks of (inner rows, outer rows) where the inner box's centre is in the outer box."""
    rows = np.flatnonzero(present(inner))
    x = _side_by_side((inner[:, 0] + inner[:, 2]) / 2, inner_images)
    rows = rows[np.argsort(x[rows])]
    x, y = x[rows], ((inner[:, 1] + inner[:, 3]) / 2)[rows]

    holders = np.flatnonzero(present(outer))
    left, top, right, bottom = outer[holders].T + np.array([[-_SLACK], [-_SLACK], [_SLACK], [_SLACK]])
    starts = x.searchsorted(_side_by_side(left, outer_images[holders]), "left")
    stops = x.searchsorted(_side_by_side(right, outer_images[holders]), "right")
    counts = np.maximum(stops - starts, 0)
    offsets = offsets_of(counts)
    cuts = offsets.searchsorted(np.arange(0, offsets[-1], _CHUNK))
    for first, last in pairwise([*cuts, len(holders)]):
        holder = np.repeat(np.arange(first, last), counts[first:last])
        at = np.arange(offsets[first], offsets[last]) + (starts[first:last] - offsets[first:last])[holder - first]
        centre = y[at]
        keep = np.flatnonzero((centre >= top[holder]) & (centre <= bottom[holder]))
        yield rows[at[keep]], holders[holder[keep]]


def _side_by_side(x: np.ndarray, images: np.ndarray) -> np.ndarray:
    """Positions on one axis along which all the images are laid. Rounding keeps their order."""
    reach = 2.0 * limits.MAX_COORDINATE
    return images * (3 * reach) + x.clip(-reach, reach)
