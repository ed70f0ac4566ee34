"""mmengine's runner with safe checkpoints, and several processes with or without GPUs."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
from mmdet.registry import RUNNERS
from mmdet.utils import get_test_pipeline_cfg
from mmengine.dist import is_distributed, master_only
from mmengine.runner import Runner
from torch import nn

from mmdet_darcnn import __version__
from mmdet_darcnn.compat.distributed import join_process_group, wrap_on_cpu
from mmdet_darcnn.engine.hooks import bare_model
from mmdet_darcnn.engine.loop import Progress
from mmdet_darcnn.engine.work_dir import resumable_checkpoints
from mmdet_darcnn.errors import InputError
from mmdet_darcnn.hardware import describe_device
from mmdet_darcnn.weights.checkpoint import Checkpoint, read_checkpoint, write_checkpoint
from mmdet_darcnn.weights.loading import load_state


@RUNNERS.register_module()
class DoubleAnchorRunner(Runner):
    """With `resume`, the work folder's last checkpoint goes before `load_from`, which only starts a run."""

    _has_loaded: bool

    def setup_env(self, env_cfg: dict) -> None:
        if self.launcher == "pytorch" and not is_distributed():
            join_process_group()
        super().setup_env(env_cfg)

    def wrap_model(self, model_wrapper_cfg: dict | None, model: nn.Module) -> nn.Module:
        # Weights in the layout of the activations save a copy in each pass, and in each gradient.
        model = model.to(memory_format=torch.channels_last)
        if self.distributed and not torch.cuda.is_available():
            return wrap_on_cpu(model, self.cfg.get("find_unused_parameters", False))
        return super().wrap_model(model_wrapper_cfg, model)

    def _log_env(self, env_cfg: dict) -> None:
        """One line: mmengine's report runs compilers, and repeats the whole config."""
        self.logger.info(
            f"mmdet-darcnn {__version__}, torch {torch.__version__}, {self.world_size} process(es) on "
            f"{describe_device()}, seed {self.seed}, work folder {self.work_dir}"
        )

    def build_optim_wrapper(self, optim_wrapper: Any) -> Any:
        with _only_errors(self.logger):  # mmengine logs two lines for each parameter, and warns of frozen ones
            return super().build_optim_wrapper(optim_wrapper)

    def get_hooks_info(self) -> str:
        return ", ".join(type(hook).__name__ for hook in self.hooks)

    def _resume_from(self) -> str | Path | None:
        if not self._resume:
            return None
        return self.cfg.get("resume_from") or next(reversed(resumable_checkpoints(self.work_dir)), None)

    def _init_model_weights(self) -> None:
        if self._resume_from() is None:  # which spares a resumed run the download of its backbone
            super()._init_model_weights()

    def load_or_resume(self) -> None:
        if self._has_loaded:
            return
        if source := self._resume_from():
            self.resume(source)
        elif self._load_from is not None:
            self.load_checkpoint(self._load_from)

    def load_checkpoint(self, filename: str | Path) -> Checkpoint:
        checkpoint = read_checkpoint(filename)
        load_state(bare_model(self), checkpoint.state_dict, filename)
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
        getattr(loader.batch_sampler, "sampler", loader.sampler).seed = self.seed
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
        about = dict(
            version=__version__,
            seed=self.seed,
            progress=asdict(self.train_loop.progress),
            dataset_meta={key: dataset[key] for key in ("classes", "palette", "body")},
            model=self.cfg.model.to_dict(),
            test_pipeline=get_test_pipeline_cfg(self.cfg) if self.cfg.get("test_dataloader") else None,
        )
        optimizer = None
        if save_optimizer:
            names = self._optimized_names()
            optimizer = {names[index]: each for index, each in self.optim_wrapper.state_dict()["state"].items()}
        path = Path(out_dir, filename)
        write_checkpoint(path, Checkpoint(bare_model(self).state_dict(), about | (meta or {}), optimizer))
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
