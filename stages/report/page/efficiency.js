// How much of the chip the job uses, and what the host does while the device idles.
/* exported efficiencySection, hostGapsSection */

const peakSources = new Map([
  ["option", ", as given"],
  ["info.json", ", by its info.json"],
  ["counters", ", by its kernels' counters"],
]);

const rates = model.efficiency.rates
  .filter(({ ms }) => ms > 0)
  .map((rate) => ({
    ...rate,
    intensity: rate.flops > 0 && rate.bytes > 0 ? rate.flops / rate.bytes : null,
    tflops: rate.flops > 0 ? rate.flops / rate.ms / 1e9 : null,
    gb_s: rate.bytes > 0 ? rate.bytes / rate.ms / 1e6 : null,
  }));

function roofline() {
  const { peak_tflops: peak, memory_gb_s: bandwidth } = model.efficiency;
  const longest = Math.max(...rates.map(({ ms }) => ms));
  const points = rates.flatMap(({ type, shapes, ms, intensity: x, tflops: y }) =>
    x && y ? { x, y, weight: ms / longest, label: [type, shapes, milliseconds(ms)] } : [],
  );
  if (!points.length) return null;
  const ridge = peak && bandwidth ? [(1000 * peak) / bandwidth] : [];
  const spread = [...points.map(({ x }) => x), ...ridge];
  const corners = [Math.min(...spread) / 2, ...ridge, Math.max(...spread) * 2];
  const ceiling = (/** @type {number} */ x) =>
    Math.min(peak || Infinity, bandwidth ? (bandwidth * x) / 1000 : Infinity);
  const roof = peak || bandwidth ? corners.map((x) => ({ x, y: ceiling(x) })) : [];
  return rooflineChart(points, roof);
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
  const chart = roofline();
  return [
    element("p", {}, facts.filter(Boolean).join(" ")),
    ...model.efficiency.notes.map((sentence) => note(sentence)),
    chart,
    chart &&
      note(
        "A circle is a matrix operator at one shape, and grows with its time. The line is the most that ",
        "memory (the slope) and arithmetic (the flat) allow. Vector kernels are in the table only.",
      ),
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
    return [element("p", { class: "no-data" }, "No idle time is charged to the host. That takes a timeline with host events.")];
  }
  return [
    note("Device idle time in a step, by what the host was doing meanwhile. Means over ranks."),
    table("gaps", "By host operator", gaps, [
      { title: "On the host", value: (gap) => gap.name, isLong: true },
      { title: "Kind", value: (gap) => gap.kind },
      { title: "Idle (ms)", value: (gap) => gap.ms },
      shareColumn(gaps, (gap) => gap.ms, "idle"),
    ]),
    cutNote("host_gaps", "gaps: the longest"),
  ];
}
