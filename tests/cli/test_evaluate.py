import json
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image

from mmdet_darcnn.cli.main import main
from tests.evaluation import literal_protocol as literal
from tests.evaluation.cases import one_image, random_case, slot, write_lines

ANNOTATIONS, RECORDS = random_case(0, images=12)


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_lines(Path("gt"), ANNOTATIONS)
    write_lines(Path("pred"), RECORDS)


def figures_of(*arguments):
    assert main(["evaluate", *arguments, "--json", "out/figures.json"]) == 0
    return json.loads(Path("out/figures.json").read_text())


@pytest.mark.parametrize(("options", "body"), [([], "vbox"), (["--body", "fbox"], "fbox")])
def test_prints_and_writes_the_figures(capsys, options, body):
    expected = literal.box_figures(ANNOTATIONS, RECORDS, body)["MR"]
    assert figures_of("gt", "pred", *options)[f"{body}/MR"] == pytest.approx(expected)
    lines = capsys.readouterr().out.splitlines()
    assert lines[0].startswith(f"gt: 12 images ({sum(map(literal.is_crowded, ANNOTATIONS))} crowded)")
    assert [body, f"{expected:.2f}"] in [line.split()[:2] for line in lines]


def test_full_bodies_are_scored_where_there_are_no_others(capsys):
    for name, records in zip(("gt", "pred"), one_image([{"fbox": slot(0)}], [{"box": slot(0)}]), strict=True):
        write_lines(Path(name), records)
    assert figures_of("gt", "pred")["fbox/recall"] == 100
    assert main(["evaluate", "gt", "pred", "--body", "vbox"]) == 1
    assert "no person has a `vbox`" in capsys.readouterr().err


def test_compares_two_files_and_plots_them(capsys):
    Path("other").mkdir()
    write_lines(Path("other/pred"), [record | {"dtboxes": []} for record in RECORDS])
    figures = figures_of("gt", "pred", "other/pred", "--plot", "plot.PNG")
    low, value, high = (figures[f"other/pred/hbox/MR_difference{end}"] for end in ("_low", "", "_high"))
    assert value == pytest.approx(100 - figures["pred/hbox/MR"])
    assert 0 <= low < value < high
    assert f"hbox  {value:+.2f} (95% interval {low:+.2f} to {high:+.2f})" in capsys.readouterr().out
    with Image.open("plot.PNG") as picture:
        assert picture.format == "PNG"


def test_a_file_may_be_compared_with_itself():
    assert figures_of("gt", "pred", "pred")["pred (2)/vbox/MR_difference_high"] == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("gt pred --json gt", "would overwrite gt"),
        ("gt pred --json new/../pred", "would overwrite pred"),
        ("gt pred --plot link.png", "would overwrite pred"),
        ("gt pred --json a.png --plot a.png", "would overwrite a.png"),
        ("gt pred --json .", "is a folder"),
        ("gt pred --plot plot.txt", "must end in one of .png"),
        ("gt missing", "No such file"),
        ("pred gt", "gt:1: Object missing required field `dtboxes`"),
    ],
)
def test_mistakes_get_one_line_and_write_nothing(capsys, arguments, message):
    Path("link.png").symlink_to("pred")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert main(["evaluate", *arguments.split()]) == 1
    out, error = capsys.readouterr()
    assert (out, error.count("\n")) == ("", 1)
    assert message in error
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_scores_coco_results_on_real_annotations(test_data, capsys):
    path = test_data / "samples/coco/person_keypoints.json"
    people = [entry for entry in json.loads(path.read_text())["annotations"] if not entry["iscrowd"]]
    results = [{"image_id": one["image_id"], "category_id": 1, "bbox": one["bbox"], "score": 1} for one in people]
    Path("results.json").write_text(json.dumps(results))
    figures = figures_of(str(path), "results.json")
    assert (figures["vbox/AP50"], figures["vbox/MR"]) == (100, 0)
    assert "keypoints" in capsys.readouterr().out.splitlines()[1]


def test_heavy_libraries_load_only_when_needed():
    code = """
import sys
from mmdet_darcnn.cli.main import build_parser, main
build_parser()
assert "numpy" not in sys.modules
assert main(["evaluate", "gt", "pred"]) == 0
assert not {"torch", "matplotlib"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", code], check=True, capture_output=True)
