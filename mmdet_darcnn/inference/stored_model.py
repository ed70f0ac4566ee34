"""Rebuilding a model from what its checkpoint says of it, which may come from anyone.

mmengine's registries import and call any dotted name that a config gives as a `type` or a `_scope_`, and mmcv
passes an NMS `type` to `eval`. So a stored description may name only the classes below.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from mmdet.registry import MODELS
from mmengine.config import ConfigDict
from mmengine.registry import DefaultScope

from mmdet_darcnn.config import load_config
from mmdet_darcnn.datasets.transforms import PackPairs
from mmdet_darcnn.errors import InputError
from mmdet_darcnn.weights.checkpoint import Checkpoint, describe_model, read_checkpoint
from mmdet_darcnn.weights.loading import check_fit, load_state

TYPES = frozenset(
    {
        *("SyncFreePreprocessor", "FoldedResNet", "FoldedConv2d", "BN", "FPN", "PyramidRoIExtractor", "RoIAlign"),
        *("DoubleAnchorRCNN", "DoubleAnchorRPNHead", "PairedRoIHead", "PairedBBoxHead", "JointNMS", "SeparateNMS"),
        *("CascadePairedRoIHead", "VotingJointNMS"),
        *("FasterRCNN", "MixedPrecisionRPNHead", "AnchorGenerator", "SmoothL1Loss", "StandardRoIHead"),
        *("RepulsionRoIHead", "RoIPoolExtractor", "MixedPrecisionBBoxHead", "nms", "soft_nms"),
        *("LoadPhoto", "LoadImageFromFile", "Resize", "PackPairs", "PackParts"),
    }
)
# These set the time and memory of a prediction, yet no weight's shape bounds them.
LIMITS = dict(
    scale=8192,
    zoom_to=8192,
    nms_pre=20_000,
    max_per_img=5000,
    sampling_ratio=4,
    output_size=14,
    num_outs=8,
    pad_size_divisor=256,
    scale_factor=2,
    scales_per_octave=16,
)
_UNUSED = ("train_cfg", "init_cfg", "compile_trunk")  # the last would let a file choose a compiler backend


@dataclass(frozen=True)
class StoredModel:
    model: Any  # in evaluation mode, on the CPU
    scale: tuple[int, int]  # the longest and the shortest side that images are resized to fit
    zoom_to: int | None  # the longest side of a second look
    parts: tuple[str, ...]  # a baseline's classes
    checkpoint: Checkpoint  # whose `meta` describes the model


def load_model(weights: str | Path, config: str | Path | None = None) -> StoredModel:
    """A `config` replaces the stored description. It is Python, and as trusted as any script."""
    checkpoint = read_checkpoint(weights)
    if config is not None:
        checkpoint = Checkpoint(checkpoint.state_dict, checkpoint.meta | describe_model(load_config(config)))
    elif not checkpoint.meta.get("test_pipeline"):
        raise InputError(f"{weights}: holds weights but no description of their model; give its config too")
    try:
        model_cfg, pipeline = (_pruned(checkpoint.meta[key]) for key in ("model", "test_pipeline"))
        zoom_to = int(checkpoint.meta.get("zoom_to") or 0)
        if config is None and (fault := next(_faults([model_cfg, pipeline, dict(zoom_to=zoom_to or 1)], None), None)):
            raise InputError(f"{weights}: {fault}. If you trust the file, give its config too")
        model_cfg["train_cfg"] = None
        steps = {step["type"]: step for step in pipeline}
        short, long = sorted(int(side) for side in steps["Resize"]["scale"])
        parts = tuple(steps["PackParts"]["parts"]) if "PackParts" in steps else ("body",)
        with DefaultScope.overwrite_default_scope("mmdet"):
            with torch.device("meta"):  # takes no memory, so the sizes are checked before any is taken
                check_fit(MODELS.build(ConfigDict(model_cfg)), checkpoint.state_dict, weights)
            model = MODELS.build(ConfigDict(model_cfg)).eval()
        load_state(model, checkpoint.state_dict, weights)
        _try_out(model)
    except InputError:
        raise
    except Exception as error:  # the constructors raise many types, and mmdet's assert
        raise InputError(f"{config or weights}: cannot build the model that it describes: {error!r}") from error
    return StoredModel(model, (long, short), zoom_to or None, parts, checkpoint)


@torch.no_grad()
def _try_out(model: Any) -> None:
    """Many options are first read in a prediction, where a bad one would be blamed on the image."""
    blank = PackPairs()(dict(img=np.zeros((32, 32, 3), np.uint8), img_shape=(32, 32), ori_shape=(32, 32)))
    model.test_step({key: [value] for key, value in blank.items()})


def _pruned(node: Any) -> Any:
    if isinstance(node, dict):
        return {key: _pruned(value) for key, value in node.items() if key not in _UNUSED}
    return [_pruned(each) for each in node] if isinstance(node, list | tuple) else node


def _faults(node: Any, key: str | None) -> Iterator[str]:
    if key == "_scope_" or (key == "type" and not (isinstance(node, str) and node in TYPES)):
        yield f"its model has `{key}` {node!r}, which is not one of ours"
    elif isinstance(node, dict):
        for name, value in node.items():
            yield from _faults(value, name)
    elif isinstance(node, list):
        for value in node:
            yield from _faults(value, key)
    elif key in LIMITS and not 1 <= node <= LIMITS[key]:
        yield f"its model's `{key}` is {node}, outside 1 to {LIMITS[key]}"
