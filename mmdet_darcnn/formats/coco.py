"""COCO-style annotations, as COCO, COCO Human Parts and CrowdPose ship them."""

import logging
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Annotated

import msgspec
import numpy as np

from mmdet_darcnn.errors import InputError
from mmdet_darcnn.formats import limits
from mmdet_darcnn.formats.coco_people import Annotation, Id, PeopleColumns, id_text
from mmdet_darcnn.formats.columns import check_box_count
from mmdet_darcnn.formats.json_records import FAILURES, explain, open_records
from mmdet_darcnn.formats.records import GroundTruth, offsets_of

logger = logging.getLogger(__name__)

MAX_FILE_BYTES = limits.MAX_ARRAY_LENGTH  # it is read whole, like an array

_Side = Annotated[float, msgspec.Meta(ge=1, le=limits.MAX_COORDINATE)]


class _Image(msgspec.Struct, gc=False):
    id: Id
    file_name: str | None = None
    width: _Side | None = None
    height: _Side | None = None


class _Category(msgspec.Struct, gc=False):
    id: Id
    name: str


class _File(msgspec.Struct):
    images: list[_Image]
    annotations: list[msgspec.Raw] = []  # decoded one at a time: as objects, their keypoints dwarf the file
    categories: list[_Category] = []


def read_coco(path: str | Path) -> GroundTruth:
    """Read the people of a COCO-style file, with `bbox` as the visible body.

    Images with no annotation of the person category are left out, as in the paper's COCOPersons.
    A file with no annotations at all is a test set, and keeps every image.
    """
    with open_records(path) as file:
        if Path(path).stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"{path}: the file is over the limit of {MAX_FILE_BYTES:,} bytes")
        content = _decode(msgspec.json.Decoder(_File), file.read(MAX_FILE_BYTES), str(path))
    numbers = _number_images(content.images, path)
    people, owners = PeopleColumns(), []
    for place, annotation in _people(content, path):
        if (number := numbers.get(id_text(annotation.image_id))) is None:
            raise InputError(f"{place}: `image_id` {annotation.image_id!r} is not among the `images`")
        people.add(annotation, place)
        owners.append(number)
    if content.annotations and not owners:
        raise InputError(f"{path}: no annotation has the `category_id` of a person")

    counts = np.bincount(np.array(owners, np.int64), minlength=len(numbers))
    check_box_count(int(counts.max()), f"{path}: images[{counts.argmax()}]")
    kept = np.flatnonzero(counts) if owners else np.arange(len(counts))
    without_people = np.setdiff1d(np.arange(len(counts)), kept)
    if len(without_people):
        logger.warning(f"{path}: left out {len(without_people):,} of {len(counts):,} images, which have no person")
    images = [content.images[number] for number in kept]
    ids = [id_text(image.id) for image in images]
    sizes = np.array([(image.width, image.height) for image in images], np.float64)
    order = np.argsort(owners, kind="stable")
    bodies, heads, ignored, head_sources = people.finish()
    return GroundTruth(
        ids=ids,
        places=[f"{path}: images[{number}]" for number in kept],
        offsets=offsets_of(counts[kept]),
        boxes={"vbox": bodies[order], "fbox": np.full_like(bodies, np.nan), "hbox": heads[order]},
        ignored=ignored[order],
        head_ignored=ignored[order],
        file_names=[image.file_name or id_text(image.id) for image in images],
        sizes=None if np.isnan(sizes).any() else sizes.round().astype(np.int64),
        head_sources=head_sources,
        left_out=frozenset(name for number in without_people for name in _names(content.images[number])) - set(ids),
    )


def _names(image: _Image) -> list[str]:
    return [id_text(image.id), *([PurePosixPath(image.file_name).stem] if image.file_name else [])]


def _decode[Record](decoder: msgspec.json.Decoder[Record], text: str | msgspec.Raw, place: str) -> Record:
    try:
        return decoder.decode(text)
    except FAILURES as error:
        # A piece has already passed as JSON, so its failures need no text to point into.
        explained = explain(error, text.rstrip() if isinstance(text, str) else "", place, 1, place)
        # The advice about one record a line is for the other formats.
        raise InputError(str(explained).partition("; expected one whole record")[0]) from None


def _number_images(images: list[_Image], path: str | Path) -> dict[str, int]:
    if not images:
        raise InputError(f"{path}: the file has no `images`")
    numbers: dict[str, int] = {}
    for number, image in enumerate(images):
        if (first := numbers.setdefault(id_text(image.id), number)) != number:
            raise InputError(f"{path}: images[{number}]: `id` {image.id!r} is repeated; it is first at images[{first}]")
    return numbers


def _people(content: _File, path: str | Path) -> Iterator[tuple[str, Annotation]]:
    """The annotations of the category named "person", or of category 1 where the file names none."""
    categories = content.categories or [_Category(1, "person")]
    wanted = {id_text(category.id) for category in categories if category.name.strip().lower() == "person"}
    if not wanted:
        names = ", ".join(repr(category.name) for category in categories[:5])
        raise InputError(f"{path}: none of the `categories` ({names}) is named 'person'")
    decoder = msgspec.json.Decoder(Annotation)
    for number, raw in enumerate(content.annotations):
        place = f"{path}: annotations[{number}]"
        annotation = _decode(decoder, raw, place)
        if id_text(annotation.category_id) in wanted:
            yield place, annotation
