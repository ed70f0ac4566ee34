import json
import math
import shutil

import mmengine
import pytest

from mmdet_darcnn.config import CONFIG_DIR, load_config
from mmdet_darcnn.engine import jobs
from tests.tiny import SHRINK

NAMES = sorted(path.stem for path in CONFIG_DIR.glob("[!_]*/*.py"))


def test_the_papers_recipe():
    cfg = load_config("darcnn_r50_fpn_crowdhuman")
    model = cfg.model
    assert (model.backbone.depth, model.neck.type, model.roi_head.bbox_roi_extractor.roi_layer.type) == (
        50,
        "FPN",
        "RoIAlign",
    )
    assert model.rpn_head.ratios == [0.5, 1, 2]
    assert model.train_cfg.rpn.assigner.pos_iou_thr == 0.7
    assert model.train_cfg.rcnn.assigner.pos_iou_thr == model.train_cfg.rcnn.assigner.crossover_iou_thr == 0.5
    assert model.roi_head.bbox_head.aggregation == "fc"
    assert model.test_cfg.rcnn.nms == dict(type="JointNMS", body_weight=0.8, body_iou=0.5, head_iou=0.5)
    for loader in (cfg.train_dataloader, cfg.test_dataloader):
        assert loader.dataset.body == "vbox"
        assert dict(type="Resize", scale=(1400, 800), keep_ratio=True) in loader.dataset.pipeline
    assert (cfg.optim_wrapper.optimizer.type, cfg.optim_wrapper.optimizer.lr) == ("SGD", 0.02)
    assert cfg.auto_scale_lr == dict(enable=True, base_batch_size=8 * cfg.train_dataloader.batch_size)
    assert (cfg.train_dataloader.batch_size, cfg.train_cfg.max_epochs) == (2, 40)
    assert cfg.param_scheduler[1] == dict(type="MultiStepLR", by_epoch=True, milestones=[20, 30], gamma=0.1)


def test_the_papers_coco_schedule():
    cfg = load_config("darcnn_r50_fpn_cocopersons")
    assert (cfg.train_cfg.max_iters, cfg.param_scheduler[1].milestones) == (100_000, [60_000, 80_000])


def test_the_model_zoo_lists_the_configs():
    folder = CONFIG_DIR / "darcnn"
    readme = (folder / "README.md").read_text()
    assert [name for name in NAMES if f"[{name}](" not in readme] == []
    listed = {model["Name"]: model["Config"] for model in mmengine.load(folder / "metafile.yml")["Models"]}
    assert listed == {path.stem: f"configs/darcnn/{path.name}" for path in folder.glob("*_r50_*.py")}


def test_full_bodies_may_leave_the_image():
    cfg = load_config("darcnn_r50_fpn_crowdhuman-fbox")
    assert {cfg[f"{split}_dataloader"].dataset.body for split in ("train", "val", "test")} == {"fbox"}
    assert cfg.train_dataloader.dataset.pipeline[2].clip_object_border is False


@pytest.fixture(scope="session")
def every_layout(crowd, tmp_path_factory):
    """The generated crowd, also where the COCO and CrowdPose configs look."""
    root = shutil.copytree(crowd, tmp_path_factory.mktemp("layouts") / "data")
    records = [json.loads(line) for line in (root / "annotation_val.odgt").read_text().splitlines()]
    people = [
        dict(
            image_id=index, category_id=1, bbox=each["vbox"], head_bbox=each["hbox"], iscrowd=int(each["tag"] == "mask")
        )
        for index, record in enumerate(records)
        for each in record["gtboxes"]
    ]
    images = [dict(id=index, file_name=f"{record['ID']}.jpg") for index, record in enumerate(records)]
    (root / "annotations").mkdir()
    for name in ("person_keypoints_train2017", "person_keypoints_val2017", "crowdpose_train", "crowdpose_val"):
        (root / "annotations" / f"{name}.json").write_text(json.dumps(dict(images=images, annotations=people)))
    for name in ("train2017", "val2017", "images"):
        (root / name).symlink_to("Images")
    return root


@pytest.mark.parametrize("name", NAMES)
def test_every_config_trains_and_validates(name, every_layout, tmp_path):
    options = SHRINK | {"work_dir": str(tmp_path), "train_cfg.iters_batch_size": None}
    if name.endswith("starter"):  # its collages have no `Resize`
        del options["train_dataloader.dataset.pipeline.2.scale"]
    cfg = load_config(name, every_layout, options)
    log = jobs.train(cfg).message_hub.log_scalars
    assert math.isfinite(log["train/grad_norm"].current())
    parts = {key.split("/")[1] for key in log if key.endswith("/MR") and key.count("/") == 2}
    if name.startswith("darcnn"):
        assert parts == {cfg.val_dataloader.dataset.body, "hbox", "pair"}
    elif name.startswith("plus-body"):
        assert parts == {"vbox"}
    else:
        assert parts - {"pair"} == {"body": {"vbox"}, "head": {"hbox"}, "mult": {"vbox", "hbox"}}[name[12:16]]


def test_training_and_testing_on_real_coco_annotations(test_data, tmp_path):
    options = SHRINK | {"work_dir": str(tmp_path), "train_cfg.iters_batch_size": None}
    for split in ("train", "val", "test"):
        options[f"{split}_dataloader.dataset.ann_file"] = "person_keypoints.json"
        options[f"{split}_dataloader.dataset.data_prefix.img"] = "images"
    cfg = load_config("darcnn_r50_fpn_cocopersons", test_data / "samples" / "coco", options)
    jobs.train(cfg)
    figures = jobs.score(cfg, tmp_path / "epoch_0_iter_1.pth")
    assert {"vbox/MR", "vbox/AP50", "hbox/MR"} <= set(figures)
    assert "estimated" in next(tmp_path.glob("*/*.log")).read_text()
