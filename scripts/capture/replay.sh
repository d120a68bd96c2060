#!/usr/bin/env bash
# Replays every launch that record.sh left in DIR, and ports each program's matrix kernel.
set -uo pipefail
out=${1:?usage: replay.sh DIR}
here=$(cd "$(dirname "$0")" && pwd)
ports=$(mktemp -d)
trap 'rm -r "$ports"' EXIT
failures=0

splice() {
  node "$here/../../dist/cli/main.js" "$@"
}

for launch in "$out"/*/*/; do
  echo "== $launch"
  result=$(splice run "$launch/kernel.ptx" --launch "$launch" --numerics sm_90)
  echo "$result"
  # Approximate instructions need not give the card's bits.
  grep -q -e '^identical to expected/' -e '^A card may give other bits' <<<"$result" ||
    failures=$((failures + 1))
done

for launch in "$out"/runtime/0002-* "$out"/cupy/*-tile_product "$out"/triton/*-matmul; do
  echo "== port of $launch"
  splice port "$ports/$(basename "$launch")" --corpus "$launch/kernel.ptx" --launch "$launch" ||
    failures=$((failures + 1))
done
echo "$failures failed"
exit $((failures > 0))
