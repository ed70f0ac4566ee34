"""A picture painted from front to back, so that what stays visible of each thing is known as it is added."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from mmdet_darcnn.synthetic.shapes import Shape, shade

Box = tuple[int, int, int, int]  # x, y, width, height

OVERSAMPLING = 2  # shrinking afterwards smooths the edges, while each painted pixel keeps a single owner
_BODY, _HEAD = 1, 2  # values of the fourth channel; 0 is unpainted


class Sprite:
    """Shapes, later ones on top, rendered at `scale` image pixels to their unit."""

    def __init__(self, shapes: Sequence[Shape], scale: float) -> None:
        points = np.concatenate([shape.points for shape in shapes]) * (scale * OVERSAMPLING)
        corners = points.view(np.float64).reshape(-1, 2).round().astype(np.int32)
        self.left, self.top, width, height = cv2.boundingRect(corners)
        corners -= np.array([self.left, self.top], np.int32)
        self.pixels = np.zeros((height, width, 4), np.uint8)
        start = 0
        for shape in shapes:
            polygon = [corners[start : start + len(shape.points)]]
            start += len(shape.points)
            part = _HEAD if shape.is_head else _BODY
            cv2.fillPoly(self.pixels, polygon, (*shape.colour, part))
            if shape.outlined:
                cv2.polylines(self.pixels, polygon, True, (*shade(shape.colour, 0.55), part))
        self.parts: np.ndarray = cv2.extractChannel(self.pixels, 3)


class Sighting(NamedTuple):
    """How a sprite shows at some place. Boxes are in image pixels; shares are of the part's own pixels."""

    full: Box
    visible: Box
    head: Box
    visible_share: float
    head_share: float


class Canvas:
    def __init__(self, size: tuple[int, int]) -> None:
        self.size = size
        shape = (size[1] * OVERSAMPLING, size[0] * OVERSAMPLING)
        self._pixels = np.zeros((*shape, 4), np.uint8)
        self._free = np.full(shape, 255, np.uint8)

    def add(self, sprite: Sprite, origin: complex, min_share: float = 0) -> Sighting | None:
        """Paint the sprite behind all that is there, unless no more than `min_share` of it would show."""
        height, width = sprite.parts.shape
        x = round(origin.real * OVERSAMPLING) + sprite.left
        y = round(origin.imag * OVERSAMPLING) + sprite.top
        x1, y1 = max(x, 0), max(y, 0)
        x2, y2 = min(x + width, self._free.shape[1]), min(y + height, self._free.shape[0])
        if x1 >= x2 or y1 >= y2:
            return None
        here, there = np.s_[y1:y2, x1:x2], np.s_[y1 - y : y2 - y, x1 - x : x2 - x]
        shown = sprite.parts[there] & self._free[here]
        share = cv2.countNonZero(shown) / cv2.countNonZero(sprite.parts)
        if share <= min_share:
            return None
        cv2.copyTo(sprite.pixels[there], shown, self._pixels[here])
        self._free[here] *= shown == 0
        head = sprite.parts & _HEAD
        return Sighting(
            full=_box(sprite.parts, x, y),
            visible=_box(shown, x1, y1),
            head=_box(head, x, y),
            visible_share=share,
            head_share=cv2.countNonZero(shown & _HEAD) / max(cv2.countNonZero(head), 1),
        )

    def finish(self, backdrop: np.ndarray) -> np.ndarray:
        """The BGR picture, with `backdrop` (oversampled, like the canvas) wherever nothing was painted."""
        picture = cv2.cvtColor(self._pixels, cv2.COLOR_BGRA2BGR)
        cv2.copyTo(backdrop, self._free, picture)
        return cv2.resize(picture, self.size, interpolation=cv2.INTER_AREA)


def _box(mask: np.ndarray, x: int, y: int) -> Box:
    """The image pixels that a mask touches, when its corner is at (x, y) on the oversampled canvas."""
    left, top, width, height = cv2.boundingRect(mask)
    x1, y1 = (x + left) // OVERSAMPLING, (y + top) // OVERSAMPLING
    x2, y2 = -(-(x + left + width) // OVERSAMPLING), -(-(y + top + height) // OVERSAMPLING)
    return x1, y1, x2 - x1, y2 - y1
