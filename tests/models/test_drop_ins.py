"""Our RoI extractor and assigner inside mmdet's own Faster R-CNN config."""

import pytest
import torch
from mmengine.structures import InstanceData
from torch.testing import assert_close

from mmdet_darcnn.benchmark.contender import _config
from mmdet_darcnn.benchmark.settings import Settings
from mmdet_darcnn.models.assigner import ChunkedIoUAssigner
from mmdet_darcnn.models.roi_extractor import PyramidRoIExtractor
from tests.tiny import SHRINK, build, losses_of, tiny_batch


def test_stock_faster_rcnn_gives_the_same_losses_gradients_and_boxes():
    cfg = _config("stock", Settings())
    cfg.merge_from_dict({key: value for key, value in SHRINK.items() if key.startswith("model.")})
    cfg.model.roi_head.bbox_roi_extractor.roi_layer.sampling_ratio = 2
    stock = build(cfg.model)
    cfg.model.roi_head.bbox_roi_extractor.type = "PyramidRoIExtractor"
    cfg.model.train_cfg.rpn.assigner.type = cfg.model.train_cfg.rcnn.assigner.type = "ChunkedIoUAssigner"
    results = []
    for model in (stock, build(cfg.model)):
        total, parts = model.parse_losses(losses_of(model, tiny_batch(size=(320, 256))))
        total.backward()
        with torch.no_grad():
            model.eval()
            boxes = model.test_step(tiny_batch(size=(320, 256)))[0].pred_instances.bboxes
        results.append((dict(parts), [p.grad for p in model.neck.parameters()], boxes))
    assert len(boxes)
    assert_close(*results, atol=1e-3, rtol=1e-3)


def test_ignore_regions_spare_positives():
    boxes = torch.tensor([[0.0, 0, 10, 10], [20, 20, 30, 30], [80, 80, 90, 90]])
    result = ChunkedIoUAssigner(pos_iou_thr=0.5, neg_iou_thr=0.5, min_pos_iou=0.5, ignore_iof_thr=0.5).assign(
        InstanceData(priors=boxes),
        InstanceData(bboxes=boxes[:1], labels=torch.tensor([4])),
        InstanceData(bboxes=torch.tensor([[0.0, 0, 50, 50]])),
    )
    assert result.gt_inds.tolist() == [1, -1, 0]
    assert result.labels.tolist() == [4, -1, -1]


@pytest.mark.parametrize(("finest_scale", "levels"), [(56, [0, 0, 1, 2]), (14, [0, 2, 2, 2])])
def test_each_box_is_pooled_from_the_level_of_its_size(finest_scale, levels):
    layer = dict(type="RoIAlign", output_size=1, sampling_ratio=1)
    extractor = PyramidRoIExtractor(
        roi_layer=layer, out_channels=1, featmap_strides=[4, 8, 16], finest_scale=finest_scale
    )
    maps = [torch.full((1, 1, 200, 200), float(level)) for level in range(3)]
    rois = torch.tensor([[0.0, 0, 0, side, side] for side in (10, 111, 112, 700)])
    assert extractor(maps, rois).flatten().tolist() == pytest.approx(levels)


def test_adaptive_sampling_is_refused():
    with pytest.raises(ValueError, match="sampling_ratio >= 1"):
        PyramidRoIExtractor(
            roi_layer=dict(type="RoIAlign", output_size=7, sampling_ratio=0), out_channels=1, featmap_strides=[4]
        )
