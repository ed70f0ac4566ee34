"""Prediction files: one record an image, with `ID`, `width`, `height` and `dtboxes`."""

import math
from array import array
from collections import Counter
from io import TextIOWrapper
from pathlib import Path, PurePosixPath
from typing import Annotated, BinaryIO

import msgspec
import numpy as np

from mmdet_darcnn.errors import InputError
from mmdet_darcnn.files import atomic_write
from mmdet_darcnn.formats import limits
from mmdet_darcnn.formats.agreement import check_finite, image_order
from mmdet_darcnn.formats.coco_results import read_coco_results
from mmdet_darcnn.formats.columns import BoxColumn, check_box_count
from mmdet_darcnn.formats.json_records import DetectedBox, open_records, opening_keys, read_records
from mmdet_darcnn.formats.records import GroundTruth, Predictions, offsets_of, present

_Side = Annotated[float, msgspec.Meta(ge=1, le=limits.MAX_COORDINATE)]


class _Detection(msgspec.Struct, gc=False):
    score: float
    box: DetectedBox | None = None
    hbox: DetectedBox | None = None
    head_score: float | None = None

    def __post_init__(self) -> None:
        if self.box is None and self.hbox is None:
            raise ValueError("a detection needs a `box` or an `hbox`")


class _Image(msgspec.Struct, gc=False):
    ID: str | int
    dtboxes: list[_Detection]
    width: _Side
    height: _Side


def read_predictions(path: str | Path, truth: GroundTruth) -> Predictions:
    """Read our files, CrowdDet's and mmdet's dumps, or COCO results, for exactly the images of `truth`."""
    ids = _ids_by_name(truth)
    with open_records(path) as file:
        keys = opening_keys(file)
        if b"image_id" in keys and b"dtboxes" not in keys:
            return read_coco_results(file, truth, ids)
        # One image's stem may be another's id. COCO results mean the id, but `darcnn predict` writes stems.
        predictions, places = _read_images(file, ids, truth.left_out - set(ids))
    image_order(truth, predictions, str(path), places)
    return predictions


def write_predictions(path: str | Path, predictions: Predictions) -> None:
    with atomic_write(path) as file:
        append_predictions(file, predictions)


def append_predictions(file: BinaryIO, predictions: Predictions) -> None:
    """Write one record a line. Nothing is rounded, since that would tie scores and move the figures."""
    check_finite(predictions)
    for image, name in enumerate(predictions.ids):
        rows = slice(*predictions.offsets[image : image + 2])
        width, height = map(int, predictions.sizes[image])
        record = {"ID": name, "width": width, "height": height, "dtboxes": _dtboxes(predictions, rows)}
        file.write(msgspec.json.encode(record) + b"\n")


def _ids_by_name(truth: GroundTruth) -> dict[str, str]:
    """An image goes by its ID or, since `darcnn predict` knows no other, by its file's stem if unique."""
    stems = [PurePosixPath(name).stem for name in truth.file_names or []]
    uses = Counter(stems)
    by_stem = {stem: truth.ids[image] for image, stem in enumerate(stems) if uses[stem] == 1}
    return by_stem | {name: name for name in truth.ids}


def _read_images(file: TextIOWrapper, ids: dict[str, str], skipped: frozenset[str]) -> tuple[Predictions, list[str]]:
    names, places, sizes, counts = [], [], [], []
    bodies, heads = BoxColumn(), BoxColumn()
    scores, head_scores = array("d"), array("d")
    for place, image in read_records(file, _Image):
        if str(image.ID) in skipped:
            continue
        found = image.dtboxes
        check_box_count(len(found), place)
        names.append(ids.get(str(image.ID), str(image.ID)))
        places.append(place)
        sizes.append((image.width, image.height))
        counts.append(len(found))
        bodies.extend([one.box for one in found])
        heads.extend([one.hbox for one in found])
        scores.fromlist([one.score for one in found])
        head_scores.fromlist([one.score if one.head_score is None else one.head_score for one in found])
    if not names:
        raise InputError(f"{file.name}: the file has no records of the annotated images")
    head_boxes = heads.finish()
    predictions = Predictions(
        ids=names,
        sizes=np.array(sizes),
        offsets=offsets_of(counts),
        bodies=bodies.finish(),
        scores=np.frombuffer(scores),
        heads=head_boxes,
        head_scores=np.where(present(head_boxes), np.frombuffer(head_scores), np.nan),
    )
    return predictions, places


def _dtboxes(predictions: Predictions, rows: slice) -> list[dict[str, object]]:
    found = []
    for body, score, head, head_score in zip(
        _as_xywh(predictions.bodies[rows]),
        predictions.scores[rows].tolist(),
        _as_xywh(predictions.heads[rows]),
        predictions.head_scores[rows].tolist(),
        strict=True,
    ):
        # Megvii's toolkit ranks whatever box it reads by `score`, so a lone head has one too.
        detection = {"score": head_score} if math.isnan(body[0]) else {"box": body, "score": score}
        if not math.isnan(head[0]):
            detection |= {"hbox": head, "head_score": head_score}
        if len(detection) > 1:
            found.append(detection | {"tag": 1})
    return found


def _as_xywh(corners: np.ndarray) -> list[list[float]]:
    corners = corners.astype(np.float64)
    start, end = corners[:, :2], corners[:, 2:]
    sides = np.maximum(end - start, 0)
    return np.hstack([start, sides]).tolist()
