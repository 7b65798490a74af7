#!/usr/bin/env python3
"""256 ranks run within --memory, and without the capture phase growing with their number."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

TRACEMILL = str(Path(sys.argv[1]) / "tracemill")
BUDGET_MIB = 192


def peak_mib(job, pipeline):
    command = [TRACEMILL, "run", job, "-o", f"{job}.{pipeline}", "-p", pipeline, "--quiet",
               "--threads", "2", "--memory", f"{BUDGET_MIB}M"]
    _, status, usage = os.wait4(os.posix_spawn(TRACEMILL, command, os.environ), 0)
    assert status == 0, command
    return usage.ru_maxrss / 1024


with tempfile.TemporaryDirectory() as scratch:
    for ranks in ("16", "256"):
        subprocess.run([TRACEMILL, "synth", f"{scratch}/{ranks}", "--ranks", ranks, "--layers", "8",
                        "--quiet"], check=True)
    peaks = {pipeline: [peak_mib(f"{scratch}/{ranks}", pipeline) for ranks in ("16", "256")]
             for pipeline in ("mindspore", "full")}

print("peak MiB for 16 and 256 ranks:", peaks)
# The job-wide stages of `full` hold a digest for each rank.
for pipeline, allowed_growth in (("mindspore", 1.5), ("full", 2.5)):
    few, many = peaks[pipeline]
    assert many <= min(few * allowed_growth, BUDGET_MIB), pipeline
