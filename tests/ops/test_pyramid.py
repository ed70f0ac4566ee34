import pytest
import torch
import torch.nn.functional as F
from torch.testing import assert_close
from torchvision.ops import roi_align

from mmdet_darcnn.ops.pyramid import Pyramid
from tests.tiny import random_boxes

STRIDES = (4, 8, 32)


def feature_maps():
    torch.manual_seed(0)
    return [torch.randn(2, 5, h, w, requires_grad=True) for h, w in ((24, 33), (12, 17), (1, 5))]


@pytest.mark.parametrize(("size", "samples"), [(7, 2), (3, 1), (2, 3)])
def test_roi_align_and_its_gradient_are_torchvisions(size, samples):
    maps = feature_maps()
    boxes = torch.cat([random_boxes(200, 180, 0.3, 200) - 40, torch.zeros(1, 4)])  # many cross the border
    images, levels = torch.randint(2, (201,)), torch.randint(3, (201,))
    ours = Pyramid(maps, STRIDES).roi_align(boxes, images, levels, size, samples).permute(0, 3, 1, 2)
    rois = torch.cat([images[:, None], boxes], 1)
    each = [roi_align(level, rois, size, 1 / s, samples, aligned=True) for level, s in zip(maps, STRIDES, strict=True)]
    theirs = torch.stack(each)[levels, torch.arange(201)]
    assert_close(ours, theirs, atol=1e-4, rtol=0)
    upstream = torch.randn_like(theirs)
    assert_close(
        torch.autograd.grad(ours, maps, upstream), torch.autograd.grad(theirs, maps, upstream), atol=2e-4, rtol=1e-4
    )


def test_boxes_that_are_not_finite_read_nothing():
    boxes = torch.tensor([[torch.nan] * 4, [torch.inf] * 4])
    zero = torch.zeros(2, dtype=torch.long)
    assert not Pyramid(feature_maps(), STRIDES).roi_align(boxes, zero, zero, 7, 2).any()


def test_patches_are_what_a_padded_convolution_sees():
    maps = feature_maps()
    pyramid = Pyramid(maps, STRIDES)
    levels = torch.cat([torch.full((h * w,), level) for level, (h, w) in enumerate(pyramid.sizes)])
    patches = pyramid.patches(torch.arange(len(levels)).expand(2, -1), levels.expand(2, -1))
    expected = torch.cat([F.unfold(level, 3, padding=1) for level in maps], 2).view(2, 5, 9, -1)
    assert torch.equal(patches, expected.permute(0, 3, 2, 1).flatten(2))
