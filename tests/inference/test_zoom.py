import numpy as np
import pytest

from mmdet_darcnn import Detections
from mmdet_darcnn.inference.zoom import detect_with_zoom


def people(*boxes):
    boxes = np.array(boxes, float)
    return Detections(boxes, np.ones(len(boxes)), boxes * np.nan, np.full(len(boxes), np.nan), (3000, 2000))


def test_each_look_gives_the_people_of_its_own_sizes_and_nobody_comes_twice():
    small, middle, large = [0, 0, 20, 60], [100, 0, 300, 500], [1000, 0, 1900, 1900]
    blur, fragment = [500, 0, 560, 90], [1000, 0, 1500, 800]
    looks = {400: people(blur, middle, large), 1500: people(small, middle, fragment)}
    assert sorted(detect_with_zoom(3000, 400, 1500, looks.get).bodies.tolist()) == [small, middle, large]


def test_two_people_whom_one_look_has_told_apart_stay_two():
    looks = {400: people([0, 0, 900, 1900], [100, 0, 1000, 1900]), 1500: people([0, 0, 9, 9])}
    assert len(detect_with_zoom(3000, 400, 1500, looks.get)) == 3


@pytest.mark.parametrize("far_count", [1, 2])
def test_a_covered_person_comes_once_whichever_looks_find_them(far_count):
    bodies = np.array([[0.0, 0, 200, 500], [40, 0, 240, 500]])
    heads = np.array([[20.0, 0, 100, 80], [140, 0, 220, 80]])
    far, near = (
        Detections(bodies, np.array(scores), heads, np.ones(2), (3000, 2000)) for scores in ([0.9, 0.5], [0.8, 0.6])
    )
    looks = {400: far.select(np.arange(far_count)), 1500: near}
    found = detect_with_zoom(3000, 400, 1500, looks.get)
    assert (found.scores.tolist(), found.heads.tolist()) == ([0.9, 0.6], heads.tolist())


@pytest.mark.parametrize(("side", "sizes"), [(390, [400]), (600, [400, 900]), (5000, [400, 1500])])
def test_only_a_large_image_gets_a_second_look(side, sizes):
    asked = []
    detect_with_zoom(side, 400, 1500, lambda size: asked.append(size) or people([0, 0, 9, 9]))
    assert asked == sizes
