"""Gathering decoded boxes into arrays as a file is read, so that its records need not stay in memory."""

import math
import struct
from collections.abc import Sequence
from itertools import starmap

import numpy as np

from mmdet_darcnn.errors import InputError
from mmdet_darcnn.formats import limits

_ABSENT = (math.nan,) * 4
_pack = struct.Struct("4d").pack


class BoxColumn:
    """A growing column of `[x, y, w, h]` boxes, any of which may be absent."""

    def __init__(self) -> None:
        self._bytes = bytearray()

    def extend(self, boxes: Sequence[Sequence[float] | None]) -> None:
        self._bytes += b"".join(starmap(_pack, [box or _ABSENT for box in boxes]))

    def finish(self) -> np.ndarray:
        """Hand the boxes over as (N, 4) corners."""
        boxes = np.frombuffer(self._bytes).reshape(-1, 4)
        self._bytes = bytearray()
        boxes[:, 2:] += boxes[:, :2]
        return boxes


def check_box_count(count: int, place: str) -> None:
    if count > limits.MAX_BOXES_PER_IMAGE:
        raise InputError(f"{place}: {count:,} boxes in one image are over the limit of {limits.MAX_BOXES_PER_IMAGE:,}")
