import shutil

import pytest
import torch

from mmdet_darcnn.benchmark.contender import _config
from mmdet_darcnn.benchmark.settings import Settings
from mmdet_darcnn.cli.main import main
from mmdet_darcnn.weights.checkpoint import read_checkpoint
from tests.tiny import DEMO, SHORT, SHRINK, build, flags, train_arguments

# With no learning rate and no download to be had, the weights that come out are those that went in.
STILL = {"optim_wrapper.optimizer.lr": 0, "train_cfg.max_iters": 1, "model.backbone.norm_eval": True}


def test_from_exported_weights(crowd, trained, tmp_path):
    slim = str(tmp_path / "slim.safetensors")
    assert main(["export", str(trained / "epoch_2.pth"), slim]) == 0
    assert main(["train", DEMO, "--weights", slim, *train_arguments(crowd, tmp_path / "run", **STILL)]) == 0
    found = read_checkpoint(tmp_path / "run" / "epoch_0_iter_1.pth")
    torch.testing.assert_close(found.state_dict, read_checkpoint(slim).state_dict)


def test_from_the_trunk_of_mmdets_faster_rcnn(crowd, tmp_path):
    cfg = _config("stock", Settings())
    cfg.merge_from_dict({key: value for key, value in SHRINK.items() if key.startswith("model.")})
    stock = build(cfg.model).state_dict()
    torch.save(dict(state_dict=stock), tmp_path / "stock.pth")
    options = {key: value for key, value in (SHRINK | STILL).items() if key != "model.backbone.init_cfg"}
    options["model.backbone.init_cfg.checkpoint"] = str(tmp_path / "absent")
    arguments = ["--data-root", str(crowd), "--work-dir", str(tmp_path / "run"), *flags(options)]
    assert main(["train", "darcnn_r50_fpn_crowdhuman", "--trunk-from", str(tmp_path / "stock.pth"), *arguments]) == 0
    found = read_checkpoint(tmp_path / "run" / "epoch_0_iter_1.pth").state_dict
    trunk = [name for name in stock if name.startswith(("backbone.", "neck."))]
    torch.testing.assert_close([found[name] for name in trunk], [stock[name] for name in trunk])


@pytest.mark.parametrize("validate", [False, True])
def test_from_the_starter_on_files_of_any_name(crowd, tmp_path, validate):
    labels = str(shutil.copy(crowd / "annotation_val.odgt", tmp_path / "mine.json"))
    files = ["--images", str(crowd / "Images"), "--train-ann", labels, *(["--val-ann", labels] * validate)]
    options = STILL | {key: value for key, value in SHORT.items() if key.endswith("scale")}
    assert main(["train", "darcnn-plus_r18_fpn_finetune", *files, "--work-dir", str(tmp_path), *flags(options)]) == 0
    found = read_checkpoint(tmp_path / "epoch_0_iter_1.pth")
    torch.testing.assert_close(found.state_dict, read_checkpoint("starter").state_dict)
    assert any(tmp_path.glob("best_*.pth")) == validate
