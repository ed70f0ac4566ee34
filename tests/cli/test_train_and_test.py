import json
import shutil

import pytest
from mmdet.apis import inference_detector, init_detector

from mmdet_darcnn.cli.main import main
from mmdet_darcnn.engine import jobs
from tests.tiny import DEMO, edited_copy, flags, tiny_config, train_arguments


def run_test(checkpoint, root, folder, *more, **options):
    return main(["test", DEMO, str(checkpoint), *map(str, more), *train_arguments(root, folder, **options)])


def records(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def test_written_predictions_score_as_the_test_did(crowd, trained, tmp_path):
    figures = jobs.score(tiny_config(crowd, tmp_path), trained / "epoch_2.pth", tmp_path / "p.odgt")
    main(["evaluate", str(crowd / "annotation_val.odgt"), str(tmp_path / "p.odgt"), "--json", str(tmp_path / "f.json")])
    assert json.loads((tmp_path / "f.json").read_text()) == figures
    first = records(tmp_path / "p.odgt")[0]
    assert (first["ID"], first["width"], first["height"]) == ("val_00000", 128, 96)
    assert set(first["dtboxes"][0]) == {"box", "score", "tag", "hbox", "head_score"}


def test_an_unlabelled_set_gets_predictions_and_pictures_inside_the_folder(crowd, trained, tmp_path):
    def unlabel(entries):
        entries[:] = [dict(ID="sub/val_00000"), dict(ID="val_00001")]

    root = edited_copy(crowd, tmp_path / "data", unlabel, "val")
    (root / "Images" / "sub").mkdir()
    shutil.move(root / "Images" / "val_00000.jpg", root / "Images" / "sub")
    assert (
        run_test(trained / "epoch_2.pth", root, tmp_path, "--out", tmp_path / "p", "--show-dir", tmp_path / "show") == 0
    )
    assert [record["ID"] for record in records(tmp_path / "p")] == ["sub/val_00000", "val_00001"]
    assert [path.suffix for path in (tmp_path / "show").iterdir()] == [".jpg"] * 2


def test_a_broken_image_is_scored_as_missed_and_fails_the_command(crowd, trained, tmp_path, capsys):
    root = shutil.copytree(crowd, tmp_path / "data")
    (root / "Images" / "val_00002.jpg").write_text("not a picture")
    assert (
        run_test(trained / "epoch_2.pth", root, tmp_path, "--out", tmp_path / "p", "--show-dir", tmp_path / "show") == 1
    )
    assert [bool(record["dtboxes"]) for record in records(tmp_path / "p")] == [True, True, False, True, True]
    assert "val_00002.jpg" in capsys.readouterr().out


def test_a_subset_is_announced(crowd, trained, tmp_path, capsys):
    assert run_test(trained / "epoch_2.pth", crowd, tmp_path, **{"test_dataloader.dataset.indices": 2}) == 0
    assert "scoring only 2 of 5 images" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        (["--out", "{data}/annotation_val.odgt"], {}, "would overwrite"),
        (["--show-dir", "{data}/Images"], {}, "holds the data set's images"),
        ([], {"model.roi_head.bbox_head.fc_out_channels": 64}, "do not fit the model"),
    ],
)
def test_a_test_that_would_do_harm_is_refused(crowd, trained, tmp_path, capsys, arguments, options, message):
    assert (
        run_test(trained / "epoch_2.pth", crowd, tmp_path, *(each.format(data=crowd) for each in arguments), **options)
        == 1
    )
    assert message in capsys.readouterr().err


def test_a_missing_data_set_gets_its_layout_and_source(tmp_path, capsys):
    assert main(["train", DEMO, *train_arguments(tmp_path / "nowhere", tmp_path)]) == 1
    message = capsys.readouterr().err
    assert all(word in message for word in ("annotation_train.odgt", "Images/", "crowdhuman.org", "--data-root"))


def test_an_unknown_config_lists_the_known_ones(capsys):
    assert main(["train", "elsewhere/darcnn_tiny_demo.py"]) == 1
    assert "darcnn_r18_fpn_small" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ([], (False, None, "auto", True)),
        (["--resume", "--amp"], (True, None, "bf16", True)),
        (["--resume", "a.pth", "--no-auto-scale-lr"], (True, "a.pth", "auto", False)),
    ],
)
def test_train_arguments_reach_the_config(monkeypatch, arguments, expected):
    seen = []
    monkeypatch.setattr(jobs, "train", seen.append)
    main(["train", DEMO, *arguments, *flags({"data_root": "there"})])
    (cfg,) = seen
    assert (cfg.resume, cfg.get("resume_from"), cfg.model.precision, cfg.auto_scale_lr.enable) == expected
    assert cfg.val_dataloader.dataset.data_root == "there"


def test_amp_reaches_a_baselines_backbone(monkeypatch):
    given = []
    monkeypatch.setattr(jobs, "train", given.append)
    assert main(["train", "faster-rcnn-body_r50_fpn_crowdhuman", "--amp"]) == 0
    assert given[0].model.backbone.precision == "bf16"


def test_mmdets_own_api_gives_the_same_pairs(crowd, trained, tmp_path):
    cfg = tiny_config(crowd, tmp_path)
    jobs.score(cfg, trained / "epoch_2.pth", tmp_path / "p")
    model = init_detector(cfg, str(trained / "epoch_2.pth"), device="cpu")
    found = inference_detector(model, str(crowd / "Images" / "val_00000.jpg")).pred_instances
    written = records(tmp_path / "p")[0]["dtboxes"]
    assert found.head_scores.tolist() == pytest.approx([each["head_score"] for each in written], abs=1e-4)


def test_the_demo_runs_from_nothing_and_spares_a_used_folder(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(["demo", "--images", "4", "2", "--seed", "5", *flags({"train_cfg.max_epochs": 1})]) == 0
    assert "pair" in capsys.readouterr().out.rpartition("has not seen")[2]
    assert len(list((tmp_path / "work_dirs" / "demo" / "pictures").iterdir())) == 2
    assert main(["demo", "--work-dir", "work_dirs/demo"]) == 1
