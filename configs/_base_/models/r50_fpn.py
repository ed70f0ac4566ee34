# What Double Anchor R-CNN and its baselines share.
model = dict(
    data_preprocessor=dict(
        type="SyncFreePreprocessor",
        mean=[123.675, 116.28, 103.53],
        std=[58.395, 57.12, 57.375],
        bgr_to_rgb=True,
        pad_size_divisor=32,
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
    rpn_head=dict(in_channels=256, feat_channels=256),
    roi_head=dict(
        bbox_roi_extractor=dict(
            type="PyramidRoIExtractor",
            roi_layer=dict(type="RoIAlign", output_size=7, sampling_ratio=2),
            out_channels=256,
            featmap_strides=[4, 8, 16, 32],
        ),
        bbox_head=dict(in_channels=256, roi_feat_size=7, fc_out_channels=1024),
    ),
    train_cfg=dict(
        rpn=dict(
            assigner=dict(pos_iou_thr=0.7, neg_iou_thr=0.3, min_pos_iou=0.3), sampler=dict(num=256, pos_fraction=0.5)
        ),
        rpn_proposal=dict(nms_pre=2000, max_per_img=2000, nms=dict(iou_threshold=0.7)),
        # The usual quarter would cap positives at 128, near the paper's mean of 97.
        rcnn=dict(sampler=dict(num=512, pos_fraction=0.5)),
    ),
    test_cfg=dict(
        rpn=dict(nms_pre=1000, max_per_img=1000, nms=dict(iou_threshold=0.7)),
        rcnn=dict(score_thr=0.01, max_per_img=1000),
    ),
)
