import json
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from mmdet_darcnn.cli.main import main

PERSON = {"tag": "person", "vbox": [16, 16, 32, 32], "fbox": [16, 16, 32, 128], "hbox": [24, 16, 16, 16]}


def make(root, images, size=(100, 80)):
    """One line and one picture for each ID in `images`."""
    (root / "Images").mkdir()
    lines = [json.dumps({"ID": name, "gtboxes": entries}) for name, entries in images.items()]
    (root / "a.odgt").write_text("\n".join(lines))
    for name in images:
        Image.new("RGB", size).save(root / "Images" / f"{name}.jpg")


def check(root, *options):
    status = main(["data", str(root), "--json", str(root / "report.txt"), *map(str, options)])
    return status, next(iter(json.loads((root / "report.txt").read_text()).values()))


def test_statistics_worked_out_by_hand(tmp_path, capsys):
    headless = {"tag": "person", "vbox": [16, 16, 32, 50]}
    small = {"tag": "person", "vbox": [60, 60, 8, 8], "hbox": [60, 60, 4, 4], "head_attr": {"ignore": 1}}
    make(tmp_path, {"a": [PERSON, headless, {"tag": "mask", "vbox": [0, 0, 0, 0]}], "b": [small], "c": []})
    status, report = check(tmp_path, "--resize", 80, 200)
    expected = {
        "images": 3,
        "crowded_images": 1,
        "people": 3,
        "ignore_regions": 1,
        "no_head": 2,
        "people_per_image/mean": 1,
        "people_per_image/max": 2,
        "body_size/min": 8,
        "body_size/max": 40,
        "head_size/median": 16,
        "body_anchors/positive": 1,  # exactly an anchor
        "body_anchors/forced": 1,  # 32x50 against 32x32 is 0.64
        "body_anchors/unmatched": 1,
        "head_anchors/positive": 1,
    }
    assert (status, {key: report[key] for key in expected}) == (0, expected)
    assert "3, with no head 2 (66.7%)" in capsys.readouterr().out
    assert check(tmp_path)[1]["body_anchors/unmatched"] == 0  # enlarged ten times
    assert check(tmp_path, "--resize", 800, 100)[1]["body_anchors/unmatched"] == 1
    rescaled = check(tmp_path, "--resize", 80, 200, "--anchor-scales", 2, 8)[1]
    assert (rescaled["body_anchors/unmatched"], rescaled["head_anchors/unmatched"]) == (0, 1)


@pytest.mark.parametrize(
    ("entry", "kind", "message"),
    [
        ({"vbox": [5, 5, -3, -9]}, "faults", "vbox [5, 5, -3, -9] has no area"),
        ({"hbox": [20, 20, 0, 9]}, "faults", "hbox [20, 20, 0, 9] has no area"),
        ({"vbox": None}, "faults", "vbox is missing"),
        ({"vbox": [100, 5, 9, 9], "hbox": None}, "faults", "vbox [100, 5, 9, 9] is outside the image"),
        ({"vbox": [0.5, 0.5, 0.2, 0.4], "hbox": None}, "faults", "vbox [0.5, 0.5, 0.2, 0.4] is in fractions"),
        ({"vbox": [60, 40, 90, 75], "hbox": None}, "warnings", "vbox [60, 40, 90, 75] is largely outside"),
        ({"hbox": [70, 5, 9, 9]}, "warnings", "hbox [70, 5, 9, 9] does not touch its vbox"),
        ({}, "warnings", "vbox [16, 16, 32, 32] repeats"),
    ],
)
def test_a_bad_box_is_named_by_line_and_entry(tmp_path, capsys, entry, kind, message):
    make(tmp_path, {"a": [PERSON], "b": [PERSON, PERSON | entry]})
    status, report = check(tmp_path)
    assert status == (kind == "faults")
    assert len(report[kind]) == len(report["faults"] + report["warnings"]) == 1
    assert f"a.odgt:2: entry 2: {message}" in capsys.readouterr().out


def test_full_bodies_may_leave_the_image(tmp_path):
    make(tmp_path, {"a": [PERSON]})
    status, report = check(tmp_path, "--body", "fbox")
    assert (status, report["body_size/max"], report["warnings"]) == (0, 64, [])


