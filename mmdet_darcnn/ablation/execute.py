"""Running one training of a plan, and the test that serves all its rows."""

import copy
import signal
import subprocess
import sys
from pathlib import Path

from mmengine.config import Config

from mmdet_darcnn.ablation.metric import without_suppression
from mmdet_darcnn.ablation.plan import Training
from mmdet_darcnn.engine.work_dir import resumable_checkpoints
from mmdet_darcnn.errors import InputError
from mmdet_darcnn.files import atomic_write
from mmdet_darcnn.signals import on_sigterm


def execute(training: Training, processes: int) -> None:
    cfg = copy.deepcopy(training.cfg)
    # Every row is scored at its last epoch: choosing the best one on the validation set would flatter it.
    cfg.update(work_dir=str(training.folder), val_cfg=None, val_dataloader=None, val_evaluator=None)
    cfg.default_hooks.checkpoint.update(max_keep_ckpts=1, save_best=None)
    _darcnn(processes, "train", _written(cfg, training.folder / "train.py"), "--resume")

    cfg.model.test_cfg.rcnn = without_suppression(cfg.model)
    cfg.test_evaluator = [
        dict(
            type="LateSuppressionMetric",
            rcnn=result.cfg.model.test_cfg.rcnn,
            out_file=str(result.path),
            prefix=name,
        )
        for name, result in training.pending.items()
    ]
    _darcnn(
        processes,
        "test",
        _written(cfg, training.folder / "test.py"),
        resumable_checkpoints(training.folder)[-1],
    )


def _written(cfg: Config, path: Path) -> Path:
    with atomic_write(path) as file:
        file.write(cfg.pretty_text.encode())
    return path


def _darcnn(processes: int, *arguments: str | Path) -> None:
    """In a process of its own, which gives back all its memory and can be one of several."""
    launcher = [
        "-m",
        "torch.distributed.run",
        "--standalone",
        "--local-addr=127.0.0.1",
        f"--nproc-per-node={processes}",
    ]
    command = [
        sys.executable,
        *(launcher if processes > 1 else []),
        "-m",
        "mmdet_darcnn",
        *map(str, arguments),
    ]
    if status := _run_to_the_end(command):
        raise InputError(f"`darcnn {arguments[0]} {arguments[1]}` ended with status {status}; run again to go on")


def _run_to_the_end(command: list[str]) -> int:
    """On SIGTERM, has the child stop too, and waits while it saves. Left running, it would lock the next run out."""
    with on_sigterm(lambda *_: sys.exit(128 + signal.SIGTERM)), subprocess.Popen(command) as child:
        try:
            return child.wait()
        finally:
            child.terminate()
