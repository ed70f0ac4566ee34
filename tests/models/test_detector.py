import copy

import pytest
import torch
from mmdet.registry import MODELS
from mmengine.optim import build_optim_wrapper
from torch.testing import assert_close
from torch.utils._python_dispatch import TorchDispatchMode

from mmdet_darcnn.config import load_config
from mmdet_darcnn.errors import InputError
from mmdet_darcnn.ops.pyramid import Pyramid
from mmdet_darcnn.structures.batch import Targets, image_sizes
from tests.tiny import PLUS, losses_of, tiny_batch, tiny_model

# With room for every anchor and proposal, chance plays no part.
EVERYTHING = {
    "model.train_cfg.rpn.sampler.num": 10**5,
    "model.train_cfg.rcnn.sampler.num": 10**4,
    "model.train_cfg.rpn_proposal.max_per_img": 10**4,
}


def every_gradient_is_finite(model, losses):
    model.parse_losses(losses)[0].backward()
    return all(p.grad is not None and p.grad.isfinite().all() for p in model.parameters())


def test_padding_of_people_and_regions_changes_no_loss():
    model, batch = tiny_model(**EVERYTHING), tiny_batch()
    before = losses_of(model, copy.deepcopy(batch))
    for sample in batch["data_samples"]:
        for name in ("gt_instances", "ignored_instances"):
            real = getattr(sample, name)
            padding = type(real)(bboxes=torch.zeros(5, 4), head_bboxes=torch.zeros(5, 4), labels=torch.zeros(5).long())
            setattr(sample, name, real.cat([padding, real, padding]))
    assert before["loss_body_box"] > 0
    assert_close(losses_of(model, batch), before)


