# Table 1: bodies and heads as two classes, with the anchors of both. Paper: MR-B 54.72.
_base_ = "faster-rcnn-body_r50_fpn_crowdhuman.py"

model = dict(rpn_head=dict(anchor_generator=dict(scales=[4, 8])), roi_head=dict(bbox_head=dict(num_classes=2)))

_base_.train_dataloader.dataset.pipeline[-1] = dict(type="PackParts", parts=["body", "head"])
_base_.val_dataloader.dataset.pipeline[-1] = dict(type="PackParts", parts=["body", "head"])
_base_.test_dataloader.dataset.pipeline[-1] = dict(type="PackParts", parts=["body", "head"])