def test_every_bad_image_is_named(tmp_path):
    make(tmp_path, {name: [{"vbox": [0, 0, 99, 20]}] for name in ("good", "gone", "text", "cut", "turned")})
    folder = (tmp_path / "Images").rename(tmp_path / "pictures")
    (folder / "gone.jpg").unlink()
    (folder / "text.jpg").write_text("404")
    (folder / "cut.jpg").write_bytes((folder / "cut.jpg").read_bytes()[:-40])
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.new("RGB", (100, 80)).save(folder / "turned.jpg", exif=exif)

    status, report = check(tmp_path, "--images", folder)
    assert status == 1
    reasons = ["no image file", "not a JPEG", "truncated", "EXIF"]
    for line, (fault, reason) in enumerate(zip(report["faults"], reasons, strict=True), 2):
        assert f"a.odgt:{line}: " in fault
        assert reason in fault
    assert check(tmp_path, "--images", folder, "--quick")[1]["faults"] == [
        fault for fault in report["faults"] if "truncated" not in fault
    ]


def test_an_unreadable_split_does_not_hide_the_next(tmp_path, capsys):
    make(tmp_path, {"a": [PERSON]})
    (tmp_path / "0.odgt").write_text('{"ID": "a", "gtb')
    assert main(["data", str(tmp_path)]) == 1
    printed = capsys.readouterr()
    assert "0.odgt:1" in printed.err
    assert "Faults: 0" in printed.out


def test_samples_start_with_findings_and_scale_with_their_boxes(tmp_path):
    large = {"vbox": [1000, 20, 1000, 100]}
    make(tmp_path, {"a": [], "b": [], ".c": [large, large]}, size=(2800, 160))
    check(tmp_path, "--draw", tmp_path / "out", "--samples", 2)
    doubtful, first = sorted((tmp_path / "out/a").iterdir())
    assert (doubtful.name[:3], first.name) == ("_c~", "a.jpg")
    with Image.open(doubtful) as image:
        assert image.size == (1400, 80)
        np.testing.assert_allclose(image.convert("L").point(lambda v: v > 60).getbbox(), (500, 10, 1000, 60), atol=2)


def test_nothing_of_the_data_set_is_overwritten(tmp_path):
    make(tmp_path, {"a": [PERSON]})
    (tmp_path / "Images").rename(tmp_path / "a")
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.*")}
    for options in (["--draw", tmp_path], ["--json", tmp_path / "a.odgt"], ["--generate", 1, 1]):
        assert main(["data", str(tmp_path), *map(str, options)]) == 1
    assert {path: path.read_bytes() for path in tmp_path.rglob("*.*")} == before


def test_a_generated_set_is_sound(tmp_path, capsys):
    options = ["--generate", 6, 1, "--size", 160, 120, "--people", 12]
    status, report = check(tmp_path / "a", *options)
    assert (status, report["images"], report["warnings"]) == (0, 6, [])
    assert report["people_per_image/mean"] == pytest.approx(12, abs=3)
    with Image.open(tmp_path / "a/Images/val_00000.jpg") as image:
        assert image.size == (160, 120)
    assert check(tmp_path / "b", *options, "--seed", 1)[1] != report
    assert main(["data", str(tmp_path / "a"), "--seed", "0"]) == 1
    assert "--seed needs --generate" in capsys.readouterr().err


def test_it_runs_without_torch(tmp_path):
    code = "import sys; sys.modules['torch'] = None; from mmdet_darcnn.cli.main import main; sys.exit(main())"
    subprocess.run([sys.executable, "-c", code, "data", tmp_path, "--generate", "1", "1"], check=True)


def test_real_data_sets(test_data, capsys):
    assert main(["data", str(test_data / "pascal_people/annotation_val.odgt"), "--quick"]) == 0
    assert "1,556, with no head 98" in capsys.readouterr().out
    assert main(["data", str(test_data / "samples/coco")]) == 0
    assert "estimated from keypoints" in capsys.readouterr().out
