"""When checkpoints are written and removed, and stopping cleanly on SIGTERM."""

import math
import signal
import sys
import threading
import time
from pathlib import Path
from typing import Any

import torch
from mmdet.registry import HOOKS
from mmengine.dist import all_reduce
from mmengine.hooks import Hook

from mmdet_darcnn.engine.work_dir import best_checkpoints, checkpoint_name, resumable_checkpoints
from mmdet_darcnn.errors import InputError
from mmdet_darcnn.files import atomic_write
from mmdet_darcnn.weights.checkpoint import read_checkpoint


@HOOKS.register_module()
class SafeCheckpointHook(Hook):
    """Unlike mmengine's hook, removes an old checkpoint only after the new one is whole.

    Saves every `interval` epochs, at the end, after `minutes` without a save, and on SIGTERM. Keeps the last
    `max_keep_ckpts` epochs (all, if not positive), and the weights with the best `save_best` figure: the
    lowest of a miss rate or FPPI, else the highest.
    """

    priority = "VERY_LOW"

    def __init__(
        self, *, interval: int = 1, max_keep_ckpts: int = 3, save_best: str | None = None, minutes: float = 30
    ) -> None:
        self.interval = interval
        self.max_keep_ckpts = max_keep_ckpts
        self.save_best = save_best
        self.minutes = minutes
        self._training = self._terminated = False

    def before_train(self, runner: Any) -> None:
        self._training, self._saved_at = True, time.monotonic()
        if threading.current_thread() is threading.main_thread():
            self._handler = signal.signal(signal.SIGTERM, lambda *_: setattr(self, "_terminated", True))

    def after_train(self, runner: Any) -> None:
        self._training = False
        if threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, self._handler)

    def after_train_iter(self, runner: Any, batch_idx: int, data_batch: Any = None, outputs: Any = None) -> None:
        terminated = torch.tensor(int(self._terminated))
        all_reduce(terminated, "max")  # all must leave after the same step, or the rest wait for ever
        if terminated:
            self._save_and_exit(runner)
        if time.monotonic() - self._saved_at > 60 * self.minutes:
            self._save(runner)

    def after_val_iter(self, runner: Any, batch_idx: int, data_batch: Any = None, outputs: Any = None) -> None:
        if self._terminated:
            self._save_and_exit(runner)

    def after_failed_val(self, runner: Any) -> None:
        """A scheduler's SIGTERM also ends the validation loader's workers, at which torch raises."""
        (self._save_and_exit if self._terminated else self._save)(runner)

    def after_train_epoch(self, runner: Any) -> None:
        if runner.train_loop.finished or self.every_n_epochs(runner, self.interval):
            self._save(runner)

    def after_val_epoch(self, runner: Any, metrics: dict[str, float] | None = None) -> None:
        if self.save_best is None or not metrics or not self._training or runner.rank != 0:
            return
        if self.save_best not in metrics:
            raise InputError(f"save_best is {self.save_best!r}, but the figures are {', '.join(metrics)}")
        sign = 1 if "MR" in self.save_best or "FPPI" in self.save_best else -1
        prefix = f"best_{self.save_best.replace('/', '_')}_"
        earlier = [path for path in best_checkpoints(runner.work_dir) if path.name.startswith(f"{prefix}epoch")]
        figures = [read_checkpoint(path).meta.get("figures", {}).get(self.save_best) for path in earlier]
        if sign * metrics[self.save_best] < min((sign * f for f in figures if f is not None), default=math.inf):
            path = Path(runner.work_dir, prefix + checkpoint_name(runner.train_loop.progress))
            runner.save_checkpoint(path.parent, path.name, save_optimizer=False, meta=dict(figures=metrics))
            for old in set(earlier) - {path}:
                old.unlink()

    def _save_and_exit(self, runner: Any) -> None:
        self._save(runner)
        runner.logger.info("stopped by SIGTERM; go on with --resume")
        sys.exit(128 + signal.SIGTERM)

    def _save(self, runner: Any) -> None:
        self._saved_at = time.monotonic()
        if runner.rank != 0:
            return
        path = Path(runner.work_dir, checkpoint_name(runner.train_loop.progress))
        runner.save_checkpoint(path.parent, path.name)
        with atomic_write(path.with_name("last_checkpoint")) as file:  # where mmdet's users look
            file.write(bytes(path))
        saved = resumable_checkpoints(runner.work_dir)
        # All the others go, since after a change of batch size an older one can have the higher step.
        mid_epoch = [each for each in saved if "_iter_" in each.name]
        epochs = [each for each in saved[: saved.index(path) + 1] if each not in mid_epoch]
        for old in {*mid_epoch, *epochs} - {path, *epochs[-max(self.max_keep_ckpts, 0) :]}:
            old.unlink()
