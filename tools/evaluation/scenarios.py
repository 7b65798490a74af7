"""Jobs for the diagnosis: each cause, amid the behaviours that are nobody's fault."""

from dataclasses import dataclass
from random import Random

from .jobs import Job

STEADY_KINDS = ["slow_compute", "host_bound", "data_wait", "stall", "slow_link", "stage_imbalance"]
# Only the host's own records tell these apart, and an analysed capture has none.
HOST_CAUSES = {"host_bound", "data_wait", "stall", "gc"}
SIZES = [2, 4, 4, 4, 6, 8, 8, 8, 8, 12, 16]


@dataclass(frozen=True)
class Scenario:
    """Its causes, and the behaviours that it must have. Others come by chance."""

    causes: tuple[str, ...] = ()
    needs: tuple[str, ...] = ()
    share: int = 1  # Of the runs.
    ranks: int = 0


SCENARIOS = {
    "healthy": Scenario(share=5),
    **{kind: Scenario((kind,), share=2) for kind in STEADY_KINDS},
    "lengths": Scenario(("lengths",), share=2),
    "moving_expert": Scenario(("moving_expert",), ("experts",), share=2),
    "fixed_expert": Scenario(("fixed_expert",), ("experts",)),
    "long_sequences": Scenario(("long_sequences",)),
    "gc": Scenario(("gc",)),
    "pauses": Scenario(("pauses",)),
    "throttle": Scenario(("throttle",)),
    "fused": Scenario(("slow_compute",), ("fusion",)),
    "interleaved": Scenario(("slow_compute",), ("chunks",)),
    "drift": Scenario(("slow_compute",), ("drift",)),
    "unseen": Scenario(("unseen",), ("subset",)),
    "healthy_subset": Scenario((), ("subset",)),
    "several_slow": Scenario(("several_slow",)),
    "slow_host": Scenario(("slow_host",)),
    "pair": Scenario(("pair",), share=2),
    "large": Scenario(("several_slow",), ranks=64),
}
SHARES = {name: scenario.share for name, scenario in SCENARIOS.items()}


def can_show(job: Job, what: str) -> bool:
    """Whether the layout allows a behaviour, or has something healthy to compare a cause with."""
    if what in ("stage_imbalance", "chunks"):
        return job.stages > 1
    if what == "fusion":
        return job.tensor_parallel > 1
    if what == "slow_link":
        return job.ranks >= 4 and job.replicas > 1
    if what in ("experts", "long_sequences"):
        return job.replicas > 1
    # With fewer peers, chance too often favours the same one in every step.
    if what in ("lengths", "moving_expert"):
        return job.replicas >= 4
    if what in ("several_slow", "slow_host", "gc", "pauses", "subset"):
        return job.stage_size >= 4
    return job.stage_size > 1


def draw_layout(draw: Random, seed: int, musts: list[str], ranks: int) -> Job:
    # Whole timelines take longest to write and to read.
    sizes = SIZES if HOST_CAUSES.isdisjoint(musts) else [size for size in SIZES if size <= 8]
    while True:
        job = Job(seed, ranks or draw.choice(sizes), stages=draw.choice([1, 1, 2, 4]),
                  tensor_parallel=draw.choice([1, 1, 2, 4]), steps=draw.randint(3, 5))
        divides = job.ranks % (job.stages * job.tensor_parallel) == 0
        if divides and all(can_show(job, what) for what in musts):
            break
    job.layers = draw.randint(1, 3) if job.ranks <= 8 and job.stages == 1 else 1
    job.microbatches = draw.choice([1, 2] if job.stages == 1 or ranks else [2, 4])
    if "stage_imbalance" in musts:
        job.microbatches = 2 * job.stages  # With few, moving work between stages gains nothing.
    return job


