"""Writing files so that a crash or a full disk never leaves half of one."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from mmdet_darcnn.errors import InputError


@contextmanager
def atomic_path(path: str | Path, keep_suffix: bool = False) -> Iterator[Path]:
    """A name to write to, whose file takes `path`'s place only once it is whole and on disk."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial{path.suffix if keep_suffix else ''}")
    try:
        yield partial
        with partial.open("rb+") as file:
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def atomic_write(path: str | Path) -> Iterator[BinaryIO]:
    with atomic_path(path) as partial, partial.open("wb") as file:
        yield file


def check_outputs(inputs: list[Path], outputs: list[Path]) -> None:
    """Refuse, before any work, an output that would replace an input or another output."""
    for index, output in enumerate(outputs):
        if output.exists() and not output.is_file():
            raise InputError(f"{output}: is a folder or a device; name a file to write")
        for other in inputs + outputs[:index]:
            both_exist = output.exists() and other.exists()
            if output.samefile(other) if both_exist else output.resolve() == other.resolve():
                raise InputError(f"{output}: writing here would overwrite {other}; choose another name")


def write_json(path: str | Path, content: object) -> None:
    with atomic_write(path) as file:
        file.write(json.dumps(content, indent=1, allow_nan=False).encode() + b"\n")
