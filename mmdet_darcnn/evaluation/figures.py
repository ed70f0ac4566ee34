"""Every figure for one set of predictions, under its key."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from mmdet_darcnn.errors import InputError
from mmdet_darcnn.evaluation.curves import Curve
from mmdet_darcnn.evaluation.jaccard import best_jaccard, jaccard_by_image
from mmdet_darcnn.evaluation.matching import Matching, match_as_coco, match_boxes, match_pairs
from mmdet_darcnn.evaluation.parts import split_parts
from mmdet_darcnn.evaluation.subsets import annotated_types, breakdowns, crowded_images
from mmdet_darcnn.formats.records import GroundTruth, Predictions, present

RECALLS = (0.2, 0.4, 0.6, 0.8)


class Evaluation:
    """Predictions matched to annotations once, for both figures and curves."""

    def __init__(self, truth: GroundTruth, predictions: Predictions, body: str = "vbox") -> None:
        self.truth, self.body = truth, body
        bodies, heads = split_parts(truth, predictions, body)
        parts = {body: bodies, "hbox": heads}
        # With no detections at all, nothing tells which parts the detector gives, so it has missed both.
        predicted = [name for name, part in parts.items() if present(part.boxes).any()] or list(parts)
        annotated = annotated_types(truth)
        scored = [name for name in predicted if name in annotated]
        other_body_only = body not in annotated and {"vbox", "fbox"} & set(annotated)
        if not scored or (body in predicted and other_body_only):
            raise missing_type(truth, predicted[0])
        self._matchings = {name: match_boxes(parts[name]) for name in scored}
        if len(scored) == 2 and (bodies.valid & heads.valid).any():
            self._matchings["pair"] = match_pairs(bodies, heads)

    @cached_property
    def curves(self) -> dict[str, Curve]:
        """The curve of each box type that can be scored: the body's type, "hbox" and "pair"."""
        return {name: matching.curve() for name, matching in self._matchings.items()}

    def figures(self) -> dict[str, float]:
        """All in percent, but for FPPI, which is a count per image."""
        subsets = {"": np.ones(len(self.truth.ids), bool), "crowd/": crowded_images(self.truth)}
        figures: dict[str, float] = {}
        for name, matching in self._matchings.items():
            for prefix, values in self._by_images(name, matching, subsets):
                figures |= {f"{prefix}{name}/{key}": value for key, value in values.items()}
        if bodies := self._matchings.get(self.body):
            for subset, people, false_positives in breakdowns(self.truth, bodies.part):
                curve = bodies.among(people, false_positives).curve()
                if curve.people.any():
                    figures |= {f"{subset}/{self.body}/{key}": value for key, value in _basics(curve).items()}
        return figures

    def _by_images(
        self, name: str, matching: Matching, subsets: dict[str, np.ndarray]
    ) -> Iterator[tuple[str, dict[str, float]]]:
        single = name != "pair"
        if single:
            coco = match_as_coco(matching.part, _coco_image_ranks(self.truth)).curve()
            jaccard = jaccard_by_image(matching.part)
        for prefix, images in subsets.items():
            curve = self.curves[name].within(images)
            if not curve.people.any():
                continue
            values = _basics(curve)
            if single:
                values["AP50"] = 100 * coco.within(images).coco_average_precision()
                values["JI"] = 100 * best_jaccard(jaccard[:, images])
            values |= {f"FPPI@{at}": fppi for at in RECALLS if (fppi := curve.fppi_at(at)) is not None}
            yield prefix, values


def evaluate(truth: GroundTruth, predictions: Predictions, body: str = "vbox") -> dict[str, float]:
    """Score predictions that cover exactly the annotated images. Figures that cannot be had are left out."""
    return Evaluation(truth, predictions, body).figures()


def miss_rate_curve(truth: GroundTruth, predictions: Predictions, box_type: str = "vbox", body: str = "vbox") -> Curve:
    """The curve for "vbox", "fbox", "hbox" or "pair"; `body` is the box type of a pair's body."""
    curves = Evaluation(truth, predictions, box_type if box_type in ("vbox", "fbox") else body).curves
    if box_type not in curves:
        raise InputError(f"there is no {box_type} curve: these files can be scored on {', '.join(curves)}")
    return curves[box_type]


def missing_type(truth: GroundTruth, box_type: str) -> InputError:
    annotated = annotated_types(truth)
    has = " and ".join(annotated) or "no labelled people (entries of `gtboxes` with the tag `person`)"
    return InputError(
        f"no person has a `{box_type}` to score against: the file that starts at {truth.places[0]} has {has}"
    )


def _basics(curve: Curve) -> dict[str, float]:
    return {
        "MR": 100 * curve.log_average_miss_rate(),
        "AP": 100 * curve.average_precision(),
        "recall": 100 * curve.final_recall(),
    }


def _coco_image_ranks(truth: GroundTruth) -> np.ndarray | None:
    """Each image's rank by id, for a COCO-style file. Whole numbers sort by length and then by digits."""
    if truth.file_names is None:
        return None
    numeric = all(name.isdecimal() for name in truth.ids)
    keys = [(len(name) if numeric else 0, name) for name in truth.ids]
    return np.argsort(sorted(range(len(keys)), key=keys.__getitem__))
