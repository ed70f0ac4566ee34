import cv2
import numpy as np
import pytest
from mmdet.apis import DetInferencer, inference_detector, init_detector
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from mmdet_darcnn import Detector
from mmdet_darcnn.drawing import draw_pairs
from mmdet_darcnn.engine import jobs
from mmdet_darcnn.errors import InputError
from tests.tiny import tiny_config


def test_mmdets_inferencer_gives_and_draws_the_pairs(crowd, weights, photo, tmp_path):
    inferencer = DetInferencer(tiny_config(crowd, tmp_path), str(weights), device="cpu", show_progress=False)
    result = inferencer(str(photo), return_vis=True, return_datasamples=True, pred_score_thr=0)
    expected = Detector(weights, min_score=0)(photo)
    np.testing.assert_array_equal(result["predictions"][0].pred_instances.head_bboxes, expected.heads)
    drawn = draw_pairs(cv2.imread(str(photo))[..., ::-1], expected.bodies, expected.heads, expected.scores)
    np.testing.assert_array_equal(result["visualization"][0], drawn)


def test_the_visualization_hook_sends_pairs_to_tensorboard(crowd, weights, photo, tmp_path):
    options = {
        "visualizer.vis_backends": [dict(type="TensorboardVisBackend")],
        "default_hooks.visualization": dict(draw=True, interval=4, score_thr=0),
        "train_cfg.max_iters": 4,
        "load_from": str(weights),
    }
    jobs.train(tiny_config(crowd, tmp_path, **options)).visualizer.close()
    events = EventAccumulator(str(next(tmp_path.glob("*/vis_data")))).Reload()
    shown = cv2.imdecode(np.frombuffer(events.Images("val_img")[0].encoded_image_string, np.uint8), cv2.IMREAD_COLOR)
    found = Detector(tmp_path / "epoch_1.pth", min_score=0)(photo)
    drawn = draw_pairs(cv2.imread(str(photo))[..., ::-1], found.bodies, found.heads, found.scores)
    np.testing.assert_array_equal(np.hsplit(shown, 2)[1][..., ::-1], drawn)  # the truth is on the left


def test_weights_that_mmdet_loads_with_a_warning_cannot_predict(crowd, weights, photo, tmp_path):
    cfg = tiny_config(crowd, tmp_path, **{"model.roi_head.bbox_head.aggregation": "none"})
    with pytest.raises(InputError, match=r"scorers\.0\.weight is"):
        inference_detector(init_detector(cfg, str(weights), device="cpu"), str(photo))
