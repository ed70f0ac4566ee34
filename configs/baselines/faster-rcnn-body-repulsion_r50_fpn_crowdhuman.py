# Table 1: repulsion loss. Paper: MR-B 54.64.
_base_ = "faster-rcnn-body_r50_fpn_crowdhuman.py"

model = dict(roi_head=dict(type="RepulsionRoIHead", gt_weight=0.5, box_weight=0.5, gt_sigma=0.9, box_sigma=0.1))
