// How much of the chip the job uses, and what the host does while the device idles.
/* exported efficiencySection, hostGapsSection */

const peakSources = new Map([
  ["option", ", as given"],
  ["info.json", ", by its info.json"],
  ["counters", ", by its kernels' counters"],
]);

const mostLaggardsNamed = 4;

const rates = model.efficiency.rates
  .filter(({ ms }) => ms > 0)
  .sort((a, b) => b.ms - a.ms)
  .map((rate) => ({
    ...rate,
    intensity: rate.flops > 0 && rate.bytes > 0 ? rate.flops / rate.bytes : null,
    tflops: rate.flops > 0 ? rate.flops / rate.ms / 1e9 : null,
    gb_s: rate.bytes > 0 ? rate.bytes / rate.ms / 1e6 : null,
  }));

function roofline() {
  const plotted = rates.flatMap(({ intensity: x, tflops: y, ...rate }) => (x && y ? { x, y, ...rate } : []));
  if (!plotted.length) return [];
  const laggards = plotted.filter(({ bound }) => bound === "neither").slice(0, mostLaggardsNamed);
  const points = plotted.map((rate) => ({
    x: rate.x,
    y: rate.y,
    weight: rate.ms / plotted[0].ms,
    mark: String(laggards.indexOf(rate) + 1 || ""),
    label: [rate.type, rate.shapes, milliseconds(rate.ms)],
  }));
  const { peak_tflops: peak, memory_gb_s: bandwidth } = model.efficiency;
  const names = laggards.map(({ type, shapes, ms, y }) =>
    element("li", {}, element("b", {}, type), ` takes ${milliseconds(ms)} at ${rounded(y)} TFLOP/s `, element("small", {}, shapes)),
  );
  const key = element(
    "div",
    {},
    names.length > 0 && element("h3", {}, "The costliest that are far below the roof"),
    names.length > 0 && element("ol", { class: "laggards" }, ...names),
    note(
      "A circle is a matrix operator at one shape, and grows with its time. The roof is what ",
      "memory (the slope) and 16-bit arithmetic (the flat) allow, though data that stays in the cache can ",
      "beat the slope. Vector kernels are in the table only.",
    ),
  );
  return [element("div", { class: "columns" }, rooflineChart(points, peak || Infinity, (bandwidth || Infinity) / 1000), key)];
}

function efficiencySection() {
  const { peak_tflops: peak, tflop_per_step: work, mfu_pct: mfu, memory_gb_s: bandwidth } = model.efficiency;
  if (work === undefined && !rates.length) {
    return [noData("No kernel's FLOPs are known. They come from its shapes or counters.", level1Option)];
  }
  const source = peakSources.get(model.efficiency.peak_from) ?? "";
  const facts = [
    mfu === undefined ? "MFU is unknown." : `MFU is ${mfu.toFixed(1)}%.`,
    work !== undefined && `A rank does ${rounded(work)} TFLOP a step.`,
    peak === undefined ? "Nothing gives the chip's peak." : `The chip's peak is ${rounded(peak)} TFLOP/s${source}.`,
    bandwidth !== undefined && `The roof's slope is ${rounded(bandwidth)} GB/s of memory traffic.`,
  ];
  return [
    element("p", {}, facts.filter(Boolean).join(" ")),
    ...model.efficiency.notes.map((sentence) => note(...withFlags(sentence))),
    ...roofline(),
    rates.length > 0 &&
      table("rates", "Rates by shape", rates, [
        { title: "Type", value: (row) => row.type },
        { title: "Input shapes", value: (row) => row.shapes, isLong: true },
        { title: "Time (ms)", value: (row) => row.ms },
        { title: "TFLOP/s", value: (row) => row.tflops },
        { title: "Of the peak (%)", value: (row) => row.peak_pct },
        { title: "GB/s", value: (row) => row.gb_s },
        { title: "FLOP per byte", value: (row) => row.intensity },
        { title: "Limited by", value: (row) => row.bound },
      ]),
    cutNote("rates", "shapes: the costliest"),
  ];
}

function hostGapsSection() {
  const gaps = model.host_gaps;
  if (!gaps.length) {
    const idle = model.breakdown[parts.findIndex(({ key }) => key === "idle")];
    if (!idle) return [timedRanks.length ? element("p", {}, "The device never idles.") : noSteps()];
    const what = `The device idles for ${milliseconds(idle)} a step, and no host events say why.`;
    return [noData(what, "ProfilerActivity.CPU", ", and keep the timeline")];
  }
  return [
    note("Device idle time in a step, by what the host was doing meanwhile. Means over ranks."),
    table("gaps", "By host operator", gaps, [
      { title: "On the host", value: (gap) => gap.name, isLong: true },
      { title: "Kind", value: (gap) => kindInWords(gap.kind) },
      { title: "Idle (ms)", value: (gap) => gap.ms },
      shareColumn(gaps, (gap) => gap.ms, "idle"),
    ]),
    cutNote("host_gaps", "gaps: the longest"),
  ];
}
