import pytest

from tests.evaluation.cases import one_image, score


@pytest.mark.parametrize(("width", "height", "warned"), [(400, 300, False), (300, 400, True), (300, 300, False)])
def test_an_image_read_on_its_side_is_reported(caplog, width, height, warned):
    score(*one_image([{"vbox": [350, 10, 20, 40]}], [], width, height))
    assert ("gt.odgt:1" in caplog.text and "EXIF" in caplog.text) == warned


def test_a_negative_size_is_reported_and_counts_as_a_miss(caplog):
    people = [{"vbox": [0, 0, 20, 40]}, {"vbox": [90, 50, -20, -40]}]
    figures = score(*one_image(people, [{"box": [0, 0, 20, 40]}, {"box": [70, 10, 20, 40]}]))
    assert figures["vbox/recall"] == 50
    assert "gt.odgt:1: the `vbox` of an entry has a negative width or height" in caplog.text


def test_an_entry_without_a_box_is_reported_and_does_not_count(caplog):
    figures = score(*one_image([{"vbox": [0, 0, 20, 40]}, {"bbox": [90, 0, 20, 40]}], [{"box": [0, 0, 20, 40]}]))
    assert figures["vbox/recall"] == 100
    assert "gt.odgt:1: an entry has no `vbox`" in caplog.text
