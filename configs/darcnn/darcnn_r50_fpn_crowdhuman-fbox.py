# The full body in place of the visible one, as most other papers report. It may leave the image.
_base_ = "darcnn_r50_fpn_crowdhuman.py"

model = dict(rpn_head=dict(clip_boxes=False), roi_head=dict(clip_boxes=False))

_base_.train_dataloader.dataset.pipeline[2].clip_object_border = False
train_dataloader = dict(dataset=dict(body="fbox"))
val_dataloader = dict(dataset=dict(body="fbox"))
test_dataloader = val_dataloader
default_hooks = dict(checkpoint=dict(save_best="fbox/MR"))
