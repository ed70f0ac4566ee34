"""Whether an image's boxes were drawn on it as it is displayed, or as it is stored.

Cameras store a turned picture with an EXIF tag that says how to show it. We apply the tag, as OpenCV and so
CrowdHuman's reference code do, but some labelling tools do not.
"""

from dataclasses import dataclass

import numpy as np

# Labellers let a visible box or a head stray a little past the edge.
_SLACK = 1.05


@dataclass(frozen=True)
class Header:
    """What an image file says about itself before its pixels."""

    stored_size: tuple[int, int]
    orientation: int  # EXIF's: 1 is upright, 2 to 4 keep the sides, 5 to 8 swap them
    is_jpeg: bool

    @property
    def size(self) -> tuple[int, int]:
        """Width and height as displayed."""
        width, height = self.stored_size
        return (height, width) if self.orientation >= 5 else (width, height)


def frame_of_boxes(header: Header, stated_size: np.ndarray | None, points: np.ndarray) -> str:
    """Say which frame the annotations are in: "displayed", "stored", "other" or "unknown".

    `stated_size` is the annotation file's width and height, if it has them, and `points` (P, 2) are corners
    that should lie in the image; NaN rows count for nothing.
    """
    turned = header.size != header.stored_size
    if stated_size is not None:
        if tuple(stated_size) != header.size:
            return "stored" if tuple(stated_size) == header.stored_size else "other"
        if turned:
            return "displayed"
    if header.orientation == 1 or np.isnan(points).all():
        return "displayed"
    out_of_displayed, out_of_stored = (
        int((points > np.multiply(size, _SLACK)).any(axis=1).sum()) for size in (header.size, header.stored_size)
    )
    if out_of_stored > out_of_displayed:
        return "displayed"
    # Refusing takes proof: boxes that fit neither frame are only bad boxes.
    return "stored" if out_of_displayed and not out_of_stored else "unknown"
