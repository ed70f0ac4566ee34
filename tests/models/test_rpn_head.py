import pytest
import torch
import torch.nn.functional as F
from mmdet.models.task_modules import DeltaXYWHBBoxCoder
from torch.testing import assert_close
from torchvision.ops import box_iou

from mmdet_darcnn.ops.boxes import PARTS
from mmdet_darcnn.ops.pyramid import Pyramid
from mmdet_darcnn.structures.batch import Targets
from tests.ops.test_matching import mmdets_owners
from tests.tiny import tiny_batch, tiny_model

SIZES = torch.tensor([[128.0, 96]])


def pyramid_for(head):
    maps = [torch.randn(1, 32, -(-96 // s), 128 // s, requires_grad=True) for s in head.strides]
    return Pyramid(maps, head.strides)


def test_the_sparse_loss_and_its_gradients_are_equation_1_on_the_dense_output():
    head = tiny_model(**{"model.train_cfg.rpn.sampler.num": 10**5}).rpn_head  # samples every anchor
    head.delta_means.normal_()
    pyramid, targets = pyramid_for(head), Targets.from_samples(tiny_batch(images=1)["data_samples"])
    expected = 0
    for branch, outputs in head(pyramid.maps, ["head", "body"]).items():
        anchors, people = head._grid(pyramid, branch).boxes, targets.pairs[0]
        owner = mmdets_owners(anchors, people[:, PARTS[branch]], 0.7, 0.3, 0.3)
        positive, counted = owner >= 0, owner >= -1
        assert positive.any()
        total = F.binary_cross_entropy_with_logits(outputs[0, counted, 0], positive[counted].float(), reduction="sum")
        for part in (0, 1):
            wanted = DeltaXYWHBBoxCoder().encode(anchors[positive], people[owner[positive], part])
            wanted -= head.delta_means[PARTS[branch], positive.nonzero()[:, 0] % 3, part]
            total += F.smooth_l1_loss(
                outputs[0, positive, 1 + 4 * part : 5 + 4 * part], wanted, beta=1 / 9, reduction="sum"
            )
        expected += total / counted.sum()
    found = sum(head.loss(pyramid, SIZES, targets).values())
    assert_close(found, expected)
    inputs = [*head.parameters(), *pyramid.maps]
    assert_close(torch.autograd.grad(found, inputs), torch.autograd.grad(expected, inputs), atol=1e-6, rtol=1e-3)


def test_first_proposals_have_the_shape_of_the_training_sets_people():
    model = tiny_model(**{"model.rpn_head.clip_boxes": False, "model.rpn_head.ratios": [1.0]})
    head = model.rpn_head
    head.fit_delta_means(torch.tensor([[[0.0, 0, 30, 80], [10, 0, 20, 10]]]))
    for predictor in head.predictors.values():
        predictor.weight.data.zero_()
    for branch, found in head.propose(pyramid_for(head), SIZES, ["head", "body"], model.test_cfg.rpn).items():
        body, skull = found.pairs[0, 0]
        side = skull[2] - skull[0]
        if branch == "head":
            assert_close((body - skull[:2].repeat(2)) / side, torch.tensor([-1.0, 0, 2, 8]))
        else:  # a square anchor of the body's area
            assert_close(side / (body[2] - body[0]), torch.tensor(10 / 2400**0.5))


@pytest.mark.parametrize("branch", ["head", "body"])
def test_proposals_are_suppressed_by_their_principal_part_and_stay_in_the_image(branch):
    model = tiny_model(**{"model.rpn_head.strides": [4], "model.test_cfg.rpn.nms.iou_threshold": 0.3})
    head = model.rpn_head
    head.fit_delta_means(torch.tensor([[[0.0, 0, 30, 80], [10, 0, 20, 10]]]))
    found = head.propose(pyramid_for(head), torch.tensor([[100.0, 70]]), [branch], model.test_cfg.rpn)[branch]
    pairs = found.pairs[found.valid]
    assert 1 < len(pairs) < 100
    assert box_iou(pairs[:, PARTS[branch]], pairs[:, PARTS[branch]]).triu(1).max() <= 0.3
    assert (pairs >= 0).all()
    assert (pairs <= torch.tensor([100, 70, 100, 70])).all()
