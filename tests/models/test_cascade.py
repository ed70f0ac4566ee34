import pytest
import torch

from mmdet_darcnn.config import load_config
from mmdet_darcnn.errors import InputError
from mmdet_darcnn.ops.pyramid import Pyramid
from tests.models.test_detector import every_gradient_is_finite
from tests.tiny import PLUS, losses_of, tiny_batch, tiny_model


@pytest.mark.parametrize("precision", ["fp32", "bf16"])
def test_both_stages_learn(precision):
    model = tiny_model(**PLUS | {"model.precision": precision})
    losses = losses_of(model, tiny_batch())
    assert min(losses["loss_body_box_2"], losses["loss_head_cls_2"]) > 0
    assert every_gradient_is_finite(model, losses)


@torch.no_grad()
def test_each_branch_proposes_and_each_stage_refines_and_scores():
    model = tiny_model(**PLUS | {"model.roi_head.clip_boxes": False, "model.test_cfg.rpn.max_per_img": 7})
    stages = model.roi_head
    for head, logit in ((stages.bbox_head, 0), (stages.second_head, 99)):
        for layer in (*head.scorers, *head.regressors):
            layer.weight.zero_()
            layer.bias[0] = logit if layer in head.scorers else 1  # a tenth of the width to the right
    pyramid = Pyramid(model.extract_feat(torch.randn(1, 3, 64, 64)), model.rpn_head.strides)
    sizes = torch.tensor([[64.0, 64]])
    proposals = model.propose(pyramid, sizes)
    pairs, scores = stages.score(pyramid, proposals, sizes)
    widths = proposals.pairs[..., 2] - proposals.pairs[..., 0]
    torch.testing.assert_close(pairs[..., 0], proposals.pairs[..., 0] + 0.2 * widths)
    assert scores.tolist() == [[[0.75, 0.75]] * 14]


@pytest.mark.parametrize("branches", [[], ["foot"], ["head", "head"]])
def test_branches_must_exist(branches):
    with pytest.raises(InputError, match="branches"):
        tiny_model(**{"model.branches": branches})


def test_the_small_plus_config_is_the_large_one_at_the_small_recipe():
    small, large = (load_config(f"darcnn-plus_{name}") for name in ("r18_fpn_small", "r50_fpn_crowdhuman"))
    assert small.train_dataloader.dataset.pipeline[3:] == large.train_dataloader.dataset.pipeline[3:]
    for pick in (
        lambda model: (model.branches, model.roi_head.type, model.roi_head.soft_labels),
        lambda model: (model.train_cfg.rcnn.assigner, model.test_cfg.rcnn),
    ):
        assert pick(small.model) == pick(large.model)
