import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from mmdet.models.task_modules import AnchorGenerator, MaxIoUAssigner
from mmengine.structures import InstanceData
from torchvision.ops import box_iou

from mmdet_darcnn.ops.anchors import anchor_grid
from mmdet_darcnn.ops.matching import UNDECIDED, best_match, match_anchors, match_boxes
from tests.tiny import random_boxes

STRIDES, RATIOS = (4, 8, 16, 32, 64), (0.5, 1.0, 2.0)
SIZES = tuple((192 // stride, 320 // stride) for stride in STRIDES)


def mmdets_owners(boxes, people, positive, negative, forced):
    assigner = MaxIoUAssigner(positive, negative, forced or 0.0, match_low_quality=forced is not None)
    truth = InstanceData(bboxes=people, labels=torch.zeros(len(people), dtype=torch.long))
    return assigner.assign(InstanceData(priors=boxes), truth).gt_inds - 1


@pytest.mark.parametrize("scale", [4, 8])
def test_anchors_are_mmdets(scale):
    theirs = torch.cat(AnchorGenerator(STRIDES, RATIOS, [scale]).grid_priors(SIZES, device="cpu"))
    assert torch.equal(anchor_grid(SIZES, STRIDES, scale, RATIOS, torch.device("cpu")).boxes, theirs)


@given(
    st.integers(0, 10**6),
    st.sampled_from([4, 8]),
    st.sampled_from([(0.7, 0.3, 0.3), (0.5, 0.4, 0.2), (0.6, 0.5, 0.5)]),
    st.booleans(),
)
def test_visiting_only_nearby_anchors_gives_mmdets_assignment(seed, scale, thresholds, whole_pixels):
    torch.manual_seed(seed)
    grid = anchor_grid(SIZES, STRIDES, scale, RATIOS, torch.device("cpu"))
    people = random_boxes(160, 340, 4, 700).view(2, 80, 4) - 30  # some leave the image, some dwarf it
    people = people.round() if whole_pixels else people
    valid = torch.rand(2, 80) < torch.tensor([[0.9], [0.1]])
    inside = grid.inside(torch.tensor([[320.0, 192], [201, 150]]))
    names = dict(zip(("positive_iou", "negative_iou", "forced_iou"), thresholds, strict=True))
    owners = match_anchors(grid, people, valid, inside, **names)
    for owner, boxes, real, counted in zip(owners, people, valid, inside, strict=True):
        expected = mmdets_owners(grid.boxes[counted], boxes[real], *thresholds)
        numbers = torch.cat([real.nonzero()[:, 0], torch.tensor([-2, -1])])
        assert torch.equal(owner[counted], numbers[expected])
        assert (owner[~counted] == UNDECIDED).all()


@given(
    st.integers(0, 10**6), st.sampled_from([0, 1, 40]), st.sampled_from([50, 20000]), st.sampled_from([None, 0.0, 0.3])
)
def test_matching_any_boxes_gives_mmdets_assignment(seed, people, count, forced):
    torch.manual_seed(seed)
    boxes, targets = random_boxes(count).round(), random_boxes(people).round()
    owner, _ = match_boxes(boxes, targets, positive_iou=0.6, negative_iou=0.3, forced_iou=forced)
    assert torch.equal(owner, mmdets_owners(boxes, targets, 0.6, 0.3, forced))


def test_best_match_sees_only_valid_targets_of_its_group():
    torch.manual_seed(0)
    boxes, targets, valid = random_boxes(900), random_boxes(700), torch.rand(700) < 0.7
    mine, theirs = torch.randint(3, (900,)), torch.randint(3, (700,))
    best, index = best_match(boxes[None], targets[None], valid[None], groups=(mine[None], theirs[None]))
    expected = (box_iou(boxes, targets) * valid * (mine[:, None] == theirs)).max(1)
    torch.testing.assert_close(best[0], expected.values)
    assert torch.equal(index[0], expected.indices)
