"""Writing generated scenes as a data set."""

from pathlib import Path
from random import Random

import msgspec

from mmdet_darcnn.drawing import write_image
from mmdet_darcnn.errors import InputError
from mmdet_darcnn.files import atomic_write
from mmdet_darcnn.synthetic.scene import make_scene

MIN_SIDE, MAX_SIDE = 32, 4096
MAX_PEOPLE = 1000


def write_dataset(
    root: str | Path,
    *,
    train: int,
    val: int,
    size: tuple[int, int] = (256, 192),
    people: float = 6,
    seed: int = 0,
) -> None:
    """Write `annotation_train.odgt`, `annotation_val.odgt` and `Images/`, over any that are there.

    `size` is width and height, and `people` the mean number in an image. An image depends on its seed, split
    and index, so a longer set begins with a shorter one.
    """
    if not all(MIN_SIDE <= side <= MAX_SIDE for side in size):
        raise InputError(f"each side of a generated image must be {MIN_SIDE} to {MAX_SIDE} px, not {size}")
    if not 0 <= people <= MAX_PEOPLE:
        raise InputError(f"a generated image can have 0 to {MAX_PEOPLE} people on average, not {people}")
    if min(train, val) < 0:
        raise InputError(f"cannot generate {min(train, val)} images")
    for split, count in (("train", train), ("val", val)):
        with atomic_write(Path(root, f"annotation_{split}.odgt")) as file:
            for index in range(count):
                name = f"{split}_{index:05d}"
                image, entries = make_scene(Random(f"{seed}/{name}"), size, people)
                write_image(Path(root, "Images", f"{name}.jpg"), image)
                file.write(msgspec.json.encode({"ID": name, "gtboxes": entries}) + b"\n")
