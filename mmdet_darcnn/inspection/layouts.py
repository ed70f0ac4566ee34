"""Where a data set keeps its annotation files, and the images of each."""

from pathlib import Path
from typing import NamedTuple

from mmdet_darcnn.errors import InputError

# Only the first to match is used, so predictions or COCO's captions beside the annotations are left alone.
_PATTERNS = (
    "annotation*.odgt",
    "*.odgt",
    "annotations/person_keypoints_*.json",
    "annotations/*.json",
    "*.json",
)


class Split(NamedTuple):
    annotations: Path
    images: Path


def find_splits(path: Path, images: Path | None = None) -> list[Split]:
    """The splits of a data root, or the one of an annotation file."""
    if not path.exists():
        raise InputError(f"{path}: no such file or folder; data/README.md gives each data set's layout")
    if not path.is_dir():
        return [Split(path, images or _image_folder(path))]
    for pattern in _PATTERNS:
        if files := sorted(file for file in path.glob(pattern) if not file.name.startswith(".")):
            return [Split(file, images or _image_folder(file)) for file in files]
    raise InputError(f"{path}: holds no .odgt or .json annotation file; name the file itself")


def _image_folder(annotations: Path) -> Path:
    root = annotations.parent
    if root.resolve().name == "annotations":
        root = root.resolve().parent
    split = annotations.stem.rpartition("_")[2]  # COCO's "val2017"
    return next((root / name for name in (split, "Images", "images") if (root / name).is_dir()), root)
