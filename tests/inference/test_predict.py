import json
import os
import shutil
import signal
import subprocess
import sys

import cv2
import numpy as np
import pytest

from mmdet_darcnn import Detector
from mmdet_darcnn.cli.main import main
from mmdet_darcnn.engine import jobs
from tests.tiny import DEMO, tiny_config


@pytest.fixture
def predict(weights, tmp_path):
    def run(*arguments, out=tmp_path / "out"):
        status = main(["predict", *map(str, arguments), "--out", str(out), "--weights", str(weights)])
        path = out / "predictions.odgt"
        lines = path.read_text().splitlines() if path.exists() else []
        return status, {record["ID"]: record for record in map(json.loads, lines)}

    return run


@pytest.fixture
def clip(photo, tmp_path):
    writer = cv2.VideoWriter(str(tmp_path / "clip.avi"), cv2.VideoWriter.fourcc(*"MJPG"), 12, (128, 96))
    for _ in range(20):
        writer.write(cv2.imread(str(photo)))
    writer.release()
    return (tmp_path / "clip.avi").rename(tmp_path / "café %d.AVI")


def frames_and_rate(path):
    with path.open("rb") as file:
        video = cv2.VideoCapture(file, cv2.CAP_FFMPEG, [])
        found = sum(1 for _ in iter(video.grab, False)), video.get(cv2.CAP_PROP_FPS)
        video.release()
    return found


def test_predictions_are_those_of_a_test(predict, crowd, weights, tmp_path, capsys):
    status, records = predict(*sorted(crowd.glob("Images/val_*")), "--score", "0")
    people = sum(len(record["dtboxes"]) for record in records.values())
    assert (status, people > 0) == (0, True)
    assert f"{people} people in 5 image(s)" in capsys.readouterr().out
    assert (cv2.imread(str(tmp_path / "out/val_00000.jpg")) != cv2.imread(str(crowd / "Images/val_00000.jpg"))).any()
    jobs.score(tiny_config(crowd, tmp_path), weights, tmp_path / "tested.odgt")
    assert (tmp_path / "out/predictions.odgt").read_text() == (tmp_path / "tested.odgt").read_text()


def test_odd_names_and_namesakes_each_get_a_record_and_a_picture(predict, photo, tmp_path):
    names = ["a.jpg", "a.PNG", "a.jpg.png", "sub/a.jpg", "人々.jpeg", os.fsdecode(b"\xe9.jpg"), "notes.txt", "._a.jpg"]
    (tmp_path / "in/sub").mkdir(parents=True)
    for name in names:
        shutil.copy(photo, tmp_path / "in" / name)
    for _ in range(2):  # the second run must not take the first one's pictures for inputs
        status, records = predict(tmp_path / "in", tmp_path / "in/a.jpg", out=tmp_path / "in/out")
        assert (status, set(records)) == (0, {"a.jpg", "a.PNG", "a.jpg+", "sub/a.jpg", "人々", "\\xe9"})
        assert len(list(tmp_path.glob("in/out/*.jpg"))) == 6


def test_broken_files_are_named_and_the_rest_is_kept(predict, photo, tmp_path, capsys):
    (tmp_path / "cut.jpg").write_bytes(photo.read_bytes()[:900])
    (tmp_path / "text.mp4").write_text("no video")
    broken = [tmp_path / name for name in ("cut.jpg", "text.mp4", "absent.png", "absent2.mp4")]
    status, records = predict(*broken, photo, "--no-pictures")
    assert (status, list(records)) == (1, ["val_00000"])
    errors = capsys.readouterr().err
    assert all(str(path) in errors for path in broken)
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["predictions.odgt"]


def test_no_input_and_no_other_photo_is_overwritten(predict, photo, tmp_path, capsys):
    own = tmp_path / photo.name
    shutil.copy(photo, own)
    assert predict(own, out=tmp_path) == (1, {})
    assert "is an input" in capsys.readouterr().err
    assert predict(photo.with_stem("val_00001"), out=tmp_path)[0] == 0
    assert predict(photo, out=tmp_path)[0] == 1
    assert "not from an earlier run" in capsys.readouterr().err
    assert own.read_bytes() == photo.read_bytes()


def test_a_run_that_reads_nothing_leaves_the_earlier_predictions(predict, photo, tmp_path):
    _, before = predict(photo)
    assert predict(tmp_path / "typo.jpg") == (1, before)


def test_video(predict, clip, tmp_path):
    predict(clip)  # which a second run may replace
    status, records = predict(clip)
    assert (status, list(records)) == (0, [f"café %d/{number:06d}" for number in range(20)])
    (written,) = tmp_path.glob("out/*.mp4")
    assert frames_and_rate(written) == (20, 12)


def test_a_cut_video_keeps_its_frames_and_fails(predict, clip, tmp_path, capsys):
    clip.write_bytes(clip.read_bytes()[: clip.stat().st_size // 2])
    status, records = predict(clip)
    assert (status, 5 < len(records) < 15) == (1, True)
    assert "breaks off" in capsys.readouterr().err
    assert frames_and_rate(next(tmp_path.glob("out/*.mp4")))[0] == len(records)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_keeps_what_was_done(predict, clip, photo, tmp_path, monkeypatch, request, stop):
    real, calls = Detector.__call__, iter(range(99))

    def interrupted(self, image):
        if next(calls) == 4:
            signal.raise_signal(stop)
        return real(self, image)

    monkeypatch.setattr(Detector, "__call__", interrupted)
    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background job ignores it
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))
    status, records = predict(photo, clip)
    assert (status, len(records)) == (130, 4)
    assert frames_and_rate(next(tmp_path.glob("out/*.mp4")))[0] == 3


def test_a_whole_process_prints_only_its_summary(photo, tmp_path):
    command = [sys.executable, "-m", "mmdet_darcnn", "predict", photo, "--out", tmp_path / "out"]
    (line,) = subprocess.check_output(command, stderr=subprocess.STDOUT, text=True).splitlines()
    assert "in 1 image(s)" in line


def test_options_reach_the_detector(predict, weights, photo):
    _, records = predict(photo, "--tile", 64, "--size", 96, "--device", "cpu", "--config", DEMO)
    expected = Detector(weights, config=DEMO, tile=64, size=96, min_score=0)(photo)
    assert len(expected) > len(Detector(weights, size=96, min_score=0)(photo))
    np.testing.assert_array_equal([each["score"] for each in records["val_00000"]["dtboxes"]], expected.scores)
