"""Double Anchor R-CNN for MMDetection."""

__version__ = "0.1.0"
