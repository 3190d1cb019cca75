"""The script that drains a node whose GPU has failed. It is both Slurm's health check and a prolog."""

from __future__ import annotations

import shlex

from ....module_utils._slurm._slurm import GPU_FAULT

# Only a prolog's failure means something to Slurm: it puts the job back in the queue. A drained node keeps its reason.
_BODY = r"""
[ -z "$SLURM_JOB_ID" ] || [ -n "$SLURM_JOB_GPUS" ] || exit 0
command -v nvidia-smi >/dev/null || exit 0
set -- $(sinfo --all --noheader --Node --nodes="$SLURMD_NODENAME" --format='%T %G' 2>/dev/null)
wanted=$(echo "$2" | sed -n 's/^gpu:\([^:,(]*:\)\{0,1\}\([0-9][0-9]*\).*/\2/p')
[ -n "$wanted" ] || exit 0

query=--query-gpu=index,ecc.errors.uncorrected.volatile.total
said=$(timeout --kill-after=5 45 nvidia-smi $query --format=csv,noheader 2>&1)
status=$?
found=$(echo "$said" | grep -c '^[0-9]')
if [ $status = 124 ] || [ $status = 137 ]; then
  fault="nvidia-smi hangs"
elif [ $status != 0 ]; then
  fault=$(echo "$said" | grep -v '^[0-9]' | grep . || echo "nvidia-smi exits with $status")
elif [ "$found" -lt "$wanted" ]; then
  fault="only $found of $wanted GPUs answer"
else
  fault=$(echo "$said" | sed -n \
    -e 's/^\([0-9]*\), \([1-9][0-9]*\)$/GPU \1 has \2 uncorrected ECC errors/p' \
    -e 's/^\([0-9]*\), \[\(GPU [^]]*\|Unknown Error\)\]$/GPU \1: \2/p')
fi
[ -n "$fault" ] || exit 0
fault=$(echo "$fault" | head -n 1 | cut -c 1-200)
case $1 in
  drain*) ;;
  *) scontrol update NodeName="$SLURMD_NODENAME" State=DRAIN Reason="$REASON $fault" ;;
esac
[ -z "$SLURM_JOB_ID" ]
"""


def script(driver_dir: str) -> str:
    """Slurm gives its scripts no PATH."""
    env = {"PATH": "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", "REASON": GPU_FAULT}
    if driver_dir:
        env.update(PATH=f"{driver_dir}/bin:{env['PATH']}", LD_LIBRARY_PATH=f"{driver_dir}/lib64")
    return "\n".join(["#!/bin/sh", *(f"export {key}={shlex.quote(value)}" for key, value in env.items())]) + _BODY
