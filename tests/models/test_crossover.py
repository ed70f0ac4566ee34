import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torchvision.ops import box_iou

from mmdet_darcnn.models.crossover import CrossoverAssigner, CrossoverSampler
from mmdet_darcnn.ops.boxes import has_area
from mmdet_darcnn.structures.batch import Proposals, Targets

NONE, FAR = [0, 0, 0, 0], [500, 500, 510, 510]
ANN, ANNS_HEAD = [0, 0, 40, 100], [10, 0, 20, 10]
BOB, BOBS_HEAD = [10, 0, 50, 100], [30, 0, 40, 10]


def proposals(*pairs):
    return Proposals(torch.tensor([pairs], dtype=torch.float32), torch.ones(1, len(pairs), dtype=torch.bool))


def targets(*people, regions=((NONE, NONE),)):
    pairs = proposals(*people).pairs
    return Targets(pairs, has_area(pairs), proposals(*regions).pairs)


def assign(pairs, people, donors=((FAR, FAR),), **options):
    assignment, counts = CrossoverAssigner(**options).assign(proposals(*pairs), proposals(*donors), people)
    return type(assignment)(*(field[0].tolist() for field in assignment)), counts


def test_a_head_takes_its_own_persons_body_though_a_neighbours_fits_better():
    noisy, for_ann = [16, 0, 56, 100], [4, 0, 44, 100]
    found, counts = assign(
        [(noisy, ANNS_HEAD), (noisy, FAR)], targets((ANN, ANNS_HEAD), (BOB, BOBS_HEAD)), [(noisy, FAR), (for_ann, FAR)]
    )
    assert found.pairs == [[for_ann, ANNS_HEAD], [noisy, FAR]]  # the second has no head, so it stays as it is
    assert found.owner == [0, 1]
    assert found.positive == [[True, True], [True, False]]
    assert counts == {"pairs_before_crossover": 0, "pairs_after_crossover": 1}


@pytest.mark.parametrize(("threshold", "crossed"), [(0.5, False), (0.3, True), (None, False)])
def test_a_donor_must_overlap_the_body_that_it_replaces(threshold, crossed):
    short = [0, 0, 40, 40]  # IoU 0.4 with Ann
    found, _ = assign([(short, ANNS_HEAD)], targets((ANN, ANNS_HEAD)), [(ANN, FAR)], crossover_iou_thr=threshold)
    assert found.pairs[0][0] == (ANN if crossed else short)


@given(st.integers(0, 10**6))
def test_crossover_never_joins_two_people(seed):
    torch.manual_seed(seed)
    people = torch.tensor([ANN, ANNS_HEAD]) + (torch.rand(8, 1, 2) * 40).repeat(1, 1, 2)  # a tight crowd
    spread = torch.tensor([[[8.0], [1.5]], [[3.0], [6.0]]])
    ours, donors = (people.repeat(20, 1, 1) + torch.randn(160, 2, 4) * each for each in spread)
    valid = torch.ones(1, 160, dtype=torch.bool)
    found, _ = CrossoverAssigner().assign(
        Proposals(ours[None], valid), Proposals(donors[None], valid), targets(*people.tolist())
    )
    bodies, heads = found.pairs[0].unbind(1)
    changed = (bodies != ours[:, 0]).any(1)
    body_of, head_of = box_iou(bodies[changed], people[:, 0]).max(1), box_iou(heads[changed], people[:, 1]).max(1)
    assert changed.any()
    assert torch.equal(heads, ours[:, 1])
    assert torch.equal(body_of.indices, head_of.indices)
    assert min(body_of.values.min(), head_of.values.min()) >= 0.5
    assert (bodies[changed, None] == donors[:, 0]).all(-1).any(-1).all()


BY_BODY_IOU = [([0, 0, 40, height], ANNS_HEAD) for height in (20, 35, 45, 80)] + [(ANN, FAR)]


def test_each_part_has_its_own_label():
    found, _ = assign(BY_BODY_IOU, targets((ANN, ANNS_HEAD)))
    assert found.positive == [[False, True]] * 3 + [[True, True], [True, False]]
    assert found.regressed == [[False, True]] + [[True, True]] * 3 + [[True, False]]


def test_the_thresholds_are_options():
    found, _ = assign(BY_BODY_IOU, targets((ANN, ANNS_HEAD)), pos_iou_thr=0.4, regress_iou_thr=0.1)
    assert [body for body, _ in found.positive] == [False, False, True, True, True]
    assert found.regressed[0] == [True, True]


@pytest.mark.parametrize(("body_iou", "labels"), [(0, [1, 1, 1, 1, 0]), (0.4, [0, 0, 1, 1, 0]), (0.5, [0, 0, 0, 1, 0])])
def test_table_2_gives_the_pair_one_label(body_iou, labels):
    found, _ = assign(BY_BODY_IOU, targets((ANN, ANNS_HEAD)), crossover_iou_thr=None, pair_body_iou_thr=body_iou)
    assert found.positive == [[label, label] for label in labels]


def test_a_person_without_a_head_still_teaches_the_body():
    found, _ = assign([(ANN, ANNS_HEAD)], targets((ANN, NONE)))
    assert found.positive == found.scored == found.regressed == [[True, False]]


def test_where_no_head_means_hidden_a_proposed_one_is_negative():
    found, _ = assign([(ANN, ANNS_HEAD)], targets((ANN, NONE)), no_head_means_hidden=True)
    assert (found.positive, found.scored) == ([[True, False]], [[True, True]])


@pytest.mark.parametrize(("share", "scored"), [(0.5, False), (1, True)])
def test_ignore_regions_remove_negatives_only(share, scored):
    people = targets((ANN, ANNS_HEAD), regions=[([0, 0, 200, 200], NONE), (NONE, [0, 0, 30, 30])])
    pairs = [(ANN, ANNS_HEAD), ([100, 100, 150, 150], [100, 100, 110, 110]), (FAR, [20, 20, 30, 30])]
    assert assign(pairs, people, ignore_iof_thr=share)[0].scored == [[True, True], [scored, True], [True, scored]]


@pytest.mark.parametrize("add", [True, False])
def test_the_sampler_adds_whole_true_pairs(add):
    people = targets((ANN, ANNS_HEAD), (BOB, NONE))
    assignment, _ = CrossoverAssigner().assign(proposals(*[(FAR, FAR)] * 9), proposals((FAR, FAR)), people)
    drawn = CrossoverSampler(num=6, pos_fraction=0.5, add_gt_as_proposals=add).sample(assignment, people)
    assert drawn.scored.all(-1).sum() == 6
    assert drawn.pairs[drawn.positive.any(-1)].tolist() == ([[ANN, ANNS_HEAD]] if add else [])
