# Table 1: the baseline for heads, with the head branch's anchors. Paper: MR-H 50.34.
_base_ = "faster-rcnn-body_r50_fpn_crowdhuman.py"

model = dict(rpn_head=dict(anchor_generator=dict(scales=[4])))

_base_.train_dataloader.dataset.pipeline[-1] = dict(type="PackParts", parts=["head"])
_base_.val_dataloader.dataset.pipeline[-1] = dict(type="PackParts", parts=["head"])
_base_.test_dataloader.dataset.pipeline[-1] = dict(type="PackParts", parts=["head"])
default_hooks = dict(checkpoint=dict(save_best="hbox/MR"))
