import errno
import os
import shutil

import pytest
import torch

from mmdet_darcnn.config import load_config
from mmdet_darcnn.engine import jobs
from mmdet_darcnn.engine.loop import Progress
from mmdet_darcnn.errors import InputError
from mmdet_darcnn.models.detector import DoubleAnchorRCNN
from mmdet_darcnn.weights.checkpoint import read_checkpoint
from tests.tiny import tiny_config

NO_VALIDATION = dict(val_cfg=None, val_dataloader=None, val_evaluator=None)


def names(folder):
    return sorted(path.name for path in folder.glob("*.pth"))


def weights(path):
    return read_checkpoint(path).state_dict


def test_a_run_logs_qualified_pairs_and_keeps_its_best_epoch(trained):
    log = next(trained.glob("*/*.log")).read_text()
    assert "pairs_before_crossover" in log
    assert "pairs_after_crossover" in log
    (best,) = trained.glob("best_vbox_MR_epoch_*.pth")
    assert "hbox/AP50" in read_checkpoint(best).meta["figures"]
    assert (trained / "last_checkpoint").read_text() == str(trained / "epoch_2.pth")
    assert weights(best)["rpn_head.delta_means"][1, :, 0, 3].min() > 0.5  # bodies are far taller than heads


@pytest.mark.parametrize("workers", [0, 2])
def test_a_run_resumed_at_an_epochs_end_finishes_with_the_same_weights(crowd, tmp_path, workers):
    options = NO_VALIDATION | {"train_dataloader.num_workers": workers}
    jobs.train(tiny_config(crowd, tmp_path / "whole", **options))
    (tmp_path / "resumed").mkdir()
    shutil.copy(tmp_path / "whole" / "epoch_1.pth", tmp_path / "resumed")
    jobs.train(tiny_config(crowd, tmp_path / "resumed", resume=True, **options, **{"randomness.seed": None}))
    torch.testing.assert_close(
        *(weights(tmp_path / run / "epoch_2.pth") for run in ("whole", "resumed")), atol=0, rtol=0
    )


def test_a_run_resumed_within_an_epoch_sees_each_image_once(crowd, tmp_path, monkeypatch):
    seen, loss = [], DoubleAnchorRCNN.loss
    monkeypatch.setattr(DoubleAnchorRCNN, "loss", lambda *a: seen.extend(s.img_id for s in a[2]) or loss(*a))
    jobs.train(tiny_config(crowd, tmp_path, **NO_VALIDATION, **{"train_cfg.max_iters": 3}))
    assert names(tmp_path) == ["epoch_0_iter_3.pth"]
    jobs.train(tiny_config(crowd, tmp_path, resume=True, **NO_VALIDATION, **{"train_cfg.max_epochs": 1}))
    assert sorted(seen) == [f"train_{index:05d}" for index in range(8)]
    assert names(tmp_path) == ["epoch_1.pth"]


def test_the_learning_rate_follows_the_batch_size_also_on_resuming(crowd, trained, tmp_path):
    options = {"train_dataloader.batch_size": 8, "train_cfg.max_epochs": 3, "resume": True}
    schedule = [dict(type="MultiStepLR", milestones=[1, 10], gamma=0.1)]
    cfg = tiny_config(crowd, tmp_path, resume_from=str(trained / "epoch_2.pth"), param_scheduler=schedule, **options)
    runner = jobs.train(cfg)
    assert runner.train_loop.progress == Progress(3, 0, 1)
    assert runner.optim_wrapper.get_lr()["lr"] == pytest.approx([3e-3 * 8 / 4 * 0.1])


def test_a_schedule_in_steps_is_scaled_to_the_batch_size(crowd, tmp_path):
    options = {"train_cfg.max_iters": 3, "train_cfg.iters_batch_size": 4}
    schedule = [dict(type="MultiStepLR", by_epoch=False, milestones=[2])]
    runner = jobs.train(tiny_config(crowd, tmp_path, param_scheduler=schedule, **options, **NO_VALIDATION))
    assert (runner.iter, list(runner.param_schedulers[0].milestones)) == (6, [4])


@pytest.mark.parametrize(
    ("hook", "kept"),
    [(dict(max_keep_ckpts=2), [3, 4]), (dict(max_keep_ckpts=-1), [1, 2, 3, 4]), (dict(interval=3), [3, 4])],
)
def test_which_checkpoints_are_kept(crowd, tmp_path, hook, kept):
    cfg = tiny_config(
        crowd, tmp_path, **NO_VALIDATION, **{"train_cfg.max_epochs": 4, "train_dataloader.dataset.indices": 2}
    )
    cfg.default_hooks.checkpoint.update(hook)
    jobs.train(cfg)
    assert names(tmp_path) == [f"epoch_{epoch}.pth" for epoch in kept]


def test_the_best_checkpoint_has_the_lowest_miss_rate_across_a_resume(crowd, tmp_path, monkeypatch):
    rates = iter([60, 40, 40, 50])  # the third is the resumed run's check of epoch 2
    monkeypatch.setattr(
        "mmdet_darcnn.engine.metric.MissRateMetric.compute_metrics", lambda *_: {"vbox/MR": next(rates)}
    )
    jobs.train(tiny_config(crowd, tmp_path))
    jobs.train(tiny_config(crowd, tmp_path, resume=True, **{"train_cfg.max_epochs": 3}))
    assert [name for name in names(tmp_path) if "best" in name] == ["best_vbox_MR_epoch_2.pth"]
    assert next(rates, None) is None


def test_a_new_run_does_not_overwrite_another(crowd, trained):
    with pytest.raises(InputError, match="another run's checkpoints"):
        jobs.train(tiny_config(crowd, trained))
    with pytest.raises(InputError, match="would overwrite"):
        jobs.train(tiny_config(crowd, trained, resume=True, resume_from=str(trained / "epoch_1.pth")))


