_base_ = "r50_fpn.py"

model = dict(
    type="DoubleAnchorRCNN",
    precision="auto",
    rpn_head=dict(
        type="DoubleAnchorRPNHead",
        strides=[4, 8, 16, 32, 64],
        ratios=[0.5, 1.0, 2.0],
        anchor_scales=dict(head=4, body=8),  # at the usual 8, a head under 17 px would match no anchor
    ),
    roi_head=dict(type="PairedRoIHead", bbox_head=dict(type="PairedBBoxHead", aggregation="fc")),
    train_cfg=dict(
        rcnn=dict(
            assigner=dict(type="CrossoverAssigner", pos_iou_thr=0.5, crossover_iou_thr=0.5),
            sampler=dict(type="CrossoverSampler"),
        ),
    ),
    test_cfg=dict(rcnn=dict(nms=dict(type="JointNMS", body_weight=0.8, body_iou=0.5, head_iou=0.5))),
)
