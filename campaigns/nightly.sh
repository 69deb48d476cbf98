#!/usr/bin/env bash
# Updates and builds an LLVM checkout, and fuzzes it. Exits 1 if there is a finding that no earlier night had.
#
#   nightly.sh CHECKOUT OUT [flags for `warpsmith run`]
#
# cron does not inherit your PATH, so a crontab must name the folder that has `warpsmith`:
#
#   0 1 * * *  PATH=$HOME/venv/bin:$PATH TIME=6h /path/to/nightly.sh ~/llvm-project ~/nightly
#
# Each revision gets OUT/REVISION, with a report.html. Its findings then join OUT/known.toml, so the next
# night steers around them, and says which are fixed.
set -euo pipefail
(($# >= 2)) || { echo "usage: $0 CHECKOUT OUT [flags for warpsmith run]" >&2; exit 2; }
command -v warpsmith > /dev/null || { echo "$0: warpsmith is not on PATH" >&2; exit 2; }
checkout=$1 out=$2
shift 2
build=${BUILD:-$out/build}
known=$out/known.toml
trap 'exit 2' ERR # Exit status 1 is for findings.

mkdir -p "$out"
[[ -e $known ]] || echo "format = 2" > "$known"
[[ ${PULL:-yes} == no ]] || git -C "$checkout" pull --ff-only --quiet
cmake -S "$checkout/llvm" -B "$build" -DCMAKE_BUILD_TYPE=Release -DLLVM_ENABLE_ASSERTIONS=ON \
  -DLLVM_TARGETS_TO_BUILD="${TARGETS:-NVPTX;AMDGPU;SPIRV}" > "$out/build.log"
cmake --build "$build" --parallel "$(nproc)" --target llc opt >> "$out/build.log"

night=$out/$(git -C "$checkout" rev-parse --short=12 HEAD)
status=0
warpsmith run --compiler "$build" --time "${TIME:-6h}" --known "$known" --out "$night" "$@" || status=$?
((status < 2)) || exit "$status"
warpsmith report "$night"
for finding in "$night"/*/patterns.json; do
  folder=$(dirname "$finding")
  if [[ -e $finding && ! -e $out/$(basename "$folder").ll ]]; then
    warpsmith promote "$folder" --known "$known"
  fi
done
exit "$status"
