"""Finding, measuring and decoding the images that an annotation file names."""

import hashlib
import logging
import os
import re
import warnings
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
from PIL import ExifTags, Image

from mmdet_darcnn.errors import InputError
from mmdet_darcnn.formats.orientation import Header, frame_of_boxes
from mmdet_darcnn.formats.records import GroundTruth

logger = logging.getLogger(__name__)

IMAGE_SUFFIXES = frozenset({".jpg", ".jpeg", ".jfif", ".png", ".bmp", ".webp", ".tif", ".tiff"})
MAX_PIXELS = 150_000_000  # a square of CrowdHuman's longest side, 10,800, has 117 million

# Pillow warns from 89 million pixels; MAX_PIXELS is the limit here.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)

_FORMATS = ("JPEG", "PNG", "BMP", "WEBP", "TIFF")
_REDUCED = {8: cv2.IMREAD_REDUCED_COLOR_8, 4: cv2.IMREAD_REDUCED_COLOR_4, 2: cv2.IMREAD_REDUCED_COLOR_2}
_FLIPS = {2: 1, 3: -1, 4: 0, 6: 1, 7: -1, 8: 0}  # EXIF orientation to cv2.flip's code, after any transpose


def first_few(items: Sequence[str], limit: int = 5) -> str:
    """Indented lines for a message: the first items, then how many more there are."""
    more = [f"and {len(items) - limit} more"] if len(items) > limit else []
    return "".join(f"\n  {line}" for line in [*items[:limit], *more])


def match_images(truth: GroundTruth, folder: str | Path) -> list[list[Path]]:
    """Every file under `folder` that could be each image: exactly one where all is well."""
    if not Path(folder).is_dir():
        raise InputError(f"{folder}: no such image folder")
    by_path: dict[str, list[Path]] = defaultdict(list)
    by_name: dict[str, list[Path]] = defaultdict(list)
    seen = set()
    for parent, children, names in os.walk(folder, followlinks=True):
        # Parts of a data set are often linked in, and a link may lead back to a folder already walked.
        if (real := os.path.realpath(parent)) in seen:
            children.clear()
            continue
        seen.add(real)
        children[:] = sorted(child for child in children if not child.startswith("."))
        base = Path(parent)
        prefix = "".join(f"{part}/" for part in base.relative_to(folder).parts)
        for name in sorted(names):
            stem, dot, suffix = name.rpartition(".")
            if dot + suffix.lower() in IMAGE_SUFFIXES:
                path = base / name
                for key in (name, stem):
                    by_path[prefix + key].append(path)
                    by_name[key].append(path)
    # Only files that the walk found can come back, so no name leads out of the folder.
    keys = [key.replace("\\", "/").removeprefix("./") for key in truth.file_names or truth.ids]
    if truth.file_names:  # a path names one file, whatever namesakes it has in sub-folders
        return [by_path.get(key) or by_name.get(key, []) for key in keys]
    return [by_name.get(key) or by_path.get(key, []) for key in keys]


def match_fault(truth: GroundTruth, index: int, found: Sequence[Path]) -> str:
    """The line that reports an image with no file, or with several."""
    name = (truth.file_names or truth.ids)[index]
    if not found:
        return f"{truth.places[index]}: no image file for {name!r}"
    return f"{truth.places[index]}: {name!r} could be {' or '.join(map(str, found))}; keep one"


def find_images(truth: GroundTruth, folder: str | Path) -> list[Path]:
    """The file of each image, anywhere under `folder`."""
    matches = match_images(truth, folder)
    faults = [match_fault(truth, index, found) for index, found in enumerate(matches) if len(found) != 1]
    if faults:
        raise InputError(
            f"{len(faults)} of {len(matches)} images are missing or ambiguous in {folder}:{first_few(faults)}"
        )
    return [found[0] for found in matches]


def read_header(path: str | Path) -> Header:
    """Size and orientation, without decoding any pixel."""
    too_large = f"{path}: more than {MAX_PIXELS:,} pixels; scale the image and its boxes down"
    try:
        with Image.open(path, formats=_FORMATS) as image:
            # Not `getexif`, which decodes a PNG and also obeys XMP, unlike OpenCV. A TIFF has no such
            # block: both libraries turn it themselves.
            orientation = _orientation(image.info.get("exif"))
            header = Header(image.size, orientation, is_jpeg=image.format in ("JPEG", "MPO"))
    except Image.DecompressionBombError:
        raise InputError(too_large) from None
    except Image.UnidentifiedImageError:
        raise InputError(f"{path}: not a JPEG, PNG, BMP, WebP or TIFF image, or a broken one") from None
    except Exception as error:  # Pillow's parsers raise many types on damaged bytes
        raise InputError(f"{path}: cannot read the image: {getattr(error, 'strerror', 0) or error}") from None
    if header.size[0] * header.size[1] > MAX_PIXELS:
        raise InputError(too_large)
    return header


