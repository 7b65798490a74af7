// Puts the sections together.

/** @type {{id: string, title: string, build(room: number): Child[], fillsWidth?: boolean}[]} */
const sections = [
  { id: "verdict", title: "Verdict", build: verdictSection },
  { id: "findings", title: "Findings", build: findingsSection },
  { id: "heat-map", title: "Heat map", build: heatMapSection, fillsWidth: true },
  { id: "breakdown", title: "Step breakdown", build: breakdownSection },
  { id: "operators", title: "Operators", build: operatorsSection },
  { id: "collectives", title: "Collectives", build: collectivesSection },
  { id: "links", title: "Links", build: linksSection, fillsWidth: true },
  { id: "memory", title: "Memory", build: memorySection },
  { id: "data-pipeline", title: "Data pipeline", build: dataPipelineSection },
  { id: "problems", title: "Problems", build: problemsSection },
];

const main = /** @type {HTMLElement} */ (document.querySelector("main"));
let drawnWidth = 0;

/** @param {typeof sections} chosen */
function drawSections(chosen) {
  drawnWidth = main.clientWidth;
  for (const { id, title, build } of chosen) {
    const heading = id !== "verdict" && element("h2", {}, title);
    const section = element("section", { id }, heading, ...build(drawnWidth));
    document.getElementById(id)?.replaceWith(section);
  }
}

for (const { id, title } of sections) {
  main.append(element("section", { id }));
  document.querySelector("nav")?.append(element("a", { href: `#${id}` }, title));
}
document.querySelector("footer")?.append(`Made by tracemill ${model.version}.`);
drawSections(sections);

// Canvases follow neither the style sheet nor the layout by themselves.
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => drawSections(sections));
addEventListener("resize", () => {
  if (main.clientWidth !== drawnWidth) drawSections(sections.filter((each) => each.fillsWidth));
});
