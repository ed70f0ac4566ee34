"""Double Anchor R-CNN for MMDetection.

Importing this package loads no torch, but makes `mmdet` importable without compiled mmcv.
`mmdet_darcnn.register`, which our configs name in `custom_imports`, fills mmdet's registries.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from mmdet_darcnn.compat import find_loader, mmcv_ext

if TYPE_CHECKING:
    from mmdet_darcnn.inference.detector import Detector as Detector
    from mmdet_darcnn.ops.nms import joint_nms as joint_nms
    from mmdet_darcnn.structures.detections import Detections as Detections

__version__ = "0.1.0"

_LAZY = {
    "Detections": "mmdet_darcnn.structures.detections",
    "Detector": "mmdet_darcnn.inference.detector",
    "joint_nms": "mmdet_darcnn.ops.nms",
}

find_loader.install()
mmcv_ext.install()


def __getattr__(name: str) -> object:
    if name not in _LAZY:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_LAZY[name]), name)
