"""Repairs that let mmdet 3.3, mmengine 0.10 and mmcv-lite 2.1 run on today's Python and torch, each with its reason.

Nothing here changes an installed file.
"""
