// Rank by step, in a tile for each host or pipeline stage, or with the worst ranks first.
/* exported heatMapSection, heatMapLink */

/** @typedef {Option & {of(breakdown: Breakdown): number}} Metric */
/** @typedef {Option & {of?(rank: Rank): string}} Order with `of`, the title of a rank's tile */

/** A data wait of 0 means that it was not timed. @type {Metric[]} */
const metrics = [
  ...parts.map(({ key, name }, index) => ({ id: key, name, of: (/** @type {Breakdown} */ step) => step[index] })),
  { id: "data-wait", name: "Data wait", of: (/** @type {Breakdown} */ step) => step[dataWaitIndex] },
  { id: "step-time", name: "Step time", of: stepTime },
].filter(({ id }) => id !== "data-wait" || model.breakdown[dataWaitIndex] > 0);

/** @type {Order[]} */
const orders = [
  { id: "host", name: "By host", of: (rank) => rank.host ?? "Host ?" },
  {
    id: "stage",
    name: "By pipeline stage",
    of: (rank) => (rank.stage === undefined ? "Stage ?" : `Stage ${rank.stage}`),
  },
  { id: "worst", name: "Worst first" },
];

const ranksPerTile = 16;
const tileGap = 12;
const mostRoomyRanks = 32;
/** The colours span at least this share of a step, so that noise does not look like a fault. */
const leastSpanShare = 0.1;

/** That of its kind, or else the part in which its worst rank most exceeds its peers. @param {Finding} finding */
function metricShowing(finding) {
  const usual = metrics.find(({ id }) => id === kindOf(finding).metric);
  const rank = timedRanks.find((one) => one.rank === finding.worst_rank);
  if (usual || !rank) return usual ?? metrics[0];
  const column = model.steps.indexOf(finding.worst_step ?? NaN);
  const stepOf = (/** @type {TimedRank} */ one) => one.steps[column] ?? one.mean;
  const others = standardFor(rank).ranks;
  const excess = (/** @type {Metric} */ { of }) =>
    of(stepOf(rank)) - (median(others.map((other) => of(stepOf(other)))) || 0);
  return metrics.slice(0, parts.length).reduce((a, b) => (excess(b) > excess(a) ? b : a));
}

/** @param {Finding} finding */
function heatMapLink(finding) {
  if (!rankByNumber.get(finding.worst_rank ?? NaN)?.mean) return null;
  return pageLink("See it in the heat map", "heat-map", {
    metric: metricShowing(finding).id,
    row: String(finding.worst_rank),
    ...(model.ranks.length > mostRoomyRanks && { order: "worst" }),
  });
}

/** @param {TimedRank} rank @param {Metric} metric */
function cellsOf(rank, metric) {
  return rank.steps.flatMap((step) => (step ? metric.of(step) : []));
}

/** @param {Metric} metric */
function metricScale(metric) {
  const values = wholeRanks.flatMap((rank) => cellsOf(rank, metric));
  const low = values.reduce((a, b) => Math.min(a, b), values[0] ?? 0);
  const leastHigh = low + leastSpanShare * (model.step_time_ms ?? 0);
  return colourScale(low, values.reduce((a, b) => Math.max(a, b), leastHigh), "ms");
}

/**
 * Worst first, a large job shows as many ranks as have room, and the one that was asked for.
 * @param {Metric} metric @param {Order} order @param {number} chosenRank
 * @returns {{title: string, ranks: Rank[]}[]}
 */
function tilesOf(metric, order, chosenRank) {
  /** @template Item @param {Item[]} items */
  const runsOf = (items) => [...groupBy(items, (_, index) => Math.floor(index / ranksPerTile)).values()];
  if (order.of) {
    const missingLast = [...model.ranks].sort((a, b) => Number(!a.capture) - Number(!b.capture));
    const groups = [...groupBy(missingLast, order.of)];
    return groups.flatMap(([title, members]) => runsOf(members).map((ranks) => ({ title, ranks })));
  }
  const sorted = wholeRanks
    .map((rank) => ({ rank, worst: Math.max(0, ...cellsOf(rank, metric)) }))
    .sort((a, b) => b.worst - a.worst)
    .map(({ rank }) => rank);
  const tiles = runsOf(sorted.slice(0, mostRoomyRanks)).map((ranks, index) => {
    const first = index * ranksPerTile;
    return { title: `Worst ${first + 1} to ${first + ranks.length} of ${rounded(sorted.length)}`, ranks };
  });
  const place = sorted.findIndex(({ rank }) => rank === chosenRank);
  if (place >= mostRoomyRanks) tiles.unshift({ title: `Place ${place + 1}`, ranks: [sorted[place]] });
  return tiles;
}

