"""Plain tensor functions: no registries, no mmdet. Boxes are corners (x1, y1, x2, y2) in fp32."""
