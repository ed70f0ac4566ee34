import json
import os
import signal
import sys

import pytest

from mmdet_darcnn.ablation import execute
from mmdet_darcnn.ablation.plan import make_plan
from mmdet_darcnn.ablation.recipe import apply_small_recipe
from mmdet_darcnn.ablation.tables import TABLES, configs_of
from mmdet_darcnn.cli.main import main
from mmdet_darcnn.config import load_config
from mmdet_darcnn.engine import jobs
from mmdet_darcnn.engine.loop import ResumableTrainLoop
from mmdet_darcnn.engine.work_dir import resumable_checkpoints
from tests.tiny import SHRINK, edited_copy, flags

OURS, BASELINE = "darcnn_r50_fpn_crowdhuman", "faster-rcnn-body_r50_fpn_crowdhuman"
ROWS = [OURS, "darcnn-nms_r50_fpn_crowdhuman", BASELINE, "faster-rcnn-body-softnms_r50_fpn_crowdhuman"]
ROWS += ["faster-rcnn-multitask_r50_fpn_crowdhuman"]


def plan(names, root, out, processes=1, **options):
    return make_plan(
        names, required=names, out=out, roots=dict(crowdhuman=root), small=True, processes=processes, options=options
    )


def test_the_small_recipe_turns_the_papers_config_into_the_small_one():
    cfg = load_config(OURS)
    apply_small_recipe(cfg)
    assert cfg.to_dict() | dict(work_dir=0, _proposals=0) == load_config("darcnn_r18_fpn_small").to_dict() | dict(
        work_dir=0, _proposals=0
    )


def test_rows_that_differ_only_at_test_time_share_a_training(crowd, tmp_path):
    names = configs_of(TABLES[number] for number in range(1, 6))
    trainings = plan(names, crowd, tmp_path)
    assert sorted(len(training.results) for training in trainings) == [1] * 11 + [2, 6]
    assert {training.cfg.model.backbone.depth for training in trainings} == {18}


def test_a_change_never_finds_an_old_result(crowd, tmp_path):
    def places(*arguments, **options):
        (training,) = plan([OURS], *arguments, **options)
        return training.folder, training.results[OURS].path

    root = edited_copy(crowd, tmp_path / "data", lambda records: None)
    folder, path = places(root, tmp_path)
    assert places(root, tmp_path, **{"default_hooks.logger.interval": 1}) == (folder, path)
    retested = places(root, tmp_path, **{"model.test_cfg.rcnn.score_thr": 0.2})
    assert (retested[0] == folder, retested[1] == path) == (True, False)
    changed = [places(root, tmp_path, **{"randomness.seed": 1}), places(root, tmp_path, processes=2)]
    changed.append(places(root, tmp_path, **{"default_hooks.delta_means": None}))
    (root / "annotation_train.odgt").write_text((root / "annotation_val.odgt").read_text())
    assert not {folder, path} & {each for both in (*changed, places(root, tmp_path)) for each in both}


def test_shared_passes_give_each_configs_own_figures_and_are_not_repeated(crowd, tmp_path, monkeypatch, capsys):
    calls = []
    monkeypatch.setattr(
        execute, "_darcnn", lambda _, *arguments: calls.append((arguments[0], main(list(map(str, arguments)))))
    )
    command = ["ablate", "--tables", "1", "5", "--only", *ROWS, "--recipe", "small", "--data-root", str(crowd)]
    command += ["--out", str(tmp_path), *flags(SHRINK)]
    assert main([*command, "--dry-run"]) == 0
    assert (capsys.readouterr().out.count("to do"), calls) == (3, [])
    assert main(command) == main([*command, "--only", OURS]) == 0
    assert calls == [("train", 0), ("test", 0)] * 3

    for training in plan(ROWS, crowd, tmp_path, **SHRINK):
        for result in training.results.values():
            result.cfg.work_dir = str(tmp_path / "alone")
            jobs.score(result.cfg, resumable_checkpoints(training.folder)[-1], tmp_path / "alone.odgt")
            assert result.path.read_text() == (tmp_path / "alone.odgt").read_text()
    rows = {
        row["label"]: row["figures"]
        for row in json.loads((tmp_path / "tables.json").read_text())["tables"]["1"]["rows"]
    }
    ours, baseline = rows["DA-RCNN + Joint NMS"]["vbox/MR"], rows["Baseline (RoIAlign)"]["vbox/MR"]
    assert ours["paper"] == 51.79
    assert ours["less_baseline"]["value"] == pytest.approx(ours["ours"] - baseline["ours"])
    assert rows["Repulsion loss"]["vbox/MR"]["ours"] is None
    assert "| Repulsion loss | - | - | 54.64 |" in (tmp_path / "tables.md").read_text()
    assert (tmp_path / "table1.png").exists()
    claim = json.loads((tmp_path / "tables.json").read_text())["tables"]["1"]["claims"][0]
    assert (claim["worse"], claim["ours"], claim["paper"]) == ("Baseline (RoIAlign)", ours["less_baseline"], -3.57)


def test_a_stopped_training_goes_on_from_its_step(crowd, tmp_path, monkeypatch, request):
    handler, run_iter, steps = signal.getsignal(signal.SIGTERM), ResumableTrainLoop.run_iter, []
    request.addfinalizer(lambda: signal.signal(signal.SIGTERM, handler))

    def stopped_at_first(loop, *arguments):
        steps.append(loop.iter)
        if len(steps) == 1:
            signal.raise_signal(signal.SIGTERM)
        run_iter(loop, *arguments)

    monkeypatch.setattr(ResumableTrainLoop, "run_iter", stopped_at_first)
    monkeypatch.setattr(execute, "_darcnn", lambda _, *arguments: main(list(map(str, arguments))))
    command = ["ablate", "--only", OURS, "--data-root", str(crowd), "--out", str(tmp_path)]
    command += flags(SHRINK | {"train_cfg.max_iters": 3})
    with pytest.raises(SystemExit):
        main(command)
    assert not list(tmp_path.glob("predictions/*"))
    assert main(command) == 0
    assert (steps, len(list(tmp_path.glob("predictions/*.odgt")))) == ([0, 1, 2], 1)


def test_two_processes(crowd, tmp_path):
    command = ["ablate", "--tables", "4", "--only", OURS, "--processes", "2", "--data-root", str(crowd)]
    assert main([*command, "--out", str(tmp_path), *flags(SHRINK)]) == 0
    assert "2 process(es)" in next(tmp_path.glob("trainings/*/*/*.log")).read_text()
    assert len(list(tmp_path.glob("predictions/*.odgt"))) == 1


def test_sigterm_reaches_the_training_and_lets_it_save(tmp_path):
    child = f"""
import os, signal, time
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
time.sleep(0.1)
os.kill({os.getpid()}, signal.SIGTERM)
signal.alarm(20)
signal.sigwait([signal.SIGTERM])
time.sleep(0.3)
open({str(tmp_path / "saved")!r}, "w").close()
"""
    before = signal.getsignal(signal.SIGTERM)
    with pytest.raises(SystemExit, match="143"):
        execute._run_to_the_end([sys.executable, "-c", child])
    assert (tmp_path / "saved").exists()
    assert signal.getsignal(signal.SIGTERM) == before


def test_table_6_looks_in_its_own_roots(tmp_path, capsys):
    for option, name in (("--coco-root", "cocopersons"), ("--crowdpose-root", "crowdpose")):
        assert main(["ablate", "--only", f"darcnn_r50_fpn_{name}", option, str(tmp_path), "--dry-run"]) == 1
        assert f"{tmp_path}/annotations/" in capsys.readouterr().err
