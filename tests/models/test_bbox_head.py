import pytest
import torch

from mmdet_darcnn.models.bbox_head import PairedBBoxHead
from mmdet_darcnn.structures.batch import Assignment, Targets


def make(**options):
    torch.manual_seed(0)
    return PairedBBoxHead(in_channels=4, roi_feat_size=2, fc_out_channels=16, **options)


@pytest.mark.parametrize(("aggregation", "shared"), [("fc", True), ("spatial", True), ("none", False)])
@pytest.mark.parametrize("part", [0, 1])
def test_scores_see_the_other_part_only_if_aggregated_and_boxes_never(aggregation, shared, part):
    head, features = make(aggregation=aggregation), torch.randn(2, 3, 2, 2, 4)
    logits, deltas = head(*features)
    features[1 - part] += 1
    new_logits, new_deltas = head(*features)
    assert torch.equal(new_logits[:, part], logits[:, part]) != shared
    assert torch.equal(new_deltas[:, part], deltas[:, part])
    assert not torch.equal(new_deltas[:, 1 - part], deltas[:, 1 - part])


def test_losses_by_hand():
    person = torch.tensor([[[[2.0, 0, 12, 10], [0, 0, 4, 4]]]])
    pairs = torch.tensor([[0.0, 0, 10, 10], [0, 0, 4, 4]]).expand(1, 3, 2, 4)
    positive = torch.tensor([[[True, False], [False, False], [False, False]]])
    scored = torch.tensor([[[True, False], [True, True], [False, False]]])  # the last pair is padding
    sample = Assignment(pairs, torch.zeros(1, 3, dtype=torch.long), positive, scored, positive)
    head = make(target_stds=(0.05, 0.1, 0.2, 0.2))
    losses = head.loss(torch.zeros(1, 3, 2), torch.zeros(1, 3, 2, 4), sample, Targets(person, None, None))
    # The body must move by 0.2 of its width, which is 4 standard deviations.
    expected = dict(loss_body_cls=0.6931, loss_head_cls=0.6931 / 2, loss_body_box=(4 - 0.5) / 2, loss_head_box=0)
    assert {key: float(value) for key, value in losses.items()} == pytest.approx(expected, abs=1e-4)
    assert head.refine(pairs[0, 0, 0], torch.tensor([4.0, 0, 0, 0])).tolist() == pytest.approx([2, 0, 12, 10])


def test_soft_labels_rise_with_the_iou():
    person = torch.tensor([0.0, 0, 10, 10]).expand(1, 1, 2, 4)
    pairs = torch.tensor([[0.0, 0, 10, height] for height in (2, 4, 9)])[None, :, None].expand(1, 3, 2, 4)
    every = torch.ones(1, 3, 2, dtype=torch.bool)
    sample = Assignment(pairs, torch.zeros(1, 3, dtype=torch.long), every, every, every)
    logits = torch.zeros(1, 3, 2, requires_grad=True)
    losses = make(soft_labels=(0.3, 0.8)).loss(logits, torch.zeros(1, 3, 2, 4), sample, Targets(person, None, None))
    losses["loss_body_cls"].backward()  # each gradient is the score less its label, over the count
    assert (0.5 - 3 * logits.grad[0, :, 0]).tolist() == pytest.approx([0, 0.2, 1], abs=1e-6)


def test_an_unknown_aggregation_is_refused():
    with pytest.raises(ValueError, match="aggregation must be one of"):
        make(aggregation="sum")
