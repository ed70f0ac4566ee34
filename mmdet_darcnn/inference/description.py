"""Checking what a checkpoint says of its model, which may come from anyone.

mmengine's registries import and call any dotted name that a config gives as a `type` or a `_scope_`, and mmcv
passes an NMS `type` to `eval`. So a stored description may name only the classes below.
"""

from collections.abc import Iterator
from typing import Any

TYPES = frozenset(
    {
        *("SyncFreePreprocessor", "FoldedResNet", "FoldedConv2d", "BN", "FPN", "PyramidRoIExtractor", "RoIAlign"),
        *("DoubleAnchorRCNN", "DoubleAnchorRPNHead", "PairedRoIHead", "PairedBBoxHead", "JointNMS", "SeparateNMS"),
        *("CascadePairedRoIHead", "VotingJointNMS"),
        *("FasterRCNN", "MixedPrecisionRPNHead", "AnchorGenerator", "SmoothL1Loss", "StandardRoIHead"),
        *("RepulsionRoIHead", "RoIPoolExtractor", "MixedPrecisionBBoxHead", "nms", "soft_nms"),
        *("LoadPhoto", "LoadImageFromFile", "Resize", "PackPairs", "PackParts"),
    }
)
# These set the time and memory of a prediction, yet no weight's shape bounds them.
LIMITS = dict(
    scale=8192,
    zoom_to=8192,
    nms_pre=20_000,
    max_per_img=5000,
    sampling_ratio=4,
    output_size=14,
    num_outs=8,
    pad_size_divisor=256,
    scale_factor=2,
    scales_per_octave=16,
)
MAX_LIST_LENGTH = 16
_UNUSED = ("train_cfg", "init_cfg", "compile_trunk")  # the last would let a file choose a compiler backend
_PLAIN = str | int | float | None


def for_prediction(node: Any) -> Any:
    """A copy without what only training reads."""
    if isinstance(node, dict):
        return {key: for_prediction(value) for key, value in node.items() if key not in _UNUSED}
    return node


def faults(node: Any, key: str | None = None) -> Iterator[str]:
    if key == "_scope_" or (key == "type" and not (isinstance(node, str) and node in TYPES)):
        yield f"its model has `{key}` {node!r}, which is not one of ours"
    elif isinstance(node, dict):
        for name, value in node.items():
            yield from faults(value, name)
    else:
        values = node if isinstance(node, list | tuple) else [node]
        # `dict()` would make keys of a list's pairs, and so a `type` that was never checked.
        if len(values) > MAX_LIST_LENGTH or not all(isinstance(value, _PLAIN) for value in values):
            yield f"its model's `{key}` is not a plain value or a short list of them"
        elif key in LIMITS and not all(1 <= value <= LIMITS[key] for value in values):
            yield f"its model's `{key}` is {node}, outside 1 to {LIMITS[key]}"
