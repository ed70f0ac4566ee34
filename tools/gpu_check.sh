#!/usr/bin/env bash
# Usage: gpu_check.sh [OUT_DIR]. Runs the CUDA tests, then the benchmark without and with torch.compile.
set -euo pipefail
cd "$(dirname "$0")/.."
out=${1:-work_dirs/gpu_check}
python=${PYTHON:-.venv/bin/python}

"$python" -c 'import sys, torch; sys.exit(0 if torch.cuda.is_available() else "torch sees no GPU")'
"$python" -m pytest tests/test_cuda.py
"$python" -m mmdet_darcnn benchmark --repeats 20 --json "$out/benchmark.json"
"$python" -m mmdet_darcnn benchmark --repeats 20 --compile --no-extra-rows --json "$out/benchmark_compiled.json"
