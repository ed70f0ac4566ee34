"""Reading and writing video a frame at a time, through OpenCV's FFmpeg."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np

from mmdet_darcnn.errors import InputError
from mmdet_darcnn.files import atomic_path
from mmdet_darcnn.formats.images import MAX_PIXELS

# Some containers state only a duration, from which the count of frames is an estimate.
WHOLE_SHARE = 0.9


class VideoReader:
    def __init__(self, path: Path) -> None:
        self.path = path
        # FFmpeg reads from an open file, so that no name is taken for a URL or a pattern.
        self._file = path.open("rb")
        self._capture = cv2.VideoCapture(self._file, cv2.CAP_FFMPEG, [])  # type: ignore[call-overload]
        get = self._capture.get
        self.size = (int(get(cv2.CAP_PROP_FRAME_WIDTH)), int(get(cv2.CAP_PROP_FRAME_HEIGHT)))
        self.frames = max(int(get(cv2.CAP_PROP_FRAME_COUNT)), 0)
        self.fps = get(cv2.CAP_PROP_FPS) if 0 < get(cv2.CAP_PROP_FPS) <= 1000 else 25.0
        if not self._capture.isOpened() or not 0 < self.size[0] * self.size[1] <= MAX_PIXELS:
            self.close()
            raise InputError(f"{path}: not a video that FFmpeg reads, or one of over {MAX_PIXELS:,} pixels a frame")

    def __iter__(self) -> Iterator[np.ndarray]:
        count = 0
        while (frame := self._capture.read()[1]) is not None:
            count += 1
            yield frame
        if count < max(WHOLE_SHARE * self.frames, 1):
            raise InputError(f"{self.path}: the video breaks off after {count} of {self.frames} frames")

    def close(self) -> None:
        self._capture.release()
        self._file.close()


@contextmanager
def write_video(path: Path, size: tuple[int, int], fps: float) -> Iterator[Callable[[np.ndarray], object]]:
    """MPEG-4, since OpenCV's wheels have no H.264 encoder."""
    with atomic_path(path, keep_suffix=True) as partial:
        writer = cv2.VideoWriter(str(partial.absolute()), cv2.CAP_FFMPEG, cv2.VideoWriter.fourcc(*"mp4v"), fps, size)
        try:
            if not writer.isOpened():
                raise OSError(f"{path}: cannot write a video of {size[0]}x{size[1]}; try --no-pictures")
            yield writer.write
        finally:
            writer.release()
        # OpenCV reports no failed write, and the index that makes the file readable is written last.
        if not cv2.VideoCapture(str(partial.absolute()), cv2.CAP_FFMPEG).isOpened():
            raise OSError(f"{path}: the video could not be written whole; is the disk full?")
