#!/usr/bin/env bash
# Captures the programs of this folder into DIR, on a machine with an NVIDIA card, nvcc, CuPy,
# PyTorch and Triton. Each must print and return the same with the capture as without it.
# replay.sh then checks the captures, on any machine.
set -uo pipefail
out=${1:?usage: record.sh DIR}
here=$(cd "$(dirname "$0")" && pwd)
build=$(mktemp -d)
trap 'rm -r "$build"' EXIT
failures=0

# record NAME [OPTION...] -- COMMAND...
record() {
  local name=$1 options=() plain captured
  shift
  while [[ $1 != -- ]]; do
    options+=("$1")
    shift
  done
  shift
  echo "== $name"
  plain=$("$@"; echo "status $?")
  captured=$(node "$here/../../dist/cli/main.js" capture --out "$out/$name" "${options[@]}" -- "$@"
    echo "status $?")
  echo "$captured"
  if [[ $plain != "$captured" ]]; then
    echo "FAILED: without the capture it gave $plain"
    failures=$((failures + 1))
  fi
}

compile() {
  nvcc -std=c++17 -arch=native -gencode arch=compute_80,code=compute_80 "$here/runtime.cu" -lcuda "$@"
}
compile -o "$build/static" || exit
compile -o "$build/per-thread" -cudart shared -default-stream per-thread || exit

record runtime -- "$build/static"
record per-thread --per-kernel 1 -- "$build/per-thread"
record threads --limit 12 -- "$build/static" threads
record fork --limit 24 -- "$build/static" fork
record crash --limit 1000 -- "$build/static" crash
record many --limit 1 -- "$build/static" many
record waiting --wait 1 -- "$build/static" waiting
record cupy -- python3 "$here/with-cupy.py"
record triton -- python3 "$here/with-triton.py"
exit $((failures > 0))
