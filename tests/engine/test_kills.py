import multiprocessing
import random
import time

from mmdet_darcnn.engine import jobs
from mmdet_darcnn.engine.work_dir import resumable_checkpoints
from mmdet_darcnn.weights.checkpoint import read_checkpoint
from tests.tiny import tiny_config


def steps_saved(folder):
    """Reads every file that has a checkpoint's name."""
    saved = [read_checkpoint(path).meta["progress"] for path in folder.glob("*.pth")]
    return max((each["epoch"] * each["steps_per_epoch"] + each["step"] for each in saved), default=0)


def test_twenty_kills_at_random_moments_lose_no_checkpoint(crowd, tmp_path):
    options = {"resume": True, "default_hooks.checkpoint.minutes": 0}  # a save at every step
    cfg = tiny_config(crowd, tmp_path, **options, **{"train_cfg.max_epochs": 10_000})
    processes = multiprocessing.get_context("forkserver")  # which imports torch only once
    processes.set_forkserver_preload(["mmdet_darcnn.register", "torch._dynamo"])
    rng, done, cut_saves = random.Random(0), 0, 0
    for kill in range(20):
        process = processes.Process(target=jobs.train, args=(cfg,))
        process.start()
        deadline, saving = time.monotonic() + 120, f".*.pth.{process.pid}.partial"
        while not any(tmp_path.glob(saving)):
            assert (process.is_alive(), time.monotonic() < deadline) == (True, True)
        time.sleep(rng.uniform(0, 0.3) if kill % 2 else 0)
        process.kill()
        process.join()
        cut_saves += any(tmp_path.glob(saving))
        done, before = steps_saved(tmp_path), done
        assert done >= before
    assert (done > 0, cut_saves > 0) == (True, True)
    epochs = done // 4 + 1
    jobs.train(tiny_config(crowd, tmp_path, **options, **{"train_cfg.max_epochs": epochs}))
    assert resumable_checkpoints(tmp_path)[-1].name == f"epoch_{epochs}.pth"
    assert not any(tmp_path.glob(".*.partial"))