def _orientation(block: bytes | None) -> int:
    if not block:
        return 1
    exif = Image.Exif()
    try:
        exif.load(block)
        value = exif.get(ExifTags.Base.Orientation)
    except Exception:  # damaged metadata is common in web photographs, and viewers show them as stored
        return 1
    return value if isinstance(value, int) and 1 <= value <= 8 else 1


def image_size(path: str | Path) -> tuple[int, int]:
    """Width and height as displayed, from the header alone."""
    return read_header(path).size


def read_image(path: str | Path, min_size: tuple[int, int] | None = None) -> np.ndarray:
    """Decode to (H, W, 3) uint8 BGR, as displayed.

    With `min_size` (width, height), a JPEG comes at the smallest of 1/8, 1/4, 1/2 and full scale that is at
    least that large, each side rounded up. `image_size` gives the full size.
    """
    header = read_header(path)
    flags = cv2.IMREAD_COLOR
    if min_size is not None and header.is_jpeg:
        room = min(side / max(least, 1) for side, least in zip(header.size, min_size, strict=True))
        flags = next((flag for factor, flag in _REDUCED.items() if factor <= room), flags)
    # From memory, since `imread` fills the rest of a truncated JPEG with grey. We turn it ourselves, so that
    # the pixels cannot disagree with `image_size`.
    try:
        image = cv2.imdecode(np.fromfile(path, np.uint8), flags | cv2.IMREAD_IGNORE_ORIENTATION)
    except cv2.error:
        image = None
    if image is None:
        raise InputError(f"{path}: the image is truncated or broken")
    if header.orientation >= 5:
        image = cv2.transpose(image)
    if header.orientation in _FLIPS:
        image = cv2.flip(image, _FLIPS[header.orientation])
    return image


def read_to_fit(path: str | Path, fit: tuple[int, int] | None) -> tuple[np.ndarray, tuple[int, int], int]:
    """An image that is to be shrunk until its longer and shorter sides `fit`, decoded no larger than that needs.

    Gives the pixels, the full size, and by how much they are reduced: exactly 1, 2, 4 or 8.
    """
    width, height = size = image_size(path)
    share = 1 if fit is None else min(max(fit) / max(size), min(fit) / min(size))
    image = read_image(path, (round(width * share), round(height * share)))
    return image, size, round(max(size) / max(image.shape[:2]))


def check_frame(truth: GroundTruth, index: int, path: Path, header: Header, body: str) -> str | None:
    """Refuse an image whose boxes are provably for another frame. If that is open, give a warning's text."""
    rows = slice(truth.offsets[index], truth.offsets[index + 1])
    stated = None if truth.sizes is None else truth.sizes[index]
    if header.orientation == 1 and stated is None:
        return None
    # A full body may run out of the image, but it starts before the far edges.
    corners = [truth.boxes["vbox"][rows, 2:], truth.boxes["hbox"][rows, 2:], truth.boxes[body][rows, :2]]
    frame = frame_of_boxes(header, stated, np.concatenate(corners))
    where = f"{truth.places[index]}: {path}"
    shown, stored = ("{}x{}".format(*size) for size in (header.size, header.stored_size))
    if frame == "stored":
        raise InputError(
            f"{where} is stored as {stored} and displayed as {shown}, but its annotations are for {stored}; "
            "remove its EXIF tag (exiftool -Orientation= FILE) or label it as displayed"
        )
    if frame == "other" and stated is not None:
        raise InputError(
            f"{where} is {shown}, but its annotations are for {stated[0]:g}x{stated[1]:g}; "
            "use the original image, or scale its boxes and stated size"
        )
    if frame == "unknown":
        return f"{where} has an EXIF rotation, and its boxes do not show whether they allow for it"
    return None


def annotated_sizes(truth: GroundTruth, paths: Sequence[Path], body: str) -> np.ndarray:
    """(I, 2) displayed widths and heights; (0, 0) where the header is broken or past the pixel limit.

    Raises where the boxes are for another orientation or size, and warns once where that cannot be told.
    """
    sizes = np.zeros((len(paths), 2), np.int64)
    faults, doubts = [], []
    for index, path in enumerate(paths):
        try:
            header = read_header(path)
        except InputError:
            continue
        sizes[index] = header.size
        try:
            if doubt := check_frame(truth, index, path, header, body):
                doubts.append(doubt)
        except InputError as error:
            faults.append(str(error))
    if faults:
        raise InputError(f"{len(faults)} of {len(paths)} images do not fit their boxes:{first_few(faults)}")
    if doubts:
        logger.warning(
            f"taking the boxes of {len(doubts)} rotated image(s) as drawn on the displayed picture; "
            f"`darcnn data --draw DIR` shows them:{first_few(doubts)}"
        )
    return sizes


def output_name(image_id: str) -> str:
    """A file stem that stays in its folder. A plain ID is kept; others get a digest to stay distinct."""
    safe = re.sub(r"[^\w,.+ -]|^[. -]", "_", image_id)[:50]  # 50 characters are at most 200 bytes
    if safe == image_id and safe:
        return safe
    # No kept ID has a "~", so none can equal a changed one.
    return f"{safe}~{hashlib.sha256(image_id.encode(errors='surrogatepass')).hexdigest()[:16]}"
