import copy

import pytest
import torch
from torch import nn
from torch.testing import assert_close

from mmdet_darcnn.models.conv import ConvLinear, FoldedConv2d
from tests.tiny import build


def used_norm(channels):
    norm = nn.BatchNorm2d(channels).eval()
    for values in (norm.weight, norm.bias, norm.running_mean, norm.running_var):
        nn.init.uniform_(values, 0.5, 1.5)
    return norm


def assert_alike(ours, theirs):
    assert_close(ours.double(), theirs, atol=3e-4 * float(theirs.detach().std()), rtol=0)


@pytest.mark.parametrize(
    ("settings", "shape", "kernel"),
    [
        (dict(kernel_size=3, padding=1), (2, 64, 60, 72), "winograd"),  # several chunks
        (dict(kernel_size=3, padding=1, bias=False), (3, 64, 17, 23), "winograd"),  # partial tiles
        (dict(kernel_size=3, padding=1), (1, 64, 1, 800), "winograd"),
        (dict(kernel_size=3, padding=1), (1, 64, 5, 7), "patches"),
        (dict(kernel_size=3, padding=1, stride=2, bias=False), (2, 64, 15, 20), "patches"),
        (dict(kernel_size=1), (2, 16, 9, 7), "matrix"),
        (dict(kernel_size=1, stride=2, bias=False), (2, 16, 9, 8), "matrix"),
        (dict(kernel_size=7, padding=3, stride=2), (1, 3, 20, 20), "direct"),
        (dict(kernel_size=3, padding=2, dilation=2), (1, 64, 30, 30), "direct"),
    ],
)
def test_each_kernel_equals_a_plain_convolution_and_batch_norm(settings, shape, kernel, monkeypatch):
    monkeypatch.setattr("mmdet_darcnn.models.conv.AVX512", False)
    torch.manual_seed(0)
    conv, norm = FoldedConv2d(shape[1], 24, **settings), used_norm(24)
    plain = nn.Sequential(nn.Conv2d(shape[1], 24, **settings), copy.deepcopy(norm))
    plain[0].load_state_dict(conv.state_dict())
    x = torch.randn(shape).contiguous(memory_format=torch.channels_last).requires_grad_()
    assert conv._kernel(x, torch.float32) == kernel
    ours, theirs = conv(x, norm), plain.double()(x.double())
    assert_alike(ours, theirs)
    upstream = torch.randn_like(ours)
    gradients = torch.autograd.grad(ours, [x, *conv.parameters(), *norm.parameters()], upstream)
    for found, wanted in zip(
        gradients, torch.autograd.grad(theirs, [x, *plain.parameters()], upstream.double()), strict=True
    ):
        assert_alike(found, wanted.double())
    with torch.no_grad():
        assert_alike(conv.eval()(x, norm), theirs)


@torch.no_grad()
def test_kept_weights_follow_every_change():
    conv, norm, x = FoldedConv2d(4, 4, 3).eval(), used_norm(4), torch.randn(1, 4, 5, 5)
    changes = [
        lambda: conv.load_state_dict(FoldedConv2d(4, 4, 3).state_dict()),
        lambda: norm.running_mean.add_(1),
        lambda: (conv.weight.data.mul_(2), conv.eval()),  # as a weight average is swapped in
    ]
    for change in changes:
        conv(x, norm)
        change()
        assert_close(conv(x, norm), norm(nn.functional.conv2d(x, conv.weight, conv.bias)), atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize(("depth", "norm_eval"), [(18, True), (50, True), (18, False)])
def test_the_backbone_equals_mmdets_resnet(depth, norm_eval):
    settings = dict(depth=depth, base_channels=8, norm_eval=norm_eval)
    theirs = build(dict(type="ResNet", zero_init_residual=False, **settings))
    for layer in theirs.modules():
        if isinstance(layer, nn.BatchNorm2d):
            layer.load_state_dict(used_norm(layer.num_features).state_dict())
    ours = build(dict(type="FoldedResNet", **settings))
    ours.load_state_dict(theirs.state_dict())
    x = torch.randn(2, 3, 64, 96)
    for model in (ours, theirs):
        model.train()
    for found, wanted in zip(ours(x), theirs(x), strict=True):
        assert_alike(found, wanted.double())


@pytest.mark.parametrize("channels", [16, 128], ids=["many positions", "fewer positions than channels"])
def test_bf16_input_gives_the_results_and_gradients_of_fp32(channels):
    conv, norm = FoldedConv2d(channels, channels, 3, padding=1), used_norm(channels)
    x = torch.randn(1, channels, 6, 7).contiguous(memory_format=torch.channels_last).requires_grad_()
    found, expected = conv(x.bfloat16(), norm), norm(nn.Conv2d.forward(conv, x))
    assert found.dtype == torch.bfloat16
    grad, leaves = torch.randn_like(expected), (x, conv.weight, norm.weight)
    ours, plain = ((out, *torch.autograd.grad(out, leaves, grad)) for out in (found.float(), expected))
    assert all((a - b).norm() < 0.02 * b.norm() for a, b in zip(ours, plain, strict=True))


def test_a_linear_layer_as_a_convolution(monkeypatch):
    monkeypatch.setattr("mmdet_darcnn.models.conv.AVX512", True)
    layer, x = ConvLinear(12, 5), torch.randn(7, 12)
    torch.testing.assert_close(layer(x), x @ layer.weight.T + layer.bias)
