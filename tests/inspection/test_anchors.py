import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from pycocotools.mask import iou

from mmdet_darcnn.inspection.anchors import best_anchor_ious


@given(st.tuples(*[st.floats(-40, 130)] * 2, *[st.floats(1, 400)] * 2), st.sampled_from([4, 8]))
@example((0, 0, 32, 32), 8)
def test_the_best_iou_is_that_of_a_search_over_every_anchor(box, scale):
    anchors = [
        [x - width / 2, y - width * ratio / 2, width, width * ratio]
        for stride in (4, 8, 16, 32, 64)
        for ratio in (0.5, 1, 2)
        for width in [stride * scale / ratio**0.5]
        for x in range(0, 130, stride)
        for y in range(0, 70, stride)
    ]
    x, y, width, height = box
    best = best_anchor_ious(np.array([[x, y, x + width, y + height]]), np.array([[130, 70]]), scale)
    assert best[0] == pytest.approx(iou(np.array(anchors), np.array([box], float), [0]).max())
