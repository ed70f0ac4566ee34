import math

import pytest
import torch

from mmdet_darcnn.baselines.repulsion import rep_box, rep_gt, smooth_ln
from mmdet_darcnn.config import load_config
from tests.tiny import SHRINK, build, losses_of, tiny_batch

PEOPLE = torch.tensor([[0.0, 0, 10, 10], [8, 0, 18, 10], [50, 0, 60, 10]])


def test_smooth_ln_turns_linear_at_sigma():
    found = smooth_ln(torch.tensor([0, 0.25, 0.5, 1]), 0.5)
    assert found.tolist() == pytest.approx([0, -math.log(0.75), math.log(2), math.log(2) + 1])


def test_rep_gt_charges_the_share_of_the_neighbour_that_is_covered():
    boxes = torch.tensor([[0.0, 0, 13, 10], [0, 0, 60, 10]])
    found = rep_gt(boxes, PEOPLE[[0, 2]], torch.tensor([0, 2]), PEOPLE, 0.9)
    assert found.tolist() == pytest.approx([math.log(2), 0])  # the second proposal touches no neighbour


def test_rep_box_averages_over_overlapping_boxes_of_different_people():
    assert rep_box(PEOPLE[[0, 0, 1, 2]], torch.tensor([0, 0, 1, 2]), 0.5) == pytest.approx(-math.log(1 - 2 / 18))


def test_the_head_adds_both_weighted_terms():
    found = []
    for weight in (0.5, 1.0):
        options = SHRINK | {"model.roi_head.gt_weight": weight, "model.roi_head.box_weight": 2 * weight}
        found.append(
            losses_of(
                build(load_config("faster-rcnn-body-repulsion_r50_fpn_crowdhuman", options=options).model),
                tiny_batch(12),
            )
        )
    for key in ("loss_rep_gt", "loss_rep_box"):
        assert found[0][key] > 0
        assert found[0][key].requires_grad
        torch.testing.assert_close(found[1][key], 2 * found[0][key])
