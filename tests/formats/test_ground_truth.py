import json

import numpy as np
import pytest

from mmdet_darcnn.errors import InputError
from mmdet_darcnn.formats import limits
from mmdet_darcnn.formats.ground_truth import read_ground_truth

BOX = [1, 2, 3, 4]
RECORDS = [
    {
        "ID": "café,1",
        "gtboxes": [
            {"tag": "Person", "vbox": BOX, "fbox": [-1.5, 2, 3, 9], "hbox": BOX, "extra": {"occ": 1}},
            {"vbox": BOX, "hbox": None, "head_attr": {"ignore": True}, "extra": None},
            {"tag": "person", "vbox": BOX, "extra": {"ignore": 2}, "head_attr": {}},
            {"tag": "mask", "vbox": BOX},
        ],
    },
    {"ID": 7},
    {"ID": "empty", "gtboxes": []},
]
LINES = [json.dumps(record, ensure_ascii=False) for record in RECORDS]


def read(tmp_path, content):
    path = tmp_path / "labels.json"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_ground_truth(path)


@pytest.mark.parametrize(
    ("text", "last_place"),
    [
        ("\n".join(LINES), ":3"),
        ("\ufeff" + "\r\n".join(LINES) + "\r\n", ":3"),
        ("\r".join(LINES), ":3"),
        ("\n" + "\n \t\n".join(LINES) + "\n\n", ":6"),
        ("\ufeff\n" + json.dumps(RECORDS, indent=2), ": record 3"),
    ],
    ids=["plain", "BOM and CRLF", "CR", "blank lines", "array"],
)
def test_reads_every_way_of_saving(tmp_path, text, last_place):
    truth = read(tmp_path, text)
    assert truth.ids == ["café,1", "7", "empty"]
    assert truth.places[-1].endswith("labels.json" + last_place)
    assert truth.offsets.tolist() == [0, 4, 4, 4]
    assert truth.boxes["vbox"].tolist() == [[1, 2, 4, 6]] * 4
    assert truth.boxes["fbox"][0].tolist() == [-1.5, 2, 1.5, 11]
    assert np.isnan(truth.boxes["hbox"][1:]).all()
    assert truth.ignored.tolist() == [False, False, True, True]
    assert truth.head_ignored.tolist() == [False, True, True, True]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (b'{"ID": "b", "gtboxes": [{"vbox": [1, 2', "column 39: the record stops short"),
        (b'{"ID": "b", "gtboxes": [{"vbox": [NaN, 2, 3, 4]}]}', "NaN or Infinity"),
        (b'{"ID": "b", "gtboxes": [{"vbox": [1, 2, -Infinity, 4]}]}', "NaN or Infinity"),
        (b'{"ID": "b", "gtboxes": [{"vbox": [1, 2, 1e300, 4]}]}', r"`gtboxes\[0\].vbox\[2\]`"),
        (b'{"ID": "b", "gtboxes": [{"vbox": [1, 2, 3]}]}', "length 4"),
        (b'{"ID": "b", "gtboxes": [{"vbox": ["1", 2, 3, 4]}]}', "got `str`"),
        (b'{"gtboxes": []}', "missing required field `ID`"),
        (b'{"ID": "a"}', r"'a' is repeated; it is first at .*:1"),
        (b"{'ID': 'b'}", "not JSON"),
        (b'{"ID": "caf\xe9"}', "not UTF-8"),
        (b'{"ID": "b", "other": ' + b"[" * 1_000_000, "nested too deeply"),
    ],
    ids=range(11),
)
def test_a_bad_line_is_named(tmp_path, line, message):
    with pytest.raises(InputError, match=r"labels\.json:3: .*" + message):
        read(tmp_path, b'{"ID": "a"}\n\n' + line + b'\n{"ID": "c"}\n')


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", ": the file has no records"),
        ('\n[{"ID": "é"},\n{"ID": NaN}]', ":3: column 8: NaN"),
        ('[{"ID": "a"},\n{"ID": "b"', ":2: column 11: the record stops short"),
        ('[{"ID": "a"},\n{"ID": null}]', ": record 2: Expected"),
        ('{"ID": "a"}\n'.encode("utf-16"), ":1: column 1: this is not UTF-8"),
    ],
    ids=range(5),
)
def test_a_bad_file_is_named(tmp_path, text, message):
    with pytest.raises(InputError, match=r"labels\.json" + message):
        read(tmp_path, text)


@pytest.mark.parametrize(
    ("limit", "text", "size"),
    [
        ("MAX_LINE_LENGTH", LINES[0] + "\n", len(LINES[0]) + 1),
        ("MAX_BOXES_PER_IMAGE", LINES[0], 4),
        ("MAX_ARRAY_LENGTH", '[\n{"ID": "a"}]', 14),
    ],
    ids=["line", "boxes", "array"],
)
def test_limits(tmp_path, monkeypatch, limit, text, size):
    monkeypatch.setattr(limits, limit, size)
    assert len(read(tmp_path, text).ids) == 1
    monkeypatch.setattr(limits, limit, size - 1)
    with pytest.raises(InputError, match=rf"labels\.json.* over the limit of {size - 1}"):
        read(tmp_path, text)


def test_an_array_on_one_line_may_pass_the_line_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_LINE_LENGTH", 20)
    assert len(read(tmp_path, json.dumps(RECORDS)).ids) == 3


@pytest.mark.parametrize("indent", [None, 2])
def test_coco_is_known_by_its_content(tmp_path, indent):
    document = {
        "images": [{"id": 5, "file_name": "a.jpg", "width": 40, "height": 30}],
        "annotations": [{"id": 1, "image_id": 5, "category_id": 1, "bbox": BOX}],
        "categories": [{"id": 1, "name": "person"}],
    }
    (tmp_path / "labels.odgt").write_text(json.dumps(document, indent=indent))
    truth = read_ground_truth(tmp_path / "labels.odgt")
    assert (truth.ids, truth.boxes["vbox"].tolist()) == (["5"], [[1, 2, 4, 6]])


def test_real_crowdhuman_records(test_data):
    truth = read_ground_truth(test_data / "samples/crowdhuman_4_records.odgt")
    assert (len(truth.ids), (~truth.ignored).sum(), truth.ignored.sum()) == (4, 37, 21)


def test_a_tag_that_may_be_a_slip_is_named(tmp_path, caplog):
    entries = [dict(tag=tag, vbox=[0, 0, 9, 9]) for tag in ("Person", "mask", "persn", "persn")]
    (tmp_path / "a.odgt").write_text(json.dumps(dict(ID="a", gtboxes=entries)))
    assert read_ground_truth(tmp_path / "a.odgt").ignored.tolist() == [False, True, True, True]
    assert ["a.odgt:1: entries tagged 'persn'" in message for message in caplog.messages] == [True]
