"""A second, closer look at a large image, for a model that was trained on small ones.

Such a model knows no person larger than its training size. So the look at that size finds the large people,
and the closer look the small ones.
"""

from collections.abc import Callable

import numpy as np

from mmdet_darcnn.inference.merging import merge
from mmdet_darcnn.structures.detections import Detections

MAX_ENLARGEMENT = 1.5  # of the image's own pixels
MIN_GAIN = 1.5  # over the first look; less is not worth a second
# A person's longer side, as a share of the image's. Both looks report the people between the two.
FAR_FROM, NEAR_UP_TO = 0.12, 0.25


def detect_with_zoom(longer_side: int, first: int, largest: int, detect: Callable[[int], Detections]) -> Detections:
    """`detect` resizes the image's longer side as it is told, and answers in the original's pixels."""
    far = detect(first)
    closer = min(largest, round(MAX_ENLARGEMENT * longer_side))
    if closer < MIN_GAIN * first:
        return far
    near = detect(closer)
    return merge([far.select(_share(far) >= FAR_FROM), near.select(_share(near) < NEAR_UP_TO)], far.size)


def _share(people: Detections) -> np.ndarray:
    boxes = np.where(np.isnan(people.bodies), people.heads, people.bodies)
    return (boxes[:, 2:] - boxes[:, :2]).max(1) / max(people.size)
