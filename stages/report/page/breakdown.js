// Where the step goes, step by step and rank by rank.
/* exported breakdownSection, stepChart, noSteps */

function noSteps() {
  return noData(
    "No capture has step times.",
    "activities=[ProfilerActivity.CPU, ProfilerActivity.NPU]",
    " and a schedule, and call the profiler's step() after each step",
  );
}

/** @param {Breakdown} breakdown @param {number} full */
function breakdownMeter(breakdown, full) {
  return meter(parts.map(({ key }, index) => [key, breakdown[index]]), full);
}

/** @param {(Breakdown | null)[]} steps */
function stepChart(steps) {
  const series = parts.map(({ key, name }, index) => ({
    label: name,
    colour: key,
    data: steps.map((step) => step?.[index] ?? null),
  }));
  return barChart("Each step", "ms", model.steps.map((step) => `step ${step}`), series, true);
}

/** @param {number} column an index into model.steps */
function meanOverRanks(column) {
  const steps = wholeRanks.map((rank) => rank.steps[column]).filter((step) => step !== null);
  return parts.map((_, part) => steps.reduce((sum, step) => sum + step[part], 0) / steps.length);
}

function breakdownSection() {
  if (!timedRanks.length) return [noSteps()];
  const longest = Math.max(...wholeRanks.map((rank) => stepTime(rank.mean)));
  const [overlapped, dataWait] = model.breakdown.slice(parts.length).map(milliseconds);
  return [
    note(
      "Means over ranks. Transfer and waiting count only what compute does not hide.",
      model.breakdown[parts.length] > 0 && ` It hides ${overlapped} a step.`,
      model.breakdown[dataWaitIndex] > 0 && ` Fetching batches takes ${dataWait} a step.`,
    ),
    model.steps.length > 1 && stepChart(model.steps.map((_, column) => meanOverRanks(column))),
    table("steps", "Each rank's mean step", timedRanks, [
      rankColumn("Rank", (rank) => rank.rank),
      { title: "Host", value: (rank) => rank.host ?? "" },
      stageCount > 1 && { title: "Stage", value: (rank) => rank.stage },
      ...metrics.map(({ name, of }) => ({
        title: `${name} (ms)`,
        value: (/** @type {TimedRank} */ rank) => (isLeftOut(rank) ? null : of(rank.mean)),
      })),
      {
        title: "Breakdown",
        value: (rank) => (isLeftOut(rank) ? null : stepTime(rank.mean)),
        show: (rank) =>
          isLeftOut(rank) ? element("b", { class: "unsure" }, `? ${rank.condition}`) : breakdownMeter(rank.mean, longest),
      },
    ]),
  ];
}
