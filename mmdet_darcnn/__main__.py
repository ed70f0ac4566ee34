"""`python -m mmdet_darcnn` is `darcnn`."""

import sys

from mmdet_darcnn.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