/** @param {Metric} metric @param {Order} order @param {Scale} scale @param {number} room */
function heatTiles(metric, order, scale, room) {
  const chosenRank = parseInt(recalled("row"));
  const tiles = tilesOf(metric, order, chosenRank);
  const isRoomy = !order.of || model.ranks.length <= mostRoomyRanks;
  const leastWidth = gutterWidth + Math.max(52, model.steps.length * (isRoomy ? 34 : 3));
  const across = Math.min(tiles.length, Math.floor((room + tileGap) / (leastWidth + tileGap))) || 1;
  const share = Math.floor((room + tileGap) / across) - tileGap;
  const width = Math.min(share, gutterWidth + model.steps.length * widestCell);
  const accused = new Set(model.findings.flatMap((finding) => finding.ranks));

  return tiles.map(({ title, ranks }, index) => {
    const rows = ranks.map((rank) => ({
      rank: rank.rank,
      isAccused: accused.has(rank.rank),
      isDoubtful: rank.condition !== "ok",
      absence: rank.mean && !isLeftOut(rank) ? undefined : rank.condition.replace(/^ok$/, "no steps"),
    }));
    const value = (/** @type {number} */ row, /** @type {number} */ column) => {
      const step = ranks[row].steps?.[column];
      return step && !rows[row].absence ? metric.of(step) : undefined;
    };
    const describe = (/** @type {number} */ row, /** @type {number} */ column) => {
      const { rank, condition } = ranks[row];
      const time = value(row, column);
      const text = time === undefined ? "no data" : `${metric.name} ${milliseconds(time)}`;
      return `Rank ${rank}${condition === "ok" ? "" : ` (${condition})`}, step ${model.steps[column]}: ${text}`;
    };
    const cells = grid({
      title: `${metric.name} by rank and step: ${title}`,
      width,
      rowHeight: isRoomy ? 22 : 11,
      rows,
      chosenRank,
      columns: model.steps,
      scale,
      value,
      describe,
    });
    if (index > 0) cells.tabIndex = -1; // the map is one stop for Tab, and arrows reach the rest
    const caption = element("figcaption", { title }, title);
    return element("figure", { style: `width: ${width}px` }, caption, cells);
  });
}

/** @param {number} room the width to fill */
function heatMapSection(room) {
  if (!timedRanks.length) return [noSteps()];
  const [costliest] = model.findings;
  const metric = () => chosenOf("metric", metrics, costliest && metricShowing(costliest));
  const order = () => chosenOf("order", orders, orders[model.ranks.some((rank) => rank.host) ? 0 : 1]);
  const legend = element("div");
  const tiles = element("div", { class: "tiles", style: `gap: ${tileGap}px` });
  const draw = () => {
    const scale = metricScale(metric());
    legend.replaceChildren(scale.legend);
    tiles.replaceChildren(...heatTiles(metric(), order(), scale, room));
  };
  draw();
  return [
    note(
      "A row is a rank and a column is a step. Choose a row for that rank's details.",
      model.findings.some(({ ranks }) => ranks.length) && " ▸ marks the ranks named in findings.",
      model.ranks.some(({ condition }) => condition !== "ok") && " ? marks those with damaged or missing input.",
    ),
    cutNote("steps", "steps: the slowest of each run of steps. Means cover them all"),
    element(
      "div",
      { class: "controls" },
      choice("Metric", "metric", metrics, metric(), draw),
      choice("Order", "order", orders, order(), draw),
      legend,
    ),
    tiles,
  ];
}
