# shellcheck shell=bash
# Sourcing this moves to the repository's root, and installs the locked npm packages if need be.

# shellcheck source=tools/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../common.sh"

if ! cmp -s tools/web/package-lock.json tools/web/node_modules/installed-lock.json; then
  (cd tools/web && npm ci --no-audit --no-fund --ignore-scripts --loglevel=error)
  cp tools/web/package-lock.json tools/web/node_modules/installed-lock.json
fi
