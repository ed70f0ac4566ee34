from functools import reduce

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from mmdet_darcnn import Detector
from mmdet_darcnn.config import load_config
from mmdet_darcnn.engine import jobs
from mmdet_darcnn.errors import InputError
from mmdet_darcnn.inference.stored_model import load_model
from tests.tiny import DEMO, SHRINK, tiny_config


def edited(weights, path, edit):
    content = torch.load(weights)
    del content["optimizer"]
    edit(content["meta"])
    torch.save(content, path)
    return path


@pytest.mark.parametrize("place", ["backbone", "nms", "scope", "pipeline"])
def test_a_stored_config_runs_no_code(weights, tmp_path, place):
    mark = tmp_path / "ran"

    def edit(meta):
        call = dict(type="os.mkdir", path=str(mark))
        if place == "backbone":
            meta["model"]["backbone"] = call
        elif place == "nms":
            meta["model"]["test_cfg"]["rcnn"]["nms"] = call
        elif place == "scope":
            meta["model"]["neck"]["_scope_"] = "mmpose"
        else:
            meta["test_pipeline"].append(call)

    with pytest.raises(InputError, match="not one of ours"):
        load_model(edited(weights, tmp_path / "a.pth", edit))
    assert not mark.exists()


@pytest.mark.parametrize("disguise", [[["type", "os.mkdir"]], [{"type": "FPN", "os.mkdir": 0}], {("type", "os.mkdir")}])
def test_nor_does_one_that_dict_would_read_as_pairs(weights, tmp_path, disguise):
    with pytest.raises(InputError, match=r"not a plain value|not a file of plain"):
        load_model(edited(weights, tmp_path / "a.pth", lambda meta: meta["model"].update(rpn_head=disguise)))


def test_a_stored_config_cannot_ask_for_a_compiler_or_a_download(weights, tmp_path, photo):
    def edit(meta):
        meta["model"]["compile_trunk"] = dict(backend="no such backend")
        meta["model"]["backbone"]["init_cfg"] = dict(type="Pretrained", checkpoint=str(tmp_path / "absent"))

    assert len(Detector(edited(weights, tmp_path / "a.pth", edit), min_score=0)(photo))


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda meta: meta["model"]["roi_head"]["bbox_head"].update(fc_out_channels=10**7), "do not fit"),
        (lambda meta: meta["test_pipeline"][1].update(scale=[10**6, 10**6]), "outside 1 to 8192"),
        (lambda meta: meta["model"]["neck"].update(num_outs=10**9), "outside 1 to 8"),
        (lambda meta: meta["model"]["rpn_head"].update(ratios=[1] * 999), "short list"),
        (lambda meta: meta.update(figures=reduce(lambda inner, _: [inner, inner], range(60), [])), "more than 100,000"),
    ],
)
def test_a_stored_config_cannot_ask_for_all_memory(weights, tmp_path, edit, message):
    with pytest.raises(InputError, match=message):
        load_model(edited(weights, tmp_path / "a.pth", edit))


def places(node):
    for key, child in node.items() if isinstance(node, dict) else enumerate(node):
        yield node, key
        if isinstance(child, dict | list):
            yield from places(child)


@given(st.integers(0, 10**6), st.sampled_from([None, -1, 0, 2.5, 10**12, "x", [], {}, [1], True]))
def test_any_change_to_the_description_gives_people_or_our_error(weights, photo, tmp_path_factory, place, value):
    def edit(meta):
        used = {key: value for key, value in meta["model"].items() if key != "train_cfg"}
        every = [*places(used), *places(meta["test_pipeline"])]
        node, key = every[place % len(every)]
        (meta["model"] if node is used else node)[key] = value

    path = edited(weights, tmp_path_factory.getbasetemp() / "changed.pth", edit)
    try:
        size = Detector(path)(photo).size
    except InputError:
        return
    assert size == (128, 96)


def test_bare_weights_need_a_config(weights, tmp_path):
    torch.save(torch.load(weights)["state_dict"], tmp_path / "bare.pth")
    with pytest.raises(InputError, match="give its config too"):
        load_model(tmp_path / "bare.pth")
    assert load_model(tmp_path / "bare.pth", DEMO).scale == (256, 256)
    with pytest.raises(InputError, match="do not fit"):
        load_model(tmp_path / "bare.pth", "darcnn_r18_fpn_small")


def test_a_config_with_other_anchors_is_refused(crowd, weights, tmp_path):
    cfg = tiny_config(crowd, tmp_path, **{"model.rpn_head.anchor_scales.head": 3})
    with pytest.raises(InputError, match=r"was trained with .*anchor_scales"):
        jobs.score(cfg, weights)
    with pytest.raises(InputError, match="was trained with"):
        load_model("starter", "darcnn-plus_r18_fpn_small")


def test_a_baselines_checkpoint_is_enough_too(crowd, tmp_path, photo):
    options = SHRINK | {"work_dir": str(tmp_path), "train_cfg.iters_batch_size": None}
    jobs.train(load_config("faster-rcnn-head_r50_fpn_crowdhuman", crowd, options))
    found = Detector(tmp_path / "epoch_0_iter_1.pth", min_score=0)(photo)
    assert len(found)
    assert (torch.tensor(found.bodies).isnan().all(), torch.tensor(found.heads).isnan().any()) == (True, False)
