"""Small hooks: the attached parts' mean, divergence, and pictures."""

import logging
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from mmdet.registry import HOOKS
from mmdet.structures import DetDataSample
from mmengine.dist import all_gather_object
from mmengine.hooks import Hook
from mmengine.model import is_model_wrapper

from mmdet_darcnn.drawing import draw_pairs, write_image
from mmdet_darcnn.errors import InputError
from mmdet_darcnn.formats.images import output_name, read_image
from mmdet_darcnn.models.rpn_head import DoubleAnchorRPNHead
from mmdet_darcnn.ops.boxes import has_area
from mmdet_darcnn.structures.detections import Detections


def bare_model(runner: Any) -> Any:
    return runner.model.module if is_model_wrapper(runner.model) else runner.model


@HOOKS.register_module()
class DeltaMeansHook(Hook):
    """Gives a new `DoubleAnchorRPNHead` the training set's mean deltas. Loaded weights bring their own."""

    def before_train(self, runner: Any) -> None:
        head = getattr(bare_model(runner), "rpn_head", None)
        if not isinstance(head, DoubleAnchorRPNHead):
            return
        pairs = torch.cat(self._whole_pairs(runner.train_dataloader.dataset))
        pairs = pairs[has_area(pairs).all(-1)]
        if not len(pairs):
            raise InputError("no person in the training set has a head box, and this model finds people by their heads")
        if not head.delta_means.any():
            head.fit_delta_means(pairs)

    def _whole_pairs(self, dataset: Any) -> list[torch.Tensor]:
        if hasattr(dataset, "whole_pairs"):
            return [torch.from_numpy(dataset.whole_pairs)]
        wrapped = dataset.datasets if hasattr(dataset, "datasets") else [dataset.dataset]
        return [pairs for each in wrapped for pairs in self._whole_pairs(each)]


@HOOKS.register_module()
class DivergenceHook(Hook):
    """Names each step that `GuardedOptimWrapper` skips, and stops after `patience` of them in a row."""

    def __init__(self, patience: int = 10) -> None:
        self.patience = patience
        self._in_a_row = 0

    def after_train_iter(self, runner: Any, batch_idx: int, data_batch: Any = None, outputs: Any = None) -> None:
        if getattr(runner.optim_wrapper, "grad_norm", None) is None:
            return
        norm, runner.optim_wrapper.grad_norm = float(runner.optim_wrapper.grad_norm), None
        if math.isfinite(norm):
            runner.message_hub.update_scalar("train/grad_norm", norm)
            self._in_a_row = 0
            return
        self._in_a_row += 1
        paths = all_gather_object([sample.img_path for sample in data_batch["data_samples"]])
        where = f"step {runner.iter + 1}, on {', '.join(path for rank in paths for path in rank)}"
        if self._in_a_row >= self.patience:
            raise InputError(
                f"training diverged: the loss or gradient was not finite for {self.patience} steps up to {where}. "
                "None of them changed the weights. Try a lower learning rate."
            )
        runner.logger.log(logging.WARNING, f"skipped {where}: the loss or gradient is not finite")


@HOOKS.register_module()
class PairPicturesHook(Hook):
    """Draws each test image's pairs that score above `score_thr` into `out_dir`."""

    def __init__(self, out_dir: str, score_thr: float = 0.5) -> None:
        self.out_dir = Path(out_dir)
        self.score_thr = score_thr

    def before_test(self, runner: Any) -> None:
        dataset = runner.test_dataloader.dataset
        images = [Path(dataset.get_data_info(index)["img_path"]) for index in range(len(dataset))]
        folders = {folder for image in images for folder in (image.parent, image.resolve().parent)}
        if self.out_dir.resolve() in {folder.resolve() for folder in folders}:
            raise InputError(f"{self.out_dir} holds the data set's images; draw into another folder")

    def after_test_iter(
        self, runner: Any, batch_idx: int, data_batch: Any = None, outputs: Sequence[DetDataSample] = ()
    ) -> None:
        for sample in outputs:
            if "fault" in sample:
                continue
            path = self.out_dir / f"{output_name(str(sample.img_id))}.jpg"
            found = Detections.from_sample(sample).above(self.score_thr)
            write_image(path, draw_pairs(read_image(sample.img_path), found.bodies, found.heads, found.ranking))
