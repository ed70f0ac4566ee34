"""Importing this module puts our classes into mmdet's registries."""

from importlib import import_module

from mmdet_darcnn.compat.opencv import explain_missing_libraries

MODULES = (
    "ablation.metric",
    "baselines.heads",
    "baselines.parts",
    "baselines.repulsion",
    "baselines.roi_pool",
    "datasets.batches",
    "datasets.collage",
    "datasets.dataset",
    "datasets.transforms",
    "engine.checkpoint_hook",
    "engine.hooks",
    "engine.loop",
    "engine.metric",
    "engine.optim",
    "engine.runner",
    "engine.visualizer",
    "models.assigner",
    "models.bbox_head",
    "models.cascade",
    "models.conv",
    "models.crossover",
    "models.detector",
    "models.preprocessor",
    "models.resnet",
    "models.roi_extractor",
    "models.roi_head",
    "models.rpn_head",
    "models.suppression",
    "models.voting",
)

with explain_missing_libraries():
    for _module in MODULES:
        import_module(f"mmdet_darcnn.{_module}")
