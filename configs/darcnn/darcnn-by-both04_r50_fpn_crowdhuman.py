# Table 2: sample by both, at 0.4. Paper: MR-B 73.37, MR-H 51.05.
_base_ = "darcnn-by-head_r50_fpn_crowdhuman.py"

model = dict(train_cfg=dict(rcnn=dict(assigner=dict(pair_body_iou_thr=0.4))))
