"""Fast R-CNN's RoI pooling, for the first row of the paper's Table 1."""

from collections.abc import Sequence

from mmdet.models.roi_heads import SingleRoIExtractor
from mmdet.registry import MODELS
from torch import Tensor, nn
from torchvision.ops import RoIPool


@MODELS.register_module()
class RoIPoolExtractor(SingleRoIExtractor):
    """On torchvision's kernel: mmcv's needs its compiled extension and a GPU."""

    def __init__(self, *, output_size: int, out_channels: int, featmap_strides: Sequence[int]) -> None:
        super().__init__(dict(output_size=output_size), out_channels, featmap_strides)

    def build_roi_layers(self, layer_cfg: dict, featmap_strides: Sequence[int]) -> nn.ModuleList:
        return nn.ModuleList(RoIPool((layer_cfg["output_size"],) * 2, 1 / stride) for stride in featmap_strides)

    def forward(self, feats: Sequence[Tensor], rois: Tensor) -> Tensor:
        """Pooled in fp32, since mmdet casts the boxes to the features' type."""
        return super().forward([level.float() for level in feats], rois).to(feats[0].dtype)
