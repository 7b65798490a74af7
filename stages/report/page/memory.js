// Device memory over time, what is live at the peak, and the ranks that come highest.
/* exported memorySection */

/** @param {Memory} memory */
function memoryOfRank(memory) {
  const peak = rankByNumber.get(memory.rank)?.peak_allocated_bytes ?? 0;
  const [unit, mebibytes] = peak >= 2 ** 30 ? ["GiB", 1024] : ["MiB", 1];
  const chart = levelChart(`Rank ${memory.rank}'s memory over time`, unit, memory.time_ms, [
    { label: "Allocated", colour: "compute", data: memory.allocated_mib.map((mib) => mib / mebibytes) },
    { label: "Reserved", colour: "waiting", data: memory.reserved_mib.map((mib) => mib / mebibytes) },
  ]);
  if (!memory.live_at_peak.length) return [chart, note("No allocation is known at the peak.")];
  const rest = memory.live_at_peak.reduce((left, [, bytes]) => left - bytes, peak);
  /** @type {[name: string, bytes: number, count?: number][]} */
  const owners = [...memory.live_at_peak];
  if (rest > 0) owners.push(["Smaller owners, and what was allocated before profiling", rest]);
  owners.sort(([, a], [, b]) => b - a);
  return [
    chart,
    table("owners", `Live at the peak of ${byteSize(peak)}`, owners, [
      { title: "Owner", value: ([name]) => name, isLong: true },
      { title: "Size", value: ([, bytes]) => bytes, show: ([, bytes]) => byteSize(bytes) },
      { title: "Share", value: ([, bytes]) => bytes, show: ([, bytes]) => percent(bytes, peak) },
      { title: "Blocks", value: ([, , count]) => count },
    ]),
  ];
}

function memoryPeaks() {
  const peaks = model.ranks
    .flatMap(({ rank, host = "", peak_allocated_bytes: allocated, peak_reserved_bytes = 0 }) =>
      allocated ? { rank, host, allocated, reserved: peak_reserved_bytes } : [],
    )
    .sort((a, b) => b.allocated - a.allocated);
  if (peaks.length < 2) return null;
  const withCurve = new Set(model.memory.map(({ rank }) => rank));
  const toCurve = (/** @type {{rank: number}} */ { rank }) =>
    withCurve.has(rank) ? pageLink(String(rank), "memory", { memory: String(rank) }) : rankLink(rank);
  return table("peaks", "Ranks by peak", peaks, [
    { ...rankColumn("Rank", (row) => row.rank), show: toCurve },
    { title: "Host", value: (row) => row.host },
    { title: "Allocated", value: (row) => row.allocated, show: (row) => byteSize(row.allocated) },
    { title: "Reserved", value: (row) => row.reserved, show: (row) => byteSize(row.reserved) },
    {
      title: "Allocated of reserved",
      value: (row) => (row.reserved ? row.allocated / row.reserved : null),
      show: (row) => (row.reserved ? percent(row.allocated, row.reserved) : "–"),
    },
  ]);
}

function memorySection() {
  if (!model.memory.length) return [noData("No capture has memory records.", "profile_memory=True")];
  const options = model.memory.map((memory) => ({ id: String(memory.rank), name: `rank ${memory.rank}`, memory }));
  const { control, view } = chooser("Highest peak first", "memory", options, ({ memory }) => [
    element("div", { class: "columns" }, ...memoryOfRank(memory)),
  ]);
  return [control, cutNote("memory", "ranks' curves: those with the highest peaks"), view, memoryPeaks()];
}
