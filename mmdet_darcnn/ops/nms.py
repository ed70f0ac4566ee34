"""Joint NMS, which is Algorithm 1 of the paper, and the proposals' NMS.

The sequential steps are torch operators with results of a fixed shape, so that an exporter can replace them.
"""

from functools import reduce

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor
from torchvision.ops import batched_nms

from mmdet_darcnn.ops.boxes import iou
from mmdet_darcnn.ops.matching import chunks, coordinate_major


def joint_score(body_scores: Tensor, head_scores: Tensor, body_weight: float) -> Tensor:
    return body_weight * body_scores + (1 - body_weight) * head_scores


def joint_nms(
    bodies: Tensor | ArrayLike,
    heads: Tensor | ArrayLike,
    body_scores: Tensor | ArrayLike,
    head_scores: Tensor | ArrayLike,
    body_weight: float = 0.8,
    body_iou: float = 0.5,
    head_iou: float = 0.5,
    *,
    origins: Tensor | None = None,
) -> Tensor:
    """Indices of the pairs to keep, best first, given (N, 4) corner boxes and (N,) scores.

    Pairs are ranked by `body_weight * body_score + (1 - body_weight) * head_score`, the earlier on a tie.
    A kept pair removes those whose body IoU with it is above `body_iou` or whose head IoU is above `head_iou`.
    With (N,) `origins`, pairs of one origin spare each other.
    """
    given = [torch.as_tensor(values).detach() for values in (bodies, heads, body_scores, head_scores)]
    dtype = reduce(torch.promote_types, (values.dtype for values in given), torch.float32)
    body, head, body_score, head_score = (values.to(dtype) for values in given)
    if not any(values.numel() for values in given):
        return torch.zeros(0, dtype=torch.long, device=body.device)
    count = body_score.numel()
    if not (body.shape == head.shape == (count, 4) and body_score.shape == head_score.shape == (count,)):
        shapes = ", ".join(str(tuple(values.shape)) for values in given)
        raise ValueError(f"expected boxes and scores of shapes (N, 4), (N, 4), (N,), (N,), got {shapes}")

    order = joint_score(body_score, head_score, body_weight).argsort(descending=True, stable=True)
    body, head = body[order], head[order]

    def clashes(rows: Tensor, columns: Tensor) -> Tensor:
        bodies_clash = iou(body[rows, None], coordinate_major(body[columns])) > body_iou
        clash = bodies_clash | (iou(head[rows, None], coordinate_major(head[columns])) > head_iou)
        return clash if origins is None else clash & (origins[order[rows], None] != origins[order[columns]])

    if torch.compiler.is_exporting():  # a graph cannot loop over blocks, and one image's pairs are few
        every = torch.arange(count)
        return order[greedy_scan(clashes(every, every))]
    # The scan is sequential, so the host does it, a block at a time; the IoUs stay on the device.
    block_size = 256 if body.device.type == "cpu" else 2048
    waiting = torch.arange(count, device=body.device)
    kept = []
    while len(waiting):
        block, waiting = waiting[:block_size], waiting[block_size:]
        winners = block[greedy_scan(clashes(block, block))]
        kept.append(winners)
        if len(waiting):
            parts = chunks(len(waiting), len(winners), body.device)
            waiting = waiting[~torch.cat([clashes(winners, waiting[part]).any(0) for part in parts])]
    return order[torch.cat(kept)]


@torch.library.custom_op("darcnn::greedy_scan", mutates_args=())
def greedy_scan(clashes: Tensor) -> Tensor:
    """(N,): which rows of an (N, N) matrix no kept earlier row clashes with."""
    removed, kept = np.zeros((2, len(clashes)), dtype=bool)
    for index, row in enumerate(clashes.cpu().numpy()):
        if not removed[index]:
            kept[index] = True
            removed |= row
    return torch.tensor(kept, device=clashes.device)


@torch.library.custom_op("darcnn::grouped_nms", mutates_args=())
def grouped_nms(boxes: Tensor, scores: Tensor, groups: Tensor, group_count: int, iou_threshold: float) -> Tensor:
    """(N,): which boxes plain NMS keeps, within each of the groups 0 to `group_count` - 1."""
    return torch.zeros_like(scores, dtype=torch.bool).index_fill_(
        0, batched_nms(boxes, scores, groups, iou_threshold), True
    )


greedy_scan.register_fake(lambda clashes: clashes.new_empty(clashes.shape[0]))
grouped_nms.register_fake(lambda boxes, scores, *_: torch.empty_like(scores, dtype=torch.bool))
