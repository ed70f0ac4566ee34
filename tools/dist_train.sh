#!/usr/bin/env bash
if [ $# -lt 2 ] || [[ ! $2 =~ ^[1-9][0-9]*$ ]]; then
  echo "usage: $0 CONFIG PROCESSES [arguments of tools/train.py]" >&2
  exit 2
fi
exec bash "$(dirname "$0")/launch.sh" "$2" train "$1" --launcher pytorch "${@:3}"
