"""Which trainings a set of configs needs, and where each result belongs.

A result's name holds a digest of all that it depends on, so a changed config or annotation file never finds
an old one.
"""

import hashlib
import json
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from mmengine.config import Config

from mmdet_darcnn.ablation.recipe import apply_small_recipe
from mmdet_darcnn.config import apply_options, load_config
from mmdet_darcnn.errors import InputError

# Any other key of a config, and any other hook, may change the weights.
_NOT_TRAINING = ("_", "val_", "test_", "log_", "visualizer", "work_dir")
_NOT_TRAINING_HOOKS = ("logger", "checkpoint", "visualization")


@dataclass
class Result:
    """One config's predictions."""

    cfg: Config
    path: Path


@dataclass
class Training:
    """One set of weights, and the configs that differ from its own only in `test_cfg.rcnn`."""

    cfg: Config
    folder: Path
    results: dict[str, Result] = field(default_factory=dict)

    def only(self, names: Collection[str]) -> Training:
        return Training(self.cfg, self.folder, {name: each for name, each in self.results.items() if name in names})

    @property
    def pending(self) -> dict[str, Result]:
        return {name: result for name, result in self.results.items() if not result.path.exists()}


def annotation_file(loader: Any) -> Path:
    return Path(loader.dataset.data_root, loader.dataset.ann_file)


def make_plan(
    names: Sequence[str],
    *,
    required: Collection[str],
    out: Path,
    roots: dict[str, Path],
    small: bool,
    processes: int,
    options: dict[str, Any],
) -> list[Training]:
    """`roots` maps the last word of a config's name, its data set, to a folder other than its default.

    A config whose annotations are missing is an error if it is `required`, and else left out.
    """
    trainings: dict[str, Training] = {}
    contents = cache(_contents)
    for name in names:
        cfg = load_config(name, roots.get(name.rpartition("_")[2]))
        if small:
            apply_small_recipe(cfg)
        cfg.randomness = dict(seed=0)
        apply_options(cfg, options)
        files = [annotation_file(loader) for loader in (cfg.train_dataloader, cfg.test_dataloader)]
        if missing := [path for path in files if not path.is_file()]:
            if name in required:
                raise InputError(f"{missing[0]}: no such annotation file; data/README.md gives each layout")
            continue
        recipe = {key: value for key, value in cfg.to_dict().items() if not key.startswith(_NOT_TRAINING)}
        for hook in _NOT_TRAINING_HOOKS:
            recipe["default_hooks"].pop(hook, None)
        testing = [recipe["model"].pop("test_cfg"), cfg.test_cfg, cfg.test_dataloader]
        trained = _digest(recipe, processes, contents(files[0]))
        tested = _digest(trained, testing, contents(files[1]))
        training = trainings.setdefault(trained, Training(cfg, out / "trainings" / trained))
        training.results[name] = Result(cfg, out / "predictions" / f"{name}-{tested}.odgt")
    return list(trainings.values())


def _contents(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _digest(*values: object) -> str:
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:12]
