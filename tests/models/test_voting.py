import math

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torchvision.ops import nms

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


def test_a_head_is_the_mean_of_its_likes_with_the_best_of_their_scores():
    _, _, heads, head_scores = people((BODY, LEFT, 0.9, 0.2), (FAR, [2, 0, 12, 10], 0.5, 0.6))
    assert (heads, head_scores) == ([pytest.approx([1.5, 0, 11.5, 10])], pytest.approx([0.6]))


@pytest.mark.parametrize(("body", "score"), [(BESIDE, 0.5 * 0.7 * 0.8), (NEAR, 0.5 * 0.7 * 4 / 11), (BODY, 0)])
def test_a_covered_body_with_its_own_head_scores_the_less_the_more_it_is_covered(body, score):
    bodies, scores, heads, head_scores = people((BODY, LEFT, 0.9, 0.9), (body, RIGHT, 0.5, 0.7))
    assert (bodies, heads) == ([pytest.approx(BODY), pytest.approx(body)], [LEFT, pytest.approx(RIGHT)])
    assert (scores, head_scores) == (pytest.approx([0.9, score]), pytest.approx([0.9, 0.7]))


def test_but_not_if_that_head_has_another_body_or_is_unseen():
    first, second = (BODY, LEFT, 0.9, 0.9), (BESIDE, RIGHT, 0.5, 0.7)
    assert people(first, second, (FAR, RIGHT, 0.2, 0.7))[0] == [pytest.approx(BODY), pytest.approx(FAR)]
    assert len(people(first, second, seen_score=0.8)[0]) == 1


@pytest.mark.parametrize(("distinct_score", "left"), [(0.6, 0), (0.8, 1)])
def test_a_neighbour_with_a_sure_head_does_not_move_a_body(distinct_score, left):
    bodies = people((BODY, LEFT, 0.9, 0.9), (NEAR, RIGHT, 0.3, 0.7), distinct_score=distinct_score)[0]
    assert bodies[0] == pytest.approx([left, 0, 40 + left, 100])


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


def box_iou(a, b):
    shared = np.prod(np.clip(np.minimum(a[2:], b[2:]) - np.maximum(a[:2], b[:2]), 0, None))
    return shared / (np.prod(a[2:] - a[:2]) + np.prod(b[2:] - b[:2]) - shared)


def literal_vote(boxes, scores, voters, close):
    mean = np.average(boxes[close], 0, scores[close])
    return mean, (sum(scores[j] * box_iou(mean, boxes[j]) for j in voters) / (scores[voters].sum() + 0.3)) ** 0.5


def literal_people(bodies, heads, body_scores, head_scores):
    """One pair at a time, with the default settings and a score threshold of 0.2."""
    blend = 0.8 * body_scores + 0.2 * head_scores
    live = [i for i in np.argsort(-blend) if blend[i] > 0.2]
    leader = {}
    for i in sorted(live, key=lambda i: -head_scores[i]):
        alike = [j for j in leader if leader[j] == j and head_scores[i] > 0.05 and box_iou(heads[i], heads[j]) > 0.5]
        leader[i] = alike[0] if alike else i
    ranks = {}
    for i in live:
        if not any(leader[i] == leader[j] or box_iou(bodies[i], bodies[j]) > 0.5 for j in ranks):
            ranks[i] = blend[i]
    kept = list(ranks)
    for i in live:
        if head_scores[i] > 0.05 and all(leader[i] != leader[j] for j in ranks):
            ranks[i] = blend[i] * head_scores[i] * min(2 - 2 * box_iou(bodies[i], bodies[j]) for j in kept)
    rows = []
    for i, rank in ranks.items():
        own = [j for j in live if leader[j] == leader[i]]
        voters = [j for j in live if j in own or (head_scores[j] <= 0.6 and box_iou(bodies[i], bodies[j]) > 0.5)]
        close = [j for j in voters if box_iou(bodies[i], bodies[j]) >= 0.75]
        body, body_trust = literal_vote(bodies, body_scores, voters, close)
        head, head_trust = literal_vote(heads, head_scores, own, own)
        head_row = [*head, head_scores[leader[i]] * head_trust] if head_scores[i] > 0.05 else [np.nan] * 5
        rows.append([*body, rank * body_trust, *head_row])
    return sorted(rows, key=lambda row: -row[4])


def crowded_pairs(seed):
    torch.manual_seed(seed)
    parts = [random_boxes(8, 40).double()[torch.randint(8, (50,))] for _ in ("body", "head")]
    return torch.stack(parts, 1) + torch.rand(50, 2, 4) * torch.tensor([-3, -3, 3, 3]), torch.rand(50, 2).double() ** 2


@given(st.integers(0, 10**6))
def test_it_equals_the_literal_algorithm(seed):
    pairs, scores = crowded_pairs(seed)
    expected = literal_people(*pairs.transpose(0, 1).numpy(), *scores.T.numpy())
    np.testing.assert_allclose(torch.column_stack(VotingJointNMS().select(pairs, scores, 0.2, 99)), expected, 1e-6)


@given(st.integers(0, 10**6))
def test_the_heads_are_those_of_plain_nms(seed):
    pairs, scores = crowded_pairs(seed)
    found = VotingJointNMS(seen_score=0, agreement_power=0).select(pairs, scores, 0, 99)[3]
    assert sorted(found.tolist(), reverse=True) == scores[nms(pairs[:, 1], scores[:, 1], 0.5), 1].tolist()


@given(st.integers(0, 10**6))
def test_with_no_head_seen_the_bodies_are_those_of_plain_nms(seed):
    pairs, scores = crowded_pairs(seed)
    vote = VotingJointNMS(body_weight=1, seen_score=1, distinct_score=1, vote_iou=1, agreement_power=0)
    bodies, found, heads, _ = vote.select(pairs, scores, 0, 99)
    kept = nms(pairs[:, 0], scores[:, 0], 0.5)
    torch.testing.assert_close((bodies, found), (pairs[kept, 0], scores[kept, 0]))
    assert heads.isnan().all()
