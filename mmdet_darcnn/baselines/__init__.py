"""What the paper's baselines add to mmdet's `FasterRCNN`."""
