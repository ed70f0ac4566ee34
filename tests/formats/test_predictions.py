import dataclasses
import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mmdet_darcnn.errors import InputError
from mmdet_darcnn.evaluation import evaluate
from mmdet_darcnn.formats import limits
from mmdet_darcnn.formats.predictions import read_predictions, write_predictions
from mmdet_darcnn.formats.records import Predictions
from tests.evaluation.cases import load, random_case, write_lines

BODY = {"box": [1, 2, 3, 4], "score": 0.5, "tag": 1}


def record(name, *detections, **changes):
    return {"ID": name, "width": 40, "height": 30, "dtboxes": detections} | changes


def result(name, category=1):
    return {"image_id": name, "category_id": category, "bbox": [1, 2, 3, 4], "score": 0.5 + category / 10}


@pytest.fixture
def truth():
    return load([{"ID": "1"}, {"ID": "2"}], [record("1"), record("2")])[0]


@pytest.fixture
def coco_truth(truth):
    return dataclasses.replace(truth, file_names=["val/001.JPG", "002.png"], sizes=np.array([[40, 30]] * 2))


@pytest.fixture
def path(tmp_path):
    return tmp_path / "pred"


def test_writes_what_the_toolkit_reads(path):
    absent = [np.nan] * 4
    predictions = Predictions(
        ids=["a", "b"],
        sizes=np.array([[40, 30], [8, 9]]),
        offsets=np.array([0, 3, 3]),
        bodies=np.array([[1, 2, 4, 6], [1, 2, 4, 6], absent], np.float32),
        scores=np.array([0.5, 0.5, np.nan], np.float32),
        heads=np.array([[1, 2, 2, 4], absent, [1, 2, 2, 4]]),
        head_scores=np.array([0.25, np.nan, 0.25]),
    )
    write_predictions(path, predictions)
    head = {"hbox": [1, 2, 1, 2], "head_score": 0.25}
    assert list(map(json.loads, path.read_text().splitlines())) == [
        {
            "ID": "a",
            "width": 40,
            "height": 30,
            "dtboxes": [BODY | head, BODY, head | {"score": 0.25, "tag": 1}],
        },
        {"ID": "b", "width": 8, "height": 9, "dtboxes": []},
    ]
    predictions.bodies[0, 2] = np.inf
    with pytest.raises(InputError, match="not finite"):
        write_predictions(path, predictions)


@given(seed=st.integers(0, 2**32), heads_only=st.booleans())
def test_a_written_file_gives_the_same_figures(tmp_path_factory, seed, heads_only):
    truth, predictions = load(*random_case(seed))
    close_scores = predictions.scores + np.random.default_rng(seed).random(len(predictions.scores)) * 1e-7
    bodies = predictions.bodies.astype(np.float32) * (np.nan if heads_only else 1)
    predictions = dataclasses.replace(predictions, bodies=bodies, scores=close_scores)
    path = tmp_path_factory.getbasetemp() / "written.odgt"
    write_predictions(path, predictions)
    assert evaluate(truth, read_predictions(path, truth)) == evaluate(truth, predictions)


def test_reads_crowddet_lines_and_mmdet_arrays(path, truth):
    crowddet = [
        record("2", BODY | {"proposal_num": 3}, gtboxes=[{"box": [0, 0, 1, 1], "tag": 1}]),
        record("1"),
    ]
    for text in "\n".join(map(json.dumps, crowddet)), json.dumps([record(2, BODY), record(1)]):
        path.write_text(text)
        predictions = read_predictions(path, truth)
        assert (predictions.ids, predictions.offsets.tolist()) == (["2", "1"], [0, 1, 1])
        assert (predictions.bodies.tolist(), predictions.scores.tolist()) == ([[1, 2, 4, 6]], [0.5])
        assert np.isnan([*predictions.heads[0], *predictions.head_scores]).all()


