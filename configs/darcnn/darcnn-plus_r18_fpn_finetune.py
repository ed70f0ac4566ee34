# Fine-tunes the starter weights on your own data, at up to 800 px.
_base_ = "darcnn-plus_r18_fpn_small.py"

load_from = "starter"
model = dict(
    rpn_head=dict(anchor_scales=dict(head=3)),
    train_cfg=dict(rpn_proposal=dict(nms_pre=1000, max_per_img=500), rcnn=dict(sampler=dict(num=256))),
    test_cfg=dict(rpn=dict(nms_pre=1000, max_per_img=500)),
)

_base_.train_dataloader.dataset.pipeline.pop(-2)  # the collage: a fine-tuning should learn its own scenes' scales
_base_.train_dataloader.dataset.pipeline[2].scale = (800, 800)
_base_.val_dataloader.dataset.pipeline[1].scale = (800, 800)
_base_.test_dataloader.dataset.pipeline[1].scale = (800, 800)
train_dataloader = dict(batch_size=2)

train_cfg = dict(val_interval=1)
optim_wrapper = dict(optimizer=dict(lr=2e-4))
