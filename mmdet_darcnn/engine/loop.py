"""A training loop that can stop after any step and go on from there."""

import math
import random
import signal
import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from mmdet.registry import LOOPS
from mmengine.runner import EpochBasedTrainLoop
from torch.utils.data import DataLoader

from mmdet_darcnn.errors import InputError


@dataclass(frozen=True)
class Progress:
    epoch: int  # whole epochs done
    step: int  # steps done of the next one
    steps_per_epoch: int


@LOOPS.register_module()
class ResumableTrainLoop(EpochBasedTrainLoop):
    """Runs to the first of `max_epochs` and `max_iters`; validates every `val_interval` epochs and at the end.

    With `iters_batch_size`, `max_iters` and the schedulers' step milestones are those of that batch size, and
    are scaled to the real one, so that a smaller batch still sees as many images.

    Each epoch's random numbers depend on the seed, the rank and the epoch alone, so a run resumed at an
    epoch's end goes on exactly as one that never stopped.
    """

    _epoch: int
    _iter: int
    _max_iters: int

    def __init__(
        self,
        runner: Any,
        dataloader: DataLoader | dict,
        max_epochs: int | None = None,
        max_iters: int | None = None,
        val_interval: int = 1,
        iters_batch_size: int | None = None,
    ) -> None:
        super().__init__(runner, dataloader, max_epochs or 0, val_interval=val_interval)
        if max_iters is not None:
            if iters_batch_size is not None:
                factor = iters_batch_size / (self.dataloader.batch_sampler.batch_size * runner.world_size)
                max_iters = math.ceil(max_iters * factor)
                for scheduler in runner.param_schedulers or []:
                    if "milestones" in scheduler and not scheduler.get("by_epoch", True):
                        scheduler["milestones"] = [math.ceil(step * factor) for step in scheduler["milestones"]]
            self._max_iters = min(max_iters, self._max_iters or max_iters)
            self._max_epochs = math.ceil(self._max_iters / len(self.dataloader))
        if self._max_iters < 1:
            raise InputError("train_cfg needs max_epochs or max_iters of at least 1")
        self._steps_done = 0  # unlike `_iter`, already counts the step whose hooks are running

    @property
    def progress(self) -> Progress:
        steps = len(self.dataloader)
        return Progress(*divmod(self._steps_done, steps), steps)

    @property
    def finished(self) -> bool:
        return self._steps_done >= self._max_iters

    def skip_to(self, progress: Progress) -> None:
        """Move on to the same share of the data, also if the batch size has changed.

        The schedulers are stepped there and not restored, so they follow the present config and batch size.
        """
        steps = len(self.dataloader)
        self._epoch = progress.epoch
        self._iter = self._steps_done = progress.epoch * steps + progress.step * steps // progress.steps_per_epoch
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", r"Detected call of `scheduler\.step\(\)` before")
            for step in range(1, self._iter + 1):
                for scheduler in self.runner.param_schedulers or []:
                    if not scheduler.by_epoch or step % steps == 0:
                        scheduler.step()

    def run(self) -> torch.nn.Module:
        self.runner.call_hook("before_train")
        if self._iter:  # the stop may have come between the checkpoint and its validation
            self._validate_if_due()
        while not self.finished and not self.stop_training:
            self.run_epoch()
            self._validate_if_due()
        self.runner.call_hook("after_train")
        return self.runner.model

    def _validate_if_due(self) -> None:
        due = self.finished or (self.progress.step == 0 and self._epoch % self.val_interval == 0)
        if due and self.runner.val_loop is not None:
            try:
                self.runner.val_loop.run()
            except RuntimeError:
                self.runner.call_hook("after_failed_val")
                raise

    def run_epoch(self) -> None:
        self.runner.call_hook("before_train_epoch")
        self.runner.model.train()
        first = self.progress.step
        seed = int(np.random.SeedSequence([self.runner.seed, self.runner.rank, self._iter]).generate_state(1)[0])
        for set_seed in (random.seed, np.random.seed, torch.manual_seed):
            set_seed(seed)
        # New workers for each epoch, which torch seeds from the generator above.
        template = self.dataloader
        batches = iter(
            DataLoader(
                template.dataset,
                batch_sampler=list(template.batch_sampler)[first:][: self._max_iters - self._iter],
                num_workers=template.num_workers,
                collate_fn=template.collate_fn,
                pin_memory=template.pin_memory,
                prefetch_factor=template.prefetch_factor,
                worker_init_fn=_outlive_sigterm,
            )
        )
        try:
            for index, batch in enumerate(batches, first):
                self._steps_done += 1
                self.run_iter(index, batch)
        finally:
            if template.num_workers:
                batches._shutdown_workers()  # type: ignore[attr-defined]
        self.runner.call_hook("after_train_epoch")
        self._epoch += 1


def _outlive_sigterm(worker: int) -> None:
    """A scheduler signals every process of a job, and a worker's death would end training before it saves."""
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
