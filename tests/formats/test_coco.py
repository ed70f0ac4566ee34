import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pycocotools.coco import COCO

from mmdet_darcnn.errors import InputError
from mmdet_darcnn.evaluation.subsets import crowded_images
from mmdet_darcnn.formats import coco, limits
from mmdet_darcnn.formats.coco import read_coco
from mmdet_darcnn.formats.ground_truth import read_ground_truth

HIER = [12, 21, 22, 33, 1] + [0] * 25
CROWN_AND_NECK = [0] * 36 + [25, 25, 1, 25, 45, 2]


def person(image_id=7, **fields):
    return {"image_id": image_id, "category_id": 3, "bbox": [10, 20, 30, 80]} | fields


def document(*annotations, **fields):
    return {
        "images": [{"id": n, "file_name": f"{n:03d}.jpg", "width": 64 * n, "height": 200} for n in (7, 8, 5)],
        "annotations": list(annotations),
        "categories": [{"id": 1, "name": "dog"}, {"id": 3, "name": "Person"}],
    } | fields


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("coco") / "a.json"

    def read(content):
        path.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
        return read_coco(path)

    return read


def test_people_are_grouped_by_image_and_images_without_any_left_out(read, caplog):
    truth = read(document(person(5, iscrowd=1), person(8, category_id=1), person("7", bbox=[1, 2, 3, 4]), person(5.0)))
    assert (truth.ids, truth.file_names) == (["7", "5"], ["007.jpg", "005.jpg"])
    assert truth.places[1].endswith("a.json: images[2]")
    assert truth.sizes.tolist() == [[448, 200], [320, 200]]
    assert truth.offsets.tolist() == [0, 1, 3]
    assert truth.boxes["vbox"].tolist() == [[1, 2, 4, 6], [10, 20, 40, 100], [10, 20, 40, 100]]
    assert np.isnan(truth.boxes["fbox"]).all()
    assert truth.ignored.tolist() == truth.head_ignored.tolist() == [False, True, False]
    assert truth.left_out == {"8", "008"}
    assert "left out 1 of 3 images" in caplog.text


def test_a_test_set_keeps_every_image(read):
    truth = read({"images": [{"id": 1}, {"id": "b", "width": 3, "height": 4}]})
    assert (truth.file_names, truth.offsets.tolist(), truth.sizes) == (["1", "b"], [0, 0, 0], None)
    assert truth.boxes["hbox"].shape == (0, 4)


def test_each_head_comes_from_its_best_source(read):
    truth = read(
        document(
            person(head_bbox=[1, 2, 3, 4], hier=HIER, keypoints=CROWN_AND_NECK),
            person(hbox=[5, 6, 7, 8]),
            person(head_bbox=[0, 0, 0, 0], hier=HIER, keypoints=CROWN_AND_NECK),
            person(hier=HIER[:4] + [0] * 26, keypoints=CROWN_AND_NECK),
            person(keypoints=[0] * 51),
            person(keypoints=[0] * 48 + [20, 90, 2]),
            person(ignore=True, keypoints=CROWN_AND_NECK),
        )
    )
    heads = truth.boxes["hbox"]
    assert heads[[0, 1, 2, 6]].tolist() == [[1, 2, 4, 6], [5, 6, 12, 14], [12, 21, 22, 33], [10, 20, 40, 100]]
    np.testing.assert_allclose(heads[3], [16, 23, 34, 45], atol=1)
    assert np.isnan(heads[4:6]).all()
    assert truth.ignored.tolist() == [False] * 6 + [True]
    assert truth.head_sources == {"head box": 2, "hier": 1, "estimated from keypoints": 1, "none": 2}


