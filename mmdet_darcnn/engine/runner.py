"""mmengine's runner with safe checkpoints, and several processes with or without GPUs."""

import logging
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
from mmdet.registry import RUNNERS
from mmengine.dist import all_gather_object, is_distributed, master_only
from mmengine.runner import BaseLoop, Runner
from torch import nn

from mmdet_darcnn import __version__
from mmdet_darcnn.compat.distributed import join_process_group, wrap_on_cpu
from mmdet_darcnn.engine.hooks import bare_model
from mmdet_darcnn.engine.loop import Progress
from mmdet_darcnn.engine.work_dir import resumable_checkpoints
from mmdet_darcnn.errors import InputError
from mmdet_darcnn.files import atomic_write
from mmdet_darcnn.hardware import describe_device
from mmdet_darcnn.weights.checkpoint import Checkpoint, describe_model, read_checkpoint, write_checkpoint
from mmdet_darcnn.weights.loading import check_box_coding, load_state


@RUNNERS.register_module()
class DoubleAnchorRunner(Runner):
    """With `resume`, the work folder's last checkpoint goes before `load_from`, which only starts a run."""

    _has_loaded: bool

    def setup_env(self, env_cfg: dict) -> None:
        if self.launcher == "pytorch" and not is_distributed():
            join_process_group(**env_cfg.get("dist_cfg", {}))
        super().setup_env(env_cfg)

    def wrap_model(self, model_wrapper_cfg: dict | None, model: nn.Module) -> nn.Module:
        if self.distributed and not torch.cuda.is_available():
            return wrap_on_cpu(model, self.cfg.get("find_unused_parameters", False))
        return super().wrap_model(model_wrapper_cfg, model)

    @staticmethod
    def build_dataloader(dataloader: Any, *args: Any, **kwargs: Any) -> Any:
        """A config's workers and pinning are for a GPU machine; a smaller one takes what it can use."""
        if isinstance(dataloader, dict):
            dataloader = dict(
                dataloader,
                num_workers=min(dataloader.get("num_workers", 0), os.cpu_count() or 1),
                pin_memory=dataloader.get("pin_memory", False) and torch.cuda.is_available(),
            )
        return Runner.build_dataloader(dataloader, *args, **kwargs)

    @master_only
    def dump_config(self) -> None:
        """mmengine writes in place, and over the user's own file if that is in the work folder."""
        path = Path(self.work_dir, Path(self.cfg.filename or f"{self.timestamp}.py").name)
        if path.resolve() != Path(self.cfg.filename or "").resolve():
            with atomic_write(path) as file:
                file.write(self.cfg.pretty_text.encode())

    def _log_env(self, env_cfg: dict) -> None:
        """One line: mmengine's report runs compilers, and repeats the whole config."""
        self.logger.info(
            f"mmdet-darcnn {__version__}, torch {torch.__version__}, {self.world_size} process(es) on "
            f"{describe_device()}, seed {self.seed}, work folder {self.work_dir}"
        )

    def build_optim_wrapper(self, optim_wrapper: Any) -> Any:
        with _only_errors(self.logger):  # mmengine logs two lines for each parameter, and warns of frozen ones
            return super().build_optim_wrapper(optim_wrapper)

    def scale_lr(self, optim_wrapper: Any, auto_scale_lr: dict | None = None) -> None:
        """mmengine's rule overlooks accumulated gradients, which are part of the real batch."""
        if auto_scale_lr and "base_batch_size" in auto_scale_lr and (steps := optim_wrapper._accumulative_counts) > 1:
            auto_scale_lr = dict(auto_scale_lr, base_batch_size=auto_scale_lr["base_batch_size"] / steps)
        super().scale_lr(optim_wrapper, auto_scale_lr)

    def get_hooks_info(self) -> str:
        return ", ".join(type(hook).__name__ for hook in self.hooks)

    @cached_property
    def _resume_from(self) -> str | Path | None:
        if not self._resume:
            return None
        source = self.cfg.get("resume_from") or next(reversed(resumable_checkpoints(self.work_dir)), None)
        if len(set(all_gather_object(source and Path(source).name))) > 1:
            raise InputError(f"the machines see different checkpoints in {self.work_dir}; share it, or copy the last")
        if source is None:
            self.logger.warning(f"no checkpoint in {self.work_dir}: starting at step 0. --resume FILE takes another's")
        return source

    def _init_model_weights(self) -> None:
        if self._resume_from or self._load_from:  # all weights are about to be replaced, so nothing is downloaded
            return
        model, trunk = bare_model(self), self.cfg.get("trunk_from")
        if trunk:
            model.backbone.init_cfg = None
        super()._init_model_weights()
        if trunk:
            parts = nn.ModuleDict(dict(backbone=model.backbone, neck=model.neck))
            state = read_checkpoint(trunk).state_dict
            load_state(parts, {name: each for name, each in state.items() if name.split(".")[0] in parts}, trunk)
            self.logger.info(f"loaded the backbone and neck of {trunk}")

    def load_or_resume(self) -> None:
        if self._has_loaded:
            return
        if source := self._resume_from:
            self.resume(source)
        elif self._load_from is not None:
            self.load_checkpoint(self._load_from)

    def load_checkpoint(self, filename: str | Path) -> Checkpoint:
        checkpoint = read_checkpoint(filename)
        if not isinstance(self._train_loop, BaseLoop):  # a training can learn to do with other anchors
            check_box_coding(self.cfg.model, checkpoint.meta, filename)
        hooked = dict(checkpoint.extras, state_dict=checkpoint.state_dict, meta=checkpoint.meta)
        self.call_hook("after_load_checkpoint", checkpoint=hooked)
        load_state(bare_model(self), hooked["state_dict"], filename)
        self._has_loaded = True
        self.logger.info(f"loaded {filename}")
        return checkpoint

    def resume(self, filename: str | Path) -> None:
        checkpoint = self.load_checkpoint(filename)
        if checkpoint.optimizer is None:
            raise InputError(
                f"{filename} has weights only; resume from an epoch_N.pth, or start from it with load_from"
            )
        optimizer = self.optim_wrapper.optimizer
        order = enumerate(self._optimized_names())
        state = {index: checkpoint.optimizer[name] for index, name in order if name in checkpoint.optimizer}
        optimizer.load_state_dict(optimizer.state_dict() | dict(state=state))
        self.set_randomness(**self._randomness_cfg | dict(seed=checkpoint.meta["seed"]))
        loader = self.train_dataloader
        getattr(loader.batch_sampler, "sampler", loader.sampler).seed = checkpoint.meta["seed"]
        self.train_loop.skip_to(Progress(**checkpoint.meta["progress"]))
        self.logger.info(f"resumed after {self.epoch} epochs, at step {self.iter}")

    def _optimized_names(self) -> Sequence[str]:
        names = {parameter: name for name, parameter in bare_model(self).named_parameters()}
        return [
            names[parameter] for group in self.optim_wrapper.optimizer.param_groups for parameter in group["params"]
        ]

    @master_only
    def save_checkpoint(
        self,
        out_dir: str | Path,
        filename: str,
        save_optimizer: bool = True,
        meta: dict[str, Any] | None = None,
    ) -> None:
        dataset = self.train_dataloader.dataset.metainfo
        if isinstance(dataset, list):  # mmdet's ConcatDataset keeps one for each of its parts
            dataset = dataset[0]
        about = dict(
            version=__version__,
            seed=self.seed,
            progress=asdict(self.train_loop.progress),
            dataset_meta={key: dataset[key] for key in ("classes", "palette", "body") if key in dataset},
            **describe_model(self.cfg),
        )
        optimizer = None
        if save_optimizer:
            names = self._optimized_names()
            optimizer = {names[index]: each for index, each in self.optim_wrapper.state_dict()["state"].items()}
        path = Path(out_dir, filename)
        hooked = dict(state_dict=bare_model(self).state_dict(), meta=about | (meta or {}))
        self.call_hook("before_save_checkpoint", checkpoint=hooked)  # e.g. EMAHook swaps in the weights it scored
        write_checkpoint(path, Checkpoint(hooked.pop("state_dict"), hooked.pop("meta"), optimizer, extras=hooked))
        self.logger.info(f"saved {path}")


@contextmanager
def _only_errors(logger: logging.Logger) -> Iterator[None]:
    def is_error(record: logging.LogRecord) -> bool:
        return record.levelno >= logging.ERROR

    logger.addFilter(is_error)
    try:
        yield
    finally:
        logger.removeFilter(is_error)
