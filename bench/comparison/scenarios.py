"""What is measured, and the targets. Each scenario yields rows of the table."""

from collections.abc import Callable, Iterator
from pathlib import Path

from comparison import baselines, workloads
from comparison.measure import OUTPUT, THREADS, Bench, Command, Measurement, run_once
from comparison.table import MEGABYTE, Row, at_least, at_most, megabytes, memory_within, timing
from comparison.workloads import TIMELINES, total_bytes

GIBIBYTE = 2**30
PYTHON = "Python `json.load` and `json.dumps`"
MINDSPORE, FULL, CLUSTER = "`-p mindspore`", "`-p full`", "`-p cluster`"
DUCKDB = "DuckDB"
COPY = "`cp -r`"


def against_baselines(bench: Bench, job: Path, statuses: tuple[int, ...] = (0,)) -> Iterator[Row]:
    commands = {
        f"`-p {pipeline}`": Command(bench.tracemill(job, pipeline), statuses=statuses)
        for pipeline in ("mindspore", "full", "cluster")
    }
    commands[PYTHON] = baselines.python_json(job, TIMELINES)
    if duckdb := baselines.duckdb(job):
        commands[DUCKDB] = duckdb
    commands[COPY] = baselines.copy(job)
    peers = {f"`{line}`": baselines.peer(job, line) for line in bench.peers}
    commands |= peers
    measured = dict(zip(commands, bench.measure(*commands.values())))

    yield Row("input", megabytes(total_bytes(job)))
    yield from (timing(name, measurement) for name, measurement in measured.items())
    # Against Python, a third is the least that is acceptable and an eighth is the aim.
    targets = [(MINDSPORE, PYTHON, 1 / 3), (MINDSPORE, PYTHON, 1 / 8), (MINDSPORE, DUCKDB, 1),
               (FULL, MINDSPORE, 1.4), (CLUSTER, DUCKDB, 1 / 2)]
    for ours, theirs, limit in targets:
        subject = f"{ours} / {theirs}"
        if theirs in measured:
            yield at_most(subject, measured[ours].seconds / measured[theirs].seconds, limit)
        else:
            yield Row(subject, "not measured: `duckdb` is not on PATH", f"≤ {limit}")
    for name in (COPY, *peers):
        yield Row(f"{MINDSPORE} / {name}",
                  f"{measured[MINDSPORE].seconds / measured[name].seconds:.3f}")


def capture_memory(job: Path, measured: Measurement) -> Row:
    size = total_bytes(job)
    return memory_within(f"memory for one capture of {megabytes(size)}", measured,
                         64 * MEGABYTE + 0.3 * size)


def four_ranks(bench: Bench) -> Iterator[Row]:
    """four ranks of 85 MB, beside Python, DuckDB, cp and any --peer"""
    yield from against_baselines(bench, workloads.four_ranks(bench))


def real(bench: Bench) -> Iterator[Row]:
    """the same on --repeat-capture, copied as further ranks up to about 350 MB"""
    assert bench.real_captures is not None
    job = workloads.repeat_captures(bench, bench.real_captures, bench.size(350, 3) * MEGABYTE)
    # A real capture may be damaged, and is measured all the same.
    yield from against_baselines(bench, job, statuses=(0, 3))


def torch(bench: Bench) -> Iterator[Row]:
    """the four ranks as torch_npu leaves them, against MindSpore's form"""
    jobs = {"torch_npu": workloads.four_ranks(bench, "--framework torch"),
            "MindSpore": workloads.four_ranks(bench)}
    for pipeline in ("mindspore", "full"):
        ours, theirs = bench.measure(*(Command(bench.tracemill(job, pipeline))
                                       for job in jobs.values()))
        for (name, job), measured in zip(jobs.items(), (ours, theirs)):
            yield timing(f"`-p {pipeline}`, {name} ({megabytes(total_bytes(job))})", measured)
        yield at_most(f"`-p {pipeline}`, torch_npu / MindSpore", ours.seconds / theirs.seconds, 1.5)