def add_behaviours(draw: Random, job: Job, needs: tuple[str, ...], hosts: int) -> None:
    def wanted(what: str, chance: float) -> bool:
        return what in needs or (can_show(job, what) and draw.random() < chance)

    add = job.options.append
    job.options += [f"--ranks-per-host={job.ranks // hosts}", f"--noise={draw.choice([1, 1, 2])}",
                    f"--first-step={draw.randint(1, 500)}",
                    f"--mode={draw.choice(['graph', 'eager'])}"]
    if wanted("fusion", 0.4):
        add(f"--tensor-fusion={draw.choice(['all-reduce', 'sequence'])}")
    if wanted("experts", 0.25):
        size = 4 if job.replicas % 4 == 0 else job.replicas
        job.options += [f"--expert-parallel={size}",
                        f"--dispatch={draw.choice(['all-to-all', 'fused'])}"]
    if wanted("chunks", 0.25):
        job.layers = 2
        job.microbatches = job.stages * max(job.microbatches // job.stages, 1)
        add("--chunks=2")
    if job.stages > 1:
        add(f"--sends={draw.choice(['pairs', 'shared', 'batched'])}")
    if "drift" in needs:
        add("--batch=256")  # Steps of seconds, over which the clocks part by a millisecond.
    if wanted("drift", 0.5):
        add("--clock-drift=100")
    for option, chance in [(f"--clock-skew={draw.choice([0.02, 3, 90])}", 0.5),
                           ("--run-ahead", 0.4), ("--gradients=all-reduce", 0.4),
                           (f"--overhang={draw.randint(2, 8)}", 0.5), ("--metadata", 0.5)]:
        if draw.random() < chance:
            add(option)
    job.background = [fault for fault in ["lengths:spread=0.003", "gc:ms=0.05,chance=0.2"]
                      if draw.random() < 0.3]


def profile_subset(draw: Random, job: Job) -> list[int]:
    """One rank of each tensor-parallel group, or all but one. Returns the absent ranks."""
    if job.tensor_parallel > 1 and job.replicas > 1:
        captured = list(range(0, job.ranks, job.tensor_parallel))
    else:
        captured = sorted(draw.sample(range(job.ranks), job.ranks - 1))
    job.options.append(f"--profile={','.join(map(str, captured))}")
    # Else nothing need show that there are other ranks.
    if "--metadata" not in job.options:
        job.options.append("--metadata")
    return sorted(set(range(job.ranks)) - set(captured))


def draw_fault(draw: Random, job: Job, cause: str, rank: int, hosts: int) -> str:
    # About the step time in milliseconds, so that pauses are in proportion to it.
    scale = 6 * job.layers * (job.microbatches + job.stages - 1) + 5
    factor = f"factor={draw.uniform(1.1, 1.6):.2f}"
    several = draw.sample(range(job.ranks), draw.randint(2, max(min(job.stage_size // 2, 8), 2)))
    near = draw.randrange(max(job.stage_size - job.tensor_parallel, 1))
    near += job.stage_size * draw.randrange(job.stages)
    return {
        "slow_compute":
            f"slow_compute:ranks={rank},{factor}"
            + ("" if "--tensor-fusion=sequence" in job.options
               else draw.choice(["", "", ",op=MatMulV2"])),
        "several_slow": f"slow_compute:{factor},ranks={','.join(map(str, sorted(several)))}",
        "slow_host": f"slow_compute:host=node{draw.randrange(hosts)},{factor}",
        "unseen": f"slow_compute:ranks={rank},factor={draw.uniform(1.3, 2):.2f}",
        "host_bound": f"host_bound:ranks={rank},launch_us={draw.randint(600, 1500)}",
        "data_wait": f"data_wait:ranks={rank},ms={draw.uniform(0.2, 1.5) * scale:.1f}",
        "stall": f"stall:ranks={rank},ms={draw.uniform(1, 3) * scale:.1f}",
        "slow_link": f"slow_link:ranks={near},{near + job.tensor_parallel},"
                     f"factor={draw.uniform(2, 8):.1f}",
        "stage_imbalance": f"stage_imbalance:stage={draw.randrange(job.stages)},"
                           f"factor={draw.uniform(1.2, 1.8):.2f}",
        "throttle": f"throttle:ranks={rank},factor={draw.uniform(1.2, 1.8):.2f}",
        "lengths": f"lengths:spread={draw.uniform(0.08, 0.4):.2f}",
        "long_sequences": f"long_sequences:ranks={rank},{factor}",
        "moving_expert": f"hot_expert:factor={draw.uniform(1.5, 4):.2f}",
        "fixed_expert": f"hot_expert:ranks={rank},factor={draw.uniform(1.5, 4):.2f}",
        "gc": f"gc:ms={draw.uniform(0.8, 2) * scale:.1f},"
              f"chance={draw.uniform(0.8, 1.6) / job.ranks:.3f}",
        "pauses": f"pauses:ms={draw.uniform(0.02, 0.08) * scale:.2f},"
                  f"chance={draw.uniform(1.5, 3) / job.ranks:.3f}",
    }[cause]


def draw_job(name: str, seed: int) -> Job:
    scenario = SCENARIOS[name]
    draw = Random(f"{name} {seed}")
    causes = draw.sample(STEADY_KINDS, 2) if name == "pair" else list(scenario.causes)
    job = draw_layout(draw, seed, [*causes, *scenario.needs], scenario.ranks)
    if name == "slow_host":
        hosts = 2 * job.stages  # Each has half a stage, so its ranks have healthy peers.
    else:
        hosts = max(job.ranks // 8, 2 if name == "drift" else draw.choice([1, 2]))
    add_behaviours(draw, job, scenario.needs, hosts)
    suspects = profile_subset(draw, job) if "subset" in scenario.needs else range(job.ranks)
    if HOST_CAUSES.isdisjoint(causes) and (job.ranks > 4 or draw.random() < 0.7):
        job.options.append("--analysed")
    job.faults = [draw_fault(draw, job, cause, draw.choice(suspects), hosts) for cause in causes]
    return job