def test_a_full_disk_costs_no_checkpoint(crowd, trained, tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    shutil.copy(trained / "epoch_1.pth", tmp_path)
    options = {"resume": True, "default_hooks.checkpoint.max_keep_ckpts": 1} | NO_VALIDATION
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        with pytest.raises(OSError, match="No space"):
            jobs.train(tiny_config(crowd, tmp_path, **options))
    assert [path.name for path in tmp_path.glob("*.pth*")] == ["epoch_1.pth"]
    jobs.train(tiny_config(crowd, tmp_path, **options))
    torch.testing.assert_close(weights(tmp_path / "epoch_2.pth"), weights(trained / "epoch_2.pth"))


def test_lasting_divergence_stops_the_run_and_names_step_and_images(crowd, tmp_path, monkeypatch):
    loss = DoubleAnchorRCNN.loss
    monkeypatch.setattr(DoubleAnchorRCNN, "loss", lambda *a: {k: v * torch.nan for k, v in loss(*a).items()})
    with pytest.raises(InputError, match=r"diverged.*step 6, on .*train_\d+\.jpg"):
        jobs.train(tiny_config(crowd, tmp_path, **NO_VALIDATION, **{"default_hooks.divergence.patience": 6}))
    assert all(value.isfinite().all() for value in weights(tmp_path / "epoch_1.pth").values())


def test_broken_images_are_named_and_do_not_end_the_run(crowd, tmp_path):
    root = shutil.copytree(crowd, tmp_path / "data")
    for name, keep in (("train_00002", 900), ("train_00003", 0), ("val_00001", 900)):
        path = root / "Images" / f"{name}.jpg"
        path.write_bytes(path.read_bytes()[:keep])
    runner = jobs.train(tiny_config(root, tmp_path / "run", **{"train_cfg.max_epochs": 1}))
    log = next((tmp_path / "run").glob("*/*.log")).read_text()
    assert all(f"{name}.jpg" in log for name in ("train_00002", "train_00003", "val_00001"))
    assert runner.message_hub.get_scalar("val/broken_images").current() == 1


def test_accumulated_gradients_count_towards_the_batch_size(crowd, tmp_path):
    options = {"optim_wrapper.accumulative_counts": 4, "param_scheduler": None, "train_cfg.max_epochs": 1}
    runner = jobs.train(tiny_config(crowd, tmp_path, **options, **NO_VALIDATION))
    assert runner.optim_wrapper.get_lr()["lr"] == pytest.approx([3e-3 * 2 * 4 / 4])


def test_joined_data_sets_train_but_are_not_scored(crowd, tmp_path):
    cfg = tiny_config(crowd, tmp_path, **{"train_cfg.max_epochs": 1})
    one = cfg.train_dataloader.dataset
    joined = dict(type="ConcatDataset", datasets=[one, dict(one, ann_file="annotation_val.odgt")])
    cfg.train_dataloader.dataset = dict(type="RepeatDataset", times=1, dataset=joined)
    jobs.train(cfg)
    assert read_checkpoint(tmp_path / "epoch_1.pth").meta["progress"]["steps_per_epoch"] == 7
    cfg.test_dataloader.dataset = joined
    with pytest.raises(InputError, match="scores one PairedPeopleDataset"):
        jobs.score(cfg, tmp_path / "epoch_1.pth")


def test_an_average_of_the_weights_is_what_is_saved_and_it_resumes(crowd, trained, tmp_path):
    options = dict(custom_hooks=[dict(type="EMAHook", momentum=0.3)], **NO_VALIDATION)
    jobs.train(tiny_config(crowd, tmp_path / "whole", **options))
    start = str(tmp_path / "whole" / "epoch_1.pth")
    jobs.train(tiny_config(crowd, tmp_path / "resumed", resume=True, resume_from=start, **options))
    whole, resumed = (read_checkpoint(tmp_path / run / "epoch_2.pth") for run in ("whole", "resumed"))
    torch.testing.assert_close(resumed.state_dict, whole.state_dict)
    name, plain = "rpn_head.conv.weight", weights(trained / "epoch_2.pth")
    assert torch.equal(whole.extras["ema_state_dict"][f"module.{name}"], plain[name])
    assert not torch.equal(whole.state_dict[name], plain[name])


def test_a_failed_validation_costs_no_training(crowd, tmp_path, monkeypatch):
    def lose_a_worker(*_):
        raise RuntimeError("DataLoader worker is killed by signal")

    monkeypatch.setattr(DoubleAnchorRCNN, "val_step", lose_a_worker)
    with pytest.raises(RuntimeError, match="killed"):
        jobs.train(tiny_config(crowd, tmp_path, **{"default_hooks.checkpoint.interval": 9}))
    assert names(tmp_path) == ["epoch_1.pth"]


def test_after_a_change_of_batch_size_the_newer_checkpoint_is_the_one_left(crowd, tmp_path):
    for batch, steps in ((1, 4), (3, 2)):
        options = {"train_dataloader.batch_size": batch, "train_cfg.max_iters": steps, "resume": True}
        jobs.train(tiny_config(crowd, tmp_path, **options, **NO_VALIDATION))
    assert names(tmp_path) == ["epoch_0_iter_2.pth"]


def test_a_config_in_the_work_folder_is_left_as_it_is(crowd, tmp_path):
    text = "# mine\n" + tiny_config(crowd, tmp_path, **{"train_cfg.max_iters": 1}).pretty_text
    (tmp_path / "mine.py").write_text(text)
    jobs.train(load_config(tmp_path / "mine.py"))
    assert (tmp_path / "mine.py").read_text() == text
