from types import SimpleNamespace

import pytest

from mmdet_darcnn.datasets.batches import LikeShapeBatchSampler


class Sampler(list):
    dataset = SimpleNamespace(get_data_info=lambda index: dict(width=100 + index % 3 * 20, height=100))


def test_like_shapes_meet_in_the_order_of_their_first_draw():
    assert list(LikeShapeBatchSampler(Sampler([2, 0, 4, 5, 1, 3]), 2)) == [[2, 5], [0, 3], [4, 1]]


@pytest.mark.parametrize(("drop_last", "seen"), [(False, 301), (True, 300)])
def test_each_image_comes_once(drop_last, seen):
    sampler = LikeShapeBatchSampler(Sampler(range(301)), 4, drop_last)
    batches = list(sampler)
    assert len(batches) == len(sampler)
    assert sorted(index for batch in batches for index in batch) == list(range(seen))
