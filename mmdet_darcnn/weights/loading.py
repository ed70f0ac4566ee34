"""Putting weights into a model, exactly or not at all."""

import json
from functools import reduce
from pathlib import Path
from typing import Any

from torch import Tensor, nn

from mmdet_darcnn.errors import InputError
from mmdet_darcnn.formats.images import first_few
from mmdet_darcnn.weights.checkpoint import read_checkpoint

HUB_PREFIX = "hf://"
_BOX_CODING = (
    *(f"rpn_head.{key}" for key in ("strides", "ratios", "anchor_scales", "anchor_generator")),
    "roi_head.bbox_head.target_stds",
)


def read_pretrained(source: str) -> dict[str, Tensor]:
    """The weights of a local file, or of `hf://OWNER/NAME` on the Hugging Face hub."""
    if not source.startswith(HUB_PREFIX):
        return read_checkpoint(source).state_dict
    from huggingface_hub import hf_hub_download

    repository = source.removeprefix(HUB_PREFIX)
    try:
        path = hf_hub_download(repository, "model.safetensors")
    except Exception as error:  # the hub's client raises its own types and those of its HTTP library
        raise InputError(
            f"cannot download {source}: {error}\nFetch model.safetensors from https://huggingface.co/{repository} "
            "elsewhere and pass --cfg-options model.backbone.init_cfg.checkpoint=FILE"
        ) from error
    return read_checkpoint(path).state_dict


def load_state(model: nn.Module, state: dict[str, Tensor], source: str | Path) -> None:
    """Unlike mmengine, which warns and goes on with random weights, refuse any that do not fit."""
    check_fit(model, state, source)
    model.load_state_dict(model.state_dict() | state)


def check_fit(model: nn.Module, state: dict[str, Tensor], source: str | Path) -> None:
    if faults := misfits(model, state):
        raise InputError(f"{source}: these weights do not fit the model:{first_few(faults)}")


def check_box_coding(model_cfg: dict, meta: dict, source: str | Path) -> None:
    """These settings change no weight's shape, yet under other values the weights give wrong boxes."""
    for key in _BOX_CODING:
        trained, now = (reduce(_child, key.split("."), cfg) for cfg in (meta.get("model"), model_cfg))
        if None not in (trained, now) and trained != json.loads(json.dumps(now)):
            raise InputError(f"{source}: was trained with model.{key} {trained}, but the config has {now}")


def _child(node: Any, key: str) -> Any:
    return node.get(key) if isinstance(node, dict) else None


def misfits(model: nn.Module, state: dict[str, Tensor]) -> list[str]:
    wanted = model.state_dict()
    # BatchNorm's step counters play no part in its output, and older files lack them.
    faults = [f"{name} is missing" for name in wanted if name not in state and "num_batches_tracked" not in name]
    for name, value in state.items():
        if name not in wanted:
            faults.append(f"{name} is not in the model")
        elif value.shape != wanted[name].shape:
            faults.append(f"{name} is {tuple(value.shape)}, not {tuple(wanted[name].shape)}")
        elif not value.isfinite().all():
            faults.append(f"{name} is not finite")
    return faults
