"""Training and testing on mmengine: the runner, its loop, hooks and metric."""
