"""Using trained weights: `Detector`, `darcnn predict` and `darcnn export`."""
