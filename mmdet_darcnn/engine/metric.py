"""The CrowdHuman protocol as an mmengine metric, on the same core as `darcnn evaluate`."""

import logging
import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from mmdet.registry import METRICS
from mmengine.evaluator import BaseMetric
from mmengine.logging import print_log

from mmdet_darcnn.errors import InputError
from mmdet_darcnn.evaluation import evaluate, format_table
from mmdet_darcnn.formats.ground_truth import read_ground_truth
from mmdet_darcnn.formats.images import first_few
from mmdet_darcnn.formats.predictions import write_predictions
from mmdet_darcnn.formats.records import GroundTruth, offsets_of
from mmdet_darcnn.structures.detections import Detections, as_predictions


@METRICS.register_module()
class MissRateMetric(BaseMetric):
    """Scores against the annotation file and body type of the `PairedPeopleDataset` that was run.

    `out_file` also gets the predictions as `.odgt`. An image that cannot be decoded counts with all its
    people missed, and adds to the figure `broken_images`.
    """

    default_prefix = ""  # the keys carry their box type

    def __init__(self, out_file: str | None = None) -> None:
        # Despite its name this gathers through the process group, on any device; "cpu" needs a shared disk.
        super().__init__(collect_device="gpu")
        self.out_file = out_file

    @BaseMetric.dataset_meta.setter
    def dataset_meta(self, meta: dict) -> None:
        if "ann_file" not in meta:  # known before training starts, and not only at the first validation
            raise InputError("MissRateMetric scores one PairedPeopleDataset; join annotation files to score several")
        self._dataset_meta = meta

    def process(self, data_batch: Any, data_samples: Sequence[dict]) -> None:
        for sample in data_samples:
            fault = sample.get("fault")
            found = Detections.from_sample(sample)
            self.results.append((str(sample["img_id"]), found.above(math.inf) if fault else found, fault))

    def compute_metrics(self, results: list) -> dict[str, float]:
        ids, found, faults = zip(*results, strict=True)
        predictions = as_predictions(ids, found)
        if self.out_file:
            write_predictions(self.out_file, predictions)
            print_log(f"wrote the predictions to {self.out_file}", "current")
        meta = self.dataset_meta
        truth = read_ground_truth(meta["ann_file"])
        if meta["subset"]:
            print_log(
                f"scoring only {len(ids)} of {len(truth.ids)} images, as `indices` asks",
                "current",
                logging.WARNING,
            )
            truth = _only(truth, ids)
        figures = {}
        if truth.ignored.all():
            print_log(f"{meta['ann_file']} labels nobody, so there is nothing to score", "current")
        else:
            figures = evaluate(truth, predictions, meta["body"])
            print_log(f"\n{format_table(figures)}", "current")
        if broken := [fault for fault in faults if fault]:
            print_log(f"counted as having no detections:{first_few(broken, 20)}", "current", logging.ERROR)
            figures["broken_images"] = len(broken)
        return figures


def _only(truth: GroundTruth, ids: Sequence[str]) -> GroundTruth:
    kept = np.isin(truth.ids, ids)
    images, rows = np.flatnonzero(kept), np.repeat(kept, np.diff(truth.offsets))
    return replace(
        truth,
        ids=[truth.ids[image] for image in images],
        places=[truth.places[image] for image in images],
        offsets=offsets_of(np.diff(truth.offsets)[kept]),
        boxes={name: boxes[rows] for name, boxes in truth.boxes.items()},
        ignored=truth.ignored[rows],
        head_ignored=truth.head_ignored[rows],
        file_names=truth.file_names and [truth.file_names[image] for image in images],
        sizes=None if truth.sizes is None else truth.sizes[kept],
    )
