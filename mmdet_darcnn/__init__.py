"""Double Anchor R-CNN for MMDetection.

Importing this package loads no torch, but makes `mmdet` importable without compiled mmcv.
`mmdet_darcnn.register`, which our configs name in `custom_imports`, fills mmdet's registries.
"""

from importlib import import_module

from mmdet_darcnn.compat import mmcv_ext

__version__ = "0.1.0"

_LAZY = {"joint_nms": "mmdet_darcnn.ops.nms"}

mmcv_ext.install()


def __getattr__(name: str) -> object:
    if name not in _LAZY:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_LAZY[name]), name)
