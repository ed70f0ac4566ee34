"""Small heads and many people from photographs that have neither."""

from collections.abc import Callable, Sequence

import cv2
import numpy as np
from mmcv.transforms import BaseTransform
from mmdet.registry import TRANSFORMS

from mmdet_darcnn.ops.boxes import area
from mmdet_darcnn.structures.paired_boxes import PairedBoxes

GREY = 114
MIN_HEAD_SHARE, MIN_BODY_SHARE = 0.5, 0.3  # with less left in its cell, a person is ignored
MIN_BODY_SIZE = 14  # px, as the root of the area


@TRANSFORMS.register_module()
class Collage(BaseTransform):
    """Cuts a canvas into cells and fills each with a crop of another image.

    Unlike mmdet's `Mosaic`, it takes any number of images, and ignores the people who end up maimed or tiny.

    Args:
        cells: the counts to choose from.
        zoom: the range of an image's scale, where 1 just covers its cell.
        size: the canvas's width and height; by default the first image's.
        max_people: an image with more is a crowd already, and is left as it is. It may still fill another's cell.
    """

    def __init__(
        self,
        *,
        cells: Sequence[int],
        zoom: Sequence[float],
        size: Sequence[int] | None = None,
        max_people: int | None = None,
    ) -> None:
        self.cells = cells
        self.zoom = zoom
        self.size = size
        self.max_people = max_people
        # The data set sets these two.
        self.draw: Callable[[], dict | None] | None = None  # a random image, after the steps before this one
        self.clip_boxes = True  # to their cell; a full body is not

    def transform(self, results: dict) -> dict:
        if self.draw is None:
            # Not an InputError, for which the data set would skip the image as broken.
            raise TypeError("Collage must be a step of a PairedPeopleDataset's own pipeline, which gives it images")
        if self.max_people is not None and (~results["gt_ignore_flags"]).sum() > self.max_people:
            return results
        sources = [results, *filter(None, (self.draw() for _ in range(1, np.random.choice(self.cells))))]
        size = self.size or results["img"].shape[1::-1]
        canvas = np.full((size[1], size[0], 3), GREY, np.uint8)
        cells = self._cut(size, len(sources))
        boxes, flags = zip(*(self._fill(canvas, *each) for each in zip(cells, sources, strict=True)), strict=True)
        ignored = np.concatenate(flags)
        return results | dict(
            img=canvas,
            img_shape=canvas.shape[:2],
            gt_bboxes=PairedBoxes.cat(boxes),
            gt_ignore_flags=ignored,
            gt_bboxes_labels=np.zeros(len(ignored), np.int64),
        )

    def _cut(self, size: Sequence[int], count: int) -> list[np.ndarray]:
        """Each cell's corner and size, from halving the largest cell again and again, more or less."""
        cells = [np.array([(0, 0), size])]
        while len(cells) < count:
            cells.sort(key=lambda cell: cell[1].prod())
            first, second = cells[-1], cells[-1].copy()
            axis = first[1].argmax()
            first[1, axis] = length = round(first[1, axis] * np.random.uniform(0.4, 0.6))
            second[:, axis] += (length, -length)
            cells.append(second)
        return cells

    def _fill(self, canvas: np.ndarray, cell: np.ndarray, source: dict) -> tuple[PairedBoxes, np.ndarray]:
        (corner, room), size = cell, np.array(source["img"].shape[1::-1])
        scale = (room / size).max() * np.exp(np.random.uniform(*np.log(self.zoom)))
        scaled = np.maximum(size * scale, 1).round().astype(int)
        image = cv2.resize(
            source["img"], scaled.tolist(), interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
        )
        width, height = shown = np.minimum(scaled, room)
        left, top = np.random.randint(scaled - shown + 1)
        x, y = corner + np.random.randint(room - shown + 1)
        canvas[y : y + height, x : x + width] = image[top : top + height, left : left + width]

        whole = source["gt_bboxes"].clone()
        whole.rescale_((scaled / size).tolist())
        whole.translate_((-left, -top))
        boxes = whole.clone()
        boxes.clip_((height, width))
        maimed = (boxes.areas < MIN_BODY_SHARE * whole.areas) | (area(boxes.heads) < MIN_HEAD_SHARE * area(whole.heads))
        ignored = source["gt_ignore_flags"] | (maimed | (boxes.areas < MIN_BODY_SIZE**2)).numpy()
        if not self.clip_boxes:  # an ignore region stays within its cell
            boxes[~ignored] = whole[~ignored]
        boxes.translate_((x, y))
        return boxes, ignored
