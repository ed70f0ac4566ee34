"""The checkpoint file: tensors and plain values only, so that it loads with `weights_only=True`.

`state_dict` and `meta` sit where mmdet looks for them. docs/training.md lists the fields.
"""

import io
import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from torch import Tensor

from mmdet_darcnn.compat.pickles import load_inertly
from mmdet_darcnn.errors import InputError
from mmdet_darcnn.files import atomic_write

FORMAT_VERSION = 1
VERSION_KEY = "darcnn_format"
_PUBLISHED = ("version", "model", "test_pipeline", "zoom_to", "dataset_meta", "figures")
STARTER = "starter"  # in place of a path, this names the weights that come with the package
_MAX_META_VALUES = 100_000
_SCALE = ":scale"  # in safetensors, follows an int8 tensor's name for the factors of its rows
_MIN_QUANTIZED = 2**15  # weights; the smaller layers include the predictors, and take little room


@dataclass(frozen=True)
class Checkpoint:
    state_dict: dict[str, Tensor]
    meta: dict[str, Any] = field(default_factory=dict)  # empty for a file that is not ours
    optimizer: dict[str, dict[str, Tensor]] | None = None  # the state of each parameter, by its name
    extras: dict[str, Any] = field(default_factory=dict)  # what hooks add, such as `ema_state_dict`


def describe_model(cfg: Any) -> dict[str, Any]:
    """The part of `meta` that lets a checkpoint be used without its config."""
    dataset = (cfg.get("test_dataloader") or {}).get("dataset")
    while dataset and "pipeline" not in dataset:  # through wrappers
        dataset = dataset.get("dataset") or dataset["datasets"][0]
    pipeline = dataset and dataset.to_dict()["pipeline"]
    return dict(model=cfg.model.to_dict(), test_pipeline=pipeline, zoom_to=cfg.get("zoom_to"))


def write_checkpoint(path: Path, checkpoint: Checkpoint) -> None:
    for name, value in checkpoint.state_dict.items():
        if not value.isfinite().all():
            raise InputError(f"not writing {path}: {name} is not finite, so training has diverged")
    meta = json.loads(json.dumps(checkpoint.meta))  # sheds mmengine's dict and list classes
    content = {
        **checkpoint.extras,
        VERSION_KEY: FORMAT_VERSION,
        "meta": meta,
        "state_dict": dict(checkpoint.state_dict),
    }
    if checkpoint.optimizer is not None:
        content["optimizer"] = checkpoint.optimizer
    # Through memory, since torch reports a full disk as "unexpected pos" and not as the OSError that it is.
    buffer = io.BytesIO()
    torch.save(content, buffer)
    with atomic_write(path) as file:
        file.write(buffer.getbuffer())


def write_safetensors(path: Path, checkpoint: Checkpoint, int8: bool = False) -> None:
    """Only the weights and the model's description, without the names of the training machine's files."""
    tensors = {}
    for name, value in checkpoint.state_dict.items():
        if int8 and value.dim() > 1 and value.numel() >= _MIN_QUANTIZED:
            scale = value.abs().amax(tuple(range(1, value.dim())), keepdim=True).clamp(min=1e-30) / 127
            tensors[name + _SCALE], value = scale.contiguous(), (value / scale).round().to(torch.int8)
        tensors[name] = value.contiguous()
    meta = {key: checkpoint.meta[key] for key in _PUBLISHED if key in checkpoint.meta}
    meta["model"] = meta["model"] | dict(backbone=meta["model"]["backbone"] | dict(init_cfg=None))
    with atomic_write(path) as file:
        file.write(safetensors.torch.save(tensors, {VERSION_KEY: str(FORMAT_VERSION), "meta": json.dumps(meta)}))


def _load_safetensors(path: Path) -> dict[str, Any]:
    with safetensors.safe_open(path, "pt") as file:
        header = file.metadata() or {}
        content = {key: json.loads(header[key]) for key in (VERSION_KEY, "meta") if VERSION_KEY in header}
        state = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    for name in [name for name in state if name + _SCALE in state]:
        state[name] = state[name].float().mul_(state.pop(name + _SCALE))
    return content | dict(state_dict=state)


def _too_many_values(values: list) -> bool:
    for value in values:
        if isinstance(value, dict | list | tuple | set):
            values.extend(value.items() if isinstance(value, dict) else value)
            if len(values) > _MAX_META_VALUES:
                return True
    return False


def read_checkpoint(path: str | Path) -> Checkpoint:
    """Read one of ours, or just the weights of an mmdet checkpoint, a bare state dict or a safetensors file."""
    path = Path(__file__).with_name("starter.safetensors") if str(path) == STARTER else Path(path)
    if not path.is_file():
        raise InputError(f"{path}: no such checkpoint")
    try:
        content = _load_safetensors(path) if path.suffix.lower() == ".safetensors" else load_inertly(path)
    except Exception as error:  # damaged bytes raise many types, and torch's messages advise an unsafe load
        raise InputError(f"{path}: cut short, damaged, or not a file of plain weights") from error
    # A pickle can name one list twice at each of many levels, which would keep any walk of it busy for ever.
    if (
        isinstance(content, dict)
        and VERSION_KEY in content
        and _too_many_values([content[VERSION_KEY], content.get("meta")])
    ):
        raise InputError(f"{path}: its description has more than {_MAX_META_VALUES:,} values")
    state = content.get("state_dict", content) if isinstance(content, dict) else None
    if not isinstance(state, dict) or not all(isinstance(k, str) and torch.is_tensor(v) for k, v in state.items()):
        raise InputError(f"{path}: holds no weights")
    # A view can repeat one stored number without end. Tied weights repeat a few times.
    if sum(value.numel() * value.element_size() for value in state.values()) > 16 * path.stat().st_size:
        raise InputError(f"{path}: its tensors are far larger than the file")
    state = {name.removeprefix("module."): value for name, value in state.items()}
    if VERSION_KEY not in content:
        return Checkpoint(state)
    if content[VERSION_KEY] != FORMAT_VERSION or not isinstance(content.get("meta"), dict):
        raise InputError(
            f"{path}: checkpoint format {content[VERSION_KEY]!r}, but this release reads {FORMAT_VERSION}; "
            "upgrade mmdet-darcnn"
        )
    extras = {key: content[key] for key in content.keys() - {VERSION_KEY, "state_dict", "meta", "optimizer"}}
    return Checkpoint(state, content["meta"], content.get("optimizer"), extras)
