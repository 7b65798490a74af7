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
    few, many = peak_mib(f"{scratch}/16", "mindspore"), peak_mib(f"{scratch}/256", "mindspore")
    full = peak_mib(f"{scratch}/256", "full")

print(f"peak MiB: 16 ranks {few:.0f}, 256 ranks {many:.0f}, 256 ranks with -p full {full:.0f}")
assert many <= few * 1.5
assert max(many, full) <= BUDGET_MIB
