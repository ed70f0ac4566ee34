import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torchvision.ops import box_iou, nms

from mmdet_darcnn import joint_nms
from tests.tiny import random_boxes


def algorithm_1(bodies, heads, body_scores, head_scores, weight, body_limit, head_limit):
    body_overlap, head_overlap = box_iou(bodies, bodies).tolist(), box_iou(heads, heads).tolist()
    scores = (weight * body_scores + (1 - weight) * head_scores).tolist()
    left, result = list(range(len(bodies))), []
    while left:
        top = max(left, key=scores.__getitem__)
        left.remove(top)
        result.append(top)
        left = [i for i in left if not (head_overlap[top][i] > head_limit or body_overlap[top][i] > body_limit)]
    return result


@given(
    st.integers(0, 10**6),
    st.sampled_from([1, 2, 30, 256, 257, 700]),
    st.sampled_from([0, 0.5, 0.8, 1]),
    st.sampled_from([0.25, 0.5]),
    st.sampled_from([0.25, 0.5, 1]),
)
def test_it_is_the_papers_algorithm(seed, count, weight, body_limit, head_limit):
    torch.manual_seed(seed)
    # Whole pixels and one-digit scores, so that ties and IoUs right at the limit occur.
    boxes = random_boxes(count, 60, 10).round().double(), random_boxes(count, 60, 4, 12).round().double()
    arguments = (*boxes, *torch.rand(2, count).double().round(decimals=1), weight, body_limit, head_limit)
    assert joint_nms(*arguments).tolist() == algorithm_1(*arguments)


def test_with_heads_switched_off_it_is_plain_nms():
    torch.manual_seed(0)
    bodies, scores = random_boxes(3000, 300, 10), torch.rand(3000)
    assert torch.equal(joint_nms(bodies, bodies, scores, scores, 1, 0.5, 1), nms(bodies, scores, 0.5))


def test_a_pair_removed_for_its_head_no_longer_removes_a_body():
    """Two plain passes, bodies first, would lose the third pair."""
    bodies = [[0, 0, 10, 30], [20, 0, 30, 30], [21, 0, 31, 30]]
    heads = [[8, 0, 14, 6], [9, 0, 15, 6], [24, 0, 30, 6]]
    scores = np.array([0.9, 0.8, 0.7])
    assert joint_nms(bodies, heads, scores, scores).tolist() == [0, 2]


def test_half_precision_boxes_do_not_overflow():
    boxes = torch.tensor([[0, 0, 1000, 1000], [0, 0, 1000, 992]]).half()
    assert joint_nms(boxes, boxes, torch.tensor([0.5, 0.9]).half(), torch.ones(2).half()).tolist() == [1]


def test_nothing_in_gives_nothing_out():
    assert joint_nms(torch.zeros(0, 4), torch.zeros(0, 4), [], []).tolist() == []


def test_unequal_lengths_are_refused():
    with pytest.raises(ValueError, match=r"\(3, 4\), \(2, 4\)"):
        joint_nms(torch.ones(3, 4), torch.ones(2, 4), torch.ones(3), torch.ones(3))
