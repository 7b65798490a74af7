#!/bin/bash
# Every kind of night gives metrics that promtool accepts. Usage: prometheus_test.sh BUILD_FOLDER
set -euo pipefail

tracemill=$(realpath "$1/tracemill")
if ! command -v promtool >/dev/null; then
  echo "promtool is missing; it is in Debian's prometheus package"
  [ -n "${CI:-}" ] && exit 1
  exit 77
fi

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

# night LABEL EXIT_STATUS SAMPLE: records the captures in LABEL, and expects SAMPLE to be 1.
night() {
  local status=0
  "$tracemill" nightly "$1" --store store --job my-job.v2 --label "$1" --quiet || status=$?
  if [ "$status" != "$2" ] || ! grep -qF "$3} 1" store/my-job.v2.prom; then
    echo "night $1: expected status $2 and $3, got status $status and:"
    cat store/my-job.v2.prom
    exit 1
  fi
  promtool check metrics <store/my-job.v2.prom
  [ "$2" = 1 ] || diff -I capture_age_seconds store/my-job.v2.prom "store/my-job.v2/$1/metrics.prom"
}

synth() { "$tracemill" synth --layers 1 --steps 3 --quiet "$@"; }

synth first --ranks 2
night first 0 'verdict="baseline"'
synth slow --ranks 2 --fault slow_compute:ranks=all,factor=1.5
night slow 4 'verdict="slower"'
synth larger --ranks 4
night larger 0 'verdict="not_comparable"'
mkdir empty
night empty 1 'status="failed"'
