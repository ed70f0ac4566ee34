"""Weighted sums of a table's rows, whose gradient is the same operation transposed.

torch's own gradient of `embedding_bag` adds row by row into a zeroed table. That takes five times as long as the
forward pass, and in bf16 it would lose the thousands of small terms that meet in one row. The forward kernel sums
in fp32 whatever the table's type, so here it serves both ways.
"""

from functools import reduce
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor


class _SumRows(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, table: Tensor, rows: Tensor, weights: Tensor) -> Tensor:
        ctx.save_for_backward(rows, weights)
        ctx.table_rows = len(table)
        return F.embedding_bag(rows, table.detach(), mode="sum", per_sample_weights=weights)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        rows, weights = ctx.saved_tensors
        read, order = rows.flatten().sort(stable=True)
        every_row = torch.arange(ctx.table_rows, dtype=rows.dtype, device=rows.device)
        starts = torch.searchsorted(read, every_row, out_int32=True)
        readers = order.int() // rows.shape[1]
        weights = weights.flatten()[order]
        return F.embedding_bag(readers, grad.contiguous(), starts, mode="sum", per_sample_weights=weights), None, None


def sum_rows(table: Tensor, rows: Tensor, weights: Tensor) -> Tensor:
    """(N, C) sums of the (N, taps) `rows` of `table`, each times its weight. Only `table` gets a gradient."""
    if torch.compiler.is_exporting():  # ONNX has no such operator, and gathering all taps at once takes gigabytes
        return reduce(torch.add, (table[rows[:, tap].long()] * weights[:, tap, None] for tap in range(rows.shape[1])))
    with torch.autocast(table.device.type, enabled=False):
        return _SumRows.apply(table, rows.int(), weights.to(table.dtype))
