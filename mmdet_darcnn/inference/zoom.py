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
# In the closer look's pixels, as shares of the first look's size. Both looks report the people between the two.
SMALL_FROM, LARGE_FROM = 0.4, 0.8


def detect_with_zoom(longer_side: int, first: int, largest: int, detect: Callable[[int], Detections]) -> Detections:
    """`detect` resizes the image's longer side as it is told, and answers in the original's pixels."""
    far = detect(first)
    closer = min(largest, round(MAX_ENLARGEMENT * longer_side))
    if closer < MIN_GAIN * first:
        return far
    near, unit = detect(closer), first * longer_side / closer
    looks = [far.select(_extent(far) >= SMALL_FROM * unit), near.select(_extent(near) < LARGE_FROM * unit)]
    return merge(looks, far.size)


def _extent(people: Detections) -> np.ndarray:
    boxes = np.where(np.isnan(people.bodies), people.heads, people.bodies)
    return (boxes[:, 2:] - boxes[:, :2]).max(1)
