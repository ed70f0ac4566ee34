"""Double Anchor R-CNN as MMDetection registry modules."""
