"""Which files `darcnn predict` reads, and the ID and output file of each."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from mmdet_darcnn.errors import InputError
from mmdet_darcnn.formats.images import IMAGE_SUFFIXES, output_name

VIDEO_SUFFIXES = frozenset({".avi", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".webm", ".wmv"})


@dataclass(frozen=True)
class Source:
    path: Path
    id: str

    @property
    def is_video(self) -> bool:
        return self.path.suffix.lower() in VIDEO_SUFFIXES

    @property
    def output(self) -> str:
        return output_name(self.id) + (".mp4" if self.is_video else ".jpg")


def find_sources(inputs: Sequence[Path], out: Path) -> list[Source]:
    """An ID is the file's stem. Files that share one go by their paths from the folder that they have in common."""
    paths = list(dict.fromkeys(Path(os.path.normpath(path.absolute())) for path in _files(inputs, out)))
    if not paths:
        raise InputError(f"no image or video in {', '.join(map(str, inputs))}")
    namesakes = defaultdict(list)
    for path in paths:
        namesakes[path.stem].append(path)
    common = {stem: os.path.commonpath(group) for stem, group in namesakes.items() if len(group) > 1}
    sources, taken = [], set()
    for path in paths:
        name = path.relative_to(common[path.stem]).as_posix() if path.stem in common else path.stem
        name = os.fsencode(name).decode(errors="backslashreplace")  # a file name need not be UTF-8, but JSON must
        while name in taken:  # a.jpg beside a.png goes by "a.jpg", which is also the stem of a.jpg.png
            name += "+"
        taken.add(name)
        sources.append(Source(path, name))
    return sources


def _files(inputs: Sequence[Path], out: Path) -> Iterator[Path]:
    for given in inputs:
        if not given.is_dir():
            yield given
            continue
        for parent, children, names in os.walk(given):
            # Not into the output folder, where an earlier run's pictures are.
            children[:] = sorted(c for c in children if c[0] != "." and Path(parent, c).resolve() != out.resolve())
            for name in sorted(names):
                if name[0] != "." and Path(name).suffix.lower() in IMAGE_SUFFIXES | VIDEO_SUFFIXES:
                    yield Path(parent, name)
