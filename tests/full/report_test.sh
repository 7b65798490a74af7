#!/usr/bin/env bash
# Drives report.html in headless Chromium. Usage: report_test.sh BUILD_FOLDER
set -euo pipefail

tracemill=$(realpath "$1/tracemill")
if ! command -v chromium >/dev/null || ! command -v npm >/dev/null; then
  echo "chromium or npm is missing; both are Debian packages"
  [ -n "${CI:-}" ] && exit 1
  exit 77
fi

# shellcheck source=tools/web/install.sh
source "$(dirname "$0")/../../tools/web/install.sh"
TRACEMILL=$tracemill CHROMIUM=$(command -v chromium) node --test tests/full/{report,index}_test.mjs
