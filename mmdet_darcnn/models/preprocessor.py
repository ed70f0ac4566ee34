"""mmdet's data preprocessor, without its host sync."""

from typing import Any

import torch
from mmdet.models.data_preprocessors import DetDataPreprocessor
from mmdet.registry import MODELS


@MODELS.register_module()
class SyncFreePreprocessor(DetDataPreprocessor):
    """mmengine swaps BGR to RGB with a list index, which is a blocking copy to the GPU for each image."""

    def __init__(self, *, bgr_to_rgb: bool = False, **det_arguments: Any) -> None:
        super().__init__(non_blocking=True, **det_arguments)
        self.bgr_to_rgb = bgr_to_rgb

    def forward(self, data: dict, training: bool = False) -> dict:
        if self.bgr_to_rgb:
            # Stacking also makes each channel contiguous, which is faster to normalise.
            data = {**data, "inputs": [torch.stack(image.unbind()[::-1]) for image in self.cast_data(data["inputs"])]}
        return super().forward(data, training)
