// MindData's operators, their queues and the advice that follows from them.
/* exported dataPipelineSection */

/** @param {DataPipeline} pipeline */
function dataPipelineOfRank({ bottleneck, advice, operators }) {
  const marked = (/** @type {string} */ name) =>
    name === bottleneck ? element("b", { class: "alert" }, `▲ ${name}: the bottleneck`) : name;
  return [
    ...advice.map((sentence) => element("p", { class: "callout" }, sentence)),
    table("MindData operators and their output queues", operators, [
      { title: "Operator", value: ([name]) => name, show: ([name]) => marked(name) },
      { title: "Workers", value: ([, workers]) => workers },
      { title: "Queue used (%)", value: ([, , used]) => used },
      { title: "Queue empty (% of the time)", value: ([, , , empty]) => empty },
      { title: "CPU per worker (%)", value: ([, , , , cpu]) => cpu },
    ]),
  ];
}

function dataPipelineSection() {
  const pipelines = model.data_pipelines;
  if (!pipelines.length) return [noData("No capture has MindData's queues.", "data_process=True")];
  const details = element("div");
  const draw = (/** @type {number} */ index) =>
    details.replaceChildren(...dataPipelineOfRank(pipelines[index]));
  draw(0);
  const names = pipelines.map(({ rank, bottleneck }) => `rank ${rank}${bottleneck && " ▲"}`);
  return [
    names.length > 1 &&
      element("div", { class: "controls" }, choice("Bottlenecks first", names, 0, draw)),
    cutNote("data_pipelines", "ranks' pipelines, those with a bottleneck first"),
    details,
  ];
}
