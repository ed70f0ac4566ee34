"""The whole detector as one ONNX graph, traced from the code that torch runs.

The two sequential scans are operators of ours (`ops.nms`), which get their ONNX forms here.
"""

import json
from pathlib import Path
from typing import Any

import torch
import torch.nn.functional as F
from onnx import TensorProto
from onnxscript import BOOL, FLOAT, INT64, script
from onnxscript import opset18 as op
from torch import Tensor, nn

from mmdet_darcnn import __version__
from mmdet_darcnn.errors import InputError
from mmdet_darcnn.files import atomic_write
from mmdet_darcnn.inference.stored_model import StoredModel
from mmdet_darcnn.models.suppression import JointNMS
from mmdet_darcnn.ops.pyramid import Pyramid

OUTPUTS = ("bodies", "scores", "heads", "head_scores")


class _Graph(nn.Module):
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, image: Tensor) -> tuple[Tensor, ...]:
        """From (H, W, 3) uint8 BGR."""
        model, prepare = self.model, self.model.data_preprocessor
        height, width, step = image.shape[0], image.shape[1], prepare.pad_size_divisor
        x = image.permute(2, 0, 1).float()
        x = ((x.flip(0) if prepare.bgr_to_rgb else x) - prepare.mean) / prepare.std
        right, below = ((side + step - 1) // step * step - side for side in (width, height))
        x = F.pad(x, (0, right, 0, below), value=prepare.pad_value)
        pyramid = Pyramid(model.extract_feat(x[None]), model.rpn_head.strides)
        sizes = torch.tensor([[width, height]], dtype=torch.float32)
        pairs, scores = model.roi_head.score(pyramid, model.propose(pyramid, sizes), sizes)
        cfg = model.test_cfg.rcnn
        return model.roi_head.nms.select(pairs[0], scores[0], cfg.score_thr, cfg.max_per_img)


@script(default_opset=op)
def _greedy_scan(clashes: BOOL) -> BOOL:
    """Keep what no kept earlier row clashes with, and repeat until nothing changes.

    After k rounds the first k rows are settled, and real detections need only a few rounds.
    """
    earlier = op.Trilu(op.Cast(clashes, to=TensorProto.FLOAT), op.Constant(value_int=1))
    kept = op.Expand(op.Constant(value_float=1.0), op.Shape(earlier, end=1))
    changed = op.ReduceSum(kept, keepdims=0) > 0.0
    while changed:
        survivors = op.Cast(op.MatMul(kept, earlier) < 0.5, to=TensorProto.FLOAT)
        changed = op.ReduceSum(op.Abs(survivors - kept), keepdims=0) > 0.0
        kept = op.Identity(survivors)
    return kept > 0.5


def _grouped_nms(boxes: FLOAT, scores: FLOAT, groups: INT64, group_count: int, iou_threshold: float) -> BOOL:
    """Each group is a class, in which the other groups' boxes score too low to be seen."""
    first, every = op.Constant(value_ints=[0]), op.Shape(scores)
    classes = op.Unsqueeze(op.Constant(value_ints=list(range(group_count))), op.Constant(value_ints=[1]))
    by_class = op.Where(op.Equal(groups, classes), scores, op.Constant(value_float=-3e38))
    thresholds = op.Constant(value_floats=[iou_threshold]), op.Constant(value_floats=[-1e38])
    picked = op.NonMaxSuppression(op.Unsqueeze(boxes, first), op.Unsqueeze(by_class, first), every, *thresholds)
    index = op.Gather(picked, op.Constant(value_int=2), axis=1)
    marks = op.ScatterElements(op.Expand(op.Constant(value_int=-1), every), index, index)
    return op.GreaterOrEqual(marks, op.Constant(value_int=0))


def _stable_sort(values: FLOAT, stable: bool = True, dim: int = -1, descending: bool = False) -> Any:
    """Of one dimension. ONNX's TopK puts the earlier of two equals first."""
    return op.TopK(values, op.Shape(values), largest=int(descending))


def write_onnx(path: Path, stored: StoredModel) -> None:
    if not isinstance(getattr(stored.model.roi_head, "nms", None), JointNMS):
        raise InputError("only a DoubleAnchorRCNN with JointNMS can be exported to ONNX")
    program = torch.onnx.export(
        _Graph(stored.model.requires_grad_(False)).eval(),
        (torch.zeros(200, 300, 3, dtype=torch.uint8),),
        input_names=["image"],
        output_names=OUTPUTS,
        dynamic_shapes=({0: "height", 1: "width"},),
        custom_translation_table={
            torch.ops.aten.sort.stable: _stable_sort,
            torch.ops.darcnn.greedy_scan.default: _greedy_scan,
            torch.ops.darcnn.grouped_nms.default: _grouped_nms,
        },
        opset_version=18,
        dynamo=True,
        verbose=False,
    )
    assert program is not None
    for node in program.model.graph.all_nodes():
        node.metadata_props.clear()  # stack traces, with this machine's paths
    program.model.metadata_props.update(darcnn_version=__version__, fit=json.dumps(stored.scale))
    with atomic_write(path) as file:
        file.write(program.model_proto.SerializeToString())
