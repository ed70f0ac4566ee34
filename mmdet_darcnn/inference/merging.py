"""One list of people from several looks at one image."""

from collections.abc import Sequence

import numpy as np
import torch

from mmdet_darcnn.ops.nms import joint_nms
from mmdet_darcnn.structures.detections import Detections


def merge(looks: Sequence[Detections], size: tuple[int, int]) -> Detections:
    """The boxes of all `looks` must be in the pixels of the image of this `size`.

    Within one look, the model's own suppression has had the last word.
    """
    columns = zip(*((look.bodies, look.scores, look.heads, look.head_scores) for look in looks), strict=True)
    bodies, scores, heads, head_scores = (np.concatenate(column) for column in columns)
    merged = Detections(bodies, scores, heads, head_scores, size)
    origins = torch.arange(len(looks)).repeat_interleave(torch.tensor([len(look) for look in looks]))
    # An absent part becomes an empty box, which overlaps nothing.
    kept = joint_nms(np.nan_to_num(bodies), np.nan_to_num(heads), merged.ranking, merged.ranking, origins=origins)
    return merged.select(kept.numpy())
