"""Finding small people in a large image by looking at overlapping parts of it.

Tiles come in sides that double until one holds the whole image. Neighbours share a quarter of their side, so
each person lies whole in some tile of at most eight times their size.
"""

import math
from collections.abc import Callable, Iterator
from itertools import product

import numpy as np

from mmdet_darcnn.inference.merging import merge
from mmdet_darcnn.structures.detections import Detections

OVERLAP = 0.25
MARGIN = 0.02  # of a tile's side; a box that ends this near a cut is taken to be of part of a person
MIN_TILE = 64


def tiles(size: tuple[int, int], side: int) -> Iterator[tuple[int, int, int, int]]:
    """Corners, from the smallest tiles to the whole image."""
    width, height = size
    while side < max(size):
        for x, y in product(_starts(width, side), _starts(height, side)):
            yield x, y, min(x + side, width), min(y + side, height)
        side *= 2
    yield 0, 0, width, height


def _starts(length: int, side: int) -> list[int]:
    room = max(length - side, 0)
    return np.linspace(0, room, math.ceil(room / (side * (1 - OVERLAP))) + 1).round().astype(int).tolist()


def detect_in_tiles(pixels: np.ndarray, side: int, detect: Callable[[np.ndarray], Detections]) -> Detections:
    size = (pixels.shape[1], pixels.shape[0])
    looks = []
    for x1, y1, x2, y2 in tiles(size, side):
        found = detect(pixels[y1:y2, x1:x2])
        bodies, heads = (boxes + np.array([x1, y1, x1, y1]) for boxes in (found.bodies, found.heads))
        edges = np.array([x1, y1, x2, y2])
        is_cut = edges != (0, 0, *size)
        depth = (np.stack([bodies, heads]) - edges) * (1, 1, -1, -1)  # how far inside each edge
        whole = ~((depth < MARGIN * max(x2 - x1, y2 - y1)) & is_cut).any((0, 2))
        looks.append(Detections(bodies, found.scores, heads, found.head_scores, size).select(whole))
    return merge(looks, size)
