"""Models, batches and commands small enough for tests."""

import json
import shutil
import sys
from pathlib import Path

import torch
from mmdet.registry import MODELS
from mmengine.registry import init_default_scope

from mmdet_darcnn.benchmark.inputs import crowd_batch
from mmdet_darcnn.config import load_config

ROOT = Path(__file__).resolve().parents[1]
DEMO = "darcnn_tiny_demo"
SHORT = {
    "train_cfg.max_epochs": 2,
    "train_cfg.val_interval": 1,
    "train_dataloader.batch_size": 2,
    "train_dataloader.dataset.pipeline.2.scale": (128, 128),
    "val_dataloader.dataset.pipeline.1.scale": (128, 128),
    "test_dataloader.dataset.pipeline.1.scale": (128, 128),
    "model.precision": "fp32",
    "randomness.seed": 3,
}
PLUS = {
    "model.branches": ["head", "body"],
    "model.roi_head.type": "CascadePairedRoIHead",
    "model.roi_head.soft_labels": [0.3, 0.8],
    "model.train_cfg.rcnn.assigner.crossover_iou_thr": None,
}
# What makes any R50 config of ours quick, and keeps it off the network.
SHRINK = {
    "model.backbone.base_channels": 8,
    "model.backbone.depth": 18,
    "model.backbone.init_cfg": None,
    "model.neck.in_channels": [8, 16, 32, 64],
    "model.neck.out_channels": 8,
    "model.rpn_head.in_channels": 8,
    "model.rpn_head.feat_channels": 8,
    "model.roi_head.bbox_roi_extractor.out_channels": 8,
    "model.roi_head.bbox_head.in_channels": 8,
    "model.roi_head.bbox_head.fc_out_channels": 16,
    "model.train_cfg.rpn_proposal.nms_pre": 50,
    "model.test_cfg.rpn.nms_pre": 20,
    "train_cfg.max_iters": 1,
    "load_from": None,
    **{f"{split}_dataloader.num_workers": 0 for split in ("train", "val", "test")},
    **{key: value for key, value in SHORT.items() if key.endswith("scale")},
}


def tiny_config(data_root, work_dir, **options):
    return load_config(DEMO, data_root, SHORT | {"work_dir": str(work_dir)} | options)


def build(cfg):
    init_default_scope("mmdet")
    torch.manual_seed(0)
    model = MODELS.build(cfg)
    model.init_weights()
    return model


def tiny_model(**options):
    options = {"model.backbone.norm_eval": True, "model.precision": "fp32"} | options
    return build(load_config(DEMO, options=options).model)


def tiny_batch(people=4, images=2, size=(128, 96)):
    return crowd_batch(size, people, images)


def losses_of(model, batch):
    torch.manual_seed(0)
    return model(**model.data_preprocessor(batch, True), mode="loss")


def flags(options):
    return ["--cfg-options", *(f"{key}={value}".replace(" ", "") for key, value in options.items())]


def train_arguments(data_root, work_dir, **options):
    return ["--data-root", str(data_root), "--work-dir", str(work_dir), *flags(SHORT | options)]


def tool(name):
    path = str(ROOT / "tools" / name)
    return [sys.executable, path] if name.endswith(".py") else ["env", f"PYTHON={sys.executable}", "bash", path]


def edited_copy(root, destination, edit, split="train"):
    """A copy of a data set in which `edit` has changed the list of records."""
    shutil.copytree(root, destination)
    path = destination / f"annotation_{split}.odgt"
    records = [json.loads(line) for line in path.read_text().splitlines()]
    edit(records)
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return destination


def random_boxes(count, extent=100, smallest=2, largest=60):
    corner = torch.rand(count, 2) * extent
    size = smallest * (largest / smallest) ** torch.rand(count, 2)
    return torch.cat([corner, corner + size], 1)
