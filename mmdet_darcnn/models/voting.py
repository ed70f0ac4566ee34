"""Joint NMS in which the removed pairs have a say in the kept ones, and no head is lost. It is not in the paper.

Shapes: N pairs, best first; H different heads; K reported people. A pair is (2, 4): body, then head.
"""

import torch
from mmdet.registry import TASK_UTILS
from torch import Tensor

from mmdet_darcnn.models.suppression import JointNMS
from mmdet_darcnn.ops.boxes import BODY, HEAD, iou
from mmdet_darcnn.ops.matching import coordinate_major
from mmdet_darcnn.ops.nms import greedy_scan

DOUBT = 0.3  # the score of one more vote, which agrees with nothing, so that a lone box is not unanimous


@TASK_UTILS.register_module()
class VotingJointNMS(JointNMS):
    """Plain NMS on the heads says which pairs share a head. A kept pair then removes those, and bodies that it covers.

    A head that loses all its pairs to other people's bodies is still a person. Its score is multiplied by its head's,
    and falls to 0 as its body's IoU with a kept one rises from `body_iou` to 1.
    Takes `JointNMS`'s arguments, and:

    Args:
        seen_score: a head that scores no more removes nothing, and is reported as NaN.
        distinct_score: a pair whose head scores more has no vote on the body of another head.
        vote_iou: a body becomes the mean, by score, of its voters that overlap it by this much.
        agreement_power: a score is multiplied by this power of its voters' mean IoU with the voted box.
    """

    def __init__(
        self,
        *,
        seen_score: float = 0.05,
        distinct_score: float = 0.6,
        vote_iou: float = 0.75,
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
        index = torch.cat([index[_best_first(blend[index])], index.new_zeros(1)])
        place = torch.arange(index.shape[0], device=index.device)
        live = (blend[index] > score_thr) & (place < index.shape[0] - 1)
        bodies, heads = pairs[index].unbind(1)
        body_scores, head_scores = scores[:, BODY][index], scores[:, HEAD][index]
        seen, itself = live & (head_scores > self.seen_score), place[:, None] == place

        alike = ((_overlaps(heads, heads) > self.head_iou) & seen[:, None] & seen) | itself
        order = _best_first(head_scores)
        leaders = order[greedy_scan(alike[order][:, order])]  # (H,)
        members = alike[leaders] & (alike[leaders].long().cumsum(0) == 1)  # (H, N), each with its best leader
        head_of = members.float().argmax(0)
        same_head = head_of[:, None] == head_of

        overlaps = _overlaps(bodies, bodies)
        covers = overlaps > self.body_iou
        kept = greedy_scan(same_head | covers) & live
        covered = seen & ~(same_head & (kept | (place < place[:, None]))).any(1)
        people = place[kept | covered]  # (K,)

        voters = live & (same_head[people] | (covers[people] & (head_scores <= self.distinct_score)))
        close = (overlaps[people] >= self.vote_iou) | itself[people]
        voted_bodies, body_trust = self._vote(bodies, body_scores, voters, close)
        own = members[head_of[people]]
        voted_heads, head_trust = self._vote(heads, head_scores, own, own)
        apart = (1 - (overlaps * kept).amax(1)) / (1 - self.body_iou)
        ranks = (blend[index] * torch.where(kept, 1, apart * head_scores))[people] * body_trust
        unseen = ~seen[people]
        columns = (
            voted_bodies,
            ranks,
            voted_heads.masked_fill(unseen[:, None], torch.nan),
            (head_scores[leaders[head_of[people]]] * head_trust).masked_fill(unseen, torch.nan),
        )
        order = _best_first(ranks)
        order = order[torch.arange(order.shape[0], device=order.device) < limit]
        return tuple(column[order] for column in columns)

    def _vote(self, boxes: Tensor, scores: Tensor, voters: Tensor, close: Tensor) -> tuple[Tensor, Tensor]:
        """The (K, 4) means of the `close` ones among (K, N) `voters`, and the (K,) factors for their scores."""
        votes = voters * scores.clamp(min=1e-6)
        weights = votes * close
        means = (weights[:, None] * boxes.T).sum(2) / weights.sum(1, keepdim=True)  # autocast would round a product
        agreement = (votes * _overlaps(means, boxes)).sum(1) / (votes.sum(1) + DOUBT)
        return means, agreement**self.agreement_power


def _best_first(scores: Tensor) -> Tensor:
    return scores.argsort(descending=True, stable=True)


def _overlaps(rows: Tensor, columns: Tensor) -> Tensor:
    return iou(rows[:, None], coordinate_major(columns))
