strides = [4, 8, 16, 32, 64]

model = dict(
    type="DoubleAnchorRCNN",
    precision="auto",
    data_preprocessor=dict(
        type="DetDataPreprocessor",
        mean=[123.675, 116.28, 103.53],
        std=[58.395, 57.12, 57.375],
        bgr_to_rgb=True,
        pad_size_divisor=32,
        non_blocking=True,
    ),
    backbone=dict(
        type="FoldedResNet",
        depth=50,
        frozen_stages=1,
        init_cfg=dict(type="Pretrained", checkpoint="hf://timm/resnet50.tv_in1k"),
    ),
    neck=dict(
        type="FPN",
        in_channels=[256, 512, 1024, 2048],
        out_channels=256,
        num_outs=5,
        conv_cfg=dict(type="FoldedConv2d"),
    ),
    rpn_head=dict(
        type="DoubleAnchorRPNHead",
        in_channels=256,
        feat_channels=256,
        strides=strides,
        ratios=[0.5, 1.0, 2.0],
        # At the usual 8, a head under 17 px would match no anchor.
        anchor_scales=dict(head=4, body=8),
    ),
    roi_head=dict(
        type="PairedRoIHead",
        bbox_roi_extractor=dict(
            type="PyramidRoIExtractor",
            roi_layer=dict(type="RoIAlign", output_size=7, sampling_ratio=2),
            out_channels=256,
            featmap_strides=strides[:4],
        ),
        bbox_head=dict(
            type="PairedBBoxHead", in_channels=256, roi_feat_size=7, fc_out_channels=1024, aggregation="fc"
        ),
    ),
    train_cfg=dict(
        rpn=dict(pos_iou_thr=0.7, neg_iou_thr=0.3, min_pos_iou=0.3, num=256, pos_fraction=0.5),
        rpn_proposal=dict(nms_pre=2000, max_per_img=2000, nms=dict(iou_threshold=0.7)),
        rcnn=dict(
            assigner=dict(type="CrossoverAssigner", pos_iou_thr=0.5, crossover_iou_thr=0.5),
            # The usual quarter would cap positives at 128, near the paper's mean of 97.
            sampler=dict(type="CrossoverSampler", num=512, pos_fraction=0.5),
        ),
    ),
    test_cfg=dict(
        rpn=dict(nms_pre=1000, max_per_img=1000, nms=dict(iou_threshold=0.7)),
        rcnn=dict(
            score_thr=0.01,
            nms=dict(type="JointNMS", body_weight=0.8, body_iou=0.5, head_iou=0.5),
            max_per_img=1000,
        ),
    ),
)
custom_hooks = [dict(type="DeltaMeansHook")]
