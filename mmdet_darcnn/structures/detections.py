"""One image's results, as plain arrays."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from torch import Tensor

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
    def from_instances(cls, instances: Mapping[str, Tensor], size: tuple[int, int]) -> "Detections":
        """From the fields of `pred_instances`. A stock detector has no heads."""
        bodies, scores = (instances[key].cpu().double().numpy() for key in ("bboxes", "scores"))
        if "head_bboxes" not in instances:
            return cls(bodies, scores, np.full_like(bodies, np.nan), np.full_like(scores, np.nan), size)
        heads, head_scores = (instances[key].cpu().double().numpy() for key in ("head_bboxes", "head_scores"))
        return cls(bodies, scores, heads, head_scores, size)

    def __len__(self) -> int:
        return len(self.scores)

    def above(self, score: float) -> "Detections":
        """The people that score more than this."""
        rows = np.where(np.isnan(self.scores), self.head_scores, self.scores) > score
        return Detections(
            self.bodies[rows], self.scores[rows], self.heads[rows], self.head_scores[rows], self.size
        )


def as_predictions(ids: Sequence[str], images: Sequence[Detections]) -> Predictions:
    columns = ("bodies", "scores", "heads", "head_scores")
    return Predictions(
        ids=list(ids),
        sizes=np.array([image.size for image in images], dtype=np.float64),
        offsets=offsets_of([len(image) for image in images]),
        **{name: np.concatenate([getattr(image, name) for image in images]) for name in columns},
    )
