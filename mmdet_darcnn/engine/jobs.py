"""A whole training or test from a config: what `darcnn train` and `darcnn test` do."""

import copy
import fcntl
import itertools
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from mmdet.registry import RUNNERS
from mmengine.config import Config
from mmengine.runner import Runner

from mmdet_darcnn.compat.allocator import keep_freed_memory
from mmdet_darcnn.engine.work_dir import best_checkpoints, resumable_checkpoints
from mmdet_darcnn.errors import InputError
from mmdet_darcnn.files import check_outputs

_RUNS = itertools.count()


def train(cfg: Config) -> Runner:
    work_dir = Path(cfg.work_dir)
    saved = [*resumable_checkpoints(work_dir), *best_checkpoints(work_dir)]
    if saved and not cfg.get("resume"):
        raise InputError(f"{work_dir} has another run's checkpoints; pass --resume, or another --work-dir")
    if saved and (source := cfg.get("resume_from")):
        latest = resumable_checkpoints(work_dir)[-1:] or saved
        if Path(source).resolve() != latest[0].resolve():
            raise InputError(f"resuming from {source} would overwrite {latest[0]}; pass another --work-dir")
    with _sole_writer(work_dir):
        runner = _build_runner(cfg)
        runner.train()
    return runner


def score(
    cfg: Config, checkpoint: str | Path, out: str | Path | None = None, show_dir: str | Path | None = None
) -> dict[str, float]:
    cfg = cfg.copy()
    cfg.update(load_from=str(checkpoint), resume=False)
    # Away from the training run's folder, whose record of its config must stay as it is.
    cfg.work_dir = str(Path(cfg.work_dir, "test"))
    if out is not None:
        cfg.test_evaluator = dict(cfg.test_evaluator, out_file=str(out))
    if show_dir is not None:
        cfg.custom_hooks = [
            *cfg.get("custom_hooks", []),
            dict(type="PairPicturesHook", out_dir=str(show_dir)),
        ]
    runner = _build_runner(cfg)
    if out is not None:
        check_outputs([Path(checkpoint), Path(runner.test_evaluator.dataset_meta["ann_file"])], [Path(out)])
    return runner.test()


def _build_runner(cfg: Config) -> Runner:
    if cfg.get("launcher", "none") == "none" and "LOCAL_RANK" in os.environ:
        cfg.launcher = "pytorch"  # under torchrun, separate runs would fight over one folder
    # mmengine keeps one logger, message hub and visualizer for each name, which a second run would inherit.
    name = f"{cfg.get('experiment_name', Path(cfg.work_dir).name)}_{next(_RUNS)}"
    cfg = copy.deepcopy(cfg)
    cfg.experiment_name = name
    if cfg.get("visualizer"):
        cfg.visualizer.name = name
    keep_freed_memory()
    return RUNNERS.build(cfg)


@contextmanager
def _sole_writer(work_dir: Path) -> Iterator[None]:
    """Keep a second run out of the folder. The system frees the lock however this process ends."""
    ranks = (os.environ[name] for name in ("RANK", "OMPI_COMM_WORLD_RANK", "SLURM_PROCID") if name in os.environ)
    if int(next(ranks, "0")):
        yield
        return
    work_dir.mkdir(parents=True, exist_ok=True)
    with (work_dir / ".lock").open("w") as lock:
        try:
            fcntl.lockf(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError, PermissionError:
            raise InputError(f"another run is training in {work_dir}; pass another --work-dir") from None
        except OSError as error:  # some cluster file systems have no locks
            warnings.warn(f"cannot lock {work_dir} ({error}); start no second run in it", stacklevel=1)
        for leftover in work_dir.glob(".*.partial"):
            leftover.unlink()
        yield
