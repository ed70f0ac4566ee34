import math
import subprocess
import sys

import pytest
import torch
import torchvision
from mmcv import ops

from mmdet_darcnn.compat import mmcv_ext
from mmdet_darcnn.compat.opencv import explain_missing_libraries
from mmdet_darcnn.errors import InputError
from tests.tiny import random_boxes

needs_stand_in = pytest.mark.skipif(
    not isinstance(sys.modules["mmcv._ext"], mmcv_ext.StandIn), reason="mmcv is compiled"
)


@needs_stand_in
def test_an_op_that_is_not_served_is_named():
    with pytest.raises(NotImplementedError, match="'box_iou_rotated' needs compiled mmcv"):
        ops.box_iou_rotated(torch.ones(1, 5), torch.ones(1, 5))


def test_an_installed_extension_is_left_alone(tmp_path):
    (tmp_path / "mmcv").mkdir()
    (tmp_path / "mmcv" / "__init__.py").touch()
    (tmp_path / "mmcv" / "_ext.py").write_text("nms = 'the real one'")
    code = "import mmdet_darcnn, mmcv._ext; print(mmcv._ext.nms)"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True) == "the real one\n"


def test_mmcvs_roi_align_trains():
    features = torch.randn(2, 3, 20, 30, requires_grad=True)
    rois = torch.cat([torch.randint(2, (9, 1)), random_boxes(9, 40)], 1)
    ours, theirs = (
        ops.roi_align(features, rois, (3, 2), 0.5),
        torchvision.ops.roi_align(features, rois, (3, 2), 0.5, aligned=True),
    )
    torch.testing.assert_close(ours, theirs)
    torch.testing.assert_close(*(torch.autograd.grad(each.square().sum(), features) for each in (ours, theirs)))


@pytest.mark.parametrize(("offset", "kept"), [(0, [0, 1]), (1, [0])])
def test_nms_counts_the_last_pixel_if_asked(offset, kept):
    boxes = torch.tensor([[0.0, 0, 2, 2], [1, 0, 3, 2]])  # IoU 1/3, or 1/2 with the last pixel
    assert ops.nms(boxes, torch.tensor([0.9, 0.8]), 0.4, offset)[1].tolist() == kept


@pytest.mark.parametrize(
    ("method", "order", "scores"),
    [
        ("linear", [0, 2, 1], [0.9, 0.5, 0.8 * 0.4]),
        ("naive", [0, 2], [0.9, 0.5]),
        ("gaussian", [0, 2, 1], [0.9, 0.5, 0.8 * math.exp(-0.72)]),
    ],
)
def test_soft_nms_by_hand(method, order, scores):
    boxes = torch.tensor([[0.0, 0, 10, 10], [0, 0, 10, 6], [50, 50, 60, 60]])
    found, kept = ops.soft_nms(boxes, torch.tensor([0.9, 0.8, 0.5]), 0.5, method=method)
    assert kept.tolist() == order
    assert found[:, 4].tolist() == pytest.approx(scores)
    assert torch.equal(found[:, :4], boxes[order])


def test_a_missing_libgl_is_explained_and_other_errors_pass():
    with pytest.raises(InputError, match="apt-get install libgl1"), explain_missing_libraries():
        raise ImportError("libGL.so.1: cannot open shared object file")
    with pytest.raises(ImportError), explain_missing_libraries():
        raise ImportError("No module named 'torch'")
