# What the plus configs change in the paper's model. It is not named `model`, since two bases cannot share a name.
plus = dict(
    branches=["head", "body"],
    roi_head=dict(type="CascadePairedRoIHead", soft_labels=[0.3, 0.8]),
    # The body-head branch's own pairs bring the clean bodies that crossover would, and at test time too.
    train_cfg=dict(rcnn=dict(assigner=dict(crossover_iou_thr=None, no_head_means_hidden=True))),
    test_cfg=dict(rcnn=dict(nms=dict(type="VotingJointNMS", body_weight=0.7))),
)
# The step before packing.
collage = dict(type="Collage", cells=[1, 1, 3, 4], zoom=(0.9, 1.3), max_people=8)
