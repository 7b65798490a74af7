#!/usr/bin/env python3
"""Submits 32 ranks in 4 shards to a private Slurm, loses one shard, and completes the run."""

import json
import os
import re
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

from private_slurm import PATIENCE_SECONDS, CannotStart, Cluster, private_slurm

SKIPPED = 77


def data_files(out: Path) -> dict[Path, bytes]:
    return {
        path.relative_to(out): path.read_bytes()
        for path in out.rglob("*")
        if path.is_file() and ".tracemill" not in path.parts and path != out / "summary.json"
    }


def submit_and_lose_a_shard(cluster: Cluster, submit: list[str]) -> None:
    # With the partition down, the shard is cancelled before it can start.
    cluster.run("scontrol", "update", "PartitionName=all", "State=DOWN")
    waiting = subprocess.Popen(submit, env=cluster.environment, text=True, stdout=subprocess.PIPE)
    try:
        assert waiting.stdout is not None
        announcement = waiting.stdout.readline()
        array = re.search(r"job array (\d+)", announcement)
        assert array, announcement
        cluster.run("scancel", f"{array[1]}_2")
        cluster.run("scontrol", "update", "PartitionName=all", "State=UP")
        output = waiting.communicate(timeout=PATIENCE_SECONDS)[0]
    finally:
        waiting.kill()
    assert waiting.returncode == 3, output
    assert re.search(r"shard 2\b.*did not finish", output), output


def check(cluster: Cluster, tracemill: str, work: Path) -> None:
    captures = work / "it's $HOME; a \"job\""
    single, sharded = work / "single", work / "100%j `sharded`"
    cluster.run(tracemill, "synth", str(captures), "--ranks=32", "--layers=1", "--steps=2")
    cluster.run(tracemill, "run", str(captures), "-o", str(single), "--quiet")

    submit = [tracemill, "submit", str(captures), "-o", str(sharded), "--shards=4", "--wait"]
    submit_and_lose_a_shard(cluster, submit)
    summary = json.loads((sharded / "summary.json").read_text())
    assert summary["status"] == "partial"
    assert sum(rank["status"] == "ok" for rank in summary["ranks"]) == 24, summary["ranks"]
    nodes = set(cluster.run("squeue", "-h", "--states=COMPLETED", "-o%N").split())
    assert nodes == {"first", "second"}, nodes

    cluster.run(*submit, "--only=2")
    expected, actual = data_files(single), data_files(sharded)
    assert len(expected) > 32
    differing = [path for path in expected | actual if expected.get(path) != actual.get(path)]
    assert not differing, differing
    expected_summary, summary = (
        json.loads((out / "summary.json").read_text()) for out in (single, sharded))
    for key in ("status", "step_time_ms", "ranks", "findings"):
        assert summary[key] == expected_summary[key], key


def main() -> int:
    tracemill = str(Path(sys.argv[1], "tracemill").resolve())
    # Unwinding is what stops the daemons.
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda received, frame: sys.exit(128 + received))
    with tempfile.TemporaryDirectory() as folder:
        # munged insists that everyone can reach its socket.
        os.chmod(folder, 0o711)
        try:
            with private_slurm(Path(folder)) as cluster:
                check(cluster, tracemill, Path(folder))
        except CannotStart as error:
            print(f"Slurm cannot start here: {error}")
            return 1 if os.environ.get("CI") else SKIPPED
    return 0


if __name__ == "__main__":
    sys.exit(main())
