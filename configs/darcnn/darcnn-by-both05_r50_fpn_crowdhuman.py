# Table 2: sample by both, at 0.5. Paper: MR-B 72.09, MR-H 53.33.
_base_ = "darcnn-by-head_r50_fpn_crowdhuman.py"

model = dict(train_cfg=dict(rcnn=dict(assigner=dict(pair_body_iou_thr=0.5))))
