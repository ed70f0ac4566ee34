# mmdet's Faster R-CNN with Double Anchor R-CNN's anchors, sampling, box loss, ignore rule and precision.
_base_ = "r50_fpn.py"

_proposals = dict(nms=dict(type="nms"), min_bbox_size=0)
model = dict(
    type="FasterRCNN",
    backbone=dict(precision="auto"),
    rpn_head=dict(
        type="MixedPrecisionRPNHead",
        anchor_generator=dict(type="AnchorGenerator", scales=[8], ratios=[0.5, 1.0, 2.0], strides=[4, 8, 16, 32, 64]),
        loss_bbox=dict(type="SmoothL1Loss", beta=1 / 9),
    ),
    roi_head=dict(
        type="StandardRoIHead",
        bbox_head=dict(type="MixedPrecisionBBoxHead", num_classes=1, loss_bbox=dict(type="SmoothL1Loss", beta=1.0)),
    ),
    train_cfg=dict(
        rpn=dict(
            assigner=dict(type="ChunkedIoUAssigner"),
            sampler=dict(type="RandomSampler", add_gt_as_proposals=False),
            allowed_border=-1,
            pos_weight=-1,
        ),
        rpn_proposal=_proposals,
        rcnn=dict(
            assigner=dict(
                type="ChunkedIoUAssigner",
                pos_iou_thr=0.5,
                neg_iou_thr=0.5,
                match_low_quality=False,
                ignore_iof_thr=0.5,
            ),
            sampler=dict(type="RandomSampler"),
            pos_weight=-1,
        ),
    ),
    test_cfg=dict(rpn=_proposals, rcnn=dict(nms=dict(type="nms", iou_threshold=0.5))),
)
