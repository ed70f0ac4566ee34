"""mmdet's two heads for bf16 features. As in ours, boxes, losses and the final scores are computed in fp32."""

import torch.nn.functional as F
from mmdet.models.dense_heads import RPNHead
from mmdet.models.roi_heads import Shared2FCBBoxHead
from mmdet.registry import MODELS
from torch import Tensor

from mmdet_darcnn.models.conv import FoldedConv2d
from mmdet_darcnn.ops.precision import full_precision
from mmdet_darcnn.ops.sparse_gradient import with_sparse_gradient


@MODELS.register_module()
class MixedPrecisionRPNHead(RPNHead):
    """The parameters and results of `RPNHead` with one 3x3 convolution."""

    def _init_layers(self) -> None:
        if self.num_convs != 1:
            raise ValueError(f"num_convs must be 1, got {self.num_convs}")
        self.rpn_conv = FoldedConv2d(self.in_channels, self.feat_channels, 3, padding=1)
        self.rpn_cls = FoldedConv2d(self.feat_channels, self.num_base_priors * self.cls_out_channels, 1)
        self.rpn_reg = FoldedConv2d(self.feat_channels, self.num_base_priors * self.bbox_coder.encode_size, 1)

    def forward_single(self, x: Tensor) -> tuple[Tensor, Tensor]:
        # Only the sampled anchors have a loss. A GPU is better off without the sync that finds them.
        hidden = (with_sparse_gradient(self.rpn_conv, x) if x.is_cpu else self.rpn_conv(x)).relu_()
        return self.rpn_cls(hidden).float(), self.rpn_reg(hidden).float()


@MODELS.register_module()
class MixedPrecisionBBoxHead(Shared2FCBBoxHead):
    """The parameters and results of `Shared2FCBBoxHead`."""

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor]:
        x = x.flatten(1)
        for layer in self.shared_fcs:
            x = F.linear(x, layer.weight.to(x.dtype), layer.bias.to(x.dtype)).relu()
        with full_precision(x.device):
            return self.fc_cls(x.float()), self.fc_reg(x.float())
