"""Jobs with one opportunity or none, and the scoring of the advice for them."""

from collections import Counter, defaultdict
from random import Random
from typing import Any, Iterator

from .jobs import PRICE_TOLERANCE, Job, Tally, print_criteria, print_tallies

SHARES = {"well_tuned": 2, "exposed_communication": 1, "small_messages": 1, "pipeline_bubble": 1,
          "host_operator": 1, "host_sync": 1, "host_gc": 1, "memory_bound": 1, "slow_matrix": 1,
          "conversion": 1, "aicpu": 1}

KERNEL_KINDS = ["memory_bound", "slow_matrix", "conversion", "aicpu"]

PRICED_SHARE = 0.90
MFU_TOLERANCE = 0.05
# What a profiler may call each planted gap: the framework and the runtime both record a wait.
GAP_NAMES = {"NonZero": ["NonZero"],
             "aclrtSynchronizeStream": ["Synchronize", "SyncStream", "item"],
             "GC": ["GC", "gc", "arbage"]}


def draw_plant(draw: Random, job: Job, name: str, batch: int) -> str:
    step_ms = 10 * batch * job.layers * job.microbatches
    if name.startswith("host_"):
        return f"host_gaps:cause={name.removeprefix('host_')}," \
               f"ms={draw.uniform(0.08, 0.4) * step_ms:.1f}"
    return name + {
        "small_messages": f":count={draw.randint(100, 200)}",
        "memory_bound": f":count={draw.randint(5, 14)}",
        "slow_matrix": f":rate={draw.uniform(0.1, 0.3):.2f}",
        "conversion": f":count={draw.randint(6, 15)}",
        "aicpu": f":ms={draw.uniform(0.5, 2) * batch:.1f}",
    }.get(name, "")


def draw_job(name: str, seed: int) -> Job:
    draw = Random(f"{name} {seed}")
    job = Job(seed, ranks=draw.choice([2, 4]), layers=2, microbatches=draw.choice([1, 2]))
    batch = draw.choice([4, 8, 16])
    if name == "well_tuned":
        job.ranks, job.microbatches, batch = draw.choice([4, 8]), 4, draw.choice([32, 48])
    elif name == "pipeline_bubble":
        job.stages, job.microbatches, job.layers = job.ranks, draw.choice([2, 4, 8]), 1
        job.options.append(f"--sends={draw.choice(['pairs', 'shared', 'batched'])}")
        if job.microbatches % job.stages == 0 and draw.random() < 0.3:
            job.layers = 2
            job.options.append("--chunks=2")
    elif name == "exposed_communication":
        # Long enough that little is left over after the backward pass.
        job.microbatches, batch = 6, draw.choice([4, 8])
        job.options.append("--gradients=all-reduce")
    elif name == "small_messages":
        job.microbatches, batch = 1, 1
    else:
        # In a pipeline a step gains more than any one rank does, or less.
        job.stages = draw.choice([1, 1, 2])
        job.tensor_parallel = draw.choice([1, 1, job.stage_size])
        job.microbatches *= job.stages ** 2
    hosts = ["--mode=graph", "--mode=eager"]
    if name.startswith("host_"):
        hosts += ["--framework=torch"] * 2
    job.options += [f"--chip={draw.choice(['910B2', '910B4'])}", f"--batch={batch}",
                    draw.choice(hosts),
                    f"--overhang={draw.choice([0, 3])}"]
    if not name.startswith("host_") and draw.random() < 0.7:
        job.options.append("--analysed")
    if name != "well_tuned":
        job.options.append(f"--plant={draw_plant(draw, job, name, batch)}")
    return job


class AdviceScore:
    pipeline = "full"

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self.tallies: dict[str, Tally] = defaultdict(Tally)

    def add(self, job: Job, truth: Any, summary: Any) -> Iterator[str]:
        """Yields what went wrong."""
        advice = summary.get("opportunities", [])
        for planted in truth["opportunities"]:
            yield from self.add_planted(
                planted, [each for each in advice if each["kind"] == planted["kind"]])
        absent = set(KERNEL_KINDS) - {planted["kind"] for planted in truth["opportunities"]}
        for each in advice:
            if each["kind"] in absent:
                self.counts["unplanted"] += 1
                yield f"unplanted {each['kind']}: {each['message']}"
        if not truth["opportunities"]:
            self.counts["well tuned"] += 1
            self.counts["needless"] += bool(advice or summary["findings"])
            for each in advice + summary["findings"]:
                yield f"needless {each['kind']}: {each['message']}"
        true_mfu = truth["efficiency"]["mfu_pct"]
        mfu = (summary.get("efficiency") or {}).get("mfu_pct")
        if mfu is None or abs(mfu / true_mfu - 1) > MFU_TOLERANCE:
            self.counts["wrong MFU"] += 1
            yield f"MFU is {true_mfu:.1f}%, but is given as {mfu}"

    def add_planted(self, planted: Any, advice: list[Any]) -> Iterator[str]:
        kind, true_saving = planted["kind"], planted["saving_ms"]
        tally = self.tallies[kind]
        tally.planted += 1
        if not advice:
            yield f"missed {kind}, which would save {true_saving:.2f} ms"
            return
        saving = sum(each["saving_ms"] for each in advice)
        tally.errors.append(abs(saving / true_saving - 1))
        if tally.errors[-1] > PRICE_TOLERANCE:
            yield f"{kind} would save {true_saving:.2f} ms, but is priced at {saving:.2f}"
        if "operator" in planted:
            named = [operator["type"] for each in advice for operator in each["operators"]]
            if not any(word in name for name in named for word in GAP_NAMES[planted["operator"]]):
                self.counts["unnamed"] += 1
                yield f"the gaps are in {planted['operator']}, but are charged to {named}"

    def report(self) -> bool:
        """Prints the figures, and returns whether they meet the targets."""
        total = print_tallies(self.tallies)
        counts = self.counts
        return print_criteria({
            f"{total.well_priced} of {total.planted} savings within {PRICE_TOLERANCE:.0%} "
            f"({PRICED_SHARE:.0%} needed)": total.well_priced >= PRICED_SHARE * total.planted,
            f"{counts['needless']} of {counts['well tuned']} well-tuned jobs got advice":
                not counts["needless"],
            f"{counts['unplanted']} opportunities in kernels that were not planted":
                not counts["unplanted"],
            f"{counts['unnamed']} host gaps charged to something else": not counts["unnamed"],
            f"{counts['wrong MFU']} jobs' MFU absent or off by over {MFU_TOLERANCE:.0%}":
                not counts["wrong MFU"],
        })
