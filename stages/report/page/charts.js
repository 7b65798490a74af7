// Chart.js in the page's colours.
/* exported themeColour, barChart, levelChart, rooflineChart */

/** @typedef {{label: string, colour: string, data: (number | null)[]}} Series */

/** @type {Set<{canvas: HTMLCanvasElement, destroy(): void}>} */
const liveCharts = new Set();

/** @param {string} name */
function themeColour(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

function dropUnusedCharts() {
  for (const chart of liveCharts) {
    if (chart.canvas.isConnected) continue;
    chart.destroy();
    liveCharts.delete(chart);
  }
}

/** @param {string} title @param {import("chart.js").ChartConfiguration} configuration */
function chartFigure(title, configuration) {
  const canvas = element("canvas", { role: "img", "aria-label": title });
  paintSoon(canvas, () => {
    dropUnusedCharts();
    Chart.defaults.color = themeColour("muted");
    Chart.defaults.borderColor = themeColour("line");
    Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
    liveCharts.add(new Chart(canvas, configuration));
  });
  return element("figure", {}, element("h3", {}, title), element("div", { class: "chart" }, canvas));
}

/** @param {string} unit @returns {import("chart.js").ChartOptions} */
function commonOptions(unit) {
  return {
    animation: false,
    locale: "en",
    maintainAspectRatio: false,
    interaction: { mode: "index", intersect: false },
    plugins: {
      legend: { position: "bottom", labels: { boxWidth: 12 } },
      tooltip: {
        callbacks: { label: (item) => `${item.dataset.label}: ${rounded(item.parsed.y)} ${unit}` },
      },
    },
  };
}

/** @param {string} title @param {string} unit @param {string[]} labels @param {Series[]} series */
function barChart(title, unit, labels, series, stacked = false) {
  const datasets = series.map(({ label, colour, data }) => ({
    label,
    data,
    backgroundColor: themeColour(colour),
    maxBarThickness: 96,
  }));
  const scales = { x: { stacked, grid: { display: false } }, y: { stacked, beginAtZero: true } };
  const options = { ...commonOptions(unit), scales };
  return chartFigure(`${title} (${unit})`, { type: "bar", data: { labels, datasets }, options });
}

/**
 * Levels over time. Every line but the first is dashed.
 * @param {string} title @param {string} unit @param {number[]} times @param {Series[]} series
 */
function levelChart(title, unit, times, series) {
  const datasets = series.map(({ label, colour, data }, line) => ({
    label,
    data: data.map((level, index) => ({ x: times[index], y: level ?? NaN })),
    borderColor: themeColour(colour),
    backgroundColor: themeColour(colour),
    borderDash: line ? [6, 4] : [],
    borderWidth: 2,
    stepped: true,
    pointRadius: times.length > 1 ? 0 : 3,
  }));
  const timeTitle = { display: true, text: "ms from the first sample" };
  /** @type {import("chart.js").ChartOptions} */
  const options = {
    ...commonOptions(unit),
    scales: {
      x: { type: "linear", bounds: "data", title: timeTitle, ticks: { includeBounds: false } },
      y: { beginAtZero: true },
    },
  };
  return chartFigure(`${title} (${unit})`, { type: "line", data: { datasets }, options });
}

/**
 * From the round figure below the values to the one above them. Left to itself, Chart.js rounds to
 * powers of ten, between which most jobs' kernels all lie.
 * @param {string} text @param {number[]} values
 */
function logarithmicAxis(text, values) {
  const [low, high] = [Math.min(...values), Math.max(...values) * 1.1];
  const multiples = high / low > 1000 ? [1] : [1, 2, 5];
  const round = [];
  for (let power = Math.floor(Math.log10(low)); power <= Math.ceil(Math.log10(high)); ++power) {
    round.push(...multiples.map((multiple) => multiple * 10 ** power));
  }
  const min = Math.max(...round.filter((value) => value <= low));
  const max = Math.min(...round.filter((value) => value >= high));
  const ticks = round.filter((value) => value >= min && value <= max).map((value) => ({ value }));
  return {
    type: /** @type {const} */ ("logarithmic"),
    min,
    max,
    title: { display: true, text },
    ticks: { callback: (/** @type {string | number} */ tick) => rounded(Number(tick)), maxRotation: 0 },
    afterBuildTicks: (/** @type {import("chart.js").Scale} */ axis) => (axis.ticks = ticks),
  };
}

/** @typedef {{x: number, y: number, weight: number, mark: string, label: string[]}} RoofPoint weights are at most 1 */

/**
 * Writes each point's mark beside it. Points that touch share one list of marks.
 * @param {RoofPoint[]} points
 * @returns {import("chart.js").Plugin}
 */
function pointMarks(points) {
  const reach = 20;
  return {
    id: "marks",
    afterDatasetsDraw(chart) {
      const drawn = chart.getDatasetMeta(0).data;
      const marked = points.flatMap(({ mark }, index) => (mark ? { mark, x: drawn[index].x, y: drawn[index].y } : []));
      const clusters = groupBy(marked, (one) => marked.find(({ x, y }) => Math.hypot(x - one.x, y - one.y) < reach));
      const pen = chart.ctx;
      pen.save();
      Object.assign(pen, { fillStyle: themeColour("text"), font: "bold 12px system-ui, sans-serif", textBaseline: "middle" });
      for (const cluster of clusters.values()) {
        pen.fillText(cluster.map(({ mark }) => mark).join(", "), cluster[0].x + 15, cluster[0].y);
      }
      pen.restore();
    },
  };
}

/** @param {RoofPoint[]} points @param {number} peak @param {number} slope Infinity for what is unknown */
function rooflineChart(points, peak, slope) {
  const known = (/** @type {number} */ value) => (value > 0 && value < Infinity ? [value] : []);
  const ridge = known(peak / slope);
  const x = logarithmicAxis("FLOP per byte", [...points.map(({ x }) => x), ...ridge].flatMap((x) => [x / 1.5, x]));
  const y = logarithmicAxis("TFLOP/s", [...points.map(({ y }) => y), ...known(peak)].flatMap((y) => [y / 1.5, y]));
  const roof = [x.min, ...ridge, x.max].flatMap((x) => known(Math.min(peak, slope * x)).map((y) => ({ x, y })));
  const radii = points.map(({ weight }) => 3 + 9 * Math.sqrt(weight));
  const colours = points.map(({ mark }) => themeColour(mark ? "culprit" : "compute"));
  const fills = colours.map((colour) => `${colour}80`);
  const datasets = [
    { data: points, pointRadius: radii, pointHoverRadius: radii, borderColor: colours, backgroundColor: fills },
    { data: roof, showLine: true, pointRadius: 0, pointHitRadius: 0, borderColor: themeColour("text"), borderWidth: 2 },
  ];
  /** @type {import("chart.js").ChartOptions} */
  const options = {
    ...commonOptions("TFLOP/s"),
    interaction: { mode: "nearest", intersect: true },
    scales: { x, y },
    plugins: {
      legend: { display: false },
      tooltip: {
        filter: (item) => item.datasetIndex === 0,
        callbacks: { label: (item) => [...points[item.dataIndex].label, `${rounded(item.parsed.y)} TFLOP/s`] },
      },
    },
  };
  return chartFigure("Roofline", { type: "scatter", data: { datasets }, options, plugins: [pointMarks(points)] });
}
