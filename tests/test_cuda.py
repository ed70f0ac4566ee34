"""What only a GPU can show. `tools/gpu_check.sh` runs these and the benchmark."""

import copy
import warnings

import pytest
import torch
from mmengine.optim import build_optim_wrapper

from mmdet_darcnn import joint_nms
from mmdet_darcnn.config import load_config
from tests.models.test_detector import EVERYTHING, every_gradient_is_finite
from tests.tiny import losses_of, random_boxes, tiny_batch, tiny_model

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
NMS_FILES = ("torch/_ops.py", "torchvision/ops/boxes.py")  # where a sync in torchvision's NMS is reported


def test_losses_are_those_of_the_cpu(monkeypatch):
    monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", False)
    model = tiny_model(**EVERYTHING)
    found = losses_of(copy.deepcopy(model).cuda(), tiny_batch())
    torch.testing.assert_close(found, losses_of(model, tiny_batch()), atol=1e-3, rtol=0.02, check_device=False)


@pytest.mark.parametrize("compile_trunk", [None, {}])
def test_the_default_precision_trains_and_predicts(compile_trunk):
    model = tiny_model(**{"model.precision": "auto", "model.compile_trunk": compile_trunk}).cuda()
    assert every_gradient_is_finite(model, losses_of(model, tiny_batch()))
    with torch.no_grad():
        found = model.eval().test_step(tiny_batch())[0].pred_instances
    assert len(found)
    assert found.head_bboxes.dtype == torch.float32


def test_joint_nms_is_that_of_the_cpu():
    arguments = [random_boxes(5000, 400).double(), random_boxes(5000, 400).double(), *torch.rand(2, 5000).double()]
    assert torch.equal(joint_nms(*(each.cuda() for each in arguments)).cpu(), joint_nms(*arguments))


def test_a_step_syncs_only_in_nms():
    model, batch = tiny_model().cuda(), tiny_batch()
    optimizer = build_optim_wrapper(model, load_config("darcnn_r50_fpn_crowdhuman").optim_wrapper)
    model.train_step(copy.deepcopy(batch), optimizer)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        torch.cuda.set_sync_debug_mode("warn")
        try:
            model.train_step(batch, optimizer)
        finally:
            torch.cuda.set_sync_debug_mode("default")
    places = [each for each in caught if "synchronizing" in str(each.message) and "prototype" not in str(each.message)]
    assert [(each.filename, each.lineno) for each in places if not each.filename.endswith(NMS_FILES)] == []
