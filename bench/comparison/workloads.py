"""Builds the jobs that are measured."""

import itertools
import shutil
import tempfile
from pathlib import Path

from comparison.measure import OUTPUT, Bench, Command, Failure, run_once

TIMELINES = "mindstudio_profiler_output/msprof_[0-9s]*.json"


def synthesize(bench: Bench, options: str) -> Path:
    job = Path(tempfile.mkdtemp(dir=bench.scratch))
    run_once(Command([str(bench.binary), "synth", OUTPUT, *options.split()]), job)
    return job


def benchmark_job(bench: Bench, options: str = "") -> Path:
    """Ranks of about 85 MB, four unless the options say otherwise."""
    return synthesize(bench, f"--preset benchmark {options} {'--layers 1' if bench.smoke else ''}")


def four_ranks(bench: Bench, options: str = "") -> Path:
    return benchmark_job(bench, f"{options} {'--steps 2' if bench.smoke else ''}")


def one_rank(bench: Bench, scale: int, options: str = "") -> Path:
    """A rank of about 85 MB times `scale`, cut from a job of two so that it communicates."""
    steps = bench.size(20, 1) * scale
    job = benchmark_job(bench, f"--ranks 2 --pipeline-stages 1 --steps {steps} {options}")
    shutil.rmtree(max(job.glob("*_ascend_ms")))
    return job


def many_ranks(bench: Bench, ranks: int) -> Path:
    """Ranks of about 4 MB."""
    return synthesize(bench, f"--ranks {ranks} --pipeline-stages 2 --layers {bench.size(5, 1)} "
                      f"--steps {bench.size(5, 1)} --microbatches {bench.size(4, 1)}")


def talkative_ranks(bench: Bench, ranks: int, steps: int, options: str = "") -> Path:
    """Analysed ranks with about 500 communication operators a step. One of them is slow."""
    return synthesize(bench, f"--ranks {ranks} --pipeline-stages 4 --tensor-parallel "
                      f"{bench.size(8, 2)} --layers {bench.size(29, 1)} --steps {steps} --analysed "
                      f"--fault slow_compute:ranks=5,factor=1.3 {options}")


def repeat_captures(bench: Bench, source: Path, size: int) -> Path:
    """Copies the captures under `source` in turn, each as the next rank, to fill `size` bytes."""
    originals = sorted(source.rglob("profiler_info_*.json"))
    if not originals:
        raise Failure(f"no capture under {source} has a profiler_info_<rank>.json")
    job = bench.scratch / "repeated"
    for rank, info in enumerate(itertools.cycle(originals)):
        if size <= 0:
            break
        size -= total_bytes(info.parent)
        copy = job / f"rank{rank}_{info.parent.name}"
        shutil.copytree(info.parent, copy, copy_function=shutil.copyfile)
        for folder in [copy, *copy.rglob("*/")]:
            folder.chmod(0o755)
        old_ending = info.stem.removeprefix("profiler_info")
        for file in [copy / info.name, *copy.glob("FRAMEWORK/*")]:
            if file.stem.endswith(old_ending):
                file.rename(file.with_stem(f"{file.stem.removesuffix(old_ending)}_{rank}"))
    return job


def files(job: Path, pattern: str) -> list[Path]:
    found = sorted(path for path in job.rglob(pattern) if path.is_file())
    if not found:
        raise Failure(f"the workload has no {pattern}")
    return found


def total_bytes(job: Path, pattern: str = "*") -> int:
    return sum(path.stat().st_size for path in files(job, pattern))
