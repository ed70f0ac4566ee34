"""The same as `darcnn train`."""

import sys

from mmdet_darcnn.cli.main import main

if __name__ == "__main__":
    sys.exit(main(["train", *sys.argv[1:]]))
