"""What an annotation file holds, and the subsets of its images and people that get figures of their own."""

from collections.abc import Iterator

import numpy as np

from mmdet_darcnn.evaluation.overlaps import THRESHOLD, areas, find_overlaps, only
from mmdet_darcnn.evaluation.parts import Part, marked
from mmdet_darcnn.formats.records import GroundTruth, image_of_rows, present

# Each range includes its lower end.
HEIGHTS = {"small": (-np.inf, 64), "medium": (64, 256), "large": (256, np.inf)}  # pixels
VISIBILITIES = {"heavy": (-np.inf, 0.65), "partial": (0.65, 0.9), "bare": (0.9, np.inf)}  # vbox over fbox


def annotated_types(truth: GroundTruth) -> list[str]:
    """The box types of which the file has at least one to find."""
    ignored = {"vbox": truth.ignored, "fbox": truth.ignored, "hbox": truth.head_ignored}
    return [name for name in ignored if (present(truth.boxes[name]) & ~ignored[name]).any()]


def default_body(truth: GroundTruth) -> str:
    """The visible body, which the paper scores, unless the file has only full bodies."""
    annotated = annotated_types(truth)
    return "fbox" if "fbox" in annotated and "vbox" not in annotated else "vbox"


def crowded_images(truth: GroundTruth) -> np.ndarray:
    """(I,) the paper's crowded subset: images where two people's bodies have an IoU over 0.5."""
    boxes, images = only(truth.boxes[default_body(truth)], ~truth.ignored), image_of_rows(truth.offsets)
    found = find_overlaps(boxes, images, boxes, images, truth.places)
    iou, _ = found.ratios(areas(boxes), areas(boxes))
    return marked(images[found.inner[(iou > THRESHOLD) & (found.inner != found.outer)]], len(truth.ids))


def breakdowns(truth: GroundTruth, body: Part) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    """Each subset's name, its people (N,), and the detections (D,) that can be its false positives."""
    true_heights, heights = ((boxes[:, 3] - boxes[:, 1]).round(6) for boxes in (body.true_boxes, body.boxes))
    for name, (low, high) in HEIGHTS.items():
        yield name, (true_heights >= low) & (true_heights < high), (heights >= low) & (heights < high)
    full = areas(truth.boxes["fbox"])
    visibility = areas(truth.boxes["vbox"]) / np.where(full > 0, full, np.nan)
    for name, (low, high) in VISIBILITIES.items():
        # A false positive has no visibility, so each one counts in every range.
        yield name, (visibility >= low) & (visibility < high), np.ones(len(heights), bool)
