#!/bin/bash
# What only a shell can set up: limits, a full disk behind standard output, and the examples.
set -euo pipefail

root=$(cd "$(dirname "$0")/../.." && pwd)
build=$(cd "$1" && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
mkdir bin
PATH=$scratch/bin:$build:$PATH

fail() {
  echo "$1" >&2
  cat said >&2
  exit 1
}

tracemill synth job --ranks 2 --layers 1 --steps 2 >said

for command in --version stages "run job -o out -p cluster"; do
  status=0
  # shellcheck disable=SC2086
  tracemill $command >/dev/full 2>said || status=$?
  if ((status != 1)) || ! grep -q "cannot write" said; then
    fail "$command ended with $status on a full standard output"
  fi
done

for limit in 4 5 6 8 10 12 14 16; do
  # A test runner's own descriptors can leave none to load the program with.
  (ulimit -n "$limit" && exec tracemill --version) &>said || continue
  if (ulimit -n "$limit" && exec tracemill run job -o "few$limit") &>said; then continue; fi
  if ! grep -q "Too many open files" said || grep -q "no captures found" said; then
    fail "the cause is not named with $limit descriptors"
  fi
  cat said >>refusals
done
grep -q "ulimit -n" refusals || fail "no advice on descriptors"

# The analysis must go to the cluster that took the training job.
cat >bin/sbatch <<'SBATCH'
#!/bin/sh
echo "$*" >>said
echo "4711;dawn"
SBATCH
chmod +x bin/sbatch
: >said
"$root/configs/examples/analyse-after-training.sh" train.sh job queued >/dev/null
[[ $(grep -c -e --clusters=dawn said) == 2 ]] || fail "a job went to another cluster"

grep -Eq '^PATH=(.*:)?/usr/local/bin(:|$)' "$root/configs/examples/nightly.crontab" ||
  fail "cron would not find a program in /usr/local/bin"

# Whatever is installed must have been built by the demo.
sed -n 's/^ *file(INSTALL .* TYPE \(EXECUTABLE\|SHARED_LIBRARY\) FILES ".*\/\(.*\)")$/\2/p' \
  "$build/cmake_install.cmake" | sed 's/^lib\(.*\)\.so$/\1/' >said
[[ -s said ]] || fail "found nothing that is installed"
while read -r target; do
  grep -e '^build build --target' "$root/tools/demo" | grep -qw "$target" ||
    fail "tools/demo does not build $target"
done <said
