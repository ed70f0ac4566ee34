"""Batches of images of like shape, since padding costs as much to compute as picture does."""

from collections.abc import Iterator

import numpy as np
from mmdet.registry import DATA_SAMPLERS
from torch.utils.data import BatchSampler

# Enough for close shapes to meet, and few enough that an image has new companions in each epoch.
BATCHES_SORTED_TOGETHER = 32


@DATA_SAMPLERS.register_module()
class LikeShapeBatchSampler(BatchSampler):
    """mmdet's `AspectRatioBatchSampler` only parts tall images from wide ones; this one sorts by the ratio."""

    def __init__(self, sampler: object, batch_size: int, drop_last: bool = False) -> None:
        super().__init__(sampler, batch_size, drop_last)  # type: ignore[arg-type]

    def __iter__(self) -> Iterator[list[int]]:
        order = list(self.sampler)[: len(self) * self.batch_size]
        span = BATCHES_SORTED_TOGETHER * self.batch_size
        for start in range(0, len(order), span):
            drawn = order[start : start + span]
            places = np.argsort([self._ratio(index) for index in drawn], kind="stable")
            batches = np.split(places, range(self.batch_size, len(places), self.batch_size))
            for batch in sorted(batches, key=min):  # by their first draw, which is as random as the sampler
                yield [drawn[place] for place in batch]

    def _ratio(self, index: int) -> float:
        image = self.sampler.dataset.get_data_info(index)  # type: ignore[union-attr]
        return image["width"] / max(image["height"], 1)
