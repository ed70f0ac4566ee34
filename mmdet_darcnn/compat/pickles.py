"""Reading the tensors of an ordinary mmengine checkpoint without running anything that it names.

Its log history is pickled as `HistoryBuffer`, numpy objects and `getattr`, so `weights_only=True` refuses the
whole file, and allowing `getattr` would allow everything.
"""

from pathlib import Path
from typing import Any
from zipfile import ZipFile, is_zipfile

import torch


class Inert:
    """Takes the place of every foreign class and function in a pickle, and does nothing."""

    def __init__(self, *args: object) -> None:
        pass

    def __setstate__(self, state: object) -> None:
        pass


def load_inertly(path: Path) -> Any:
    foreign = []
    if is_zipfile(path):
        with ZipFile(path) as archive:  # torch never compresses, but would unpack whatever it is given
            if sum(member.file_size for member in archive.infolist()) > 4 * path.stat().st_size:
                raise ValueError("the archive unpacks to far more than its size")
            pickles = [archive.read(name) for name in archive.namelist() if name.lower().endswith(".pkl")]
        foreign = torch.serialization.get_unsafe_globals_in_checkpoint(path)
    else:
        pickles = [path.read_bytes()]
    if any(b"\nbytearray\n" in each for each in pickles):  # torch allows it, and it fills as much memory as it is told
        raise ValueError("a bytearray is no weight")
    with torch.serialization.safe_globals([(Inert, name) for name in foreign]):
        return torch.load(path, map_location="cpu", weights_only=True)
