# The second of the two trainings that made the starter weights. docs/starter.md has both commands.
_base_ = "darcnn-plus_r18_fpn_small.py"

model = dict(
    rpn_head=dict(anchor_scales=dict(head=3)),  # so that a head of 8 px has an anchor
    train_cfg=dict(rpn_proposal=dict(max_per_img=200), rcnn=dict(sampler=dict(num=128))),
    test_cfg=dict(rpn=dict(nms_pre=1000, max_per_img=500)),
)

_base_.train_dataloader.dataset.pipeline = [
    dict(type="LoadImageFromFile"),
    dict(type="LoadPairs"),
    dict(type="RandomFlip", prob=0.5),
    dict(type="Collage", size=(384, 384), cells=[1, 1, 1, 3, 4, 6, 12], zoom=(0.8, 1.15)),
    dict(type="YOLOXHSVRandomAug"),
    dict(type="PackPairs"),
]
train_dataloader = dict(batch_sampler=None)
zoom_to = 1536  # `Detector` takes a second, closer look, at up to this size

train_cfg = dict(max_epochs=9, val_interval=9)
