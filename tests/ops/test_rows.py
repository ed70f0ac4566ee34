import torch

from mmdet_darcnn.ops.rows import sum_rows


def test_sums_and_gradient_are_those_of_indexing():
    table = torch.randn(50, 6, requires_grad=True)
    rows, weights = torch.randint(5, 45, (30, 4)), torch.randn(30, 4)
    found, expected = sum_rows(table, rows, weights), (table[rows] * weights[..., None]).sum(1)
    torch.testing.assert_close(found, expected)
    grad = torch.randn(30, 6)
    torch.testing.assert_close(torch.autograd.grad(found, table, grad), torch.autograd.grad(expected, table, grad))


def test_bf16_loses_none_of_the_small_terms_of_a_gradient():
    table = torch.zeros(2, 8, dtype=torch.bfloat16, requires_grad=True)
    sum_rows(table, torch.ones(4096, 1, dtype=torch.long), torch.ones(4096, 1)).sum().backward()
    assert table.grad.tolist() == [[0] * 8, [4096] * 8]  # a running sum in bf16 stops at 256