def test_a_bom_and_indented_crlf_lines(read):
    text = json.dumps(document(person()), indent=2).replace("\n", "\r\n")
    assert read(text.encode("utf-8-sig")).boxes["vbox"].tolist() == [[10, 20, 40, 100]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (document(person(), person(9)), r"annotations\[1\]: `image_id` 9 is not among"),
        (document(person(bbox=[1, 2, 3])), r"annotations\[0\]: .*length 4.*bbox"),
        (document(person(bbox=[1, 2, 3, 1e300])), r"annotations\[0\]: .*bbox\[3\]"),
        (document(person(bbox=[1, 2, 3, float("nan")])), r"a.json:1: column \d+: NaN"),
        (document(person(hier=[1] * 5)), r"annotations\[0\]: `hier`"),
        (document(person(head_bbox=[1] * 5)), r"annotations\[0\]: a head box"),
        (document(person(keypoints=[1] * 48)), r"annotations\[0\]: `keypoints` has 48"),
        (document(person(category_id=1)), "no annotation has the `category_id` of a person"),
        (document(categories=[{"id": 1, "name": "dog"}]), "'dog'.*'person'"),
        (document(images=[{"id": 1}, {"id": "1"}]), r"images\[1\]: .* first at images\[0\]"),
        (document(images=[{"id": 1, "width": 0}]), r"images\[0\].width"),
        (document(images=[]), "no `images`"),
        (b'{"images":\n[{"id": 1}', "a.json:2: .*cut off"),
        (b'{"images":\n\n[{"id": "\xe9"}]}', "a.json:3: .*UTF-8"),
        pytest.param(b'{"info":' + b"[" * 1_000_000, "nested too deeply", id="deep"),
    ],
)
def test_faults_are_placed(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_limits(read, monkeypatch):
    monkeypatch.setattr(limits, "MAX_BOXES_PER_IMAGE", 2)
    with pytest.raises(InputError, match=r"images\[1\]: 3 boxes"):
        read(document(*[person(8)] * 3))
    monkeypatch.setattr(coco, "MAX_FILE_BYTES", 100)
    with pytest.raises(InputError, match="limit of 100 bytes"):
        read(document())


def slots(node):
    for key in node if isinstance(node, dict) else range(min(len(node), 5)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from slots(node[key])


SCALARS = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3)


@settings(max_examples=200)
@given(data=st.data(), value=SCALARS | st.lists(SCALARS, max_size=5), cut=st.none() | st.binary(max_size=2))
@pytest.mark.filterwarnings("error")
def test_any_damage_gives_a_result_or_our_error(read, data, value, cut):
    content = document(person(hier=list(HIER)), person(5, iscrowd=0, keypoints=[20, 30, 2] * 17))
    places = list(slots(content))
    node, key = places[data.draw(st.integers(0, len(places) - 1))]
    node[key] = value
    text = json.dumps(content).encode()
    if cut is not None:
        at = data.draw(st.integers(0, len(text)))
        text = text[:at] + cut + text[at + 1 :]
    try:
        truth = read(text)
    except InputError as error:
        message = str(error)
    else:
        assert np.isfinite(truth.boxes["vbox"]).all()
        assert truth.offsets[-1] == len(truth.ignored) == len(truth.boxes["hbox"])
        return
    assert "a.json" in message


@pytest.mark.parametrize("name", ["coco/person_keypoints.json", "crowdpose/crowdpose_val.json"])
def test_real_files_read_as_in_pycocotools(test_data, name):
    truth, reference = read_ground_truth(test_data / "samples" / name), COCO(test_data / "samples" / name)
    assert sorted(map(int, truth.ids)) == sorted(reference.getImgIds(catIds=[1]))
    annotations = [one for image_id in truth.ids for one in reference.imgToAnns[int(image_id)]]
    bodies = truth.boxes["vbox"]
    np.testing.assert_allclose(
        np.hstack([bodies[:, :2], bodies[:, 2:] - bodies[:, :2]]), [one["bbox"] for one in annotations]
    )
    assert truth.ignored.tolist() == [bool(one["iscrowd"]) for one in annotations]


def test_crowdpose_has_286_crowded_images(test_data):
    assert crowded_images(read_coco(test_data / "samples/crowdpose/crowdpose_val.json")).sum() == 286