def test_padding_of_the_image_changes_no_loss():
    """From the features on: a convolution itself does see what lies beyond the border."""
    model, samples = tiny_model(**EVERYTHING), tiny_batch(size=(128, 128))["data_samples"]
    strides = model.rpn_head.strides
    maps = [torch.randn(2, 32, 128 // stride, 128 // stride) for stride in strides]
    for level in maps[:4]:  # RoIAlign repeats the last cell, but would blend it with the padding
        level[..., -1] = level[..., -1, :] = 0
    sizes, targets = image_sizes(samples, maps[0].device), Targets.from_samples(samples)
    results = []
    for more in (0, 3):
        pyramid = Pyramid([torch.nn.functional.pad(level, (0, more, 0, more)) for level in maps], strides)
        proposals = model.rpn_head.propose(pyramid, sizes, ["head", "body"], model.train_cfg.rpn_proposal)
        second = model.roi_head.loss(pyramid, proposals["head"], proposals["body"], targets, sizes)
        results.append(model.rpn_head.loss(pyramid, sizes, targets) | second)
    assert_close(*results)


@pytest.mark.parametrize("case", ["empty", "all ignored", "no heads"])
def test_images_with_nothing_to_learn_give_every_weight_a_finite_gradient(case):
    """A weight left without one would make DDP wait for ever."""
    model, batch = tiny_model(), tiny_batch()
    for sample in batch["data_samples"]:
        if case == "all ignored":
            everywhere = torch.tensor([[0.0, 0, 128, 96]])
            sample.ignored_instances = type(sample.gt_instances)(bboxes=everywhere, head_bboxes=everywhere)
        if case == "no heads":
            sample.gt_instances.head_bboxes.zero_()
        else:
            sample.gt_instances = sample.gt_instances[:0]
    losses = losses_of(model, batch)
    assert losses["loss_head_box"] == 0
    assert (losses["loss_body_cls"] == 0) == (case == "all ignored")
    assert every_gradient_is_finite(model, losses)


def test_bf16_keeps_geometry_and_scores_in_fp32():
    model, exact = tiny_model(**{"model.precision": "bf16"} | EVERYTHING), tiny_model(**EVERYTHING)
    losses, expected = losses_of(model, tiny_batch()), losses_of(exact, tiny_batch())
    assert every_gradient_is_finite(model, losses)
    for key in ("loss_rpn_hb_cls", "loss_rpn_bh_head", "loss_body_cls"):
        assert losses[key] != expected[key]
        assert_close(losses[key], expected[key], atol=0, rtol=0.1)
    with torch.no_grad():
        found = model.eval().test_step(tiny_batch())[0].pred_instances
    for values in (found.bboxes, found.scores, found.head_bboxes, found.head_scores):
        assert values.dtype == torch.float32
        assert not torch.equal(values, values.bfloat16().float())


@torch.no_grad()
def test_detections_are_scaled_back_to_the_original_image():
    model, batch = tiny_model().eval(), tiny_batch(images=1)
    plain = model.test_step(copy.deepcopy(batch))[0].pred_instances
    batch["data_samples"][0].set_metainfo(dict(scale_factor=(0.5, 0.25)))
    scaled = model.test_step(batch)[0].pred_instances
    assert len(plain)
    assert_close(scaled.bboxes, plain.bboxes * torch.tensor([2, 4, 2, 4]))
    assert_close(scaled.head_bboxes, plain.head_bboxes * torch.tensor([2, 4, 2, 4]))


def test_tensor_mode_gives_the_second_stages_raw_outputs():
    model = tiny_model()
    logits, deltas = model(**model.data_preprocessor(tiny_batch()))
    assert (logits.shape, deltas.shape) == ((2, 100, 2), (2, 100, 2, 4))


def test_without_the_body_branch_crossover_must_be_off():
    alone = {"model.rpn_head.anchor_scales.body": None}
    with pytest.raises(ValueError, match="crossover needs the body-head branch"):
        losses_of(tiny_model(**alone), tiny_batch())
    model = tiny_model(**alone, **{"model.train_cfg.rcnn.assigner.crossover_iou_thr": None})
    assert every_gradient_is_finite(model, losses_of(model, tiny_batch()))


class HostSyncs(TorchDispatchMode):
    """Records the ops whose result, or its shape, the host would have to wait for on a GPU."""

    def __init__(self):
        super().__init__()
        self.seen = []

    def __torch_dispatch__(self, op, types, args=(), kwargs=None):
        name = op.overloadpacket.__name__
        if name.startswith("index") and isinstance(args[1], list | tuple):
            waits = any(index is not None and index.dtype == torch.bool for index in args[1])
        else:
            waits = name == "grouped_nms" or bool(
                {torch.Tag.data_dependent_output, torch.Tag.dynamic_output_shape} & set(op.tags)
            )
        if waits:
            self.seen.append(name)
        return op(*args, **(kwargs or {}))


@pytest.mark.parametrize("options", [{}, PLUS], ids=["paper", "plus"])
def test_a_training_step_waits_for_the_device_only_in_proposal_nms(monkeypatch, options):
    monkeypatch.setattr("mmdet_darcnn.models.conv.X86_SIMD", False)
    model, batch = tiny_model(**options), tiny_batch(images=3)
    optimizer = build_optim_wrapper(model, load_config("darcnn_r50_fpn_crowdhuman").optim_wrapper)
    data = model.data_preprocessor(batch, True)  # reads only image shapes, which are on the host
    with HostSyncs() as syncs:
        optimizer.update_params(model.parse_losses(model(**data, mode="loss"))[0])
    assert syncs.seen == ["grouped_nms"] * 2


def test_new_image_sizes_do_not_keep_compiling():
    graphs = []

    def backend(graph, inputs):
        graphs.append(graph)
        return graph

    model, plain = tiny_model(**{"model.compile_trunk": dict(backend=backend)}), tiny_model()
    for height, width in [(192, 256), (256, 192), (224, 224), (160, 320), (320, 288), (352, 160), (288, 416)]:
        x = torch.randn(2, 3, height, width)
        assert_close(model.extract_feat(x), plain.extract_feat(x), atol=1e-3, rtol=1e-3)
    # The backbone and the neck, which compiles twice since a first width happened to equal a channel count.
    assert len(graphs) <= 3


def test_an_option_that_nothing_reads_is_refused():
    with pytest.raises(InputError, match=r"model.train_cfg.rpn_proposal.min_bbox_size is not an option"):
        tiny_model(**{"model.train_cfg.rpn_proposal.min_bbox_size": 2})


def test_the_preprocessor_gives_what_mmdets_does():
    cfg = load_config("darcnn_r50_fpn_crowdhuman").model.data_preprocessor
    ours, theirs = (MODELS.build(dict(cfg, type=f"mmdet.{name}")) for name in (cfg.type, "DetDataPreprocessor"))
    assert torch.equal(ours(tiny_batch(size=(100, 70)))["inputs"], theirs(tiny_batch(size=(100, 70)))["inputs"])
