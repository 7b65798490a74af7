#!/usr/bin/env bash
# Drives the report and the nightly index in headless browsers. Usage: report_test.sh BUILD_FOLDER
set -euo pipefail

tracemill=$(realpath "$1/tracemill")
for program in chromium firefox-esr npm; do
  command -v "$program" >/dev/null && continue
  echo "$program is missing; it is a Debian package"
  [ -n "${CI:-}" ] && exit 1
  exit 77
done

# shellcheck source=tools/web/install.sh
source "$(dirname "$0")/../../tools/web/install.sh"
TRACEMILL=$tracemill node --test tests/full/*_test.mjs
