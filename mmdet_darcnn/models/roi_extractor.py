"""RoIAlign over all levels and images in one call."""

from collections.abc import Sequence

import torch
from mmdet.registry import MODELS
from mmengine.model import BaseModule
from torch import Tensor

from mmdet_darcnn.ops.boxes import area
from mmdet_darcnn.ops.pyramid import Pyramid


@MODELS.register_module()
class PyramidRoIExtractor(BaseModule):
    """A drop-in for mmdet's `SingleRoIExtractor` with RoIAlign, which also keeps boxes in fp32 under autocast.

    `roi_layer.sampling_ratio` must be fixed: 0 would give each box its own number of reads.
    """

    def __init__(
        self, *, roi_layer: dict, out_channels: int, featmap_strides: Sequence[int], finest_scale: int = 56
    ) -> None:
        super().__init__()
        settings = dict(roi_layer)
        self.size, self.samples = settings.pop("output_size"), settings.pop("sampling_ratio", 0)
        if settings != dict(type="RoIAlign") or self.samples < 1:
            raise ValueError(f"roi_layer must be RoIAlign with output_size and sampling_ratio >= 1: {roi_layer}")
        self.out_channels = out_channels
        self.featmap_strides = tuple(featmap_strides)
        self.finest_scale = finest_scale

    @property
    def num_inputs(self) -> int:
        return len(self.featmap_strides)

    def pool(self, pyramid: Pyramid, boxes: Tensor, images: Tensor) -> Tensor:
        """(R, size, size, C) features of (R, 4) boxes, each from the level that suits its area."""
        octave = (area(boxes).sqrt() / self.finest_scale + 1e-6).log2().nan_to_num(0)
        levels = octave.floor().clamp(0, self.num_inputs - 1).long()
        return pyramid.roi_align(boxes, images, levels, self.size, self.samples)

    def forward(self, feats: Sequence[Tensor], rois: Tensor) -> Tensor:
        """mmdet's interface: (R, 5) rows of image index and box give (R, C, size, size)."""
        pyramid = Pyramid(feats, self.featmap_strides)
        return self.pool(pyramid, rois[:, 1:].float(), rois[:, 0].to(torch.int32)).permute(0, 3, 1, 2)
