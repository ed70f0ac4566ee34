"""One box type's truth and detections, set side by side.

Shapes: I images, N annotated entries, D detections. Both kinds of row are in the annotations' image order.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mmdet_darcnn.evaluation.oddities import warn_of_odd_boxes
from mmdet_darcnn.evaluation.overlaps import THRESHOLD, areas, find_overlaps
from mmdet_darcnn.formats.agreement import check_finite, image_order
from mmdet_darcnn.formats.records import GroundTruth, Predictions, image_of_rows, offsets_of, present


@dataclass(frozen=True)
class Edges:
    """Detections and the people whom they may match."""

    detection: np.ndarray
    person: np.ndarray
    iou: np.ndarray

    def __getitem__(self, index: np.ndarray) -> Edges:
        return Edges(self.detection[index], self.person[index], self.iou[index])


@dataclass(frozen=True)
class Part:
    """Bodies or heads, unclipped."""

    places: list[str]  # (I,)
    sizes: np.ndarray  # (I, 2)
    true_boxes: np.ndarray  # (N, 4)
    true_images: np.ndarray  # (N,)
    ignored: np.ndarray  # (N,)
    boxes: np.ndarray  # (D, 4)
    images: np.ndarray  # (D,)
    scores: np.ndarray  # (D,)

    @cached_property
    def valid(self) -> np.ndarray:
        """(N,) the people to find."""
        return present(self.true_boxes) & ~self.ignored

    @cached_property
    def ranking(self) -> np.ndarray:
        """The detections that have this part, by falling score; ties keep their order."""
        rows = np.flatnonzero(present(self.boxes))
        return rows[np.argsort(-self.scores[rows], kind="stable")]

    @cached_property
    def clipped_truth(self) -> np.ndarray:
        return clip(self.true_boxes, self.sizes[self.true_images])

    @cached_property
    def contacts(self) -> tuple[Edges, np.ndarray]:
        """After clipping: the edges over the threshold, and (D,) which detections lie in an ignore region."""
        boxes = clip(self.boxes, self.sizes[self.images])
        found = find_overlaps(boxes, self.images, self.clipped_truth, self.true_images, self.places)
        iou, ioa = found.ratios(areas(boxes), areas(self.clipped_truth))
        region = self.ignored[found.outer]
        edges = Edges(found.inner, found.outer, iou)[~region & (iou > THRESHOLD)]
        return edges, marked(found.inner[region & (ioa > THRESHOLD)], len(boxes))

    def people_by_image(self, people: np.ndarray) -> np.ndarray:
        """(I,) how many of the marked entries each image has."""
        return np.bincount(self.true_images[people], minlength=len(self.places))


def marked(rows: np.ndarray, length: int) -> np.ndarray:
    mask = np.zeros(length, bool)
    mask[rows] = True
    return mask


def clip(boxes: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Clip each box to its own image's width and height."""
    return np.maximum(np.minimum(boxes, np.hstack([sizes - 1, sizes])), 0)


def split_parts(truth: GroundTruth, predictions: Predictions, body: str) -> tuple[Part, Part]:
    """The bodies, set against the box type `body`, and the heads."""
    order = image_order(truth, predictions)
    check_finite(predictions)
    counts = np.diff(predictions.offsets)[order]
    offsets = offsets_of(counts)
    images, true_images = image_of_rows(offsets), image_of_rows(truth.offsets)
    rows = np.arange(len(images)) + (predictions.offsets[order] - offsets[:-1])[images]
    sizes = predictions.sizes[order].astype(np.float64)
    warn_of_odd_boxes(truth, sizes)

    def part(box_type: str, ignored: np.ndarray, boxes: np.ndarray, scores: np.ndarray) -> Part:
        boxes, scores = (
            boxes.take(rows, axis=0).astype(np.float64, copy=False),
            scores[rows].astype(np.float64),
        )
        return Part(truth.places, sizes, truth.boxes[box_type], true_images, ignored, boxes, images, scores)

    return (
        part(body, truth.ignored, predictions.bodies, predictions.scores),
        part("hbox", truth.head_ignored, predictions.heads, predictions.head_scores),
    )