def raw(bench: Bench) -> Iterator[Row]:
    """the four ranks as raw data against their text export, and ten times the raw records"""
    jobs = {"raw": workloads.four_ranks(bench, "--raw"), "text": workloads.four_ranks(bench)}
    ours, theirs = bench.measure(*(Command(bench.tracemill(job, "full")) for job in jobs.values()))
    for (name, job), measured in zip(jobs.items(), (ours, theirs)):
        yield timing(f"{FULL}, {name} ({megabytes(total_bytes(job))})", measured)
    yield at_most("time, raw / text", ours.seconds / theirs.seconds, 1.5)
    yield at_most("memory, raw / text", ours.peak_bytes / theirs.peak_bytes, 2)

    sizes = [workloads.one_rank(bench, scale, "--raw") for scale in (1, 10)]
    few, many = bench.measure(*(Command(bench.tracemill(job, "full")) for job in sizes))
    yield timing(f"one raw rank ({megabytes(total_bytes(sizes[0]))})", few)
    yield at_most("time for ten times the records", many.seconds / few.seconds, 11)


def database(bench: Bench) -> Iterator[Row]:
    """the four ranks as databases against their text export"""
    jobs = {"databases": workloads.four_ranks(bench, "--database"),
            "text": workloads.four_ranks(bench)}
    for pipeline, limit in (("mindspore", 1.5), ("cluster", 1)):
        ours, theirs = bench.measure(*(Command(bench.tracemill(job, pipeline))
                                       for job in jobs.values()))
        for (name, job), measured in zip(jobs.items(), (ours, theirs)):
            yield timing(f"`-p {pipeline}`, {name} ({megabytes(total_bytes(job))})", measured)
        yield at_most(f"`-p {pipeline}`, databases / text", ours.seconds / theirs.seconds, limit)

    # The aim is that of the same rank as text, which takes more bytes.
    one, text = (workloads.one_rank(bench, 10, options) for options in ("--database", ""))
    [measured] = bench.measure(Command(bench.tracemill(one, "full")))
    yield capture_memory(text, measured)


def threads(bench: Bench) -> Iterator[Row]:
    """two threads against one, on many ranks and on a single large one"""
    count = bench.size(96, 4)
    jobs = {f"{count} ranks": workloads.many_ranks(bench, count),
            "one rank": workloads.one_rank(bench, scale=4)}
    for name, job in jobs.items():
        one, two = bench.measure(*(Command(bench.tracemill(job, "full", threads=threads))
                                   for threads in (1, 2)))
        yield timing(f"{name} ({megabytes(total_bytes(job))}), one thread", one)
        yield at_least(f"{name}, speed-up with two", one.seconds / two.seconds, 1.8)


def events(bench: Bench) -> Iterator[Row]:
    """ten times the events in one rank, and the memory that a capture needs"""
    jobs = [workloads.one_rank(bench, scale) for scale in (1, 10)]
    few, many = bench.measure(*(Command(bench.tracemill(job, "full")) for job in jobs))
    yield timing("one rank", few)
    yield at_most("time for ten times the events", many.seconds / few.seconds, 11)
    yield from map(capture_memory, jobs, (few, many))


def ranks(bench: Bench) -> Iterator[Row]:
    """ten times the ranks"""
    counts = [bench.size(16, 2) * scale for scale in (1, 10)]
    few, many = bench.measure(*(Command(bench.tracemill(workloads.many_ranks(bench, count), "full"))
                                for count in counts))
    yield timing(f"{counts[0]} ranks", few)
    yield at_most("time for ten times the ranks", many.seconds / few.seconds, 11)


def rank_memory(bench: Bench) -> Iterator[Row]:
    """peak memory for 256 ranks against 16"""
    counts = [bench.size(16, 2), bench.size(256, 8)]
    jobs = [workloads.many_ranks(bench, count) for count in counts]
    for pipeline in ("mindspore", "full"):
        few, many = bench.measure(*(Command(bench.tracemill(job, pipeline, "--memory", "256M"))
                                    for job in jobs))
        subject = f"`-p {pipeline} --memory 256M`, memory for {counts[1]} ranks"
        yield memory_within(subject, many, GIBIBYTE / 4)
        yield at_most(f"the same / {counts[0]} ranks", many.peak_bytes / few.peak_bytes, 1.25)


