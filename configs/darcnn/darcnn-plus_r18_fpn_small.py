# The plus model at the small recipe, with as many proposals in all.
_base_ = ["darcnn_r18_fpn_small.py", "../_base_/models/plus.py"]

model = _base_.pop("plus")
model.train_cfg.rpn_proposal = dict(max_per_img=150)
model.test_cfg.rpn = dict(max_per_img=150)

_base_.train_dataloader.dataset.pipeline.insert(-1, _base_.pop("collage"))
