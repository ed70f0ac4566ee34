#!/usr/bin/env bash
if [ $# -lt 3 ] || [[ ! $3 =~ ^[1-9][0-9]*$ ]]; then
  echo "usage: $0 CONFIG CHECKPOINT PROCESSES [arguments of tools/test.py]" >&2
  exit 2
fi
exec bash "$(dirname "$0")/launch.sh" "$3" test "$1" "$2" --launcher pytorch "${@:4}"
