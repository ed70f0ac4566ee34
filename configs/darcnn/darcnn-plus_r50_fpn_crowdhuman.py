# Not in the paper: proposals from both branches, a second paired stage, and suppression by vote.
_base_ = "darcnn_r50_fpn_crowdhuman.py"

model = dict(
    branches=["head", "body"],
    roi_head=dict(type="CascadePairedRoIHead", soft_labels=[0.3, 0.8]),
    # The body-head branch's own pairs bring the clean bodies that crossover would, and at test time too.
    train_cfg=dict(
        rpn_proposal=dict(max_per_img=1000),
        rcnn=dict(assigner=dict(crossover_iou_thr=None, no_head_means_hidden=True)),
    ),
    test_cfg=dict(
        rpn=dict(max_per_img=500), rcnn=dict(nms=dict(type="VotingJointNMS", body_weight=0.7))
    ),  # of each branch
)
