"""A batch's pairs as padded tensors with masks, so that no step loops over images.

Shapes: B images, G people, I ignore regions, P proposals. A pair is (2, 4): body, then head.
"""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from mmdet.structures import DetDataSample
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from mmdet_darcnn.ops.boxes import has_area


class Proposals(NamedTuple):
    pairs: Tensor  # (B, P, 2, 4)
    valid: Tensor  # (B, P)


class Targets(NamedTuple):
    pairs: Tensor  # (B, G, 2, 4)
    valid: Tensor  # (B, G, 2) false for padding and for a head that is not usable
    regions: Tensor  # (B, I, 2, 4) where bodies, and where heads, are ignored; no area for padding

    @classmethod
    def from_samples(cls, samples: Sequence[DetDataSample]) -> Targets:
        """Collect what `PackPairs` put in each sample."""
        people = [sample.gt_instances for sample in samples]
        ignored = [sample.ignored_instances for sample in samples]
        pairs = _pad([torch.stack([each.bboxes, each.head_bboxes], 1) for each in people])
        valid = has_area(pairs)
        regions = _pad([torch.stack([each.bboxes, each.head_bboxes], 1) for each in ignored])
        return cls(pairs, valid, regions)


class Assignment(NamedTuple):
    """What the second stage is to learn from each proposal."""

    pairs: Tensor  # (B, P, 2, 4) the proposals, after crossover
    owner: Tensor  # (B, P) index of a person; meaningless unless a part is positive
    positive: Tensor  # (B, P, 2) each part's label
    scored: Tensor  # (B, P, 2) the part's label counts in the loss
    regressed: Tensor  # (B, P, 2) the part's box is pulled to its owner's


def image_sizes(samples: Sequence[DetDataSample], device: torch.device) -> Tensor:
    """(B, 2) width and height of each resized image, without its padding."""
    sizes = torch.tensor([[sample.img_shape[1], sample.img_shape[0]] for sample in samples], dtype=torch.float32)
    return sizes.to(device, non_blocking=True)


def _pad(rows: list[Tensor]) -> Tensor:
    """Stack with zeros, to at least one row, so that a maximum over rows is defined for empty images too."""
    return pad_sequence([*rows, rows[0].new_zeros(1, 2, 4)], batch_first=True)[:-1]
