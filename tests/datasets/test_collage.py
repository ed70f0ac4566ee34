import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mmdet_darcnn.datasets.collage import Collage
from mmdet_darcnn.structures.paired_boxes import PairedBoxes


def photo(number):
    """One person, whose body is painted in the first channel and whose head in the second."""
    image = np.zeros((150, 200, 3), np.uint8)
    image[20:140, 10:90, 0] = image[20:60, 30:70, 1] = 255
    image[..., 2] = number
    boxes = PairedBoxes(np.array([[10, 20, 90, 140, 30, 20, 70, 60, 1]], np.float32))
    return dict(img=image, gt_bboxes=boxes, gt_ignore_flags=np.array([False]))


@given(st.integers(0, 10**6), st.sampled_from([1, 2, 5]), st.sampled_from([(320, 256), None]))
def test_boxes_stay_on_their_pixels_and_cut_heads_are_ignored(seed, cells, size):
    np.random.seed(seed)
    collage = Collage(size=size, cells=[cells], zoom=(0.7, 1.6))
    collage.draw = map(photo, range(1, cells)).__next__
    result = collage(photo(0))
    image, boxes = result["img"], result["gt_bboxes"]
    assert (image.shape, len(boxes)) == ((256, 320, 3) if size else (150, 200, 3), cells)
    for number, ignored in enumerate(result["gt_ignore_flags"]):
        body, head = (np.argwhere((image[..., part] > 127) & (image[..., 2] == number))[:, ::-1] for part in (0, 1))
        if not ignored:
            for pixels, box in ((body, boxes.bodies[number]), (head, boxes.heads[number])):
                np.testing.assert_allclose([*pixels.min(0), *pixels.max(0) + 1], box, atol=1)
        elif len(head):  # a whole head is square
            assert np.ptp(head, 0).min() < 0.9 * np.ptp(head, 0).max() or len(body) < 4 * len(head)


def test_outside_a_data_set_it_says_where_it_belongs():
    with pytest.raises(TypeError, match="own pipeline"):
        Collage(cells=[2], zoom=(1, 1))(photo(0))
