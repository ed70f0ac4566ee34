import math

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from mmdet_darcnn.models.suppression import JointNMS
from mmdet_darcnn.models.voting import VotingJointNMS
from tests.tiny import random_boxes

BODY, NEAR, FAR = [0, 0, 40, 100], [4, 0, 44, 100], [200, 0, 240, 100]
BESIDE = [10, 0, 50, 100]  # IoU 0.6 with BODY, where NEAR has 0.82
LEFT, RIGHT = [0, 0, 10, 10], [30, 0, 40, 10]


def people(*pairs, limit=10, **options):
    """From rows of body, head and their two scores."""
    boxes = torch.tensor([pair[:2] for pair in pairs], dtype=torch.float32)
    scores = torch.tensor([pair[2:] for pair in pairs])
    found = VotingJointNMS(**dict(body_weight=1, agreement_power=0) | options).select(boxes, scores, 0.01, limit)
    return [column.tolist() for column in found]


@pytest.mark.parametrize(("vote_iou", "left"), [(0.6, 1), (0.9, 0)])
def test_a_body_is_the_mean_of_its_cluster_by_score(vote_iou, left):
    bodies, scores, _, _ = people((BODY, LEFT, 0.9, 0.9), (NEAR, LEFT, 0.3, 0.9), vote_iou=vote_iou)
    assert bodies == [pytest.approx([left, 0, 40 + left, 100])]
    assert scores == pytest.approx([0.9])


def test_a_kept_pair_takes_the_best_head_of_its_cluster():
    _, _, heads, head_scores = people((BODY, LEFT, 0.9, 0.3), (BODY, RIGHT, 0.5, 0.8))
    assert (heads, head_scores) == ([pytest.approx(RIGHT)], pytest.approx([0.8]))


def test_but_not_the_head_of_another_kept_pair():
    _, _, heads, _ = people((BODY, LEFT, 0.9, 0.3), (FAR, RIGHT, 0.7, 0.8), (BODY, RIGHT, 0.5, 0.9))
    assert heads == [pytest.approx(LEFT), pytest.approx(RIGHT)]


@pytest.mark.parametrize(
    ("body", "options", "count"), [(BESIDE, {}, 2), (BESIDE, dict(distinct_score=0.95), 1), (NEAR, {}, 1)]
)
def test_two_sure_heads_keep_two_overlapping_bodies(body, options, count):
    assert len(people((BODY, LEFT, 0.9, 0.9), (body, RIGHT, 0.8, 0.9), **options)[0]) == count


def test_a_pair_that_its_cluster_agrees_with_overtakes_a_lone_one():
    bodies, scores, _, _ = people((FAR, RIGHT, 0.9, 0.9), *[(BODY, LEFT, 0.85, 0.9)] * 2, agreement_power=1)
    assert bodies == [pytest.approx(BODY), pytest.approx(FAR)]
    assert scores == pytest.approx([0.85 * 1.7 / 2, 0.9 * 0.9 / 1.2])


def test_an_unseen_head_is_not_reported_and_removes_nobody():
    pairs = (BODY, LEFT, 0.9, 0.9), (FAR, LEFT, 0.8, 0.03)
    bodies, _, heads, head_scores = people(*pairs)
    assert bodies == [pytest.approx(BODY), pytest.approx(FAR)]
    assert all(map(math.isnan, [*heads[1], head_scores[1]]))
    assert len(people(*pairs, seen_score=0.01)[0]) == len(people(*pairs, limit=1)[0]) == 1


def test_nobody():
    assert people((BODY, LEFT, 0.001, 0.001)) == [[]] * 4


@given(st.integers(0, 10**6))
def test_with_its_additions_off_it_keeps_the_bodies_of_joint_nms(seed):
    torch.manual_seed(seed)
    pairs, scores = torch.stack([random_boxes(200), random_boxes(200)], 1), torch.rand(200, 2)
    plain = VotingJointNMS(body_weight=0.8, seen_score=-1, distinct_score=1, vote_iou=0.9999, agreement_power=0)
    torch.testing.assert_close(*(nms.select(pairs, scores, 0.2, 90)[:2] for nms in (plain, JointNMS())))
