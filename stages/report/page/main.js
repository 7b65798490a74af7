// Puts the sections together.

/** @type {{id: string, title: string, build(room: number): Child[], fillsWidth?: boolean}[]} */
const sections = [
  { id: "verdict", title: "Verdict", build: verdictSection },
  ...(model.night ? [{ id: "changes", title: "Changes", build: changesSection }] : []),
  { id: "findings", title: "Findings", build: findingsSection },
  { id: "opportunities", title: "Opportunities", build: opportunitiesSection },
  { id: "heat-map", title: "Heat map", build: heatMapSection, fillsWidth: true },
  { id: "breakdown", title: "Steps", build: breakdownSection },
  { id: "operators", title: "Operators", build: operatorsSection },
  { id: "efficiency", title: "Efficiency", build: efficiencySection },
  { id: "host-gaps", title: "Host gaps", build: hostGapsSection },
  { id: "collectives", title: "Collectives", build: collectivesSection },
  { id: "links", title: "Links", build: linksSection, fillsWidth: true },
  { id: "memory", title: "Memory", build: memorySection },
  { id: "data-pipeline", title: "Data", build: dataPipelineSection },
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
  document.querySelector("nav")?.append(pageLink(title, id));
}
document.querySelector("footer")?.append(`Made by tracemill ${model.version}.`);
followAddress(() => drawSections(sections));
const subject = model.night ? `${model.night.job}, ${model.night.label}` : "tracemill";
document.title = `${document.querySelector("h1")?.textContent} · ${subject}`;

// Canvases follow neither the style sheet nor the layout by themselves.
function repaint() {
  drawSections(sections);
  drawRankPanel();
}
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", repaint);
addEventListener("resize", () => {
  if (main.clientWidth === drawnWidth) return;
  if (drawnWidth === 0) repaint(); // a hidden frame may have had no colours either
  else drawSections(sections.filter((each) => each.fillsWidth));
});
