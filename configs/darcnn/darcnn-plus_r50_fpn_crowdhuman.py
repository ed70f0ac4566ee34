# Not in the paper: proposals from both branches, a second paired stage, suppression by vote, and collages.
_base_ = ["darcnn_r50_fpn_crowdhuman.py", "../_base_/models/plus.py"]

model = _base_.pop("plus")
model.train_cfg.rpn_proposal = dict(max_per_img=1000)  # of each branch
model.test_cfg.rpn = dict(max_per_img=500)

_base_.train_dataloader.dataset.pipeline.insert(-1, _base_.pop("collage"))
