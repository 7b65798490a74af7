"""A simulated job, and what tracemill makes of it."""

import json
import subprocess
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median
from typing import Any

PRICE_TOLERANCE = 0.25


@dataclass
class Job:
    seed: int
    ranks: int
    stages: int = 1
    tensor_parallel: int = 1
    steps: int = 3
    layers: int = 1
    microbatches: int = 1
    options: list[str] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)
    # Faults too slight to deserve a finding. They come last in the truth.
    background: list[str] = field(default_factory=list)

    @property
    def stage_size(self) -> int:
        return self.ranks // self.stages

    @property
    def replicas(self) -> int:
        return self.stage_size // self.tensor_parallel

    def arguments(self) -> list[str]:
        return [f"--ranks={self.ranks}", f"--pipeline-stages={self.stages}",
                f"--tensor-parallel={self.tensor_parallel}", f"--steps={self.steps}",
                f"--layers={self.layers}", f"--microbatches={self.microbatches}",
                f"--seed={self.seed}", *self.options,
                *(f"--fault={fault}" for fault in self.faults + self.background)]


def run(tracemill: Path, job: Job, pipeline: str) -> tuple[Any, Any]:
    """Returns the truth, and the summary of the analysis or None if that failed."""
    with tempfile.TemporaryDirectory(prefix="tracemill-evaluate-") as name:
        folder = Path(name)
        subprocess.run([str(tracemill), "synth", str(folder / "job"), "--quiet",
                        f"--truth={folder / 'truth.json'}", *job.arguments()], check=True)
        truth = json.loads((folder / "truth.json").read_text())
        analysis = subprocess.run(
            [str(tracemill), "run", str(folder / "job"), "-o", str(folder / "out"),
             "-p", pipeline, "--quiet"], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE,
            text=True, check=False)
        # Absent ranks may make a run partial, which is status 3.
        some_absent = any(rank["capture"] is None for rank in truth["ranks"])
        if analysis.returncode not in ((0, 3) if some_absent else (0,)):
            print(analysis.stderr, end="")
            return truth, None
        return truth, json.loads((folder / "out" / "summary.json").read_text())


@dataclass
class Tally:
    """How many were planted, and the price's relative error for each that was found."""

    planted: int = 0
    errors: list[float] = field(default_factory=list)

    @property
    def found(self) -> int:
        return len(self.errors)

    @property
    def well_priced(self) -> int:
        return sum(error <= PRICE_TOLERANCE for error in self.errors)


def print_tallies(tallies: dict[str, Tally]) -> Tally:
    """Returns their sum."""
    total = Tally(sum(tally.planted for tally in tallies.values()),
                  [error for tally in tallies.values() for error in tally.errors])
    print("| Kind | Planted | Found | Priced within 25% | Median price error |")
    print("|---|---|---|---|---|")
    for name, tally in [*((f"`{kind}`", tallies[kind]) for kind in sorted(tallies)),
                        ("All", total)]:
        typical = f"{median(tally.errors):.1%}" if tally.errors else "-"
        print(f"| {name} | {tally.planted} | {tally.found} | {tally.well_priced} | {typical} |")
    return total


def print_criteria(criteria: dict[str, bool]) -> bool:
    for text, met in criteria.items():
        print(f"{'pass' if met else 'FAIL'}: {text}")
    return all(criteria.values())
