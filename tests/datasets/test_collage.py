import numpy as np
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


@given(st.integers(0, 10**6))
def test_boxes_stay_on_their_pixels_and_cut_heads_are_ignored(seed):
    np.random.seed(seed)
    collage = Collage(size=(320, 256), cells=[1, 2, 5], zoom=(0.7, 1.6))
    others = [photo(number + 1) for number, _ in enumerate(collage.get_indexes(range(9)))]
    result = collage(photo(0) | dict(mix_results=others))
    image, boxes = result["img"], result["gt_bboxes"]
    assert (image.shape, len(boxes)) == ((256, 320, 3), len(others) + 1)
    for number, ignored in enumerate(result["gt_ignore_flags"]):
        body, head = (np.argwhere((image[..., part] > 127) & (image[..., 2] == number))[:, ::-1] for part in (0, 1))
        if not ignored:
            for pixels, box in ((body, boxes.bodies[number]), (head, boxes.heads[number])):
                np.testing.assert_allclose([*pixels.min(0), *pixels.max(0) + 1], box, atol=1)
        elif len(head):  # a whole head is square
            assert np.ptp(head, 0).min() < 0.9 * np.ptp(head, 0).max() or len(body) < 4 * len(head)
