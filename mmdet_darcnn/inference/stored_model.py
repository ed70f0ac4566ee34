"""Rebuilding a model from what its checkpoint says of it."""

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
from mmdet_darcnn.inference.description import faults, for_prediction
from mmdet_darcnn.weights.checkpoint import Checkpoint, describe_model, read_checkpoint
from mmdet_darcnn.weights.loading import check_box_coding, check_fit, load_state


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
        cfg = load_config(config)
        check_box_coding(cfg.model, checkpoint.meta, weights)
        checkpoint = Checkpoint(checkpoint.state_dict, checkpoint.meta | describe_model(cfg))
    elif not checkpoint.meta.get("test_pipeline"):
        raise InputError(f"{weights}: holds weights but no description of their model; give its config too")
    try:
        model_cfg, pipeline = for_prediction(checkpoint.meta["model"]), checkpoint.meta["test_pipeline"]
        zoom_to = int(checkpoint.meta.get("zoom_to") or 0)
        if config is None:
            _refuse_faults([model_cfg, *pipeline, dict(zoom_to=zoom_to or 1)], weights)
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


def _refuse_faults(description: list, weights: str | Path) -> None:
    for part in description:
        if fault := next(faults(part), None):
            raise InputError(f"{weights}: {fault}. If you trust the file, give its config too")


@torch.no_grad()
def _try_out(model: Any) -> None:
    """Many options are first read in a prediction, where a bad one would be blamed on the image."""
    blank = PackPairs()(dict(img=np.zeros((32, 32, 3), np.uint8), img_shape=(32, 32), ori_shape=(32, 32)))
    model.test_step({key: [value] for key, value in blank.items()})
