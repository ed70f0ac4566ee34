"""Joint NMS in which the removed pairs have a say in the kept ones. It is not in the paper.

Shapes: N pairs, best first; K kept pairs. A pair is (2, 4): body, then head.
"""

import torch
from mmdet.registry import TASK_UTILS
from torch import Tensor

from mmdet_darcnn.models.suppression import JointNMS
from mmdet_darcnn.ops.boxes import BODY, HEAD, iou
from mmdet_darcnn.ops.matching import coordinate_major
from mmdet_darcnn.ops.nms import greedy_scan

APART_IOU, ONE_BODY_IOU = 0.1, 0.7
DOUBT = 0.3  # the score of one more vote, which agrees with nothing, so that a lone pair is not unanimous


@TASK_UTILS.register_module()
class VotingJointNMS(JointNMS):
    """Takes `JointNMS`'s arguments, and:

    Args:
        seen_score: a head that scores no more removes nothing, and is reported as NaN.
        distinct_score: two heads that both score more, and lie apart, are two people unless their bodies are
            nearly one.
        vote_iou: a kept box becomes the mean, by score, of the boxes that it removed and overlaps by more.
        agreement_power: a score is multiplied by this power of its cluster's mean IoU with the voted body.
    """

    def __init__(
        self,
        *,
        seen_score: float = 0.05,
        distinct_score: float = 0.6,
        vote_iou: float = 0.6,
        agreement_power: float = 0.5,
        **joint: float,
    ) -> None:
        super().__init__(**joint)
        self.seen_score = seen_score
        self.distinct_score = distinct_score
        self.vote_iou = vote_iou
        self.agreement_power = agreement_power

    def select(self, pairs: Tensor, scores: Tensor, score_thr: float, limit: int) -> tuple[Tensor, ...]:
        blend, index = self._candidates(scores, score_thr)
        # The pair at the end never counts, and keeps the maxima below defined where no other is left.
        index = torch.cat([index[blend[index].argsort(descending=True, stable=True)], index.new_zeros(1)])
        place = torch.arange(index.shape[0], device=index.device)
        live = (blend[index] > score_thr) & (place < index.shape[0] - 1)
        bodies, heads = pairs[index].unbind(1)
        body_scores, head_scores = scores[:, BODY][index], scores[:, HEAD][index]
        body_overlap, head_overlap = (iou(boxes[:, None], coordinate_major(boxes)) for boxes in (bodies, heads))

        seen, sure = head_scores > self.seen_score, head_scores > self.distinct_score
        same_head = (head_overlap > self.head_iou) & seen[:, None] & seen
        distinct = (head_overlap < APART_IOU) & (body_overlap < ONE_BODY_IOU) & sure[:, None] & sure
        clashes = same_head | ((body_overlap > self.body_iou) & ~distinct) | (place[:, None] == place)
        kept = greedy_scan(clashes) & live
        kept = place[kept & (kept.long().cumsum(0) <= limit)]

        cluster = _first_claims(clashes[kept] & live)  # (K, N)
        # A head goes to the kept pair that has it already, and only otherwise to the one that removed its body.
        claimed = _first_claims(same_head[kept] & live)
        offered = (claimed | (cluster & ~claimed.any(0))) * head_scores
        best_score, best = offered.max(1)
        votes = cluster * body_scores.clamp(min=1e-6)
        voted_bodies = _mean(bodies, (body_overlap[kept] >= self.vote_iou) * votes)
        agreement = (votes * iou(voted_bodies[:, None], coordinate_major(bodies))).sum(1) / (votes.sum(1) + DOUBT)
        voted_scores = blend[index[kept]] * agreement**self.agreement_power
        voted_heads = _mean(heads, (head_overlap[best] >= self.vote_iou) * offered)
        unseen = best_score <= self.seen_score
        columns = (
            voted_bodies,
            voted_scores,
            voted_heads.masked_fill(unseen[:, None], torch.nan),
            best_score.masked_fill(unseen, torch.nan),
        )
        order = voted_scores.argsort(descending=True, stable=True)
        return tuple(column[order] for column in columns)


def _first_claims(claims: Tensor) -> Tensor:
    """Of a (K, N) mask, only the first mark in each column."""
    return claims & (claims.long().cumsum(0) == 1)


def _mean(boxes: Tensor, weights: Tensor) -> Tensor:
    """(K, 4) means of (N, 4) boxes by (K, N) weights, in fp32 also under autocast."""
    return (weights[:, None] * boxes.T).sum(2) / weights.sum(1, keepdim=True)
