import json

import cv2
import numpy as np
import pytest
from mmengine.registry import init_default_scope

from mmdet_darcnn.datasets.dataset import PairedPeopleDataset
from mmdet_darcnn.errors import InputError

NONE = [0, 0, 0, 0]


def entry(x, **more):
    return dict(tag="person", vbox=[x, 0, 8, 20], fbox=[x, 0, 8, 90], hbox=[x, 0, 4, 4]) | more


def open_dataset(root, entries, last_steps=({"type": "PackPairs"},), load="LoadPairs", **options):
    init_default_scope("mmdet")
    (root / "Images").mkdir()
    cv2.imwrite(str(root / "Images" / "a.png"), np.zeros((40, 60, 3), np.uint8))
    (root / "labels").write_text(json.dumps(dict(ID="a", gtboxes=entries)))
    pipeline = [dict(type="LoadPhoto"), dict(type=load), *last_steps]
    return PairedPeopleDataset(
        data_root=str(root), ann_file="labels", data_prefix=dict(img="Images"), pipeline=pipeline, **options
    )


@pytest.mark.parametrize(("body", "bottom"), [("vbox", 20), ("fbox", 90)])
def test_every_ignore_flag_and_a_missing_head(tmp_path, body, bottom):
    entries = [
        entry(0),
        entry(10, head_attr=dict(ignore=1)),
        {key: value for key, value in entry(20).items() if key != "hbox"},
        entry(30, extra=dict(ignore=1)),
        entry(40, tag="mask"),
    ]
    sample = open_dataset(tmp_path, entries, body=body)[0]["data_samples"]
    people, ignored = sample.gt_instances, sample.ignored_instances
    assert people.bboxes.tolist() == [[x, 0, x + 8, bottom] for x in (0, 10, 20)]
    assert people.head_bboxes.tolist() == [[0, 0, 4, 4], NONE, NONE]
    assert ignored.bboxes.tolist() == [NONE, [30, 0, 38, bottom], [40, 0, 48, bottom]]
    assert ignored.head_bboxes.tolist() == [[x, 0, x + 4, 4] for x in (10, 30, 40)]


def test_training_on_a_body_type_that_the_file_lacks_is_refused(tmp_path):
    with pytest.raises(InputError, match="no person has a `fbox`"):
        open_dataset(tmp_path, [dict(tag="person", vbox=[0, 0, 5, 5])], body="fbox")


@pytest.mark.parametrize(("max_people", "copies"), [(2, 4), (1, 1)])
def test_a_collage_draws_on_the_data_set_unless_the_image_is_a_crowd(tmp_path, max_people, copies):
    steps = [dict(type="RandomFlip", prob=1.0), dict(type="Collage", cells=[4], zoom=(0.5, 0.5), max_people=max_people)]
    result = open_dataset(tmp_path, [entry(0), entry(10), entry(20, tag="mask")], steps)[0]
    lefts = result["gt_bboxes"].bodies[:, 0].view(copies, 3)
    assert (lefts.diff() < 0).all()  # each copy has been flipped, once


@pytest.mark.parametrize(("body", "height"), [("vbox", 10), ("fbox", 20)])
def test_a_collage_leaves_a_full_body_whole(tmp_path, body, height):
    box = [0, -10, 30, 20]
    steps = [dict(type="Collage", cells=[1], zoom=(1, 1))]
    result = open_dataset(tmp_path, [dict(tag="person", vbox=box, fbox=box)], steps, body=body)[0]
    assert result["gt_bboxes"].heights.tolist() == [height]


def test_a_wrapped_collage_stops_the_run(tmp_path):
    steps = [dict(type="RandomApply", transforms=[dict(type="Collage", cells=[2], zoom=(1, 1))], prob=1.0)]
    with pytest.raises(TypeError, match="own pipeline"):
        open_dataset(tmp_path, [entry(0)], steps)[0]


def test_the_baseline_with_our_additions_sees_no_head(tmp_path):
    entries = [entry(0), entry(10, head_attr=dict(ignore=1)), entry(20, tag="mask")]
    sample = open_dataset(tmp_path, entries, load="LoadBodiesTwice")[0]["data_samples"]
    assert sample.gt_instances.head_bboxes.tolist() == [[0, 0, 8, 20], [10, 0, 18, 20]]
    assert sample.ignored_instances.head_bboxes.tolist() == [[20, 0, 28, 20]]
