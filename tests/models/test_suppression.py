import pytest
import torch

from mmdet_darcnn.models.suppression import JointNMS, SeparateNMS

# The first two share a body, and the last two a head.
BODIES = [[0.0, 0, 10, 30], [1, 0, 11, 30], [50, 0, 60, 30]]
HEADS = [[0.0, 0, 4, 4], [20, 0, 24, 4], [20, 0, 24, 4.5]]
PAIRS = torch.tensor([BODIES, HEADS]).transpose(0, 1)
SCORES = torch.tensor([[0.9, 0.1], [0.8, 0.9], [0.5, 0.6]])


def test_the_blend_ranks_pairs_and_heads_keep_their_own_score():
    found = JointNMS()(PAIRS, SCORES, 0.01, 10)
    assert found.bboxes.tolist() == [BODIES[1]]
    assert found.scores.tolist() == pytest.approx([0.82])
    assert found.head_scores.tolist() == pytest.approx([0.9])


@pytest.mark.parametrize(
    ("options", "threshold", "limit", "kept"),
    [
        (dict(body_weight=1), 0.01, 10, [0, 2]),
        (dict(body_weight=1), 0.6, 10, [0]),
        (dict(body_weight=1), 0.01, 1, [0]),
        (dict(body_iou=0.9), 0.01, 10, [1, 0]),
        (dict(head_iou=0.9), 0.01, 10, [1, 2]),
    ],
)
def test_options(options, threshold, limit, kept):
    assert JointNMS(**options)(PAIRS, SCORES, threshold, limit).bboxes.tolist() == [BODIES[i] for i in kept]


def test_separate_nms_keeps_each_part_on_its_own():
    found = SeparateNMS()(PAIRS, SCORES, 0.01, 10)
    assert found.scores.nan_to_num(-1).tolist() == pytest.approx([0.9, 0.5, -1])
    assert found.head_scores.nan_to_num(-1).tolist() == pytest.approx([0.1, -1, 0.9])
    assert found.bboxes.isnan().all(1).tolist() == [False, False, True]
    assert not SeparateNMS(iou_threshold=0.95)(PAIRS, SCORES, 0.01, 10).scores.isnan().any()
