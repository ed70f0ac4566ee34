"""Whatever a caller has as an image, as 8-bit BGR."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageOps

from mmdet_darcnn.errors import InputError
from mmdet_darcnn.formats.images import MAX_PIXELS, read_to_fit

_TO_BGR = {
    "bgr": {1: cv2.COLOR_GRAY2BGR, 4: cv2.COLOR_BGRA2BGR},
    "rgb": {1: cv2.COLOR_GRAY2BGR, 3: cv2.COLOR_RGB2BGR, 4: cv2.COLOR_RGBA2BGR},
}
CHANNEL_ORDERS = tuple(_TO_BGR)


@dataclass(frozen=True)
class Picture:
    pixels: np.ndarray  # (H, W, 3), which may be a reduced copy
    size: tuple[int, int]  # the original's width and height
    reduction: int = 1  # original pixels along one of these


ImageLike = str | PathLike | np.ndarray | Image.Image | Picture


def as_picture(image: ImageLike, channel_order: str = "bgr", fit: tuple[int, int] | None = None) -> Picture:
    """`channel_order` is that of an array. A file that is to be shrunk to `fit` may be decoded at a smaller size."""
    if isinstance(image, Picture):
        return image
    if isinstance(image, str | PathLike):
        return Picture(*read_to_fit(Path(image), fit))
    if isinstance(image, Image.Image):
        upright = ImageOps.exif_transpose(image)
        deep = upright.mode.startswith("I")  # Pillow would clip these at 255
        image = np.asarray(upright).astype(np.uint16) if deep else np.asarray(upright.convert("RGB"))
        channel_order = "rgb"
    if not isinstance(image, np.ndarray):
        raise InputError(f"an image is a path, a numpy array or a PIL image, not {type(image).__name__}")
    channels = 1 if image.ndim == 2 else image.shape[2] if image.ndim == 3 else None
    if image.dtype not in (np.uint8, np.uint16) or channels not in (1, 3, 4) or not image.size:
        raise InputError(
            f"an array must be uint8 or uint16, of shape (H, W) or (H, W, 1, 3 or 4), not {image.dtype} {image.shape}"
        )
    height, width = image.shape[:2]
    if width * height > MAX_PIXELS:
        raise InputError(f"an image of {width}x{height} has more than {MAX_PIXELS:,} pixels")
    pixels = (image >> 8).astype(np.uint8) if image.dtype == np.uint16 else image
    if channels in _TO_BGR[channel_order]:
        pixels = cv2.cvtColor(pixels, _TO_BGR[channel_order][channels])
    return Picture(pixels, (width, height))
