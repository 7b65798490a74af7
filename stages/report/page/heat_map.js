// Rank by step, in a tile for each host or pipeline stage.
/* exported heatMapSection */

/** @typedef {{name: string, of(breakdown: Breakdown): number}} Metric */
/** @typedef {{name: string, of(rank: Rank): string}} Grouping */

/** A data wait of 0 means that it was not timed. @type {Metric[]} */
const metrics = [
  ...parts.map(({ name }, index) => ({ name, of: (/** @type {Breakdown} */ step) => step[index] })),
  { name: "Data wait", of: (/** @type {Breakdown} */ step) => step[dataWaitIndex] },
  { name: "Step time", of: stepTime },
].filter(({ name }) => name !== "Data wait" || model.breakdown[dataWaitIndex] > 0);

/** @type {Grouping[]} */
const groupings = [
  { name: "Host", of: (rank) => rank.host ?? "Host ?" },
  {
    name: "Pipeline stage",
    of: (rank) => (rank.stage === undefined ? "Stage ?" : `Stage ${rank.stage}`),
  },
];

const ranksPerTile = 16;
const tileGap = 12;
const mostRoomyRanks = 32;
/** The colours span at least this share of a step, so that noise does not look like a fault. */
const leastSpanShare = 0.1;

const heatMapChoice = {
  metric: metrics.findIndex(
    ({ name }) => name === (model.findings.length ? kindOf(model.findings[0]).metric : "Compute"),
  ),
  grouping: model.ranks.some((rank) => rank.host) ? 0 : 1,
};

/** @param {Metric} metric */
function metricScale(metric) {
  const values = timedRanks.flatMap((rank) => rank.steps.flatMap((s) => (s ? metric.of(s) : [])));
  const low = values.reduce((a, b) => Math.min(a, b));
  const leastHigh = low + leastSpanShare * (model.step_time_ms ?? 0);
  return colourScale(low, values.reduce((a, b) => Math.max(a, b), leastHigh), "ms");
}

/** @param {Metric} metric @param {Grouping} grouping @param {Scale} scale @param {number} room */
function heatTiles(metric, grouping, scale, room) {
  const missingLast = [...model.ranks].sort((a, b) => Number(!a.capture) - Number(!b.capture));
  const tiles = [...groupBy(missingLast, grouping.of)].flatMap(([title, members]) => {
    const runs = groupBy(members, (_, index) => Math.floor(index / ranksPerTile));
    return [...runs.values()].map((ranks) => ({ title, ranks }));
  });
  const isRoomy = model.ranks.length <= mostRoomyRanks;
  const leastWidth = gutterWidth + Math.max(52, model.steps.length * (isRoomy ? 34 : 3));
  const across = Math.min(tiles.length, Math.floor((room + tileGap) / (leastWidth + tileGap))) || 1;
  const share = Math.floor((room + tileGap) / across) - tileGap;
  const width = Math.min(share, gutterWidth + model.steps.length * widestCell);
  const accused = new Set(model.findings.flatMap((finding) => finding.ranks));

  return tiles.map(({ title, ranks }) => {
    const value = (/** @type {number} */ row, /** @type {number} */ column) => {
      const step = ranks[row].steps?.[column];
      return step ? metric.of(step) : undefined;
    };
    const canvas = grid({
      title: `${metric.name} by rank and step: ${title}`,
      width,
      rowHeight: isRoomy ? 22 : 11,
      rows: ranks.map(({ rank, mean, condition }) => ({
        rank,
        marked: accused.has(rank),
        absence: mean ? undefined : condition.replace("ok", "no steps"),
      })),
      columns: model.steps,
      scale,
      value,
      describe: (row, column) => {
        const time = value(row, column);
        const text = time === undefined ? "no data" : `${metric.name} ${milliseconds(time)}`;
        return `Rank ${ranks[row].rank}, step ${model.steps[column]}: ${text}`;
      },
    });
    const caption = element("figcaption", { title }, title);
    return element("figure", { style: `width: ${width}px` }, caption, canvas);
  });
}

/** @param {number} room the width to fill */
function heatMapSection(room) {
  if (!timedRanks.length) return [noSteps()];
  const legend = element("div");
  const tiles = element("div", { class: "tiles", style: `gap: ${tileGap}px` });
  const draw = () => {
    const metric = metrics[heatMapChoice.metric];
    const scale = metricScale(metric);
    legend.replaceChildren(scale.legend);
    tiles.replaceChildren(...heatTiles(metric, groupings[heatMapChoice.grouping], scale, room));
  };
  /** @param {string} label @param {{name: string}[]} options @param {"metric" | "grouping"} key */
  const control = (label, options, key) =>
    choice(label, options.map(({ name }) => name), heatMapChoice[key], (index) => {
      heatMapChoice[key] = index;
      draw();
    });
  draw();
  return [
    note(
      "A row is a rank and a column is a step. Click a rank for its details.",
      model.findings.length > 0 && " ▸ marks the ranks named in findings.",
    ),
    cutNote("steps", "steps: the slowest of each run of steps. Means cover them all"),
    element(
      "div",
      { class: "controls" },
      control("Metric", metrics, "metric"),
      control("Group by", groupings, "grouping"),
      legend,
    ),
    tiles,
  ];
}
