import pytest

from mmdet_darcnn.errors import InputError
from mmdet_darcnn.inspection.layouts import find_splits


@pytest.mark.parametrize(
    ("splits", "others"),
    [
        ({"annotation_train.odgt": "Images", "annotation_val.odgt": "Images"}, ["predictions.odgt"]),
        (
            {f"annotations/person_keypoints_{name}.json": name for name in ("train2017", "val2017")},
            ["annotations/captions_val2017.json"],
        ),
        ({"annotations/crowdpose_val.json": "images"}, ["annotations/._crowdpose_val.json"]),
        ({"mine.odgt": "."}, ["notes.json"]),
    ],
)
def test_layouts(tmp_path, splits, others):
    for folder in ["annotations", *splits.values()]:
        (tmp_path / folder).mkdir(exist_ok=True)
    for name in [*splits, *others]:
        (tmp_path / name).touch()
    expected = [(tmp_path / name, tmp_path / folder) for name, folder in splits.items()]
    assert find_splits(tmp_path) == expected
    assert find_splits(expected[0][0]) == expected[:1]


def test_nothing_there(tmp_path):
    with pytest.raises(InputError, match="holds no"):
        find_splits(tmp_path)
    with pytest.raises(InputError, match="no such file or folder"):
        find_splits(tmp_path / "absent")
