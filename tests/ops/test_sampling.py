import torch
from hypothesis import given
from hypothesis import strategies as st

from mmdet_darcnn.ops.sampling import sample


@given(st.integers(0, 40), st.integers(0, 40), st.integers(1, 20))
def test_counts_follow_the_fraction_and_negatives_fill_up(positives, negatives, others):
    kind = torch.tensor([1] * positives + [0] * negatives + [-1] * others)[None]
    index, picked = sample(kind == 1, kind == 0, 32, 0.25)
    chosen = kind[0, index[picked]].tolist()
    assert len(set(index[picked].tolist())) == len(chosen)
    assert chosen.count(1) == min(positives, 8)
    assert chosen.count(0) == min(negatives, 32 - chosen.count(1))
    assert chosen.count(-1) == 0


def test_every_candidate_is_equally_likely():
    torch.manual_seed(0)
    positive = (torch.arange(30) < 10).expand(4000, 30)
    index, _ = sample(positive, ~positive, 10, 0.5)
    share = index.flatten().bincount() / 4000
    torch.testing.assert_close(share, torch.where(positive[0], 0.5, 0.25), atol=0.035, rtol=0)
