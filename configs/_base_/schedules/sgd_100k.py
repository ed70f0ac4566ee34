# The steps are those of 16 images a batch, and are scaled to the real batch size.
_base_ = "sgd_40e.py"

train_cfg = dict(max_epochs=None, max_iters=100_000, iters_batch_size=16)
param_scheduler = [
    _base_.param_scheduler[0],
    dict(type="MultiStepLR", by_epoch=False, milestones=[60_000, 80_000], gamma=0.1),
]
