#!/usr/bin/env bash
#SBATCH --job-name=warpsmith
#SBATCH --nodes=4
#SBATCH --ntasks-per-node=1
#SBATCH --cpus-per-task=16
#SBATCH --time=24:00:00
#SBATCH --requeue
#
# One campaign on all the nodes of a job. A job that is requeued, or submitted again, resumes it.
#
#   sbatch [--gpus-per-node=1] slurm.sbatch OUT [flags for `warpsmith run`]
#
# Every node needs this environment, with the extra `dask`, and the compiler at the same path.
# Whoever can reach a Dask scheduler can run code as you: set INTERFACE to a private network's, or
# configure TLS in Dask's own settings.
set -euo pipefail
(($# >= 1)) || { echo "usage: sbatch $0 OUT [flags for warpsmith run]" >&2; exit 2; }
out=$1
shift
network=(--dashboard-address 127.0.0.1:0 --no-dashboard ${INTERFACE:+--interface "$INTERFACE"})
private=$(mktemp -d)
stop() { # The workers first, and then their scheduler.
  for job in $(jobs -p | tac); do
    kill "$job" 2> /dev/null && wait "$job" || true
  done
  rm -r "$private"
}
trap stop EXIT

dask scheduler --port 0 --scheduler-file "$private/scheduler.json" "${network[@]}" 2> "$private/log" &
until address=$(grep -os '"address": "[^"]*' "$private/scheduler.json" | cut -d '"' -f 4); do
  kill -0 $! 2> /dev/null || { cat "$private/log" >&2; exit 2; }
  sleep 1
done
# In Slurm 22.05 and 23.02, srun does not inherit --cpus-per-task, and would bind each worker to one CPU.
srun --kill-on-bad-exit=0 --cpus-per-task="$SLURM_CPUS_PER_TASK" \
  dask worker "$address" --nthreads "$SLURM_CPUS_PER_TASK" "${network[@]}" &

status=0
warpsmith run --scheduler "$address" --time "${TIME:-23h}" --out "$out" "$@" || status=$?
((status > 1)) || warpsmith report "$out"
exit "$status"
