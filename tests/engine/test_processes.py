"""The tools as users start them: several processes, and signals."""

import os
import signal
import subprocess
import time
from pathlib import Path

import pytest

from mmdet_darcnn.engine import jobs
from mmdet_darcnn.engine.work_dir import resumable_checkpoints
from mmdet_darcnn.errors import InputError
from mmdet_darcnn.weights.checkpoint import read_checkpoint
from tests.tiny import DEMO, edited_copy, tiny_config, tool, train_arguments

ENDLESS = {
    "train_cfg.max_epochs": 10_000,
    "train_cfg.val_interval": 10_000,
    "default_hooks.checkpoint.interval": 10_000,
}


@pytest.fixture
def start(tmp_path):
    """Starts a command, and returns once its log shows a training step."""
    started = []

    def run(command):
        with (tmp_path / "log").open("w") as log:
            started.append(subprocess.Popen(command, stdout=log, stderr=log, start_new_session=True))
        deadline = time.monotonic() + 120
        while "Epoch(train)" not in (text := (tmp_path / "log").read_text()):
            assert started[-1].poll() is None, text
            assert time.monotonic() < deadline, text
            time.sleep(0.1)
        return started[-1]

    yield run
    for process in started:
        for pid in descendants(process.pid):
            os.kill(pid, signal.SIGKILL)
        process.kill()


def children(pid):
    return [int(child) for path in Path(f"/proc/{pid}/task").glob("*/children") for child in path.read_text().split()]


def descendants(pid):
    return [each for child in children(pid) for each in (child, *descendants(child))]


def test_two_processes_train_through_empty_and_ignored_images(crowd, tmp_path):
    def empty_most(records):
        for record in records[1:4]:
            record["gtboxes"] = []
        for record in records[4:]:
            record["gtboxes"] = [dict(tag="mask", vbox=[0, 0, 128, 96], hbox=[0, 0, 128, 96])]

    root = edited_copy(crowd, tmp_path / "data", empty_most)
    arguments = train_arguments(
        root, tmp_path / "run", **{"train_dataloader.batch_size": 1, "env_cfg.dist_cfg.timeout": 100}
    )
    done = subprocess.run([*tool("dist_train.sh"), DEMO, "2", *arguments], capture_output=True, text=True, timeout=200)
    assert done.returncode == 0, done.stderr
    assert "current batch size is 2" in done.stdout
    assert "not finite" not in done.stdout
    assert read_checkpoint(tmp_path / "run" / "epoch_2.pth").meta["progress"]["steps_per_epoch"] == 4


def test_two_machines_give_the_predictions_of_one_process_on_five_images(crowd, trained, tmp_path, free_port):
    checkpoint = trained / "epoch_2.pth"
    figures = jobs.score(tiny_config(crowd, tmp_path), checkpoint, tmp_path / "one.odgt")
    command = [
        *tool("dist_test.sh"),
        DEMO,
        checkpoint,
        "1",
        "--out",
        tmp_path / "two.odgt",
        *train_arguments(crowd, tmp_path),
    ]
    meeting = os.environ | dict(NNODES="2", MASTER_ADDR="127.0.0.1", PORT=str(free_port))
    nodes = [
        subprocess.Popen(command, env=meeting | dict(NODE_RANK=rank), stdout=subprocess.PIPE, text=True)
        for rank in "01"
    ]
    output = "".join(node.communicate(timeout=200)[0] for node in nodes)
    assert [node.returncode for node in nodes] == [0, 0]
    assert "2 process(es)" in output
    assert f"vbox/AP: {figures['vbox/AP']:.3f}" in output
    assert (tmp_path / "two.odgt").read_text() == (tmp_path / "one.odgt").read_text()


@pytest.mark.parametrize("processes", [1, 2])
def test_sigterm_to_every_process_saves_and_exits(crowd, tmp_path, start, processes):
    launcher = [*tool("train.py"), DEMO] if processes == 1 else [*tool("dist_train.sh"), DEMO, "2"]
    options = ENDLESS | {"train_dataloader.num_workers": 1}
    process = start([*launcher, *train_arguments(crowd, tmp_path / "run", **options)])
    with pytest.raises(InputError, match="another run is training"):
        jobs.train(tiny_config(crowd, tmp_path / "run"))
    subprocess.run(["kill", "-TERM", *map(str, [process.pid, *descendants(process.pid)])], check=False)
    assert process.wait(25) != 0
    assert "stopped by SIGTERM" in (tmp_path / "log").read_text()
    (saved,) = resumable_checkpoints(tmp_path / "run")
    assert read_checkpoint(saved).optimizer


def test_when_one_process_is_killed_the_other_ends_and_the_run_resumes(crowd, tmp_path, start):
    options = ENDLESS | {"default_hooks.checkpoint.minutes": 0}  # a save at every step
    process = start([*tool("dist_train.sh"), DEMO, "2", *train_arguments(crowd, tmp_path / "run", **options)])
    first, second = children(process.pid)
    os.kill(first, signal.SIGKILL)
    assert process.wait(60) != 0
    assert not Path(f"/proc/{second}").exists()
    epochs = read_checkpoint(resumable_checkpoints(tmp_path / "run")[-1]).meta["progress"]["epoch"] + 1
    jobs.train(tiny_config(crowd, tmp_path / "run", resume=True, **{"train_cfg.max_epochs": epochs}))
    assert (tmp_path / "run" / f"epoch_{epochs}.pth").exists()


@pytest.fixture
def free_port():
    import socket

    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]
