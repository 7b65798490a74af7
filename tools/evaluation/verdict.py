"""Scores the findings against the truth."""

import math
from collections import Counter, defaultdict
from typing import Any, Iterator

from .jobs import PRICE_TOLERANCE, Job, Tally, print_criteria, print_tallies
from .scenarios import STEADY_KINDS

RIGHT_SHARE = 0.95
PRICED_SHARE = 0.90
# Of each steady kind. Version 1 missed or mispriced up to one in 25 of a kind.
STEADY_MISTAKE_SHARE = 0.04
LARGE_LOSS_SHARE = 0.10
CLOCK_TOLERANCE_US = 50
# The diagnosis keeps quiet about what costs under 1% of the step. Another fault, or a pipeline's
# bubble, can hide a planted one that far; this leaves room for the error of the price.
LEAST_VISIBLE_SHARE = 0.01 * (1 + PRICE_TOLERANCE)


def price_error(finding: Any, fault: Any) -> float:
    return float(abs(finding["cost_ms"] / fault["cost_ms"] - 1)) if fault["cost_ms"] else math.inf


def is_right(finding: Any, fault: Any, job: Job, absent: set[int]) -> bool:
    kinds = {fault["kind"]}
    if fault.get("planted") == "hot_expert" and fault["ranks"] \
            and "--dispatch=fused" in job.options:
        kinds.add("slow_compute")  # Its padded shapes are equal, and it takes longer.
    if finding["kind"] not in kinds:
        return False
    named = set(finding["ranks"])
    if fault["kind"] == "unseen_rank":
        return set(fault["culprits"]) <= named <= absent
    if len(named) == 1 and named <= set(fault.get("paused", [])):
        # Chance can leave nearly the whole loss to one rank.
        return len(fault["paused"]) == 1 or price_error(finding, fault) <= PRICE_TOLERANCE
    return named == set(fault["ranks"])


def innocents(finding: Any, faults: list[Any], absent: set[int]) -> set[int]:
    """The ranks that a finding names though nothing is wrong with them."""
    named = set(finding["ranks"])
    for fault in faults:
        named -= set(fault.get("culprits", fault["ranks"]))
        if finding["kind"] == "stall":
            named -= set(fault.get("paused", []))
        if finding["kind"] == fault["kind"] == "unseen_rank":
            named -= absent
    return named


def describe(finding: Any) -> str:
    return f"{finding['kind']} on ranks {finding['ranks']}, {finding['cost_ms']:.2f} ms"


