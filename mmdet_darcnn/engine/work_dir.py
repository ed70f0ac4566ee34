"""The checkpoints of one run: their names, and who may write them."""

import re
from pathlib import Path

from mmdet_darcnn.engine.loop import Progress

_RESUMABLE = re.compile(r"epoch_(\d+)(?:_iter_(\d+))?\.pth")


def checkpoint_name(progress: Progress) -> str:
    """`epoch_3.pth` has three whole epochs behind it, and `epoch_3_iter_50.pth` fifty steps more."""
    return f"epoch_{progress.epoch}{f'_iter_{progress.step}' if progress.step else ''}.pth"


def resumable_checkpoints(folder: str | Path) -> list[Path]:
    """Oldest first. A file has its name only once it is whole."""
    found = [(match, path) for path in Path(folder).glob("*.pth") if (match := _RESUMABLE.fullmatch(path.name))]
    return [path for _, path in sorted(found, key=lambda each: [int(n) for n in each[0].groups("0")])]


def best_checkpoints(folder: str | Path) -> list[Path]:
    return sorted(Path(folder).glob("best_*.pth"))
