# What `darcnn demo` trains: a quarter-width ResNet-18, from scratch, on generated scenes of 256x192.
_base_ = "darcnn_r18_fpn_small.py"

_proposals = dict(nms_pre=100, max_per_img=100)
model = dict(
    backbone=dict(base_channels=16, frozen_stages=-1, norm_eval=False, init_cfg=None),
    neck=dict(in_channels=[16, 32, 64, 128], out_channels=32),
    rpn_head=dict(in_channels=32, feat_channels=32),
    roi_head=dict(bbox_roi_extractor=dict(out_channels=32), bbox_head=dict(in_channels=32, fc_out_channels=128)),
    train_cfg=dict(rpn=dict(sampler=dict(num=128)), rpn_proposal=_proposals, rcnn=dict(sampler=dict(num=64))),
    test_cfg=dict(rpn=_proposals),
)

_base_.train_dataloader.dataset.pipeline[2].scale = (256, 256)
_base_.val_dataloader.dataset.pipeline[1].scale = (256, 256)
_base_.test_dataloader.dataset.pipeline[1].scale = (256, 256)
train_dataloader = dict(num_workers=0)
val_dataloader = dict(num_workers=0)
test_dataloader = val_dataloader

train_cfg = dict(max_epochs=3)
optim_wrapper = dict(optimizer=dict(lr=3e-3), paramwise_cfg=None)
default_hooks = dict(logger=dict(interval=200))
