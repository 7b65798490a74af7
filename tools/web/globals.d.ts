// What chart.min.js gives the page.
declare const Chart: typeof import("chart.js").Chart;
