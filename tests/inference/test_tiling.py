import cv2
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from mmdet_darcnn import Detections
from mmdet_darcnn.inference.tiling import detect_in_tiles, tiles


def find_blobs(pixels):
    """Sees each white rectangle, or what is left of it, unless it is under a twentieth of the picture."""
    stats = cv2.connectedComponentsWithStats(np.ascontiguousarray(pixels))[2][1:, :4].astype(float)
    stats = stats[stats[:, 2:].max(1) >= max(pixels.shape) / 20]
    boxes = np.hstack([stats[:, :2], stats[:, :2] + stats[:, 2:]])
    return Detections(boxes, np.ones(len(boxes)), boxes * np.nan, np.full(len(boxes), np.nan), pixels.shape[::-1])


@given(st.integers(0, 10**6))
def test_each_person_is_found_once_and_whole_at_any_size_and_place(seed):
    random = np.random.default_rng(seed)
    pixels, expected = np.zeros((700, 1000), np.uint8), []
    for height in (400, 150, 60, *[12] * 20):
        x, y = random.integers(1001 - height // 2), random.integers(701 - height)
        if not pixels[max(y - 1, 0) : y + height + 1, max(x - 1, 0) : x + height // 2 + 1].any():
            pixels[y : y + height, x : x + height // 2] = 255
            expected.append([x, y, x + height // 2, y + height])
    assert len(find_blobs(pixels)) < len(expected)
    assert sorted(detect_in_tiles(pixels, 128, find_blobs).bodies.tolist()) == sorted(expected)


def test_an_image_that_fits_one_tile_is_seen_once():
    assert list(tiles((100, 80), 128)) == [(0, 0, 100, 80)]
