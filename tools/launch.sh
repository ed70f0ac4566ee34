#!/usr/bin/env bash
# Usage: launch.sh PROCESSES COMMAND [args]. Runs `darcnn COMMAND` in PROCESSES processes on this machine.
# For several machines set NNODES, NODE_RANK, MASTER_ADDR and PORT on each.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)

# PYTHON, else the active environment, else the one that `make` built.
if [ -z "${PYTHON:-}" ]; then
  PYTHON=python3
  if [ -x "$root/.venv/bin/python" ] && ! python3 -c \
    'import importlib.util as u, sys; sys.exit(u.find_spec("mmdet") is None)' 2>/dev/null; then
    PYTHON=$root/.venv/bin/python
  fi
fi

if [ "${NNODES:-1}" = 1 ] && [ -z "${PORT:-}" ]; then
  meeting=(--nnodes=1 --rdzv-backend=c10d --rdzv-endpoint=127.0.0.1:0 --local-addr=127.0.0.1) # any free port
else
  meeting=(--nnodes="${NNODES:-1}" --node-rank="${NODE_RANK:-0}"
    --master-addr="${MASTER_ADDR:-127.0.0.1}" --master-port="${PORT:-29500}")
fi

export PYTHONPATH="$root${PYTHONPATH:+:$PYTHONPATH}"
exec "$PYTHON" -m torch.distributed.run "${meeting[@]}" --nproc-per-node="$1" \
  -m -- mmdet_darcnn "${@:2}"
