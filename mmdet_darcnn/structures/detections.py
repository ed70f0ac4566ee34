"""One image's results, as plain arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from mmdet_darcnn.formats.records import Predictions, offsets_of


@dataclass(frozen=True)
class Detections:
    """N people in the original image's pixels. Boxes are corners; NaN marks a part that was not found."""

    bodies: np.ndarray  # (N, 4)
    scores: np.ndarray  # (N,) ranks bodies and pairs
    heads: np.ndarray  # (N, 4)
    head_scores: np.ndarray  # (N,)
    size: tuple[int, int]  # the image's width and height

    @classmethod
    def from_sample(cls, sample: Any) -> Detections:
        """From a predicted `DetDataSample`, or its dict. A stock detector's classes are single parts."""
        instances = sample.get("pred_instances")
        boxes, scores = (instances[key].cpu().double().numpy() for key in ("bboxes", "scores"))
        height, width = sample.get("ori_shape")
        if "head_bboxes" in instances:
            heads, head_scores = (instances[key].cpu().double().numpy() for key in ("head_bboxes", "head_scores"))
            return cls(boxes, scores, heads, head_scores, (width, height))
        is_head = (np.array(sample.get("parts", ["body"])) == "head")[instances["labels"].cpu().numpy()]
        body, head = np.where(is_head, np.nan, 1), np.where(is_head, 1, np.nan)
        return cls(boxes * body[:, None], scores * body, boxes * head[:, None], scores * head, (width, height))

    def __len__(self) -> int:
        return len(self.scores)

    @property
    def ranking(self) -> np.ndarray:
        """(N,) each person's score, or the head's where there is no body."""
        return np.where(np.isnan(self.scores), self.head_scores, self.scores)

    def above(self, score: float) -> Detections:
        """The people that score more than this."""
        return self.select(self.ranking > score)

    def select(self, rows: np.ndarray) -> Detections:
        return Detections(self.bodies[rows], self.scores[rows], self.heads[rows], self.head_scores[rows], self.size)


def as_predictions(ids: Sequence[str], images: Sequence[Detections]) -> Predictions:
    columns = ("bodies", "scores", "heads", "head_scores")
    return Predictions(
        ids=list(ids),
        sizes=np.array([image.size for image in images], dtype=np.float64),
        offsets=offsets_of([len(image) for image in images]),
        **{name: np.concatenate([getattr(image, name) for image in images]) for name in columns},
    )
