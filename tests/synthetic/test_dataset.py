import json
from itertools import combinations

import numpy as np
import pytest
from PIL import Image
from pycocotools.mask import iou

from mmdet_darcnn.errors import InputError
from mmdet_darcnn.synthetic import write_dataset


def entries_of(root, split="train"):
    return [json.loads(line)["gtboxes"] for line in (root / f"annotation_{split}.odgt").read_text().splitlines()]


def valid(entries):
    return [entry for entry in entries if not entry["extra"]["ignore"]]


@pytest.fixture(scope="module")
def crowds(tmp_path_factory):
    root = tmp_path_factory.mktemp("crowds")
    write_dataset(root, train=80, val=0, size=(384, 288), people=23, seed=0)
    return entries_of(root)


def test_crowds_are_as_dense_as_crowdhuman(crowds):
    bodies = [[entry["vbox"] for entry in valid(entries)] for entries in crowds]
    pairs = [np.triu(iou(boxes, boxes, [0] * len(boxes)) > 0.5, 1).sum() for boxes in bodies]
    assert np.mean([len(boxes) for boxes in bodies]) == pytest.approx(23, abs=1.5)
    assert np.mean(pairs) == pytest.approx(2.4, abs=0.5)


def test_crowds_have_every_kind_of_entry(crowds):
    kinds = {(e["tag"], e["extra"]["ignore"], e["head_attr"].get("ignore")) for es in crowds for e in es}
    assert kinds >= {("person", 0, 0), ("person", 0, 1), ("person", 1, 1), ("mask", 1, None)}


def test_boxes_nest(crowds):
    def inside(inner, outer):
        return iou([inner], [outer], [1]) == 1

    entries = [entry for entries in crowds for entry in entries]
    assert all(inside(e["vbox"], e["fbox"]) and inside(e["hbox"], e["fbox"]) for e in entries)
    assert all(inside(entry["vbox"], [0, 0, 384, 288]) for entry in entries)
    assert not all(inside(entry["fbox"], [0, 0, 384, 288]) for entry in entries)


def test_heads_are_large_enough_for_the_demo(tmp_path):
    write_dataset(tmp_path, train=20, val=0, size=(256, 192), people=6)
    sides = [min(entry["hbox"][2:]) for entries in entries_of(tmp_path) for entry in valid(entries)]
    assert np.percentile(sides, 10) >= 10


def test_an_image_depends_on_seed_split_and_index_alone(tmp_path):
    for name, train, seed in [("a", 1, 0), ("b", 2, 0), ("c", 1, 1)]:
        write_dataset(tmp_path / name, train=train, val=1, size=(64, 48), people=2, seed=seed)
    files = {str(path.relative_to(tmp_path)): path.read_bytes() for path in tmp_path.glob("*/Images/*")}
    assert {pair for pair in combinations(sorted(files), 2) if files[pair[0]] == files[pair[1]]} == {
        ("a/Images/train_00000.jpg", "b/Images/train_00000.jpg"),
        ("a/Images/val_00000.jpg", "b/Images/val_00000.jpg"),
    }
    assert entries_of(tmp_path / "a", "val") == entries_of(tmp_path / "b", "val")


@pytest.mark.parametrize(("size", "people"), [((1400, 800), 23), ((32, 32), 30), ((33, 301), 3), ((900, 32), 0)])
def test_any_size_and_crowd(tmp_path, size, people):
    write_dataset(tmp_path, train=0, val=1, size=size, people=people)
    with Image.open(tmp_path / "Images/val_00000.jpg") as image:
        assert image.size == size
    assert bool(valid(entries_of(tmp_path, "val")[0])) == bool(people)


@pytest.mark.parametrize("wrong", [{"size": (8, 64)}, {"people": -1}, {"people": float("nan")}, {"val": -1}])
def test_impossible_requests_write_nothing(tmp_path, wrong):
    with pytest.raises(InputError):
        write_dataset(tmp_path, **{"train": 1, "val": 1} | wrong)
    assert not list(tmp_path.iterdir())
