"""The output folder of `darcnn predict`, in which only pictures that it drew itself are ever replaced."""

from collections.abc import Sequence
from hashlib import sha256
from os import fsencode
from pathlib import Path

from mmdet_darcnn.errors import InputError
from mmdet_darcnn.inference.sources import Source

PREDICTIONS = "predictions.odgt"
_LEDGER = ".darcnn-pictures"


def check_folder(sources: Sequence[Source], out: Path, pictures: bool) -> None:
    inputs = {source.path.resolve() for source in sources}
    ours = set((out / _LEDGER).read_bytes().split()) if (out / _LEDGER).is_file() else set()
    for path in (out / name for name in [PREDICTIONS, *(source.output for source in sources if pictures)]):
        if path.resolve() in inputs:
            raise InputError(f"{path} is an input, and would be overwritten; choose another --out")
        if path.name != PREDICTIONS and path.exists() and _mark(path) not in ours:
            raise InputError(f"{path} is not from an earlier run, and would be overwritten; choose another --out")


def note_as_ours(picture: Path) -> None:
    with picture.with_name(_LEDGER).open("ab") as ledger:
        ledger.write(_mark(picture) + b"\n")


def _mark(path: Path) -> bytes:
    return f"{sha256(fsencode(path.name)).hexdigest()[:16]}:{path.stat().st_size}".encode()
