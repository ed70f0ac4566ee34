"""The same as `darcnn test`."""

import sys

from mmdet_darcnn.cli.main import main

if __name__ == "__main__":
    sys.exit(main(["test", *sys.argv[1:]]))
