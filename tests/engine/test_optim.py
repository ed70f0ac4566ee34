import pytest
import torch

from mmdet_darcnn.engine.optim import GuardedOptimWrapper


def run(kind, settings, gradients, guarded=True, **options):
    weight = torch.nn.Parameter(torch.ones(3))
    optimizer = kind([weight], lr=0.1, weight_decay=0.1, **settings)
    wrapper = GuardedOptimWrapper(optimizer, **options) if guarded else optimizer
    for gradient in gradients:
        weight.grad = torch.tensor([gradient, 0.0, 0.0])
        wrapper.step()
    return weight.detach()


@pytest.mark.parametrize("fused", [True, False])
@pytest.mark.parametrize(("kind", "settings"), [(torch.optim.SGD, dict(momentum=0.9)), (torch.optim.AdamW, {})])
def test_a_step_that_is_not_finite_leaves_no_trace(kind, settings, fused):
    found = run(kind, settings | dict(fused=fused), [torch.nan, 1, torch.inf, 2])
    torch.testing.assert_close(found, run(kind, settings, [1, 2], guarded=False))


def test_clipping():
    found = run(torch.optim.SGD, {}, [50], clip_grad=dict(max_norm=2, norm_type=1))
    torch.testing.assert_close(found, run(torch.optim.SGD, {}, [2], guarded=False))


@pytest.mark.parametrize(("kind", "settings"), [(torch.optim.SGD, dict(momentum=0.9)), (torch.optim.AdamW, {})])
def test_channels_last_weights_take_the_steps_of_a_plain_optimizer(kind, settings):
    start = torch.randn(4, 5, 3, 2)
    ours = torch.nn.Parameter(start.clone(memory_format=torch.channels_last))
    plain = torch.nn.Parameter(start.clone())
    wrapper = GuardedOptimWrapper(kind([ours], lr=0.1, fused=True, **settings))
    optimizer = kind([plain], lr=0.1, **settings)
    for factors in torch.randn(3, *start.shape):
        for weight, stepper in ((ours, wrapper), (plain, optimizer)):
            (weight.square() * factors).sum().backward()
            stepper.step()
            stepper.zero_grad()
    torch.testing.assert_close(ours, plain)
    torch.testing.assert_close(wrapper.optimizer.state[ours], optimizer.state[plain])
    assert ours.is_contiguous(memory_format=torch.channels_last)
