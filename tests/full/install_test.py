#!/usr/bin/env python3
"""Uses tracemill as someone would who has only the installed files, the .deb or a fresh clone."""

import csv
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from collections import Counter
from decimal import Decimal
from pathlib import Path
from statistics import mean

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(sys.argv[1]).resolve()
RANKS = 2
STEPS = 3

Row = dict[str, str]


def run(*command: str | Path, folder: Path, **environment: str) -> str:
    result = subprocess.run(command, cwd=folder, env=os.environ | environment, text=True,
                            stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    if result.returncode != 0:
        raise AssertionError(f"{command} exited with {result.returncode}:\n{result.stdout}")
    return result.stdout


def read_csv(path: Path) -> list[Row]:
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def settings_of_build() -> list[str]:
    """With the same flags, ccache can supply the objects."""
    names = r"CMAKE_GENERATOR|CMAKE_BUILD_TYPE|CMAKE_CXX_COMPILER|CMAKE_CXX_FLAGS|TRACEMILL_WERROR"
    names += "|TRACEMILL_UNITY"
    cache = (BUILD / "CMakeCache.txt").read_text()
    return [f"-G{value}" if name == "CMAKE_GENERATOR" else f"-D{name}={value}"
            for name, value in re.findall(rf"^({names}):\w+=(.*)$", cache, re.MULTILINE)]


class Installed(unittest.TestCase):
    scratch: Path
    prefix: Path
    program: Path
    job: Path

    @classmethod
    def setUpClass(cls) -> None:
        cls.scratch = Path(cls.enterClassContext(tempfile.TemporaryDirectory())).resolve()
        run("cmake", "--install", BUILD, "--prefix", cls.scratch / "first", folder=cls.scratch)
        cls.prefix = (cls.scratch / "first").rename(cls.scratch / "moved prefix")
        cls.program = cls.prefix / "bin/tracemill"
        cls.job = cls.scratch / "job"
        run(cls.program, "synth", cls.job, "--ranks", str(RANKS), "--steps", str(STEPS),
            "--fault", "data_wait:ranks=1,ms=20", "--truth", "truth.json",
            folder=cls.scratch)

    def capture(self, rank: int) -> Path:
        return next(self.job.glob(f"*/profiler_info_{rank}.json")).parent

    def kernels(self, rank: int) -> list[Row]:
        return [row for file in self.capture(rank).rglob("op_summary*.csv")
                for row in read_csv(file)]

    def assert_step_time(self, milliseconds: float) -> None:
        truth = json.loads((self.scratch / "truth.json").read_text())["step_time_ms"]
        self.assertAlmostEqual(milliseconds, truth, delta=truth / 1000)

    def build_and_run(self, project: Path) -> Path:
        run("cmake", "-S", ".", "-B", "build", f"-DCMAKE_PREFIX_PATH={self.prefix}",
            "-DCMAKE_CXX_FLAGS=-Wall -Werror", "-DCMAKE_BUILD_TYPE=Debug", folder=project)
        commands = run("cmake", "--build", "build", "--verbose", folder=project)
        self.assertNotIn(f"{ROOT}/", commands)
        self.assertNotRegex(commands, r"(-l|/lib)(tbb|boost|proto|simdjson|yaml|fmt|absl|re2)")
        run("ctest", "--output-on-failure", "--no-tests=error", folder=project / "build")
        run(self.program, "run", self.job, "-o", "out", "-p", "pipeline.yaml", folder=project)
        return project / "out"

    def example(self, name: str) -> Path:
        installed = self.prefix / "share/doc/tracemill/examples" / name
        return self.build_and_run(Path(shutil.copytree(installed, self.scratch / name)))

    def assert_runs_main_job(self, program: Path, name: str) -> None:
        folder = self.scratch / name
        folder.mkdir()
        run(program, "run", self.job, "-o", "out", folder=folder)
        summary = json.loads((folder / "out/summary.json").read_text())
        self.assertEqual(summary["status"], "complete")
        self.assert_step_time(summary["step_time_ms"])
        self.assertEqual(summary["findings"][0]["ranks"], [1])
        self.assertEqual(len(list(folder.glob("out/*/*/trace_view.json"))), RANKS)
        self.assertTrue((folder / "out/report.html").is_file())

    def test_scaffold(self) -> None:
        run(self.program, "new-plugin", "core-times", folder=self.scratch)
        rows = read_csv(self.build_and_run(self.scratch / "core-times") / "core_times.csv")
        expected: Counter[tuple[int, str]] = Counter()
        for rank in range(RANKS):
            for kernel in self.kernels(rank):
                expected[rank, kernel["Task Type"]] += nanoseconds(kernel["Task Duration(us)"])
        self.assertGreater(len(expected), RANKS)
        self.assertEqual({(int(row["rank"]), row["core"]): nanoseconds(row["total_us"])
                          for row in rows}, expected)

    def test_idle_gaps(self) -> None:
        longest = read_csv(self.example("idle_gaps") / "idle_gaps.csv")[0]
        spans = sorted((nanoseconds(row["Task Start Time(us)"]),
                        nanoseconds(row["Task Duration(us)"])) for row in self.kernels(1))
        gaps = []
        busy_until = spans[0][0]
        for start, duration in spans:
            gaps.append((start - busy_until, busy_until))
            busy_until = max(busy_until, start + duration)
        self.assertEqual((nanoseconds(longest["duration_us"]), nanoseconds(longest["start_us"])),
                         max(gaps))
        self.assertEqual(longest["rank"], "1")
        self.assertIn("GetNext", longest["host_activity"])

    def test_loss_log(self) -> None:
        (self.capture(0) / "loss.log").write_text(
            "epoch: 1 step: 1, loss is 2.5\nsaving\nepoch: 1 step: 3, loss is 1.25\n")
        rows = read_csv(self.example("loss_log") / "loss_by_step.csv")
        self.assertEqual([(row["rank"], row["step"], row["loss"]) for row in rows],
                         [("0", "1", "2.5"), ("0", "2", ""), ("0", "3", "1.25"),
                          ("1", "1", ""), ("1", "2", ""), ("1", "3", "")])
        self.assert_step_time(mean(float(row["step_time_us"]) for row in rows) / 1000)

    def test_float32_products(self) -> None:
        out = self.example("float32_products")  # whose own test shows that the rule can fire
        summary = json.loads((out / "summary.json").read_text())
        self.assertEqual(summary["status"], "complete")
        self.assertNotIn("float32_products", [each["kind"] for each in summary["opportunities"]])

    def test_headers_need_only_the_standard_library(self) -> None:
        headers = list((self.prefix / "include").rglob("*.hpp"))
        self.assertIn(self.prefix / "include/tracemill/plugin.hpp", headers)
        for header in headers:
            for name in re.findall(r"^#include (\S+)", header.read_text(), re.MULTILINE):
                self.assertRegex(name, r'^(<\w+>|"tracemill/.*")$', header)

    def test_pipelines_man_page_and_completion(self) -> None:
        share = self.prefix / "share"
        run(self.program, "validate", share / "tracemill/configs/full.yaml", folder=self.scratch)
        page = run("man", "--warnings", "-l", share / "man/man1/tracemill.1", folder=self.scratch,
                   LC_ALL="C", MANWIDTH="120")
        self.assertNotIn("warning", page.partition("NAME")[0])
        for words in ("tracemill run", "--memory", "tracemill new-plugin", "--tensor-parallel"):
            self.assertIn(words, page)

        def complete(*words: str) -> list[str]:
            script = ('source "$1"; shift; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); '
                      '_tracemill; echo "${COMPREPLY[@]}"')
            file = share / "bash-completion/completions/tracemill"
            return run("bash", "-c", script, "bash", file, self.program, *words,
                       folder=self.scratch).split()

        self.assertEqual(complete("val"), ["validate"])
        self.assertEqual(complete("run", "job", "--mem"), ["--memory"])
        self.assertEqual(complete("run", "job", "-p", "mind"), ["mindspore"])
        self.assertEqual(complete("stages", "aggreg"), ["aggregate"])

    def test_debian_package(self) -> None:
        run("cpack", "-B", self.scratch / "package", folder=BUILD)
        package = next(self.scratch.glob("package/tracemill_*.deb"))
        depends = run("dpkg-deb", "--field", package, "Depends", folder=self.scratch)
        for library in ("libtbb", "libsqlite3", "libprotobuf", "libre2", "libstdc++"):
            self.assertIn(library, depends)
        self.assertNotIn("-dev", depends)
        run("dpkg-deb", "--extract", package, "unpacked", folder=self.scratch)
        program = self.scratch / "unpacked/usr/bin/tracemill"
        self.assert_runs_main_job(program, "with_package")
        # Stripping must leave the symbols that plugins need.
        run(program, "stages", "file_sizes", "--plugin", BUILD / "fixture_plugins/file_sizes.so",
            folder=self.scratch)

    @unittest.skipUnless((ROOT / ".git").exists() or "CI" in os.environ, "not a Git checkout")
    def test_fresh_clone(self) -> None:
        clone = self.scratch / "clone"
        run("git", "clone", "--quiet", ROOT, clone, folder=self.scratch)
        run("cmake", "-S", ".", "-B", "build", "-DTRACEMILL_TESTS=OFF", *settings_of_build(),
            folder=clone)
        run("cmake", "--build", "build", "--target", "tracemill",
            "--parallel", str(len(os.sched_getaffinity(0))), folder=clone,
            CCACHE_BASEDIR=str(clone))
        program = (clone / "build/tracemill").rename(self.scratch / "built_from_clone")
        shutil.rmtree(clone)
        self.assert_runs_main_job(program, "with_clone")


def nanoseconds(microseconds: str) -> int:
    return int(Decimal(microseconds) * 1000)


if __name__ == "__main__":
    unittest.main(argv=[sys.argv[0], *sys.argv[2:]], verbosity=2)
