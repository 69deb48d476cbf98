#!/usr/bin/env bash
# Fuzzes each of several LLVM releases, and then tries every finding on all of them.
#
#   RELEASES="19 20 21 22" TIME=30m sweep.sh OUT [flags for `warpsmith run`]
#
# It uses llc-N if that is on PATH, and otherwise fetches the release. Run it again to resume.
# OUT/N is each release's campaign, and OUT/releases.txt says which releases have each finding.
set -euo pipefail
(($# >= 1)) || { echo "usage: $0 OUT [flags for warpsmith run]" >&2; exit 2; }
out=$1
shift
read -ra releases <<< "${RELEASES:-16 17 18 19 20 21 22}"
compilers=()
worst=0
trap 'exit 130' INT

for release in "${releases[@]}"; do
  if command -v "llc-$release" > /dev/null; then compiler=llc-$release; else compiler=llvm:$release; fi
  compilers+=(--compiler "$compiler")
  if [[ ! -e $out/$release/status ]]; then
    status=0
    warpsmith run --compiler "$compiler" --time "${TIME:-30m}" --out "$out/$release" "$@" || status=$?
    ((status < 2)) || exit "$status"
    warpsmith report "$out/$release"
    echo "$status" > "$out/$release/status"
  fi
  worst=$((worst | $(< "$out/$release/status")))
done

shopt -s nullglob
for repro in "$out"/*/*/repro.ll; do
  echo "$repro"
  warpsmith bisect "$repro" "${compilers[@]}" 2>&1 | sed 's/^/  /' || true # Its exit status is the verdict.
done > "$out/releases.txt"
echo "$out/releases.txt"
exit "$worst"
