"""`mmdet_darcnn.Detector`: from images to paired heads and bodies."""

from collections.abc import Sequence
from pathlib import Path
from typing import overload

import cv2
import numpy as np
import torch
from mmcv.image import rescale_size

import mmdet_darcnn.register  # noqa: F401
from mmdet_darcnn.datasets.transforms import PackPairs
from mmdet_darcnn.errors import InputError
from mmdet_darcnn.inference.description import LIMITS
from mmdet_darcnn.inference.pictures import CHANNEL_ORDERS, ImageLike, Picture, as_picture
from mmdet_darcnn.inference.stored_model import load_model
from mmdet_darcnn.inference.tiling import MIN_TILE, detect_in_tiles
from mmdet_darcnn.inference.zoom import detect_with_zoom
from mmdet_darcnn.structures.detections import Detections
from mmdet_darcnn.weights.checkpoint import STARTER


class Detector:
    """Call it with one image or a list of them: paths, PIL images, or arrays of 8 or 16 bits.

    Args:
        weights: a checkpoint or safetensors file of ours; by default the starter weights. No code in it is run.
        config: needed only for a file that does not describe its model, or has parts that are not ours.
        device: by default the GPU, if there is one.
        min_score: people who score no more than this are left out.
        size: the longer side that images are resized to. By default they fit the size used in testing,
            and a large one gets a second, closer look if the model's config has `zoom_to`.
        tile: also look at overlapping tiles, from this side in the image's pixels up.
        channel_order: of arrays; "bgr" as OpenCV gives them, or "rgb".
    """

    def __init__(
        self,
        weights: str | Path | None = None,
        *,
        config: str | Path | None = None,
        device: str | None = None,
        min_score: float = 0.5,
        size: int | None = None,
        tile: int | None = None,
        channel_order: str = "bgr",
    ) -> None:
        if channel_order not in CHANNEL_ORDERS:
            raise InputError(f"channel_order must be one of {CHANNEL_ORDERS}, got {channel_order!r}")
        if size is not None and not 1 <= size <= LIMITS["scale"]:
            raise InputError(f"size must be 1 to {LIMITS['scale']} px, got {size}")
        if tile is not None and tile < MIN_TILE:
            raise InputError(f"a tile must be at least {MIN_TILE} px, got {tile}")
        stored = load_model(STARTER if weights is None else weights, config)
        try:
            self.model = stored.model.to(device or ("cuda" if torch.cuda.is_available() else "cpu"))
        except (RuntimeError, AssertionError) as error:  # torch asserts where it was built without CUDA
            raise InputError(f"cannot use the device {device!r}: {error}") from None
        self.scale = stored.scale if size is None else (size, size)
        self.zoom_to = stored.zoom_to if size is None else None
        self.min_score = min_score
        self.tile = tile
        self.channel_order = channel_order
        self._parts = stored.parts

    @property
    def largest_fit(self) -> tuple[int, int] | None:
        """A file need not be decoded at more than fits this. None: at its full size."""
        return None if self.tile else (self.zoom_to, self.zoom_to) if self.zoom_to else self.scale

    @overload
    def __call__(self, images: ImageLike) -> Detections: ...  # type: ignore[overload-overlap]

    @overload
    def __call__(self, images: Sequence[ImageLike]) -> list[Detections]: ...

    def __call__(self, images: ImageLike | Sequence[ImageLike]) -> Detections | list[Detections]:
        # One at a time: padding to a neighbour's size would make an image's result depend on the others.
        if isinstance(images, list | tuple):
            return [self(image) for image in images]
        picture = as_picture(images, self.channel_order, self.largest_fit)  # type: ignore[arg-type]
        if self.tile:
            return detect_in_tiles(picture.pixels, self.tile, lambda part: self._look(as_picture(part)))
        return self._look(picture)

    def _look(self, picture: Picture) -> Detections:
        if self.zoom_to:
            return detect_with_zoom(
                max(picture.size), self.scale[0], self.zoom_to, lambda side: self._detect(picture, (side, side))
            )
        return self._detect(picture, self.scale)

    @torch.no_grad()
    def _detect(self, picture: Picture, fit: tuple[int, int]) -> Detections:
        stored_size = picture.pixels.shape[1::-1]
        size = np.maximum(rescale_size(stored_size, fit), 1)  # a thin strip would round to nothing
        # Bilinear as in training, unless that would skip pixels.
        method = cv2.INTER_AREA if max(stored_size) >= 2 * size.max() else cv2.INTER_LINEAR
        packed = PackPairs()(
            dict(
                img=cv2.resize(picture.pixels, size.tolist(), interpolation=method),
                img_shape=tuple(size[::-1].tolist()),
                ori_shape=picture.size[::-1],
                scale_factor=size / stored_size,
                decode_scale=1 / picture.reduction,
            )
        )
        (sample,) = self.model.test_step({key: [value] for key, value in packed.items()})
        sample.set_metainfo(dict(parts=self._parts))
        return Detections.from_sample(sample).above(self.min_score)
