from random import Random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mmdet_darcnn.synthetic.canvas import OVERSAMPLING, Canvas, Sprite
from mmdet_darcnn.synthetic.figure import make_figure
from mmdet_darcnn.synthetic.shapes import Shape, rectangle

RED, GREEN, BLUE = (0, 0, 255), (0, 255, 0), (255, 0, 0)


def block(x, y, width, height, is_head=False):
    last = 1 / OVERSAMPLING
    return Shape(rectangle(x, y, x + width - last, y + height - last), RED, False, is_head)


def test_a_half_hidden_block_worked_out_by_hand():
    canvas = Canvas((40, 30))
    canvas.add(Sprite([block(0, 0, 15, 30)], 1), 0)
    person = Sprite([block(0, 0, 10, 40), block(4, 0, 4, 4, is_head=True)], 1)
    assert canvas.add(person, 10 + 10j, min_share=0.25) is None
    assert canvas.add(person, 100) is None
    assert canvas.add(person, 10 + 10j) == ((10, 10, 10, 40), (15, 10, 5, 20), (14, 10, 4, 4), 0.25, 0.75)


def extent(mask):
    rows, columns = np.nonzero(mask)
    return columns.min(), rows.min(), np.ptp(columns) + 1, np.ptp(rows) + 1


def picture(canvas):
    return canvas.finish(np.zeros((canvas.size[1] * OVERSAMPLING, canvas.size[0] * OVERSAMPLING, 3), np.uint8))


@given(seed=st.integers(0, 10**6), gap=st.floats(5, 30))
def test_boxes_are_those_of_the_finished_picture(seed, gap):
    rng = Random(seed)
    front = Sprite([shape._replace(colour=BLUE) for shape in make_figure(rng)], 60)
    back = Sprite([shape._replace(colour=GREEN if shape.is_head else RED) for shape in make_figure(rng)], 60)
    alone, together = Canvas((128, 96)), Canvas((128, 96))
    alone.add(back, 50 + gap + 85j)
    together.add(front, 50 + 88j)
    seen = together.add(back, 50 + gap + 85j)
    whole, shown = picture(alone), picture(together)
    assert seen.full == extent(whole.any(axis=2))
    assert seen.head == extent(whole[..., 1])
    assert seen.visible == extent(shown[..., 1:].any(axis=2))
    assert seen.visible_share == pytest.approx(shown[..., 1:].sum() / whole.sum(), abs=0.05)
