"""Runs commands and measures their wall time and peak memory."""

import os
import resource
import shlex
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

# The targets are stated for two cores, so every tool gets two whatever the machine has.
THREADS = 2
OUTPUT = "{output}"


class Failure(Exception):
    """A scenario could not be measured."""


@dataclass(frozen=True)
class Command:
    arguments: Sequence[str]  # OUTPUT in one stands for a folder that does not exist yet.
    open_files: int | None = None
    keep_output: bool = False  # Later runs find the output of earlier ones.
    statuses: tuple[int, ...] = (0,)


@dataclass(frozen=True)
class Measurement:
    seconds: float
    peak_bytes: int


def run_once(command: Command, output: Path) -> Measurement:
    arguments = [argument.replace(OUTPUT, str(output)) for argument in command.arguments]

    def limit_open_files() -> None:
        if command.open_files is not None:
            resource.setrlimit(resource.RLIMIT_NOFILE, (command.open_files, command.open_files))

    with tempfile.TemporaryFile("w+", errors="replace") as log:
        start = time.perf_counter()
        try:
            process = subprocess.Popen(arguments, stdin=subprocess.DEVNULL, stdout=log, stderr=log,
                                       preexec_fn=limit_open_files)
        except OSError as error:
            raise Failure(f"cannot run {arguments[0]}: {error.strerror}") from error
        # The peak is that of the largest process, and never below this script's own 10 MB or so,
        # which a child inherits.
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode not in command.statuses:
            log.seek(0)
            raise Failure(f"{shlex.join(arguments)[:500]} ended with status {process.returncode}:\n"
                          f"{log.read()[-2000:]}")
    return Measurement(seconds, usage.ru_maxrss * 1024)


@dataclass(frozen=True)
class Bench:
    binary: Path
    scratch: Path
    runs: int
    smoke: bool
    peers: Sequence[str]
    real_captures: Path | None

    def size(self, full: int, smoke: int) -> int:
        return smoke if self.smoke else full

    def tracemill(self, job: Path, pipeline: str, *options: str,
                  threads: int = THREADS) -> list[str]:
        return [str(self.binary), "run", str(job), "-o", OUTPUT, "-p", pipeline, "--quiet",
                "--threads", str(threads), *options]

    def measure(self, *commands: Command) -> list[Measurement]:
        """Warms up, then runs the commands in turn, so that a drifting machine treats all alike."""
        self.run_each(commands)
        rounds = [self.run_each(commands) for _ in range(self.runs)]
        return [
            Measurement(statistics.median(run.seconds for run in runs),
                        max(run.peak_bytes for run in runs))
            for runs in zip(*rounds)
        ]

    def run_each(self, commands: Sequence[Command]) -> list[Measurement]:
        measurements = []
        for index, command in enumerate(commands):
            output = self.scratch / f"output{index}"
            # No command should pay for writing back what the one before it left in the cache.
            if not self.smoke:
                os.sync()
            measurements.append(run_once(command, output))
            if not command.keep_output:
                shutil.rmtree(output, ignore_errors=True)
        return measurements
