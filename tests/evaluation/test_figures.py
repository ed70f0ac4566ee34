import dataclasses
import json
import math
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mmdet_darcnn.errors import InputError
from mmdet_darcnn.evaluation import evaluate, format_table, miss_rate_curve
from mmdet_darcnn.formats.ground_truth import read_ground_truth
from mmdet_darcnn.formats.predictions import read_predictions
from tests.evaluation import literal_protocol as literal
from tests.evaluation.cases import load, one_image, random_case, score, slot

seeds = st.integers(0, 2**32)


def under(figures, prefix):
    return {key.removeprefix(prefix): value for key, value in figures.items() if key.startswith(prefix)}


@pytest.mark.parametrize(
    ("people", "boxes", "precision", "miss_rate"),
    [
        (4, [slot(0), slot(1), slot(2), slot(3)], 75, 0),
        (4, [slot(0), slot(8), slot(1), slot(9)], 14.583, 75),
        (2, [slot(8), slot(0)], 12.5, 100),
        (2, [slot(0, height=20)], 0, 100),
        (2, [], 0, 100),
    ],
)
def test_small_cases(people, boxes, precision, miss_rate):
    figures = score(*one_image([{"vbox": slot(i)} for i in range(people)], [{"box": box} for box in boxes]))
    assert (figures["vbox/AP"], figures["vbox/MR"]) == pytest.approx((precision, miss_rate), abs=1e-3)


@pytest.mark.parametrize("options", ["--images 60 --seed 1", ""], ids=["60 images", "full size"])
def test_equals_the_toolkit(test_data, tmp_path, options):
    folder = test_data / "evaluation"
    expected = json.loads((folder / "expected.json").read_text())[f"make_case.py OUT {options}".strip()]
    subprocess.run([sys.executable, folder / "make_case.py", tmp_path, *options.split()], check=True)
    truth = read_ground_truth(tmp_path / "gt.odgt")
    predictions = read_predictions(tmp_path / "pred.odgt", truth)
    figures = evaluate(truth, predictions) | evaluate(truth, predictions, "fbox")
    assert {key: figures[key] for key in expected} == pytest.approx(expected, abs=1e-3)


@given(seeds, st.sampled_from([None, 1, 4]), st.sampled_from(["vbox", "fbox"]))
def test_equals_the_protocol_in_loops(seed, grid, body):
    annotations, records = random_case(seed, grid=grid)
    figures = score(annotations, records[::-1], body)
    crowded = [i for i, annotation in enumerate(annotations) if literal.is_crowded(annotation)]
    for prefix, images in ("", range(len(records))), ("crowd/", crowded):
        files = [annotations[i] for i in images], [records[i] for i in images]
        assert under(figures, f"{prefix}pair/") == pytest.approx(literal.pair_figures(*files, body))
        for box_type in body, "hbox":
            ours = under(figures, f"{prefix}{box_type}/")
            ours.pop("AP50", None)
            jaccard = ours.pop("JI", None)
            assert ours == pytest.approx(literal.box_figures(*files, box_type))
            if ours and not grid:  # on a grid, several matchings weigh the same
                assert jaccard == pytest.approx(literal.jaccard(*files, box_type))
    assert all(math.isfinite(value) and 0 <= value <= 100 for value in figures.values())


def test_a_long_curve_equals_the_protocol_in_loops():
    """With 150 images each of the nine FPPI values is read at another point."""
    files = random_case(1, images=150)
    expected = literal.box_figures(*files, "vbox") | {"JI": literal.jaccard(*files, "vbox")}
    figures = under(score(*files), "vbox/")
    assert {key: figures[key] for key in expected} == pytest.approx(expected)


def test_jaccard_takes_the_heaviest_matching_and_not_the_largest():
    # A chain d0 - p0 = d1 - p1 = d2 - p2: two IoUs of 1 outweigh three of 7/13.
    people = [{"vbox": [x, 0, 100, 10]} for x in (30, 60, 90)]
    found = [{"box": [x, 0, 100, 10]} for x in (0, 30, 60)]
    assert score(*one_image(people, found))["vbox/JI"] == pytest.approx(100 * 2 / (3 + 3 - 2))


