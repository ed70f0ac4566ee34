"""The box type that keeps a head with its body through mmdet's transforms."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from mmdet.structures.bbox import BaseBoxes, HorizontalBoxes, register_box
from torch import Tensor

from mmdet_darcnn.ops.boxes import has_area


@register_box(name="paired")
class PairedBoxes(BaseBoxes):
    """Rows of body (4), head (4) and a head-usable flag. Whatever asks about "the box" gets the body.

    A head that is not usable but has an area is an ignore region; a missing head has no area.
    """

    box_dim = 9
    tensor: Tensor

    @property
    def bodies(self) -> Tensor:
        return self.tensor[..., :4]

    @property
    def heads(self) -> Tensor:
        return self.tensor[..., 4:8]

    @property
    def head_usable(self) -> Tensor:
        """False also once a crop has cut the head away."""
        return (self.tensor[..., 8] > 0) & has_area(self.heads)

    def _body_boxes(self) -> HorizontalBoxes:
        return HorizontalBoxes(self.bodies, clone=False)

    def _move(self, transform: Callable[[HorizontalBoxes], None]) -> None:
        missing = ~has_area(self.heads)
        parts = [HorizontalBoxes(self.bodies), HorizontalBoxes(self.heads)]
        for part in parts:
            transform(part)
        heads = parts[1].tensor.masked_fill(missing[..., None], 0)  # a rotation would give a flat box an area
        self.tensor = torch.cat([parts[0].tensor, heads, self.tensor[..., 8:]], -1)

    def flip_(self, img_shape: tuple[int, int], direction: str = "horizontal") -> None:
        self._move(lambda part: part.flip_(img_shape, direction))

    def translate_(self, distances: tuple[float, float]) -> None:
        self._move(lambda part: part.translate_(distances))

    def clip_(self, img_shape: tuple[int, int]) -> None:
        self._move(lambda part: part.clip_(img_shape))

    def rotate_(self, center: tuple[float, float], angle: float) -> None:
        self._move(lambda part: part.rotate_(center, angle))

    def project_(self, homography_matrix: Tensor | np.ndarray) -> None:
        self._move(lambda part: part.project_(homography_matrix))

    def rescale_(self, scale_factor: tuple[float, float]) -> None:
        self._move(lambda part: part.rescale_(scale_factor))

    def resize_(self, scale_factor: tuple[float, float]) -> None:
        self._move(lambda part: part.resize_(scale_factor))

    @property
    def centers(self) -> Tensor:
        return self._body_boxes().centers

    @property
    def areas(self) -> Tensor:
        return self._body_boxes().areas

    @property
    def widths(self) -> Tensor:
        return self._body_boxes().widths

    @property
    def heights(self) -> Tensor:
        return self._body_boxes().heights

    def is_inside(self, img_shape: tuple[int, int], all_inside: bool = False, allowed_border: int = 0) -> Tensor:
        return self._body_boxes().is_inside(img_shape, all_inside, allowed_border)

    def find_inside_points(self, points: Tensor, is_aligned: bool = False) -> Tensor:
        return self._body_boxes().find_inside_points(points, is_aligned)

    @staticmethod
    def overlaps(
        boxes1: BaseBoxes, boxes2: BaseBoxes, mode: str = "iou", is_aligned: bool = False, eps: float = 1e-6
    ) -> Tensor:
        first, second = (HorizontalBoxes(boxes.tensor[..., :4]) for boxes in (boxes1, boxes2))
        return HorizontalBoxes.overlaps(first, second, mode, is_aligned, eps)

    @staticmethod
    def from_instance_masks(masks: Any) -> PairedBoxes:
        raise TypeError("an instance mask does not say where the head is")
