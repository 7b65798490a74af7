# shellcheck shell=bash
# Shared by the scripts in tools/ and .ci/. Sourcing it moves to the repository's root.

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# install_packages LIST...: installs those Debian packages in the list files that are missing.
install_packages() {
  local package missing=() as_root=()
  while read -r package; do
    # A program that is on PATH already may come from elsewhere, and clash with Debian's.
    if [[ $package =~ ^(nodejs|npm)$ ]] && command -v npm >/dev/null; then continue; fi
    dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' ||
      missing+=("$package")
  done < <(grep -hv '^\s*\(#\|$\)' "$@" | sort -u)
  ((${#missing[@]})) || return 0

  echo "Installing ${missing[*]}"
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  # RUNLEVEL=1 keeps daemons that come with test tools from being started.
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive RUNLEVEL=1 \
    apt-get install -qq -y --no-install-recommends "${missing[@]}" >/dev/null
}

# configure FOLDER [CMAKE_ARGUMENT...]
configure() {
  local folder=$1 generator=()
  shift
  [[ -f $folder/CMakeCache.txt ]] || generator=(-G Ninja)
  cmake -S . -B "$folder" "${generator[@]}" --log-level=WARNING "$@"
}

# build FOLDER [CMAKE_BUILD_ARGUMENT...]
build() {
  cmake --build "$@" --parallel "$(nproc)"
}

# Lets ccache reuse objects from a checkout in another folder.
export CCACHE_BASEDIR=$PWD CCACHE_NOHASHDIR=1
