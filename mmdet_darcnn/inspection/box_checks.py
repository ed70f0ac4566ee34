"""Boxes that cannot be right (faults), and boxes that are probably not (warnings)."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mmdet_darcnn.evaluation.overlaps import areas, intersections, only
from mmdet_darcnn.formats.records import GroundTruth, image_of_rows, present


class Finding(NamedTuple):
    image: int
    is_fault: bool
    message: str


def boxes_to_find(truth: GroundTruth, box_type: str) -> np.ndarray:
    """(N, 4) with ignored ones absent."""
    return only(truth.boxes[box_type], ~(truth.head_ignored if box_type == "hbox" else truth.ignored))


def has_area(boxes: np.ndarray) -> np.ndarray:
    return (boxes[:, 2] > boxes[:, 0]) & (boxes[:, 3] > boxes[:, 1])


def check_boxes(truth: GroundTruth, sizes: np.ndarray, body: str) -> Iterator[Finding]:
    """`sizes` is (I, 2), NaN where unknown. Ignored boxes are not judged."""
    images = image_of_rows(truth.offsets)
    frames = np.hstack([np.zeros_like(sizes), sizes])[images]

    def report(wrong: np.ndarray, box_type: str, problem: str, *, is_fault: bool) -> Iterator[Finding]:
        for row in np.flatnonzero(wrong):
            image, (x1, y1, x2, y2) = int(images[row]), truth.boxes[box_type][row]
            box = "" if np.isnan(x1) else f" [{x1:g}, {y1:g}, {x2 - x1:g}, {y2 - y1:g}]"
            where = f"{truth.places[image]}: entry {row - truth.offsets[image] + 1}"
            yield Finding(image, is_fault, f"{where}: {box_type}{box} {problem}")

    bodies, heads = boxes_to_find(truth, body), boxes_to_find(truth, "hbox")
    yield from report(~truth.ignored & ~present(bodies), body, "is missing", is_fault=True)
    for box_type, boxes in ((body, bodies), ("hbox", heads)):
        yield from report(present(boxes) & ~has_area(boxes), box_type, "has no area", is_fault=True)
        boxes = only(boxes, has_area(boxes))
        inside = intersections(boxes, frames) / areas(boxes)
        yield from report(inside == 0, box_type, "is outside the image", is_fault=True)
        fractional = ((boxes >= 0) & (boxes <= 2)).all(axis=1) & (areas(boxes) < 1)
        yield from report(fractional, box_type, "is in fractions of the image, not pixels", is_fault=True)
        if box_type == "vbox":  # the other two may run off the edge
            problem = "is largely outside the image; is it [x, y, width, height]?"
            yield from report((inside > 0) & (inside < 0.7), box_type, problem, is_fault=False)
    apart = has_area(heads) & has_area(bodies) & (intersections(heads, bodies) == 0)
    yield from report(apart, "hbox", f"does not touch its {body}", is_fault=False)
    repeated = present(bodies)
    people = np.column_stack([images, np.nan_to_num(np.hstack([bodies, heads]))])
    repeated[np.unique(people, axis=0, return_index=True)[1]] = False
    yield from report(repeated, body, "repeats an earlier person", is_fault=False)
