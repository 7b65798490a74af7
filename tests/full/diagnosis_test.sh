#!/bin/bash
# The quick evaluations, and the verdict on a real job where its captures are beside the repository.
set -euo pipefail

root=$(cd "$(dirname "$0")/../.." && pwd)
tracemill=$1/tracemill
real_job=$root/../shared/cases/real-qwen3-4rank/input

"$root/tools/evaluate" --quick --tracemill "$tracemill"
"$root/tools/evaluate" --advice --quick --tracemill "$tracemill"

if [ ! -d "$real_job" ]; then
  echo "The real job is not here, so only simulated ones were checked."
  exit 77
fi
out=$(mktemp -d)
trap 'rm -rf "$out"' EXIT
"$tracemill" run "$real_job" -o "$out" -p cluster
python3 - "$out/summary.json" <<'PYTHON'
import json
import sys

with open(sys.argv[1], encoding="utf-8") as file:
    summary = json.load(file)
# Its last stage is heavy, but with one micro-batch, moving that work would save nothing.
found = (summary["assessment"]["state"], summary["findings"],
         [entry["ranks"] for entry in summary["opportunities"] if entry["kind"] == "memory_bound"][:1])
if found != ("inefficient", [], [[2, 3]]):
    sys.exit(f"expected no findings, and unfused kernels on ranks 2 and 3, but found {found}")
PYTHON
