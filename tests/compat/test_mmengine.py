import pkgutil
import subprocess
import sys

import pytest

from mmdet_darcnn.config import load_config


def test_mmengines_own_runner_builds(tmp_path):
    code = (
        "import mmdet_darcnn, torch; from mmengine.runner import Runner; "
        "print(Runner(torch.nn.Linear(1, 2), '.', log_level='ERROR').model.out_features)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True) == "2\n"


def test_only_a_module_that_exists_has_a_loader():
    assert pkgutil.find_loader("json.decoder").name == "json.decoder"
    assert pkgutil.find_loader("json.absent") is None


def test_a_config_can_inherit_from_one_of_mmdets(tmp_path):
    path = tmp_path / "mine.py"
    path.write_text('_base_ = "mmdet::faster_rcnn/faster-rcnn_r50_fpn_1x_coco.py"')
    assert load_config(path).model.type == "FasterRCNN"
    path.write_text('_base_ = "mmpose::_base_/default_runtime.py"')
    with pytest.raises(ModuleNotFoundError, match="mmpose is not installed"):
        load_config(path)
