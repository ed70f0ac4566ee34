# The plus model at the small recipe, with as many proposals in all.
_base_ = "darcnn_r18_fpn_small.py"

model = dict(
    branches=["head", "body"],
    roi_head=dict(type="CascadePairedRoIHead", soft_labels=[0.3, 0.8]),
    train_cfg=dict(
        rpn_proposal=dict(max_per_img=150),
        rcnn=dict(assigner=dict(crossover_iou_thr=None, no_head_means_hidden=True)),
    ),
    test_cfg=dict(rpn=dict(max_per_img=150), rcnn=dict(nms=dict(type="VotingJointNMS", body_weight=0.7))),
)
