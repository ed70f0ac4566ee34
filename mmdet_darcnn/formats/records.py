"""A whole annotation or prediction file in memory, as flat columns.

Shapes: I images, N entries over all images. Image i owns the rows `offsets[i]:offsets[i + 1]`.
Boxes are float64 corners (x1, y1, x2, y2), unclipped; a row of NaN is a box that the entry lacks.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class GroundTruth:
    """People and ignore regions, in the file's order."""

    ids: list[str]
    places: list[str]  # where each image's record stands, for messages: "val.odgt:12"
    offsets: np.ndarray  # (I + 1,)
    boxes: dict[str, np.ndarray]  # "vbox", "fbox" and "hbox", each (N, 4)
    ignored: np.ndarray  # (N,) the entry is an ignore region, not a person to find
    head_ignored: np.ndarray  # (N,) true also wherever `ignored` is
    file_names: list[str] | None = None  # COCO-style files only; an .odgt ID is the image's stem
    sizes: np.ndarray | None = None  # (I, 2) width and height, where the file states them
    head_sources: dict[str, int] | None = None  # COCO-style files only: people by where their head came from
    left_out: frozenset[str] = frozenset()  # COCO-style files only: ids and stems of the images with no person


@dataclass(frozen=True)
class Predictions:
    """Detections, in the file's order."""

    ids: list[str]
    sizes: np.ndarray  # (I, 2) width and height; infinite where no file states them
    offsets: np.ndarray  # (I + 1,)
    bodies: np.ndarray  # (N, 4)
    scores: np.ndarray  # (N,)
    heads: np.ndarray  # (N, 4)
    head_scores: np.ndarray  # (N,) NaN where there is no head


def image_of_rows(offsets: np.ndarray) -> np.ndarray:
    """(N,) the image that owns each row."""
    return np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))


def offsets_of(counts: Sequence[int] | np.ndarray) -> np.ndarray:
    """(I + 1,) offsets from the number of rows in each image."""
    return np.concatenate([[0], np.cumsum(counts, dtype=np.int64)])


def present(boxes: np.ndarray) -> np.ndarray:
    """(N,) whether each row holds a box."""
    return ~np.isnan(boxes[:, 0])
