# The paper's model at a size that two CPU cores can train, for any folder in CrowdHuman's layout.
_base_ = "darcnn_r50_fpn_crowdhuman.py"

_proposals = dict(nms_pre=300, max_per_img=300)
model = dict(
    backbone=dict(depth=18, init_cfg=dict(checkpoint="hf://timm/resnet18.tv_in1k")),
    neck=dict(in_channels=[64, 128, 256, 512], out_channels=128),
    rpn_head=dict(in_channels=128, feat_channels=128),
    roi_head=dict(bbox_roi_extractor=dict(out_channels=128), bbox_head=dict(in_channels=128, fc_out_channels=256)),
    train_cfg=dict(rpn_proposal=_proposals, rcnn=dict(sampler=dict(num=96))),
    test_cfg=dict(rpn=_proposals),
)

_base_.train_dataloader.dataset.pipeline[2].scale = (384, 384)
_base_.val_dataloader.dataset.pipeline[1].scale = (384, 384)
_base_.test_dataloader.dataset.pipeline[1].scale = (384, 384)
train_dataloader = dict(batch_size=4, num_workers=1)
val_dataloader = dict(num_workers=1)
test_dataloader = val_dataloader

train_cfg = dict(max_epochs=4, val_interval=4)
optim_wrapper = dict(
    optimizer=dict(_delete_=True, type="AdamW", lr=5e-4, weight_decay=0.05, fused=True),
    paramwise_cfg=dict(custom_keys=dict(backbone=dict(lr_mult=0.2))),
    clip_grad=dict(max_norm=10),
)
param_scheduler = [
    dict(type="LinearLR", start_factor=0.01, by_epoch=False, begin=0, end=100),
    dict(type="CosineAnnealingLR", by_epoch=False, eta_min=0),
]
auto_scale_lr = dict(base_batch_size=4)
