import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mmdet_darcnn.errors import InputError
from mmdet_darcnn.evaluation import evaluate, overlaps
from mmdet_darcnn.formats import limits
from tests.evaluation.cases import load, one_image, score
from tests.evaluation.literal_protocol import area, shared


@given(st.integers(0, 2**32), st.sampled_from([1, 7, 1000]))
def test_finds_every_pair_that_a_matrix_would(seed, chunk):
    random = np.random.default_rng(seed)
    boxes = random.integers([-3, -3, -1, -1], 6, size=(2, 30, 4)).astype(float)
    boxes[..., 2:] += boxes[..., :2]
    boxes[:, 0] = np.nan
    (inner, outer), images = boxes, np.sort(random.choice([0, 1, 149_999], size=(2, 30)))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(overlaps, "_CHUNK", chunk)
        found = overlaps.find_overlaps(inner, images[0], outer, images[1], [])
    expected = [
        (i, j, common)
        for i in range(1, 30)
        for j in range(1, 30)
        if images[0, i] == images[1, j] and 0 < (common := shared(inner[i], outer[j])) >= area(inner[i]) / 2
    ]
    assert sorted(zip(found.inner, found.outer, found.intersection, strict=True)) == expected


def test_five_thousand_people_need_no_matrix():
    people = [{"vbox": [20 * (i % 100), 20 * (i // 100), 16, 16]} for i in range(5000)]
    files = load(*one_image(people, [{"box": person["vbox"]} for person in people[:4000] * 3]))
    evaluate(*files)  # imports scipy outside the measurement
    tracemalloc.start()
    figures = evaluate(*files)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert figures["vbox/MR"] == pytest.approx(20)
    assert peak < 30e6  # a matrix of IoUs would take 480 MB


def test_stacked_boxes_are_refused(monkeypatch):
    monkeypatch.setattr(limits, "MAX_OVERLAPS", 1000)
    with pytest.raises(InputError, match=r"gt\.odgt:1: .*limit of 20,000"):
        score(*one_image([{"vbox": [0, 0, 9, 9]}] * 200, [{"box": [0, 0, 9, 9]}] * 200))


def test_an_overlong_chain_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "MAX_ASSIGNMENT_CELLS", 99)
    with pytest.raises(InputError, match=r"gt\.odgt:1: 10 people and 10 detections"):
        score(*one_image([{"vbox": [0, 0, 9, 9]}] * 10, [{"box": [0, 0, 9, 9]}] * 10))
