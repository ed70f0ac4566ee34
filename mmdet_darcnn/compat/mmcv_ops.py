"""The compiled mmcv ops that stock two-stage detectors reach, on torchvision's kernels.

The signatures are those of `mmcv._ext`, which writes results into the tensors that it is given.
"""

from collections.abc import Callable

import numpy as np
import torch
import torchvision
from torch import Tensor

AVERAGE_POOLING = 1


def nms(boxes: Tensor, scores: Tensor, iou_threshold: float, offset: int) -> Tensor:
    if offset:
        boxes = torch.cat([boxes[:, :2], boxes[:, 2:] + offset], 1)
    return torchvision.ops.nms(boxes.float(), scores.float(), iou_threshold)


def roi_align_forward(
    features: Tensor,
    rois: Tensor,
    output: Tensor,
    argmax_y: Tensor,
    argmax_x: Tensor,
    *,
    aligned_height: int,
    aligned_width: int,
    spatial_scale: float,
    sampling_ratio: int,
    pool_mode: int,
    aligned: bool,
) -> None:
    if pool_mode != AVERAGE_POOLING:
        raise NotImplementedError("the op 'roi_align_forward' with max pooling needs compiled mmcv")
    size = (aligned_height, aligned_width)
    output.copy_(
        torchvision.ops.roi_align(features.float(), rois.float(), size, spatial_scale, sampling_ratio, aligned)
    )


def roi_align_backward(
    grad_output: Tensor,
    rois: Tensor,
    argmax_y: Tensor,
    argmax_x: Tensor,
    grad_input: Tensor,
    *,
    aligned_height: int,
    aligned_width: int,
    spatial_scale: float,
    sampling_ratio: int,
    pool_mode: int,
    aligned: bool,
) -> None:
    settings = (spatial_scale, aligned_height, aligned_width, *grad_input.shape, sampling_ratio, aligned)
    grad_input.copy_(torch.ops.torchvision._roi_align_backward(grad_output.float(), rois.float(), *settings))


def softnms(
    boxes: Tensor,
    scores: Tensor,
    dets: Tensor,
    *,
    iou_threshold: float,
    sigma: float,
    min_score: float,
    method: int,
    offset: int,
) -> Tensor:
    """Soft-NMS (Bodla et al., 2017). `method` 0 removes what overlaps, 1 decays it linearly, 2 by a Gaussian."""
    grown = torch.cat([boxes[:, :2], boxes[:, 2:] + offset], 1)
    overlaps = torchvision.ops.box_iou(grown, grown).nan_to_num(0).numpy()
    if method == 2:
        decay = np.exp(-(overlaps**2) / sigma)
    else:
        decay = np.where(overlaps >= iou_threshold, method * (1 - overlaps), 1)
    current, waiting, kept = scores.detach().numpy().copy(), np.arange(len(boxes)), []
    while len(waiting):
        best = waiting[current[waiting].argmax()]
        kept.append(best)
        waiting = waiting[waiting != best]
        current[waiting] *= decay[best, waiting]
        waiting = waiting[current[waiting] >= min_score]
    index = torch.tensor(kept, dtype=torch.long)
    dets[: len(kept)] = torch.cat([boxes, torch.from_numpy(current)[:, None]], 1)[index]
    return index


SERVED: dict[str, Callable[..., Tensor | None]] = {
    "nms": nms,
    "softnms": softnms,
    "roi_align_forward": roi_align_forward,
    "roi_align_backward": roi_align_backward,
}
