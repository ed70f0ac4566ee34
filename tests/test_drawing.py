import numpy as np
import pytest
from PIL import Image

from mmdet_darcnn.drawing import draw_pairs, write_image
from mmdet_darcnn.errors import InputError

NONE = np.zeros((0, 4))
BODIES = np.array([[10, 10, 50, 90], [60, 10, 90, 90]])
HEADS = np.array([[20, 15, 40, 35], [np.nan] * 4])


def black(side=100):
    return np.zeros((side, side, 3), np.uint8)


def test_a_pair_shares_a_colour_that_the_next_lacks():
    image = black()
    drawn = draw_pairs(image, BODIES, HEADS)
    assert tuple(drawn[50, 10]) == tuple(drawn[25, 20]) != tuple(drawn[50, 60])
    # Three outlines, and nothing for the absent head.
    assert drawn.any(axis=2).sum() == 2 * (39 + 79) + 2 * (19 + 19) + 2 * (29 + 79)
    assert not image.any()


def test_lines_widen_with_the_image():
    small, large = (draw_pairs(black(side), BODIES, HEADS)[50, :30].any(axis=1).sum() for side in (100, 2000))
    assert small == 1 < large


def test_scores_and_ignore_regions_are_drawn():
    low, high = (draw_pairs(black(), BODIES, HEADS, np.array([score, 0.5])) for score in (0.11, 0.88))
    assert (low != high)[:, :50].any()
    assert (low == high)[:, 60:].all()
    crossed = draw_pairs(black(), NONE, NONE, ignore_regions=np.array([[0, 0, 41, 41], [np.nan] * 4]))
    assert crossed[20, 20].all()
    assert not crossed[45:].any()


def test_a_box_far_outside_is_harmless():
    assert not draw_pairs(black(), np.array([[-1e30, -np.inf, 1e30, np.inf]]), HEADS[1:]).any()


def test_write_image_writes_bgr_or_nothing(tmp_path):
    write_image(tmp_path / "new/人.png", np.full((2, 3, 3), (1, 2, 3), np.uint8))
    with Image.open(tmp_path / "new/人.png") as image:
        assert (image.size, image.getpixel((0, 0))) == ((3, 2), (3, 2, 1))
    with pytest.raises(InputError, match=r"a\.doc"):
        write_image(tmp_path / "a.doc", black())
    assert [path.name for path in tmp_path.iterdir()] == ["new"]
