"""Time tracemill beside its baselines, and print each figure with its target as Markdown."""

import argparse
import os
import platform
import sys
import tempfile
from pathlib import Path

from comparison.measure import THREADS, Bench, Failure
from comparison.scenarios import SCENARIOS
from comparison.table import Row, markdown


def parse_arguments() -> argparse.Namespace:
    summaries = "\n".join(f"  {name:16}{run.__doc__}" for name, run in SCENARIOS.items())
    parser = argparse.ArgumentParser(
        prog="bench/compare",
        description=__doc__,
        epilog=f"scenarios:\n{summaries}\n\n"
        "The usual ones together need about 25 GB of scratch space. The exit status is 1 if\n"
        "a command failed; a missed target is only reported.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("--binary", type=Path, default=Path(__file__).resolve().parents[2] / "build/tracemill",
        metavar="FILE", help="the program to measure (default: build/tracemill)")
    add("--only", nargs="+", choices=list(SCENARIOS), metavar="NAME", help="scenarios to run")
    add("--runs", type=int, metavar="N", help="timed runs of each command (default: 5)")
    add("--peer", action="append", default=[], metavar="COMMAND",
        help="another tool to time beside the baselines; {input} and {output} stand for folders")
    add("--repeat-capture", type=Path, metavar="DIR",
        help="a real capture, or a folder of them, for the scenario 'real'")
    add("--scratch", type=Path, metavar="DIR", help="where workloads go (default: $TMPDIR)")
    add("--smoke", action="store_true", help="tiny workloads, only to check that everything runs")
    arguments = parser.parse_args()

    if arguments.runs is None:
        arguments.runs = 1 if arguments.smoke else 5
    if arguments.only is None:
        is_wanted = {"real": arguments.repeat_capture, "huge-merge": arguments.smoke}
        arguments.only = [name for name in SCENARIOS if is_wanted.get(name, True)]
    if arguments.runs < 1:
        parser.error("--runs must be at least 1")
    if "real" in arguments.only and not arguments.repeat_capture:
        parser.error("the scenario 'real' needs --repeat-capture")
    if arguments.scratch and not arguments.scratch.is_dir():
        parser.error(f"--scratch {arguments.scratch} is not a folder")
    if not os.access(arguments.binary, os.X_OK):
        parser.error(f"cannot run {arguments.binary}; build it, or name it with --binary")
    return arguments


def run_scenario(name: str, arguments: argparse.Namespace) -> list[Row]:
    with tempfile.TemporaryDirectory(prefix="tracemill-bench-", dir=arguments.scratch) as scratch:
        bench = Bench(arguments.binary.resolve(), Path(scratch), arguments.runs, arguments.smoke,
                      arguments.peer, arguments.repeat_capture)
        return list(SCENARIOS[name](bench))


def main() -> int:
    arguments = parse_arguments()
    results: dict[str, list[Row]] = {}
    status = 0
    for name in arguments.only:
        print(f"Running {name}", file=sys.stderr)
        try:
            results[name] = run_scenario(name, arguments)
        except Failure as failure:
            print(failure, file=sys.stderr)
            results[name] = [Row("a command failed", "", met=False)]
            status = 1

    print(f"{platform.machine()}, {len(os.sched_getaffinity(0))} CPUs, {THREADS} threads, "
          f"Python {platform.python_version()}, warm cache, runs of each command: "
          f"{arguments.runs}. Times are medians; memory is the highest peak resident size.")
    if arguments.smoke:
        print("These are smoke-test workloads: the figures mean nothing.")
    print(f"\n{markdown(results)}")
    return status


if __name__ == "__main__":
    sys.exit(main())
