"""mmdet's ResNet with its frozen BatchNorms folded into the convolutions."""

from typing import Any

import torch
from mmdet.models.backbones.resnet import BasicBlock, ResNet
from mmdet.registry import MODELS
from torch import Tensor

from mmdet_darcnn.ops.precision import checked_precision, uses_bf16
from mmdet_darcnn.weights.loading import load_state, read_pretrained


@MODELS.register_module()
class FoldedResNet(ResNet):
    """Same parameters and results as `ResNet`, channels-last.

    A `Pretrained` `init_cfg` names a Hugging Face repository or a local file, which must fit exactly.
    `precision` is for stock detectors, which have no such option. With bf16, the later layers must follow their
    input's type, as `FoldedConv2d` and the baselines' heads do.
    """

    def __init__(
        self,
        *,
        depth: int,
        base_channels: int = 64,
        frozen_stages: int = -1,
        norm_cfg: dict | None = None,
        norm_eval: bool = True,
        precision: str = "fp32",
        init_cfg: dict | None = None,
    ) -> None:
        super().__init__(
            depth=depth,
            base_channels=base_channels,
            frozen_stages=frozen_stages,
            conv_cfg=dict(type="FoldedConv2d"),
            norm_cfg=norm_cfg or dict(type="BN"),
            norm_eval=norm_eval,
            init_cfg=init_cfg,
        )
        self.precision = checked_precision(precision)

    def init_weights(self) -> None:
        if isinstance(self.init_cfg, dict) and self.init_cfg["type"] == "Pretrained":
            source = self.init_cfg["checkpoint"]
            state = {name: value for name, value in read_pretrained(source).items() if not name.startswith("fc.")}
            load_state(self, state, source)
        else:
            super().init_weights()

    def forward(self, x: Tensor) -> tuple[Tensor, ...]:
        if uses_bf16(self.precision, x.device):
            x = x.bfloat16()
        x = self.conv1(x.contiguous(memory_format=torch.channels_last), self.norm1)
        x = self.maxpool(x).relu_()  # the two commute, and the pooled map is a quarter of the size
        stages = []
        for name in self.res_layers:
            for block in getattr(self, name):
                x = _residual_block(block, x)
            stages.append(x)
        return tuple(stages)


def _residual_block(block: Any, x: Tensor) -> Tensor:
    shortcut = x if block.downsample is None else block.downsample[0](x, block.downsample[1])
    x = block.conv2(block.conv1(x, block.norm1).relu_(), block.norm2)
    if not isinstance(block, BasicBlock):
        x = block.conv3(x.relu_(), block.norm3)
    return x.add_(shortcut).relu_()
