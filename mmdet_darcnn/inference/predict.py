"""Running a detector over files, and writing its predictions and pictures as it goes."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

import numpy as np
from tqdm import tqdm

from mmdet_darcnn.drawing import draw_pairs, write_image
from mmdet_darcnn.errors import InputError
from mmdet_darcnn.files import atomic_write
from mmdet_darcnn.formats.predictions import append_predictions
from mmdet_darcnn.inference.detector import Detector
from mmdet_darcnn.inference.out_folder import PREDICTIONS, note_as_ours
from mmdet_darcnn.inference.pictures import Picture, as_picture
from mmdet_darcnn.inference.sources import Source
from mmdet_darcnn.inference.video import VideoReader, write_video
from mmdet_darcnn.structures.detections import Detections, as_predictions

# A much larger JPEG is decoded at 1/2, 1/4 or 1/8 scale, but never to less than this, since it is also drawn on.
PICTURE_FIT = (1000, 1000)


@dataclass
class Summary:
    images: int = 0  # and frames
    people: int = 0  # who are confident enough to be drawn
    faults: list[str] = field(default_factory=list)
    interrupted: bool = False


def predict_files(
    detector: Detector, sources: Sequence[Source], out: Path, *, confident: float, pictures: bool
) -> Summary:
    """Whatever was done is kept, also after a broken file, a picture that cannot be written, or Ctrl-C."""
    with (
        atomic_write(out / PREDICTIONS) as file,
        tqdm(total=len(sources), unit="image", disable=None, dynamic_ncols=True) as bar,
    ):
        run = _Run(detector, file, bar, confident, out if pictures else None)
        for source in sources:
            try:
                if source.is_video:
                    run.video(source)
                else:
                    run.photo(source)
            except (InputError, OSError) as error:
                run.fault(str(error))
            except (RuntimeError, MemoryError) as error:  # such as a GPU that is too small for this image
                run.fault(f"{source.path}: {error!r}")
            except KeyboardInterrupt:
                run.summary.interrupted = True
            if run.summary.interrupted:
                break
        if not run.summary.images:
            raise InputError(f"no image was read, so {out / PREDICTIONS} was not written")
    return run.summary


@dataclass
class _Run:
    detector: Detector
    file: BinaryIO
    bar: tqdm
    confident: float
    picture_folder: Path | None
    summary: Summary = field(default_factory=Summary)

    def fault(self, message: str) -> None:
        self.summary.faults.append(message)
        self.bar.write(f"darcnn predict: {message}", sys.stderr)

    def photo(self, source: Source) -> None:
        fit = self.detector.largest_fit
        picture = as_picture(source.path, fit=fit and max(fit, PICTURE_FIT))
        people = self._record(source.id, picture)
        if self.picture_folder is not None:
            write_image(self.picture_folder / source.output, _drawn(picture, people))
            note_as_ours(self.picture_folder / source.output)

    def video(self, source: Source) -> None:
        with closing(VideoReader(source.path)) as reader, ExitStack() as stack:
            self.bar.total += reader.frames - 1
            write, frames = None, enumerate(self._until_fault(reader))
            try:
                for number, frame in frames:
                    picture = as_picture(frame)
                    people = self._record(f"{source.id}/{number:06d}", picture)
                    if self.picture_folder is not None:
                        path = self.picture_folder / source.output
                        write = write or stack.enter_context(write_video(path, picture.size, reader.fps))
                        write(_drawn(picture, people))
            except KeyboardInterrupt:  # caught inside, so that the video so far is closed and kept
                self.summary.interrupted = True
        if self.picture_folder is not None and write is not None:
            note_as_ours(self.picture_folder / source.output)

    def _until_fault(self, reader: VideoReader) -> Iterator[np.ndarray]:
        try:
            yield from reader
        except InputError as error:
            self.fault(str(error))

    def _record(self, name: str, picture: Picture) -> Detections:
        found = self.detector(picture)
        append_predictions(self.file, as_predictions([name], [found]))
        people = found.above(self.confident)
        self.summary.images += 1
        self.summary.people += len(people)
        self.bar.set_postfix(people=self.summary.people, refresh=False)
        self.bar.update()
        return people


def _drawn(picture: Picture, people: Detections) -> np.ndarray:
    bodies, heads = people.bodies / picture.reduction, people.heads / picture.reduction
    return draw_pairs(picture.pixels, bodies, heads, people.ranking)
