import torch
from hypothesis import given
from hypothesis import strategies as st
from mmdet.models.task_modules import DeltaXYWHBBoxCoder
from torch.testing import assert_close
from torchvision.ops import box_iou

from mmdet_darcnn.ops.boxes import clip, decode, encode, ioa, iou
from tests.tiny import random_boxes


@given(st.integers(0, 10**6))
def test_coding_is_mmdets_and_decoding_undoes_it(seed):
    torch.manual_seed(seed)
    boxes, references = random_boxes(20), random_boxes(20)
    deltas = encode(boxes, references)
    assert_close(deltas, DeltaXYWHBBoxCoder().encode(references, boxes), atol=1e-4, rtol=1e-4)
    assert_close(decode(deltas, references), boxes, atol=1e-3, rtol=0)


@given(st.integers(0, 10**6))
def test_iou_is_torchvisions(seed):
    torch.manual_seed(seed)
    a, b = random_boxes(15), random_boxes(9)
    assert_close(iou(a[:, None], b), box_iou(a, b))


def test_ioa_is_the_first_boxs_share():
    assert ioa(torch.tensor([0.0, 0, 4, 2]), torch.tensor([3.0, 0, 100, 100])) == 0.25


def test_empty_boxes_and_wild_deltas_stay_finite():
    empty, box = torch.zeros(4), torch.tensor([0.0, 0, 10, 10])
    for values in encode(empty, box), encode(box, empty), iou(empty, empty), decode(torch.full((4,), 1e3), box):
        assert values.isfinite().all()


def test_each_image_clips_to_its_own_size():
    boxes = torch.tensor([-5.0, -5, 50, 50]).expand(2, 1, 2, 4)
    clipped = clip(boxes, torch.tensor([[40.0, 30], [20, 60]]))
    assert clipped[:, 0, 1].tolist() == [[0, 0, 40, 30], [0, 0, 20, 50]]
