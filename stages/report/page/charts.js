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

/**
 * A chart is drawn when it first comes near the window, so that a long page opens at once.
 * @param {string} title
 * @param {import("chart.js").ChartConfiguration} configuration
 */
function chartFigure(title, configuration) {
  const canvas = element("canvas", { role: "img", "aria-label": title });
  const draw = (/** @type {IntersectionObserverEntry[]} */ entries) => {
    if (!entries.some((entry) => entry.isIntersecting)) return;
    watcher.disconnect();
    dropUnusedCharts();
    Chart.defaults.color = themeColour("muted");
    Chart.defaults.borderColor = themeColour("line");
    Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
    liveCharts.add(new Chart(canvas, configuration));
  };
  const watcher = new IntersectionObserver(draw, { rootMargin: "100%" });
  watcher.observe(canvas);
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
    scales: { x: { type: "linear", bounds: "data", title: timeTitle }, y: { beginAtZero: true } },
  };
  return chartFigure(`${title} (${unit})`, { type: "line", data: { datasets }, options });
}

/** @param {string} text */
function logarithmicAxis(text) {
  const powersOfTen = (/** @type {string | number} */ tick) =>
    /^[0.]*10*$/.test(String(tick)) ? String(tick) : null;
  const type = /** @type {const} */ ("logarithmic");
  return { type, title: { display: true, text }, ticks: { callback: powersOfTen, maxRotation: 0 } };
}

/**
 * @param {{x: number, y: number, weight: number, label: string[]}[]} points weights are at most 1
 * @param {{x: number, y: number}[]} roof
 */
function rooflineChart(points, roof) {
  const radii = points.map(({ weight }) => 3 + 9 * Math.sqrt(weight));
  const [colour, ink] = [themeColour("compute"), themeColour("text")];
  const datasets = [
    { data: points, pointRadius: radii, pointHoverRadius: radii, borderColor: colour, backgroundColor: `${colour}80` },
    { data: roof, showLine: true, pointRadius: 0, pointHitRadius: 0, borderColor: ink, borderWidth: 2 },
  ];
  /** @type {import("chart.js").ChartOptions} */
  const options = {
    ...commonOptions("TFLOP/s"),
    interaction: { mode: "nearest", intersect: true },
    scales: { x: { ...logarithmicAxis("FLOP per byte"), bounds: "data" }, y: logarithmicAxis("TFLOP/s") },
    plugins: {
      legend: { display: false },
      tooltip: {
        filter: (item) => item.datasetIndex === 0,
        callbacks: { label: (item) => [...points[item.dataIndex].label, `${rounded(item.parsed.y)} TFLOP/s`] },
      },
    },
  };
  return chartFigure("Roofline", { type: "scatter", data: { datasets }, options });
}