def test_pairs_need_both_parts_on_one_person():
    people = [{"vbox": slot(i), "hbox": slot(i, 10)} for i in range(2)] + [{"vbox": slot(2)}]
    found = [
        {"box": slot(2), "hbox": slot(2, 10)},  # on the person with no head: dropped
        {"box": slot(0), "hbox": slot(0, 10)},
        {"box": slot(1), "hbox": slot(0, 10)},  # another's head
        {"box": slot(1)},
    ]
    figures = score(*one_image(people, found))
    assert (figures["vbox/recall"], figures["pair/recall"]) == (100, 50)
    assert figures["pair/MR"] == pytest.approx(50)


def heads_and_bodies():
    people = [{"vbox": slot(i), "hbox": slot(i, 10)} for i in range(2)]
    return people, [{"box": slot(0), "hbox": slot(0, 10)}]


def without(key, entries):
    return [{name: value for name, value in entry.items() if name != key} for entry in entries]


@pytest.mark.parametrize(
    ("not_annotated", "not_predicted", "scored"),
    [
        ("", "", {"vbox", "hbox", "pair"}),
        ("hbox", "", {"vbox"}),
        ("vbox", "", {"hbox"}),
        ("", "hbox", {"vbox"}),
        ("", "box", {"hbox"}),
    ],
)
def test_figures_that_cannot_be_had_are_left_out(not_annotated, not_predicted, scored):
    people, found = heads_and_bodies()
    figures = score(*one_image(without(not_annotated, people), without(not_predicted, found)))
    assert {key.split("/")[-2] for key in figures} == scored
    assert [figures[f"{name}/recall"] for name in scored] == [50] * len(scored)


def test_no_detections_miss_everything():
    figures = score(*one_image(heads_and_bodies()[0], []))
    assert [figures[f"{name}/MR"] for name in ("vbox", "hbox", "pair")] == [100] * 3
    assert [figures[f"vbox/{name}"] for name in ("AP", "AP50", "recall", "JI")] == [0] * 4
    assert "vbox/FPPI@0.2" not in figures


def test_a_box_type_that_the_file_lacks_is_an_error():
    with pytest.raises(InputError, match=r"no person has a `fbox`.*has vbox and hbox"):
        score(*one_image(*heads_and_bodies()), "fbox")
    with pytest.raises(InputError, match="no labelled people"):
        score(*one_image([], [{"box": slot(0)}]))


def test_predictions_in_memory_are_checked_too():
    truth, predictions = load(*random_case(0, images=3))
    for ids, message in [
        (["image 0", "image 1", "other"], "'other' is not in the annotations"),
        (["image 0", "image 1", "image 1"], "'image 1' is repeated"),
        (["image 0", "image 1"], "only 2 of the 3"),
    ]:
        with pytest.raises(InputError, match=message):
            evaluate(truth, dataclasses.replace(predictions, ids=ids))
    predictions.scores[0] = np.nan
    with pytest.raises(InputError, match=r"'image 0'.*not finite"):
        evaluate(truth, predictions)


def test_curves_give_the_figures():
    truth, predictions = load(*random_case(2, images=20))
    figures = evaluate(truth, predictions, "fbox")
    for box_type in "hbox", "pair":
        curve = miss_rate_curve(truth, predictions, box_type, body="fbox")
        assert 100 * curve.log_average_miss_rate() == figures[f"{box_type}/MR"]
    assert 100 * miss_rate_curve(truth, predictions, "fbox").final_recall() == figures["fbox/recall"]
    with pytest.raises(InputError, match="no hbox curve"):
        miss_rate_curve(*load(*one_image([{"vbox": slot(0)}], [])), "hbox")


def test_table():
    figures = {"small/vbox/MR": 7.0, "vbox/MR": 38.854, "vbox/FPPI@0.2": 0.00921, "pair/MR": 100.0}
    assert format_table(figures).splitlines() == [
        "                              MR  FPPI@0.2",
        "vbox                       38.85    0.0092",
        "pair                      100.00         -",
        "small/vbox (under 64 px)    7.00         -",
    ]
