# Not in the paper: crossover with the head's label for the whole pair, one step from "sample by head".
_base_ = "darcnn-no-agg_r50_fpn_crowdhuman.py"

model = dict(train_cfg=dict(rcnn=dict(assigner=dict(pair_body_iou_thr=0.0))))
