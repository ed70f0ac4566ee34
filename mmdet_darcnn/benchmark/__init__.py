"""`darcnn benchmark`: our detector against stock MMDetection, on this machine."""
