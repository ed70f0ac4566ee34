import pytest

from mmdet_darcnn.evaluation import crowded_images
from mmdet_darcnn.formats.ground_truth import read_ground_truth
from tests.evaluation.cases import load, one_image, score, slot


def test_by_height():
    people = [{"vbox": slot(i, height)} for i, height in enumerate([63, 63, 64, 255, 256])]
    # The false positive ranks first, but is small, so only small people pay for it.
    found = [{"box": box} for box in (slot(9, 30), slot(0, 70), slot(2, 60), slot(4, 256))]
    figures = score(*one_image(people, found))
    sizes = ("small", "medium", "large")
    assert [figures[f"{size}/vbox/recall"] for size in sizes] == [50, 50, 100]
    assert [figures[f"{size}/vbox/MR"] for size in sizes] == pytest.approx([100, 50, 0])
    assert not any(key.startswith(("heavy", "partial", "bare", "crowd")) for key in figures)


def test_by_visibility():
    people = [{"vbox": slot(i, seen), "fbox": slot(i, 100)} for i, seen in enumerate([64, 65, 89, 90])]
    found = [{"box": box} for box in (slot(1, 65), slot(9), slot(3, 90))]
    figures = score(*one_image(people, found))
    ranges = ("heavy", "partial", "bare")
    assert [figures[f"{name}/vbox/recall"] for name in ranges] == [0, 50, 100]
    assert [figures[f"{name}/vbox/MR"] for name in ranges] == pytest.approx([100, 50, 100])


@pytest.mark.parametrize(
    ("other", "crowded"),
    [
        ({"vbox": slot(0, 21)}, True),
        ({"vbox": slot(0, 20)}, False),
        ({"vbox": slot(0), "tag": "mask"}, False),
    ],
)
def test_crowded_means_two_people_over_one_half(other, crowded):
    truth, _ = load(*one_image([{"vbox": slot(0)}, other], []))
    assert crowded_images(truth).tolist() == [crowded]


def test_crowdpose_has_286_crowded_images(test_data):
    assert crowded_images(read_ground_truth(test_data / "samples/crowdpose/crowdpose_val.json")).sum() == 286
