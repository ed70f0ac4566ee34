import pytest
import torch
from torch.testing import assert_close

from mmdet_darcnn.config import load_config
from mmdet_darcnn.errors import InputError
from tests.tiny import SHRINK, build, losses_of, tiny_batch, tiny_model


def baseline(**options):
    return build(load_config("faster-rcnn-body_r50_fpn_crowdhuman", options=SHRINK | options).model)


def test_in_fp32_the_losses_and_gradients_are_those_of_mmdets_heads():
    ours = baseline(**{"model.backbone.precision": "fp32"})
    stock = baseline(
        **{
            "model.backbone.precision": "fp32",
            "model.rpn_head.type": "RPNHead",
            "model.roi_head.bbox_head.type": "Shared2FCBBoxHead",
        }
    )
    stock.load_state_dict(ours.state_dict())
    results = []
    for model in (ours, stock):
        total, parts = model.parse_losses(losses_of(model, tiny_batch()))
        total.backward()
        results.append((dict(parts), {name: p.grad for name, p in model.named_parameters() if p.requires_grad}))
    assert results[0][1]["rpn_head.rpn_conv.weight"].abs().max() > 1e-3
    assert_close(*results, atol=1e-5, rtol=1e-3)


def test_bf16_features_give_fp32_boxes_and_scores():
    model = baseline(**{"model.backbone.precision": "bf16"}).eval()
    with torch.no_grad():
        assert model.extract_feat(torch.zeros(1, 3, 64, 64))[0].dtype == torch.bfloat16
        found = model.test_step(tiny_batch())[0].pred_instances
    assert found.bboxes.dtype == found.scores.dtype == torch.float32
    assert (found.scores != found.scores.bfloat16()).any()


def test_one_option_sets_the_precision_of_our_model_and_of_a_baseline():
    assert baseline(**{"model.precision": "bf16"}).backbone.precision == "bf16"
    with pytest.raises(InputError, match=r"set model\.precision"):
        tiny_model(**{"model.backbone.precision": "fp32"})


def test_a_second_convolution_is_refused():
    with pytest.raises(ValueError, match="num_convs must be 1"):
        baseline(**{"model.rpn_head.num_convs": 2})
