"""Double Anchor R-CNN (Zhang et al., 2019)."""

from collections.abc import Sequence
from typing import Any

import torch
from mmdet.models.detectors.base import BaseDetector
from mmdet.registry import MODELS
from mmdet.structures import DetDataSample
from mmengine.config import ConfigDict
from torch import Tensor

from mmdet_darcnn.errors import InputError
from mmdet_darcnn.formats.images import first_few
from mmdet_darcnn.ops.precision import checked_precision, uses_bf16
from mmdet_darcnn.ops.pyramid import Pyramid
from mmdet_darcnn.structures.batch import Proposals, Targets, image_sizes
from mmdet_darcnn.weights.loading import misfits

# What is read of train_cfg and test_cfg. None marks a value, or the arguments of a class that checks its own.
_PROPOSAL_KEYS = dict(nms_pre=None, max_per_img=None, nms=dict(iou_threshold=None))
_TRAIN_KEYS = dict(
    rpn=dict(
        assigner=dict(pos_iou_thr=None, neg_iou_thr=None, min_pos_iou=None), sampler=dict(num=None, pos_fraction=None)
    ),
    rpn_proposal=_PROPOSAL_KEYS,
    rcnn=dict(assigner=None, sampler=None),
)
_TEST_KEYS = dict(rpn=_PROPOSAL_KEYS, rcnn=dict(score_thr=None, nms=None, max_per_img=None))


def _refuse_unread(cfg: dict, known: dict, path: str) -> None:
    """A misspelt option, or one that only mmdet's own heads have, must not pass for an experiment."""
    for key, value in cfg.items():
        if key not in known:
            raise InputError(f"model.{path}.{key} is not an option of this model; {path} has {', '.join(known)}")
        if known[key] is not None:
            _refuse_unread(value, known[key], f"{path}.{key}")


@MODELS.register_module()
class DoubleAnchorRCNN(BaseDetector):
    """Predicts `bboxes` (bodies) and `scores`, and `head_bboxes` and `head_scores`.

    `branches` names the RPN branches whose proposals go on to be scored. The paper takes the head-body branch alone,
    and has the other only for crossover in training (section 3.2).

    `precision` is that of the convolutions and FC layers: "auto" takes bf16 where the device has it natively.
    Boxes and scores are always fp32. `compile_trunk` holds `torch.compile`'s arguments for the backbone and
    neck, e.g. `dict(mode="default")`; image sizes stay symbolic, so new ones do not recompile.
    """

    def __init__(
        self,
        *,
        backbone: dict,
        neck: dict,
        rpn_head: dict,
        roi_head: dict,
        test_cfg: dict,
        train_cfg: dict | None = None,
        data_preprocessor: dict | None = None,
        branches: Sequence[str] = ("head",),
        precision: str = "auto",
        compile_trunk: dict | None = None,
    ) -> None:
        super().__init__(data_preprocessor=data_preprocessor)
        if "precision" in backbone:
            raise InputError("model.backbone.precision is not an option of this model; set model.precision")
        self.precision = checked_precision(precision)
        self._misfit: str | None = None
        self.train_cfg, self.test_cfg = ConfigDict(train_cfg or {}), ConfigDict(test_cfg)
        _refuse_unread(self.train_cfg, _TRAIN_KEYS, "train_cfg")
        _refuse_unread(self.test_cfg, _TEST_KEYS, "test_cfg")
        self.backbone = MODELS.build(backbone)
        self.neck = MODELS.build(neck)
        if compile_trunk is not None:
            self.backbone.compile(dynamic=True, **compile_trunk)
            self.neck.compile(dynamic=True, **compile_trunk)
        self.rpn_head = MODELS.build(dict(rpn_head, train_cfg=self.train_cfg.get("rpn")))
        self.branches = tuple(branches)
        if not 0 < len(branches) == len(set(branches) & set(self.rpn_head.predictors)):
            raise InputError(f"model.branches must name some of {list(self.rpn_head.predictors)}, got {branches}")
        self.roi_head = MODELS.build(dict(roi_head, train_cfg=self.train_cfg.get("rcnn"), test_cfg=self.test_cfg.rcnn))

    def _load_from_state_dict(self, state_dict: dict[str, Tensor], prefix: str, *args: Any) -> None:
        """mmdet's loaders only warn of weights that do not fit. Training may start from such; predicting may not."""
        state = {name.removeprefix(prefix): each for name, each in state_dict.items() if name.startswith(prefix)}
        faults = misfits(self, state)
        self._misfit = f"the weights that were loaded do not fit the model:{first_few(faults)}" if faults else None
        super()._load_from_state_dict(state_dict, prefix, *args)

    def forward(self, inputs: Tensor, data_samples: Any = None, mode: str = "tensor") -> Any:
        bf16 = uses_bf16(self.precision, inputs.device)
        with torch.autocast(inputs.device.type, torch.bfloat16, enabled=bf16):
            return super().forward(inputs, data_samples, mode)

    def extract_feat(self, batch_inputs: Tensor) -> tuple[Tensor, ...]:
        return self.neck(self.backbone(batch_inputs))

    def _pyramid(self, inputs: Tensor, samples: Sequence[DetDataSample]) -> tuple[Pyramid, Tensor]:
        return Pyramid(self.extract_feat(inputs), self.rpn_head.strides), image_sizes(samples, inputs.device)

    def loss(self, batch_inputs: Tensor, batch_data_samples: Sequence[DetDataSample]) -> dict[str, Tensor]:
        pyramid, sizes = self._pyramid(batch_inputs, batch_data_samples)
        self._misfit = None
        targets = Targets.from_samples(batch_data_samples)
        losses = self.rpn_head.loss(pyramid, sizes, targets)
        proposals = self.rpn_head.propose(pyramid, sizes, list(self.rpn_head.predictors), self.train_cfg.rpn_proposal)
        return losses | self.roi_head.loss(pyramid, self._joined(proposals), proposals.get("body"), targets, sizes)

    def _joined(self, proposals: dict[str, Proposals]) -> Proposals:
        chosen = (proposals[branch] for branch in self.branches)
        return Proposals(*(torch.cat(field, 1) for field in zip(*chosen, strict=True)))

    def propose(self, pyramid: Pyramid, sizes: Tensor) -> Proposals:
        """The pairs to score at test time."""
        return self._joined(self.rpn_head.propose(pyramid, sizes, self.branches, self.test_cfg.rpn))

    def predict(
        self, batch_inputs: Tensor, batch_data_samples: Sequence[DetDataSample], rescale: bool = True
    ) -> list[DetDataSample]:
        if self._misfit:
            raise InputError(self._misfit)
        pyramid, sizes = self._pyramid(batch_inputs, batch_data_samples)
        detections = self.roi_head.predict(pyramid, self.propose(pyramid, sizes), sizes)
        if rescale:
            for found, sample in zip(detections, batch_data_samples, strict=True):
                scale = torch.tensor([*sample.scale_factor] * 2, dtype=torch.float32).to(
                    sizes.device, non_blocking=True
                )
                found.bboxes, found.head_bboxes = found.bboxes / scale, found.head_bboxes / scale
        return self.add_pred_to_datasample(batch_data_samples, detections)

    def _forward(self, batch_inputs: Tensor, batch_data_samples: Sequence[DetDataSample]) -> tuple[Tensor, Tensor]:
        """The second stage's raw logits and deltas."""
        pyramid, sizes = self._pyramid(batch_inputs, batch_data_samples)
        return self.roi_head(pyramid, self.propose(pyramid, sizes).pairs)
