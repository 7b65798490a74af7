#!/usr/bin/env python3
"""Jobs of many ranks, and of many operators, run within --memory and with the same results."""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

TRACEMILL = str(Path(sys.argv[1]) / "tracemill")
BUDGET_MIB = 192


def tracemill(*arguments):
    subprocess.run([TRACEMILL, *arguments, "--quiet"], check=True)


def peak_mib(*arguments, budget_mib=BUDGET_MIB):
    command = [TRACEMILL, *arguments, "--quiet", "--threads", "2", "--memory", f"{budget_mib}M"]
    _, status, usage = os.wait4(os.posix_spawn(TRACEMILL, command, os.environ), 0)
    assert status == 0, command
    return usage.ru_maxrss / 1024


def usual_peak_mib(job, pipeline):
    """Which captures happen to run side by side moves a peak by a megabyte or so."""
    peaks = []
    for _ in range(5):
        peaks.append(peak_mib("run", job, "-o", f"{job}.out", "-p", pipeline))
        shutil.rmtree(f"{job}.out")
    return statistics.median(peaks)


def check_many_ranks(scratch):
    jobs = [f"{scratch}/{ranks}" for ranks in (16, 256)]
    for job in jobs:
        tracemill("synth", job, "--ranks", Path(job).name, "--pipeline-stages", "2",
                  "--layers", "5")
    # The job-wide stages of `full` hold a digest for each rank.
    for pipeline, allowed_growth in (("mindspore", 1.25), ("full", 2)):
        few, many = (usual_peak_mib(job, pipeline) for job in jobs)
        print(f"{pipeline}: {few:.1f} MiB for 16 ranks, {many:.1f} for 256")
        assert many <= min(few * allowed_growth, BUDGET_MIB), pipeline


def check_many_operators(scratch):
    job, out = f"{scratch}/job", Path(scratch) / "out"
    tracemill("synth", job, "--ranks", "160", "--pipeline-stages", "4", "--tensor-parallel", "8",
              "--layers", "29", "--steps", "10", "--analysed", "--fault", "slow_compute:ranks=5")
    tracemill("run", job, "-o", out, "-p", "cluster", "--shard", "0/1")
    roomy = peak_mib("merge", str(out), budget_mib=8192)
    summary = (out / "summary.json").read_text()
    tight = peak_mib("merge", str(out))
    print(f"merge: {roomy:.0f} MiB with room, {tight:.0f} within {BUDGET_MIB}")
    assert tight <= BUDGET_MIB < roomy
    assert '"slow_compute"' in summary and (out / "summary.json").read_text() == summary


for check in (check_many_ranks, check_many_operators):
    with tempfile.TemporaryDirectory() as folder:
        check(folder)
