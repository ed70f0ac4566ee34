"""Checks that predictions are whole, and are about the images that were annotated."""

from collections.abc import Sequence

import numpy as np

from mmdet_darcnn.errors import InputError
from mmdet_darcnn.formats.records import GroundTruth, Predictions, image_of_rows


def unknown_id(name: str, place: str, truth: GroundTruth) -> InputError:
    return InputError(
        f"{place}: ID {name!r} is not in the annotations, whose first is {truth.ids[0]!r} ({truth.places[0]})"
    )


def image_order(
    truth: GroundTruth, predictions: Predictions, source: str = "predictions", places: Sequence[str] = ()
) -> np.ndarray:
    """(I,) each annotated image's index among the predictions, which must cover exactly those images."""
    places = places or [f"{source}: record {number + 1}" for number in range(len(predictions.ids))]
    annotated = set(truth.ids)
    index: dict[str, int] = {}
    for number, name in enumerate(predictions.ids):
        if name not in annotated:
            raise unknown_id(name, places[number], truth)
        if index.setdefault(name, number) != number:
            raise InputError(f"{places[number]}: ID {name!r} is repeated; it is first at {places[index[name]]}")
    if len(index) < len(annotated):
        first = next(image for image, name in enumerate(truth.ids) if name not in index)
        raise InputError(
            f"{source}: covers only {len(index):,} of the {len(annotated):,} annotated images; the first one "
            f"missing is {truth.ids[first]!r} ({truth.places[first]}). "
            "An image with no detections needs a record with empty `dtboxes`"
        )
    order = np.array([index[name] for name in truth.ids], dtype=np.int64)
    if truth.sizes is not None:
        sizes = predictions.sizes[order]
        differing = np.flatnonzero(((sizes != truth.sizes) & (truth.sizes > 0)).any(axis=1))
        if len(differing):
            image = differing[0]
            (width, height), (true_width, true_height) = sizes[image], truth.sizes[image]
            raise InputError(
                f"{places[int(order[image])]}: the image is {width:g}x{height:g} here, but "
                f"{true_width:g}x{true_height:g} at {truth.places[image]}; was it rotated (EXIF) or resized?"
            )
    return order


def check_finite(predictions: Predictions) -> None:
    """A part is either absent, as a row of NaN, or finite with a finite score."""
    for boxes, scores in (
        (predictions.bodies, predictions.scores),
        (predictions.heads, predictions.head_scores),
    ):
        broken = ~np.isnan(boxes).all(axis=1) & ~(np.isfinite(boxes).all(axis=1) & np.isfinite(scores))
        if broken.any():
            name = predictions.ids[image_of_rows(predictions.offsets)[broken.argmax()]]
            raise InputError(f"a detection in image {name!r} has a box or score that is not finite")
