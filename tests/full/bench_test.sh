#!/bin/bash
# Checks that every scenario of bench/compare still runs. It judges no timing.
set -euo pipefail

binary=$1/tracemill
compare=$(dirname "$0")/../../bench/compare
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

expect_row() {
  grep -qF -- "$1" "$scratch/table.md" && return
  echo "no '$1' in:" >&2
  cat "$scratch/table.md" >&2
  exit 1
}

"$binary" synth "$scratch/captures" --ranks 2 --quiet
"$compare" --binary "$binary" --smoke --repeat-capture "$scratch/captures" \
  --peer 'ls {input}' >"$scratch/table.md"
for scenario in four-ranks real torch raw database threads events ranks rank-memory \
  huge-timeline thousand-ranks analysed merge huge-merge rerun; do
  expect_row "| $scenario |"
done
expect_row 'ls {input}'

if "$compare" --binary "$binary" --smoke --only four-ranks --peer false \
  >"$scratch/table.md" 2>/dev/null; then
  echo "a failing command was timed as if it had worked" >&2
  exit 1
fi
expect_row 'a command failed'
