"""Each limit is refused by a whole process that has little memory and time."""

import json
import resource
import struct
import subprocess
import sys
import zlib

import pytest


def capped():
    resource.setrlimit(resource.RLIMIT_DATA, (2**29, 2**29))
    resource.setrlimit(resource.RLIMIT_CPU, (20, 20))


def endless_line(path):
    with path.open("wb") as file:
        file.write(b'{"ID": "')
        file.truncate(2**32)  # sparse


def too_many_boxes(path):
    path.write_text(json.dumps(dict(ID="a", gtboxes=[dict(tag="person", vbox=[0, 0, 9, 9])] * 50_001)))


def too_many_pixels(path):
    path.write_text(json.dumps(dict(ID="a", gtboxes=[dict(tag="person", vbox=[0, 0, 9, 9])])))
    chunks = [b"IHDR" + struct.pack(">IIBBBBB", 60_000, 60_000, 8, 2, 0, 0, 0), b"IDAT" + zlib.compress(bytes(99))]
    framed = (struct.pack(">I", len(each) - 4) + each + struct.pack(">I", zlib.crc32(each)) for each in chunks)
    (path.parent / "Images" / "a.png").write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(framed))


@pytest.mark.parametrize(
    ("write", "message"),
    [
        (endless_line, "limit of 32,000,000 characters"),
        (too_many_boxes, "limit of 50,000"),
        (too_many_pixels, "more than 150,000,000 pixels"),
    ],
)
def test_past_a_limit_the_refusal_is_cheap(tmp_path, write, message):
    (tmp_path / "Images").mkdir()
    write(tmp_path / "annotation_train.odgt")
    command = [sys.executable, "-m", "mmdet_darcnn", "data", str(tmp_path)]
    result = subprocess.run(command, capture_output=True, text=True, preexec_fn=capped, check=False)
    assert (result.returncode, "Traceback" in result.stderr) == (1, False)
    assert message in result.stdout + result.stderr
