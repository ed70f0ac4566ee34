"""Pictures of people as paired boxes."""

import colorsys
from pathlib import Path

import cv2
import numpy as np

from mmdet_darcnn.errors import InputError
from mmdet_darcnn.files import atomic_write

_GREY = (170, 170, 170)
_FONT = cv2.FONT_HERSHEY_SIMPLEX


def pair_colour(index: int) -> tuple[int, ...]:
    """A bright BGR colour. Steps of the golden ratio keep any run of hues far apart."""
    rgb = colorsys.hsv_to_rgb((0.33 + index * 0.618034) % 1, 0.9, 1)
    return tuple(round(255 * channel) for channel in reversed(rgb))


def draw_pairs(
    image_bgr: np.ndarray,
    bodies: np.ndarray,
    heads: np.ndarray,
    scores: np.ndarray | None = None,
    ignore_regions: np.ndarray | None = None,
) -> np.ndarray:
    """A copy of the image with each body and its head in one colour, and ignore regions crossed out in grey.

    Boxes are (N, 4) corners; a row of NaN is absent. Earlier pairs are drawn on top.
    """
    canvas = np.array(image_bgr, order="C")
    side = max(canvas.shape[:2])
    line = max(1, round(side / 700))
    if ignore_regions is not None:
        for x1, y1, x2, y2 in filter(None, _pixels(ignore_regions, side)):
            cv2.rectangle(canvas, (x1, y1), (x2, y2), _GREY, line)
            cv2.line(canvas, (x1, y1), (x2, y2), _GREY, (line + 1) // 2, cv2.LINE_AA)
            cv2.line(canvas, (x1, y2), (x2, y1), _GREY, (line + 1) // 2, cv2.LINE_AA)
    pairs = list(zip(_pixels(bodies, side), _pixels(heads, side), strict=True))
    for index in reversed(range(len(pairs))):
        boxes = list(filter(None, pairs[index]))
        for box in boxes:
            cv2.rectangle(canvas, box[:2], box[2:], pair_colour(index), line)
        if scores is not None and boxes:
            _label(canvas, f"{float(scores[index]):.2f}", boxes[0], pair_colour(index))
    return canvas


def _pixels(boxes: np.ndarray, side: int) -> list[list[int]]:
    """Each box's first and last pixel, or an empty list where it is absent."""
    # OpenCV takes only 32-bit coordinates.
    boxes = np.clip(np.asarray(boxes, np.float64).reshape(-1, 4) - (0, 0, 1, 1), -side, 2 * side).round()
    return [[] if np.isnan(box).any() else box.astype(int).tolist() for box in boxes]


def _label(canvas: np.ndarray, text: str, box: list[int], colour: tuple[int, ...]) -> None:
    """Write in the box's bottom left corner, where it hides no head, unless it would hide the person."""
    scale = max(0.3, max(canvas.shape[:2]) / 2400)
    weight = max(1, round(1.5 * scale))
    (width, height), _ = cv2.getTextSize(text, _FONT, scale, weight)
    if box[3] - box[1] < 4 * height:
        return
    x, y = max(box[0], 0), min(box[3], canvas.shape[0] - 1)
    cv2.rectangle(canvas, (x, y - height - 2), (x + width + 1, y), colour, cv2.FILLED)
    cv2.putText(canvas, text, (x + 1, y - 1), _FONT, scale, (0, 0, 0), weight, cv2.LINE_AA)


def write_image(path: str | Path, image: np.ndarray) -> None:
    """Write a BGR image, whole or not at all, in the format that the suffix names."""
    try:
        done, data = cv2.imencode(Path(path).suffix, image)
    except cv2.error:
        done = False
    if not done:
        raise InputError(f"{path}: cannot write this image in that format; try .png")
    with atomic_write(path) as file:
        file.write(data.tobytes())
