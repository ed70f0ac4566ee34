# The body baseline with the plus model's changes that need no heads: that model, trained with no head labels.
_base_ = "../darcnn/darcnn-plus_r18_fpn_small.py"

model = dict(
    branches=["body"],
    rpn_head=dict(anchor_scales=dict(head=None)),
    train_cfg=dict(rpn_proposal=dict(max_per_img=300)),
    test_cfg=dict(rpn=dict(max_per_img=300), rcnn=dict(nms=dict(seen_score=1, distinct_score=1))),
)

_base_.default_hooks.pop("delta_means")
_base_.train_dataloader.dataset.pipeline[1] = dict(type="LoadBodiesTwice")
