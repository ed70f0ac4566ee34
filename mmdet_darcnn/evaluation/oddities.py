"""Annotations that the protocol scores without complaint, but that are likely a mistake."""

import logging

import numpy as np

from mmdet_darcnn.formats.records import GroundTruth, image_of_rows

logger = logging.getLogger(__name__)


def warn_of_odd_boxes(truth: GroundTruth, sizes: np.ndarray) -> None:
    """`sizes` (I, 2) are the images' widths and heights as the predictions state them."""
    images = image_of_rows(truth.offsets)

    def warn(rows: np.ndarray, problem: str) -> None:
        if rows.any():
            logger.warning(f"{truth.places[images[rows.argmax()]]}: {problem} (entries like this: {rows.sum():,})")

    for name, boxes in truth.boxes.items():
        negative = (boxes[:, 2] < boxes[:, 0]) | (boxes[:, 3] < boxes[:, 1])
        warn(negative, f"the `{name}` of an entry has a negative width or height, so nothing can match it")
    x, y = np.fmax.reduce([boxes[:, :2] for boxes in truth.boxes.values()]).T
    warn(np.isnan(x), "an entry has no `vbox`, `fbox` or `hbox`, so it does not count")

    # An .odgt file states no sizes, so only its boxes can show that an image was read on its side.
    width, height = sizes[images].T
    outside = ~truth.ignored & ((x > width) | (y > height))
    outside_if_turned = ~truth.ignored & ((x > height) | (y > width))
    warn(
        outside & ~np.isin(images, images[outside_if_turned]),
        "a person lies outside the predictions' image, but inside it if turned; was it rotated (EXIF)?",
    )
