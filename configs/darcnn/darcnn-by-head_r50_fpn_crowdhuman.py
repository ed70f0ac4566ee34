# Table 2: sample by head, with no crossover. Paper: MR-B 79.52, MR-H 48.35.
_base_ = "darcnn-pair-label_r50_fpn_crowdhuman.py"

model = dict(train_cfg=dict(rcnn=dict(assigner=dict(crossover_iou_thr=None))))
