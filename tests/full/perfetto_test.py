#!/usr/bin/env python3
"""Loads traces in Perfetto's own trace processor, and compares its tables with the JSON."""

import json
import os
import re
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Decimal
from pathlib import Path

from trace_processor import Unavailable, find_bundle, select

SKIPPED = 77
TRACEMILL = str(Path(sys.argv[1]) / "tracemill")
REAL_CASE = Path(__file__).resolve().parents[3] / "shared/cases/real-alexnet-hccl/input"

QUERIES = {
    "stats WHERE value > 0 AND severity != 'info'": ["name"],
    "slice s JOIN thread_track t ON t.id = s.track_id JOIN thread USING (utid)"
    " JOIN process p USING (upid)":
        ["s.id", "p.name", "thread.name", "s.ts", "s.dur", "s.name", "s.category", "s.track_id",
         "s.parent_id"],
    "slice JOIN args USING (arg_set_id) WHERE key GLOB 'debug.*'":
        ["slice.id", "IIF(value_type = 'real', printf('%!.17g', real_value), display_value)"],
    "flow": ["slice_out", "slice_in"],
    "counter c JOIN process_counter_track t ON t.id = c.track_id JOIN process p USING (upid)":
        ["p.name", "t.name", "c.ts", "printf('%!.17g', c.value)"],
}


@dataclass(frozen=True, order=True)
class Slice:
    rank: int
    layer: str
    thread: str
    start: int
    end: int
    name: str


def nanoseconds(microseconds):
    return int((Decimal(microseconds) * 1000).to_integral_value(ROUND_HALF_UP))


def comparable(value):
    """Numbers are equal to twelve digits, whatever their type and spelling."""
    try:
        return f"{float(value):.12g}"
    except ValueError:
        return value


def assert_same(what, found, expected):
    found, expected = Counter(found), Counter(expected)
    assert found == expected, (
        f"{what}: extra {list(found - expected)[:3]}, missing {list(expected - found)[:3]}")


class Source:
    """What the ranks' trace_view.json files hold, less each rank's clock offset."""

    def __init__(self):
        self.slices, self.flows, self.counters, self.size = [], [], [], 0

    def add(self, path, rank, offset=0):
        self.size += path.stat().st_size
        events = json.loads(path.read_text(), parse_float=Decimal)
        names = {(e["name"], e["pid"], e["tid"] if e["name"] == "thread_name" else 0):
                 e["args"].get("name") for e in events if e["ph"] == "M"}
        threads, flows = defaultdict(list), defaultdict(dict)
        for event in (event for event in events if event["ph"] != "M"):
            pid, tid, args = event["pid"], event["tid"], event.get("args", {})
            layer, start = names["process_name", pid, 0], nanoseconds(event["ts"]) - offset
            if event["ph"] == "C":
                for key, value in args.items():
                    name = event["name"] + ("" if key in ("value", event["name"]) else f" {key}")
                    self.counters.append((rank, layer, name, start, comparable(value)))
            elif event["ph"] in "sf":
                flows[event["cat"], event["id"]].setdefault(event["ph"], []).append(
                    ((pid, tid), start))
            else:
                thread = names.get(("thread_name", pid, tid), f"Thread {tid}")
                end = start + nanoseconds(event.get("dur", 0))
                threads[pid, tid].append(Slice(rank, layer, thread, start, end, event["name"]))
                self.slices.append((threads[pid, tid][-1], *sorted(map(comparable, args.values()))))

        def innermost(thread, time):
            holders = [s for s in reversed(threads[thread]) if s.start <= time <= s.end]
            return max(holders, key=lambda s: (s.start, -s.end), default=None)

        for flow in flows.values():
            for start in flow.get("s", []):
                pairs = [(innermost(*start), innermost(*end)) for end in flow.get("f", [])]
                self.flows += [frozenset(pair) for pair in pairs if None not in pair]
        return self


class Imported:
    """What Perfetto makes of a trace. Checks that it is well formed."""

    def __init__(self, trace):
        errors, slices, args, flows, counters = select(BUNDLE, trace, QUERIES)
        assert not errors, errors
        values = defaultdict(list)
        for number, value in args:
            values[number].append(comparable(value))
        by_id, added = {}, set()
        for number, process, thread, start, length, name, category, *_ in slices:
            end = int(start) + int(length)
            by_id[number] = Slice(*self.place(process, thread), int(start), end, name)
            if category == "last_arrival":
                added.add(number)
        self.processes = {row[1] for row in slices}
        self.slices = [(s, *sorted(values[n])) for n, s in by_id.items() if n not in added]
        self.flows = [frozenset((by_id[a], by_id[b])) for a, b in flows if b not in added]
        self.counters = [(*self.place(process, name), int(time), comparable(value))
                         for process, name, time, value in counters]
        parents = {row[0]: by_id.get(row[8]) for row in slices}
        self.arrivals = [(by_id[a], by_id[b], parents[b]) for a, b in flows if b in added]
        assert len(self.arrivals) == len(added)
        self.check_nesting(slices, by_id, parents)

    @staticmethod
    def place(process, track):
        return int(process.split()[1]), *track.split(" / ", 1)

    @staticmethod
    def check_nesting(rows, by_id, parents):
        """A slice's parent is the innermost one around it on its track."""
        tracks = defaultdict(list)
        for row in rows:
            tracks[row[7]].append((by_id[row[0]], int(row[0])))
        for members in tracks.values():
            around = []
            for child, number in sorted(members, key=lambda m: (m[0].start, -m[0].end, m[1])):
                around = [s for s in around if s.end > child.start]
                assert all(s.end >= child.end for s in around), (child, around)
                if child.end > child.start:
                    assert parents[str(number)] == (around[-1] if around else None), child
                    around.append(child)

    def check_equals(self, source):
        assert source.slices and source.flows and source.counters
        assert_same("slices", self.slices, source.slices)
        assert_same("flows", self.flows, source.flows)
        assert_same("counters", self.counters, source.counters)

    def check_arrivals(self):
        assert self.arrivals
        for last, instant, waiting in self.arrivals:
            assert instant.name == f"Rank {last.rank} arrives"
            assert 0 < instant.start - last.start < 2000, (last, instant)
            assert waiting.rank != last.rank and waiting.start < last.start, (last, waiting)
            assert last.name.startswith("hcom_") and waiting.name.startswith("hcom_")


