"""mmengine depends on `opencv-python`, whose import fails on a server that has no OpenGL."""

from collections.abc import Iterator
from contextlib import contextmanager

from mmdet_darcnn.errors import InputError


@contextmanager
def explain_missing_libraries() -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        if not any(library in str(error) for library in ("libGL.so", "libgthread", "libglib", "libxcb")):
            raise
        raise InputError(
            f"OpenCV cannot load ({error}). Run `apt-get install libgl1 libglib2.0-0`, or without root: "
            "`pip uninstall -y opencv-python && pip install opencv-python-headless`"
        ) from error
