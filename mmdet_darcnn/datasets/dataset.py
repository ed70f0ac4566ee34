"""People with paired heads and bodies, from an `.odgt` or COCO-style file."""

import logging
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from mmdet.registry import DATASETS
from mmengine.dataset import BaseDataset, Compose
from mmengine.logging import print_log

from mmdet_darcnn.datasets.collage import Collage
from mmdet_darcnn.datasets.transforms import decode_no_larger_than_needed
from mmdet_darcnn.errors import InputError
from mmdet_darcnn.formats.ground_truth import read_ground_truth
from mmdet_darcnn.formats.images import annotated_sizes, find_images
from mmdet_darcnn.formats.records import GroundTruth, present

BODIES = ("vbox", "fbox")


@DATASETS.register_module()
class PairedPeopleDataset(BaseDataset):
    """`body` is "vbox" (visible body) or "fbox" (full body). `source` says where to get the data, if missing.

    The other arguments are `BaseDataset`'s; the image folder is `data_prefix["img"]`.
    """

    METAINFO = dict(classes=("person",), palette=[(220, 20, 60)])  # noqa: RUF012

    def __init__(
        self, *, body: str = "vbox", source: str | None = None, pipeline: Sequence = (), **base_arguments: Any
    ) -> None:
        if body not in BODIES:
            raise InputError(f"body must be one of {BODIES}, got {body!r}")
        self.body = body
        self.source = source
        # mmdet's `DetInferencer` looks for its own loader in a config; ours turns and reduces images as we need.
        steps = [dict(type="LoadPhoto") if step == dict(type="LoadImageFromFile") else step for step in pipeline]
        super().__init__(pipeline=steps, **base_arguments)
        decode_no_larger_than_needed(self.pipeline.transforms)
        # mmdet's `MultiImageMixDataset` would decode the other images also where a collage is not made.
        for place, step in enumerate(self.pipeline.transforms):
            if isinstance(step, Collage):
                step.draw = partial(self._draw, Compose(self.pipeline.transforms[:place]))
                step.clip_boxes = body != "fbox"
        # The metric takes these from here, so that it cannot score against other annotations than were run.
        self._metainfo.update(ann_file=self.ann_file, body=body, subset=self._indices is not None)

    def _draw(self, steps: Compose) -> dict | None:
        return steps(self.get_data_info(self._rand_another()))

    def load_data_list(self) -> list[dict]:
        truth = self._read()
        paths = find_images(truth, self.data_prefix["img"])
        sizes = annotated_sizes(truth, paths, self.body).tolist()
        # With no body of this type there is nothing to learn, but its head is no false positive either.
        ignored = truth.ignored | ~present(truth.boxes[self.body])
        usable = present(truth.boxes["hbox"]) & ~truth.head_ignored & ~ignored
        if not self.test_mode and ignored.all():
            raise InputError(f"{self.ann_file}: no person has a `{self.body}` to train on; see `body` in the config")
        pairs = np.nan_to_num(np.column_stack([truth.boxes[self.body], truth.boxes["hbox"], usable])).astype(np.float32)
        self.whole_pairs = pairs[usable, :8].reshape(-1, 2, 4)
        cuts = truth.offsets[1:-1]
        rows = zip(truth.ids, paths, sizes, np.split(pairs, cuts), np.split(ignored, cuts), strict=True)
        return [
            dict(img_id=name, img_path=str(path), width=width, height=height, pairs=boxes, ignored=flags)
            for name, path, (width, height), boxes, flags in rows
        ]

    def _read(self) -> GroundTruth:
        annotations, images = Path(self.ann_file), Path(self.data_prefix["img"])
        if not annotations.is_file() or not images.is_dir():
            raise InputError(
                f"no data set at {self.data_root}. Expected:\n"
                f"  {annotations}  (annotations{'' if annotations.is_file() else ', missing'})\n"
                f"  {images}/  (images{'' if images.is_dir() else ', missing'})\n"
                + (f"Get it from {self.source}. " if self.source else "")
                + "Use --data-root DIR if it is elsewhere; data/README.md gives each layout."
            )
        truth = read_ground_truth(annotations)
        if truth.head_sources:
            sources = ", ".join(f"{name}: {count}" for name, count in truth.head_sources.items())
            print_log(f"{annotations}: people by the source of their head box: {sources}", "current")
        return truth

    def prepare_data(self, idx: int) -> Any:
        """One broken image must not end a long run: training draws another, and testing finds nobody in it."""
        try:
            return super().prepare_data(idx)
        except InputError as error:
            if self.test_mode:
                blank = np.zeros((32, 32, 3), np.uint8)
                return self.pipeline(self.get_data_info(idx) | dict(img=blank, fault=str(error)))
            print_log(f"skipping {error}", "current", logging.ERROR)  # the only level that every rank prints
            return None
