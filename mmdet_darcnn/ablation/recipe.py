"""Shrinking any row's config as `darcnn_r18_fpn_small` shrinks the paper's."""

import copy
from functools import cache
from typing import Any

from mmengine.config import Config

from mmdet_darcnn.config import load_config

_CHANGED_IN_PLACE = ("model", "train_dataloader", "val_dataloader", "test_dataloader")
_REPLACED = ("train_cfg", "optim_wrapper", "param_scheduler", "auto_scale_lr")


@cache
def _references() -> tuple[Config, Config]:
    return load_config("darcnn_r50_fpn_crowdhuman"), load_config("darcnn_r18_fpn_small")


def apply_small_recipe(cfg: Config) -> None:
    """The recipe is read from the two configs' differences, so that it is written only once."""
    paper, small = copy.deepcopy(_references())
    for key in _CHANGED_IN_PLACE:
        cfg[key] = _changed_alike(cfg[key], paper[key], small[key])
    for key in _REPLACED:
        cfg[key] = small[key]


def _changed_alike(value: Any, before: Any, after: Any) -> Any:
    if before == after:
        return value
    if isinstance(value, dict):
        return {key: _changed_alike(each, before.get(key), after.get(key)) for key, each in value.items()}
    if isinstance(value, list) and isinstance(value[0], dict):  # a pipeline
        return [_changed_alike(*steps) for steps in zip(value, before, after, strict=True)]
    return after
