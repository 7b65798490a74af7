#!/bin/bash
# A read-only or group-writable input tree gives the same results as one's own, and a folder that
# cannot be read is named. Permissions do not stop root, so root runs the program as another user.
set -euo pipefail

scratch=$(mktemp -d)
trap 'chmod -R u+rwX "$scratch"; rm -rf "$scratch"' EXIT
cp "$1/tracemill" "$scratch"
cd "$scratch"
chmod 777 . tracemill
stranger=()
((EUID != 0)) || stranger=(setpriv --reuid=65534 --regid=65534 --clear-groups)

./tracemill synth job --ranks 2 --quiet
./tracemill run job -o own --quiet

for mode in a+rX,a-w a+rX,g+w; do
  chmod -R "$mode" job
  "${stranger[@]}" ./tracemill run job -o "out_$mode" --quiet
  diff -r --exclude=.tracemill own "out_$mode"
done

chmod 0 job/*/FRAMEWORK
status=0
"${stranger[@]}" ./tracemill run job -o partial --quiet 2>messages || status=$?
cat messages
((status == 3))
grep -q 'FRAMEWORK.*Permission denied' messages
