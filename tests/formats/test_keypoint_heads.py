import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pycocotools.mask import iou

from mmdet_darcnn.formats.keypoint_heads import estimate_heads

# An adult in centimetres, crown at the origin: a head 23 high, 16 wide from the front and 20 from the side.
FRONT = {0: (0, 15), 1: (3.2, 11.5), 2: (-3.2, 11.5), 3: (7.7, 13), 4: (-7.7, 13), 5: (17, 33), 6: (-17, 33)}
BODY = np.array([[-40.0, -5, 40, 170]])
VIEWS = {
    "front": (17, FRONT, [-8, 0, 16, 23]),
    "face alone": (17, {k: FRONT[k] for k in range(3)}, [-8, 0, 16, 23]),
    "behind": (17, {k: FRONT[k] for k in range(3, 7)}, [-8, 0, 16, 23]),
    "profile": (17, {0: (11, 15), 2: (8, 11.5), 4: (-1, 13), 6: (-3, 33)}, [-9, 0, 20, 23]),
    "crown and neck": (14, {12: (0, 2), 13: (0, 25)}, [-8, 0, 16, 23]),
    "lying": (14, {12: (2, 50), 13: (25, 50)}, [0, 42, 23, 16]),
}


def keypoints(count, points):
    array = np.zeros((1, count, 3))
    for index, point in points.items():
        array[0, index] = (*point, 2)
    return array


@pytest.mark.parametrize("view", VIEWS)
def test_an_average_adult(view):
    count, points, head = VIEWS[view]
    x1, y1, x2, y2 = estimate_heads(keypoints(count, points), BODY)[0]
    assert iou([[x1, y1, x2 - x1, y2 - y1]], [head], [0]) > 0.65


@given(st.sampled_from(list(VIEWS)), st.floats(0.1, 10), st.floats(-500, 500))
def test_heads_move_and_scale_with_the_person(view, scale, shift):
    points = keypoints(*VIEWS[view][:2])
    moved = points * (scale, scale, 1) + (shift, shift, 0)
    expected = estimate_heads(points, BODY) * scale + shift
    np.testing.assert_allclose(estimate_heads(moved, BODY * scale + shift), expected, atol=1e-6)


@pytest.mark.parametrize(
    ("count", "points"),
    [
        (17, {0: (0, 15)}),
        (17, {5: (17, 33), 6: (-17, 33)}),
        (14, {12: (0, 2)}),
        (14, {12: (0, 2), 13: (0, 2)}),
    ],
)
@pytest.mark.filterwarnings("error")
def test_too_few_points_give_no_head(count, points):
    assert np.isnan(estimate_heads(keypoints(count, points), BODY)).all()


def test_the_body_bounds_the_head_or_shows_it_hidden():
    assert estimate_heads(keypoints(17, FRONT), np.array([[-40.0, 4, 40, 170]]))[0, 1] == 4
    assert np.isnan(estimate_heads(keypoints(17, FRONT), np.array([[-40.0, 20, 40, 170]]))).all()