def tracemill(*arguments):
    subprocess.run([TRACEMILL, *map(str, arguments), "--quiet"], check=True)


def source_of(out, traced):
    """The timelines in `out`, with the clock offsets that the run into `traced` found."""
    source = Source()
    for rank in json.loads((traced / "summary.json").read_text(), parse_float=Decimal)["ranks"]:
        source.add(out / rank["capture"] / "ASCEND_PROFILER_OUTPUT/trace_view.json", rank["rank"],
                   nanoseconds(rank["clock_offset_us"]))
    return source


def check_job(job, out):
    """Checks the trace of the job's analysed form, and then that of its exports."""
    tracemill("run", job, "-o", out / "full")
    for name, captures in (("analysed", out / "full"), ("exported", job)):
        tracemill("run", captures, "-o", out / name, "-p", "perfetto")
        source = source_of(out / "full", out / name)
        imported = Imported(out / name / "job.pftrace")
        imported.check_equals(source)
        imported.check_arrivals()
        share = (out / name / "job.pftrace").stat().st_size / source.size
        assert share <= 1 / 5, share
        print(f"{out.name}, {name}: {len(source.slices)} slices, {len(source.flows)} flows, "
              f"{len(source.counters)} samples, {len(imported.arrivals)} arrivals; "
              f"{share:.1%} of the JSON's size")
    return source


def steps_by_rank(imported):
    steps = defaultdict(set)
    for found, *_ in imported.slices:
        steps[found.rank].update(map(int, re.findall(r"ProfilerStep#(\d+)", found.name)))
    return steps


def check_budget(job, out, source):
    budget = (out / "exported/job.pftrace").stat().st_size * 6 // 10
    tracemill("run", job, "-o", out / "cut", "-p", "perfetto", "--set",
              f"perfetto.max_size={budget}")
    assert (out / "cut/job.pftrace").stat().st_size <= budget
    imported = Imported(out / "cut/job.pftrace")
    assert set(imported.slices) < set(source.slices)
    note = re.search(r"leaves out steps (\d)-4", (out / "cut/summary.json").read_text())
    assert steps_by_rank(imported) == dict.fromkeys(range(4), set(range(1, int(note[1]))))


def check_evidence(out, source):
    imported = Imported(out / "full/evidence/finding_1.pftrace")
    assert set(imported.slices) < set(source.slices)
    assert len(imported.processes) == 2 and "Rank 2 (culprit)" in imported.processes
    imported.check_arrivals()
    assert "evidence/finding_1.pftrace" in (out / "full/report.html").read_text()


def check_hard_nesting(scratch):
    """Children before parents, ties, overlaps, and more depth than Perfetto allows."""
    spans = [(start, length) for start in range(12, 0, -1) for length in (0, 1, 2, 3, 5, 8, 2)]
    spans += [(100, length) for length in range(300)] + [(500, 0)] * 300
    events = [{"ph": "M", "name": "process_name", "pid": 9, "tid": 0, "args": {"name": "CANN"}}]
    events += [{"ph": "X" if length or index % 2 else "i", "name": f"slice {index}", "pid": 9,
                "tid": 1, "ts": f"1760000000000000.{start:03}", "dur": length / 1000}
               for index, (start, length) in enumerate(spans)]
    timeline = scratch / "hard/rank_0_ascend_ms/ASCEND_PROFILER_OUTPUT/trace_view.json"
    timeline.parent.mkdir(parents=True)
    timeline.write_text(json.dumps(events))
    pipeline = scratch / "own.yaml"
    pipeline.write_text("extends: mindspore\nsinks: {own: {type: perfetto, inputs: [timeline]}}\n")
    tracemill("run", scratch / "hard", "-o", scratch / "hard_out", "-p", pipeline)
    trace, = (scratch / "hard_out").rglob("trace.pftrace")
    assert_same("slices", Imported(trace).slices, Source().add(timeline, 0).slices)


try:
    BUNDLE = find_bundle()
except Unavailable as reason:
    print(f"skipped, for want of Perfetto's trace processor: {reason}")
    sys.exit(1 if "CI" in os.environ else SKIPPED)

with tempfile.TemporaryDirectory() as folder:
    scratch = Path(folder)
    tracemill("synth", scratch / "job", "--ranks", 4, "--ranks-per-host", 2, "--steps", 4,
              "--clock-skew", 90, "--fault", "slow_compute:ranks=2,factor=1.5")
    synthesized = check_job(scratch / "job", scratch / "synthesized")
    check_budget(scratch / "job", scratch / "synthesized", synthesized)
    check_evidence(scratch / "synthesized", synthesized)
    check_hard_nesting(scratch)
    if REAL_CASE.exists():
        check_job(REAL_CASE, scratch / "real")