def test_a_head_without_its_own_score_takes_the_detection_s(path, truth):
    write_lines(path, [record("1", BODY | {"hbox": [1, 2, 1, 1]}), record("2")])
    assert read_predictions(path, truth).head_scores.tolist() == [0.5]


def test_images_of_a_coco_file_may_go_by_their_stems(path, coco_truth):
    assert read_predictions(write_lines(path, [record("002"), record("001")]), coco_truth).ids == ["2", "1"]


def test_a_whole_folder_may_include_the_images_with_no_person(path, coco_truth):
    write_lines(path, [record("001", BODY), record("009", BODY, BODY), record("002")])
    predictions = read_predictions(path, dataclasses.replace(coco_truth, left_out=frozenset({"9", "009"})))
    assert (predictions.ids, predictions.offsets.tolist()) == (["1", "2"], [0, 1, 1])


def test_a_stem_that_is_the_id_of_an_image_with_no_person_is_read_as_each_format_means_it(path, coco_truth):
    truth = dataclasses.replace(coco_truth, left_out=frozenset({"001"}))
    assert read_predictions(write_lines(path, [record("001", BODY), record("002")]), truth).ids == ["1", "2"]
    assert read_predictions(write_lines(path, [result("001"), result(2)]), truth).offsets.tolist() == [0, 0, 1]


@pytest.mark.parametrize(
    ("records", "message"),
    [
        ([], "pred: the file has no records"),
        ([record("2")], r"pred: covers only 1 of the 2 .* '1' \(.*gt\.odgt:1\)"),
        ([record("1"), record("3")], "pred:2: ID '3' is not in the annotations"),
        ([record("1"), record("2"), record("1")], "pred:3: ID '1' is repeated; it is first at .*pred:1"),
        ([record("1"), record("2", width=30, height=40)], "pred:2: the image is 30x40 here, but 40x30.*EXIF"),
        ([record("1", width=0)], "pred:1: .*`width`"),
        ([{"ID": "1", "gtboxes": []}], "pred:1: .*missing required field `dtboxes`"),
        ([record("1", BODY | {"score": np.nan})], "pred:1: .*NaN"),
        ([record("1", BODY | {"box": [5, 5, -1, 1]})], r"pred:1: .*`dtboxes\[0\].box\[2\]`"),
        ([record("1", {"bbox": [1, 2, 3, 4], "score": 1})], "pred:1: .*needs a `box`"),
        ([record("1", *[BODY] * 4)], "pred:1: 4 boxes in one image"),
        ([result(1)] * 4, "pred:4: 4 boxes in one image"),
        ([result(1), result(3)], "pred:2: ID '3' is not in the annotations"),
        ([result(1, 0), result(1, 1)], r"categories \(0, 1\)"),
        ([result(1, 2)], r"categories \(2\)"),
    ],
)
def test_bad_predictions_are_named(path, coco_truth, monkeypatch, records, message):
    monkeypatch.setattr(limits, "MAX_BOXES_PER_IMAGE", 3)
    with pytest.raises(InputError, match=message):
        read_predictions(write_lines(path, records), coco_truth)


def test_coco_results_keep_people_and_take_the_annotations_sizes(path, coco_truth, caplog):
    path.write_text(json.dumps([result(2), result(1, category=3), result(1, 1.0), result(2), result(9)]))
    predictions = read_predictions(path, dataclasses.replace(coco_truth, left_out=frozenset("9")))
    assert (predictions.ids, predictions.offsets.tolist()) == (["1", "2"], [0, 1, 3])
    assert (predictions.bodies.tolist(), predictions.scores.tolist()) == ([[1, 2, 4, 6]] * 3, [0.6] * 3)
    assert predictions.sizes.tolist() == [[40, 30]] * 2
    assert not caplog.text


def test_coco_results_say_what_they_lack(path, truth, caplog):
    path.write_text(json.dumps([result(2, category=0)]))
    assert read_predictions(path, truth).offsets.tolist() == [0, 0, 1]
    assert "1 of the 2 annotated images have no result" in caplog.text
    assert "no file gives image sizes" in caplog.text