def huge_timeline(bench: Bench) -> Iterator[Row]:
    """one 5 GB timeline, run once"""
    job = workloads.benchmark_job(
        bench, f"--ranks 1 --pipeline-stages 1 --steps {bench.size(2250, 4)}")
    [measured] = bench.run_each([Command(bench.tracemill(job, "full"))])
    yield timing(f"a timeline of {megabytes(total_bytes(job, TIMELINES))}, run once", measured)
    yield capture_memory(job, measured)


def thousand_ranks(bench: Bench) -> Iterator[Row]:
    """1,024 ranks of 4 MB under --memory 1G with 1,024 open files, run once"""
    count = bench.size(1024, 16)
    job = workloads.many_ranks(bench, count)
    [measured] = bench.run_each(
        [Command(bench.tracemill(job, "full", "--memory", "1G"), open_files=1024)])
    yield timing(f"{count:,} ranks ({megabytes(total_bytes(job))}), 1,024 open files, run once",
                 measured)
    yield memory_within("memory under `--memory 1G`", measured, GIBIBYTE)


def analysed(bench: Bench) -> Iterator[Row]:
    """job-wide stages on 512 analysed ranks, beside Python"""
    smaller = "--ranks 8 --tensor-parallel 1 --steps 2" if bench.smoke else ""
    job = workloads.synthesize(bench, f"--preset analysed-cluster {smaller}")
    ours, python = bench.measure(Command(bench.tracemill(job, "cluster")),
                                 baselines.python_json(job, "communication*.json"))
    yield Row("input", megabytes(total_bytes(job)))
    yield timing(CLUSTER, ours)
    yield timing(PYTHON, python)
    yield at_most(f"{CLUSTER} / {PYTHON}", ours.seconds / python.seconds, 1 / 6)


def merges(bench: Bench, job: Path, budgets: tuple[int | None, ...]) -> Iterator[Row]:
    """Runs the job as one shard, and then its merge once with each budget."""
    output = bench.scratch / "merged"
    run_once(Command(bench.tracemill(job, "cluster", "--shard", "0/1")), output)
    for budget in budgets:
        options = ["--memory", f"{budget >> 20}M"] if budget else []
        measured = run_once(Command([str(bench.binary), "merge", OUTPUT, "--quiet", "--threads",
                                     str(THREADS), *options]), output)
        subject = f"`{' '.join(['merge', *options])}`"
        yield timing(f"{subject}, run once", measured)
        if budget:
            yield memory_within(f"memory for {subject}", measured, budget)


def merge(bench: Bench) -> Iterator[Row]:
    """the merge of 160 ranks of 5,000 operators, with room and under --memory 128M"""
    job = workloads.talkative_ranks(bench, bench.size(160, 16), bench.size(10, 2))
    yield from merges(bench, job, (None, GIBIBYTE // 8))


def huge_merge(bench: Bench) -> Iterator[Row]:
    """1,024 ranks of 20,000 operators under --memory 2G; needs 60 GB, so only with --only"""
    job = workloads.talkative_ranks(bench, bench.size(1024, 16), bench.size(40, 2),
                                    "--no-kernel-details")
    yield from merges(bench, job, (2 * GIBIBYTE,))


def rerun(bench: Bench) -> Iterator[Row]:
    """an unchanged rerun of the four ranks against the first run"""
    arguments = bench.tracemill(workloads.four_ranks(bench), "full")
    first, again = bench.measure(Command(arguments), Command(arguments, keep_output=True))
    yield at_most("unchanged rerun / first run", again.seconds / first.seconds, 1 / 5)


SCENARIOS: dict[str, Callable[[Bench], Iterator[Row]]] = {
    scenario.__name__.replace("_", "-"): scenario
    for scenario in (four_ranks, real, torch, raw, database, threads, events, ranks, rank_memory,
                     huge_timeline, thousand_ranks, analysed, merge, huge_merge, rerun)
}
