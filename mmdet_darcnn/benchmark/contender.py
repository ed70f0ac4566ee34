"""One detector, set up as its own config has it, with methods that each do and time one piece of work."""

import copy
import resource
import sys
import time
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import mmdet
import torch
from mmdet.registry import MODELS
from mmengine.config import Config
from mmengine.logging import MMLogger
from mmengine.optim import build_optim_wrapper
from mmengine.registry import init_default_scope

from mmdet_darcnn.benchmark.inputs import crowd_batch
from mmdet_darcnn.benchmark.settings import PEOPLE, Settings
from mmdet_darcnn.compat.allocator import keep_freed_memory
from mmdet_darcnn.config import load_config
from mmdet_darcnn.hardware import describe_device
from mmdet_darcnn.ops.precision import has_native_bf16
from mmdet_darcnn.structures.batch import Targets

STOCK_CONFIGS = {
    "stock": "faster_rcnn/faster-rcnn_r50_fpn_1x_coco.py",
    "stock_autocast": "faster_rcnn/faster-rcnn_r50_fpn_1x_coco.py",
    "crowddet": "crowddet/crowddet-rcnn_r50_fpn_8xb2-30e_crowdhuman.py",
}


def _config(name: str, settings: Settings) -> Config:
    if name in STOCK_CONFIGS:
        cfg = Config.fromfile(Path(mmdet.__file__).parent / ".mim" / "configs" / STOCK_CONFIGS[name])
        cfg.model.roi_head.bbox_head.num_classes = 1
        cfg.model.data_preprocessor.batch_augments = None  # CrowdDet's would resize the batch
    else:
        cfg = load_config("darcnn-plus_r50_fpn_crowdhuman" if name == "plus" else "darcnn_r50_fpn_crowdhuman")
        cfg.model.precision = "fp32" if name == "ours_fp32" else "auto"
        cfg.model.compile_trunk = {} if settings.compile else None
        keep_freed_memory()  # as `darcnn train` and `darcnn test` do
    cfg.model.backbone.init_cfg = None  # no download: the weights do not change the work
    cfg.optim_wrapper.optimizer.lr = 1e-6  # so that every repeat does the same work
    return cfg


class Contender:
    def __init__(self, name: str, settings: Settings) -> None:
        MMLogger.get_instance("benchmark", log_level="ERROR")
        init_default_scope("mmdet")
        torch.manual_seed(0)
        cfg = _config(name, settings)
        self.device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        self.model = MODELS.build(cfg.model).to(self.device)
        self.model.init_weights()
        self.optimizer = build_optim_wrapper(self.model, cfg.optim_wrapper)
        self.autocast = name == "stock_autocast"
        self.images = settings.batch_size or (2 if self.device.type == "cuda" else 1)
        self.batches = {people: crowd_batch(settings.size, people, self.images) for people in set(PEOPLE.values())}
        if name in STOCK_CONFIGS:  # `PackDetInputs` makes images channels-first
            for batch in self.batches.values():
                batch["inputs"] = [image.contiguous() for image in batch["inputs"]]
        else:  # as a training does, so that proposed bodies have a body's size and overlap as bodies do
            people = self.batches[PEOPLE["train"]]["data_samples"]
            self.model.rpn_head.fit_delta_means(Targets.from_samples(people).pairs.flatten(0, 1))
        self.pinned = self.device.type == "cuda" and cfg.train_dataloader.get("pin_memory", False)

    def about(self) -> dict[str, Any]:
        return dict(
            device=describe_device(),
            native_bf16=has_native_bf16(self.device),
            torch=torch.__version__,
            images_a_step=self.images,
        )

    def _now(self) -> float:
        if self.device.type == "cuda":
            torch.cuda.synchronize()
        return time.perf_counter()

    def seconds(self, work: str) -> float:
        """One whole `test_step` or `train_step`, from the loader's batch on."""
        batch = copy.deepcopy(self.batches[PEOPLE[work]])
        if self.pinned:
            batch["inputs"] = [image.pin_memory() for image in batch["inputs"]]
        if self.model.training != (work != "predict"):
            self.model.train(work != "predict")
        with torch.autocast(self.device.type, torch.bfloat16, enabled=self.autocast):
            start = self._now()
            if work == "predict":
                with torch.no_grad():
                    self.model.test_step(batch)
            else:
                self.model.train_step(batch, self.optimizer)
            return self._now() - start

    def stages(self, work: str) -> dict[str, float]:
        """Each stage's share of one more run. It is not among the timed ones, since on a GPU it adds syncs."""
        spent: Counter[str] = Counter()

        def timed(stage: str, method: Callable, *args: Any, **kwargs: Any) -> Any:
            start = self._now()
            result = method(*args, **kwargs)
            spent[stage] += self._now() - start  # type: ignore[assignment]
            return result

        watched = [
            ("backbone and FPN", self.model, "extract_feat"),
            *(("RPN", self.model.rpn_head, name) for name in ("loss", "propose", "loss_and_predict", "predict")),
            *(("second stage", self.model.roi_head, name) for name in ("loss", "predict")),
            ("backward", self.optimizer, "backward"),
            ("optimizer", self.optimizer, "step"),
        ]
        watched = [each for each in watched if hasattr(*each[1:])]
        for stage, owner, name in watched:
            setattr(owner, name, partial(timed, stage, getattr(owner, name)))
        total = self.seconds(work)
        for _, owner, name in watched:
            delattr(owner, name)
        return {stage: seconds / total for stage, seconds in spent.items()} | dict(other=1 - spent.total() / total)

    def load(self) -> dict[str, float]:
        """What post-processing has to do for an image: the RoIs scored, and those that enter the last NMS."""
        outputs: list[torch.Tensor] = []
        head = self.model.roi_head
        handle = head.bbox_head.register_forward_hook(lambda _module, _inputs, output: outputs.append(output[0]))
        self.seconds("predict")
        handle.remove()
        logits = outputs[0].float()
        scores = logits.sigmoid() if hasattr(head, "nms") else logits[:, :2].softmax(1)
        above = (scores[:, 0] > head.test_cfg.score_thr).sum().item()
        return dict(rois=len(logits) / self.images, above_threshold=above / self.images)

    def peak_bytes(self) -> int:
        """Of the GPU's tensors or, on a CPU, of the whole process, since it started."""
        if self.device.type == "cuda":
            return torch.cuda.max_memory_allocated()
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
