"""COCO's results format: one record a detection, with `image_id`, `bbox` and `score`."""

import logging
from collections import defaultdict
from io import TextIOWrapper

import msgspec
import numpy as np

from mmdet_darcnn.errors import InputError
from mmdet_darcnn.formats.agreement import unknown_id
from mmdet_darcnn.formats.columns import BoxColumn, check_box_count
from mmdet_darcnn.formats.json_records import DetectedBox, read_records
from mmdet_darcnn.formats.records import GroundTruth, Predictions, offsets_of

logger = logging.getLogger(__name__)

_PERSON = 1


class _Result(msgspec.Struct, gc=False):
    image_id: str | int
    bbox: DetectedBox
    score: float
    category_id: float = _PERSON  # a class taken from a tensor of boxes is written as 1.0


def read_coco_results(file: TextIOWrapper, truth: GroundTruth, ids: dict[str, str]) -> Predictions:
    """Read bodies for every annotated image. `ids` maps each name that an image goes by to its ID."""
    by_image: dict[str, list[_Result]] = defaultdict(list)
    categories = set()
    for place, result in read_records(file, _Result):
        name = str(result.image_id)
        if name in truth.left_out:
            continue
        if name not in ids:
            raise unknown_id(name, place, truth)
        results = by_image[ids[name]]
        results.append(result)
        check_box_count(len(results), place)
        categories.add(result.category_id)
    person = _person_category(categories, file.name)
    if len(by_image) < len(truth.ids):
        # The format has no way to list an image without detections, so this cannot be an error.
        logger.warning(
            f"{file.name}: {len(truth.ids) - len(by_image):,} of the {len(truth.ids):,} annotated images "
            "have no result; their people count as missed"
        )
    if truth.sizes is None:
        logger.warning(f"{file.name}: no file gives image sizes, so boxes are clipped only at the top and left")

    kept = [[result for result in by_image[name] if result.category_id == person] for name in truth.ids]
    bodies = BoxColumn()
    for results in kept:
        bodies.extend([result.bbox for result in results])
    scores = np.array([result.score for results in kept for result in results])
    return Predictions(
        ids=list(truth.ids),
        sizes=np.full((len(kept), 2), np.inf) if truth.sizes is None else truth.sizes,
        offsets=offsets_of([len(results) for results in kept]),
        bodies=bodies.finish(),
        scores=scores,
        heads=np.full((len(scores), 4), np.nan),
        head_scores=np.full(len(scores), np.nan),
    )


def _person_category(categories: set[float], name: str) -> int:
    if categories == {0}:  # a detector of people alone that counts its classes from 0
        return 0
    if categories and (0 in categories or _PERSON not in categories):
        listed = ", ".join(f"{category:g}" for category in sorted(categories)[:5])
        raise InputError(
            f"{name}: cannot tell which of the categories ({listed}) is people; "
            f"keep only the people, with `category_id` {_PERSON}"
        )
    return _PERSON