class VerdictScore:
    pipeline = "cluster"

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self.tallies: dict[str, Tally] = defaultdict(Tally)
        self.worst_clock_error_us = 0.0

    def add(self, job: Job, truth: Any, summary: Any) -> Iterator[str]:
        """Yields what went wrong."""
        self.counts["jobs"] += 1
        self.counts["healthy jobs"] += not job.faults
        absent = {rank["rank"] for rank in truth["ranks"] if rank["capture"] is None}
        faults = truth["faults"][:len(job.faults)]
        unclaimed = []
        for finding in summary["findings"]:
            if accused := innocents(finding, faults, absent):
                self.counts["accusations"] += 1
                yield f"accused healthy ranks {sorted(accused)}: {describe(finding)}"
            unclaimed.append(finding)

        matches = []
        for fault in truth["faults"]:
            match = next((each for each in unclaimed if is_right(each, fault, job, absent)), None)
            matches.append(match)
            if match:
                unclaimed.remove(match)
        for index, (fault, match) in enumerate(zip(truth["faults"], matches)):
            if index >= len(faults) or \
                    fault["cost_ms"] < LEAST_VISIBLE_SHARE * truth["step_time_ms"]:
                self.counts["hidden causes"] += index < len(faults)
                yield from self.add_hidden(fault, match, truth["step_time_ms"])
            else:
                yield from self.add_visible(fault, match, unclaimed, truth["step_time_ms"])

        paused = {rank for fault in faults for rank in fault.get("paused", [])}
        for finding in unclaimed:
            true_pause = finding["kind"] == "stall" and set() < set(finding["ranks"]) <= paused
            if not true_pause and not innocents(finding, faults, absent):
                self.counts["false findings"] += 1
                yield f"false finding: {describe(finding)}"
        if not absent:
            yield from self.add_clocks(truth, summary)

    def add_hidden(self, fault: Any, match: Any, step_ms: float) -> Iterator[str]:
        if match and match["cost_ms"] > 2 * LEAST_VISIBLE_SHARE * step_ms:
            self.counts["hidden causes overpriced"] += 1
            yield f"mispriced: {describe(fault)}, at {match['cost_ms']:.2f}"

    def add_visible(self, fault: Any, match: Any, unclaimed: list[Any],
                    step_ms: float) -> Iterator[str]:
        tally = self.tallies[fault["kind"] if fault["kind"] == "unseen_rank"
                             else fault.get("planted", fault["kind"])]
        tally.planted += 1
        if match:
            tally.errors.append(price_error(match, fault))
            if tally.errors[-1] > PRICE_TOLERANCE:
                yield f"mispriced: {describe(fault)}, at {match['cost_ms']:.2f}"
        elif unclaimed:
            # The loss was reported, as something else.
            instead = min(unclaimed, key=lambda finding: price_error(finding, fault))
            unclaimed.remove(instead)
            yield f"mistook {describe(fault)} of {step_ms:.2f}, for {describe(instead)}"
        else:
            self.counts["large losses unreported"] += fault["cost_ms"] > LARGE_LOSS_SHARE * step_ms
            yield f"missed {describe(fault)} of {step_ms:.2f}"

    def add_clocks(self, truth: Any, summary: Any) -> Iterator[str]:
        seconds = truth["step_time_ms"] * truth["layout"]["steps"] / 1000
        # A drifting clock has had every offset up to this much beyond its first.
        worst = max(abs(planted["clock_offset_us"] - estimated["clock_offset_us"])
                    - planted.get("clock_drift_ppm", 0) * seconds
                    for planted, estimated in zip(truth["ranks"], summary["ranks"], strict=True))
        self.worst_clock_error_us = max(self.worst_clock_error_us, worst)
        if worst > CLOCK_TOLERANCE_US:
            yield f"a clock's offset is wrong by {worst:.0f} us"

    def report(self) -> bool:
        """Prints the figures, and returns whether they meet the targets."""
        total = print_tallies(self.tallies)
        for name in ["jobs", "healthy jobs", "hidden causes", "hidden causes overpriced"]:
            print(f"{name}: {self.counts[name]}")
        worse = [kind for kind, tally in self.tallies.items() if kind in STEADY_KINDS
                 and max(tally.planted - tally.found, tally.found - tally.well_priced)
                 > math.ceil(STEADY_MISTAKE_SHARE * tally.planted)]
        counts = self.counts
        return print_criteria({
            f"{counts['accusations']} findings accuse a healthy rank": not counts["accusations"],
            f"{counts['false findings']} other findings have no cause":
                not counts["false findings"],
            f"{counts['large losses unreported']} losses over {LARGE_LOSS_SHARE:.0%} unreported":
                not counts["large losses unreported"],
            f"{total.found} of {total.planted} with the right kind and ranks "
            f"({RIGHT_SHARE:.0%} needed)": total.found >= RIGHT_SHARE * total.planted,
            f"{total.well_priced} of {total.planted} priced within {PRICE_TOLERANCE:.0%} "
            f"({PRICED_SHARE:.0%} needed)": total.well_priced >= PRICED_SHARE * total.planted,
            f"steady kinds worse than in version 1: {', '.join(worse) or 'none'}": not worse,
            f"worst clock error {self.worst_clock_error_us:.1f} us":
                self.worst_clock_error_us <= CLOCK_TOLERANCE_US,
        })
