// MindData's operators, their queues and the advice that follows from them.
/* exported dataPipelineSection, mayStarve */

/** A wait of 0 was not timed, and then only the queues can tell. @param {DataPipeline} pipeline */
function mayStarve({ starved, wait_ms }) {
  return starved || wait_ms === 0;
}

/** @param {DataPipeline} pipeline */
function waitOf({ rank, wait_ms, starved }) {
  const who = rankLink(rank, `Rank ${rank}`);
  if (!wait_ms) return element("p", {}, who, "'s wait for data was not timed.");
  const effect = starved ? "and its device idles for it" : "so this is not where to look first";
  return element("p", {}, who, ` waits ${milliseconds(wait_ms)} a step for data, ${effect}.`);
}

/** @param {DataPipeline} pipeline */
function dataPipelineOfRank(pipeline) {
  const { bottleneck, advice, operators } = pipeline;
  // The sentence on the bottleneck leads, and the table marks whichever operators it names.
  const lead = bottleneck && mayStarve(pipeline) && advice.find((text) => text.startsWith(bottleneck));
  const marked = (/** @type {string} */ name) => {
    if (!lead || !lead.includes(` ${name}`) && name !== bottleneck) return name;
    const role = name === bottleneck ? "the bottleneck" : "feeds it too slowly";
    return element("b", { class: "alert" }, `▲ ${name}: ${role}`);
  };
  return [
    waitOf(pipeline),
    lead && element("p", { class: "callout" }, lead),
    ...advice.map((sentence) => sentence !== lead && note(sentence)),
    table("queues", "MindData operators and their output queues", operators, [
      { title: "Operator", value: ([name]) => name, show: ([name]) => marked(name) },
      { title: "Workers", value: ([, workers]) => workers },
      { title: "Queue used (%)", value: ([, , used]) => used },
      { title: "Queue empty (% of the time)", value: ([, , , empty]) => empty },
      { title: "CPU per worker (%)", value: ([, , , , cpu]) => cpu },
    ]),
  ];
}

function dataPipelineSection() {
  if (!model.data_pipelines.length) return [noData("No capture has MindData's queues.", "data_process=True")];
  const options = model.data_pipelines.map((pipeline) => {
    const { rank, wait_ms, starved } = pipeline;
    const name = `rank ${rank}${wait_ms ? `: ${milliseconds(wait_ms)}` : ""}${starved ? " ▲" : ""}`;
    return { id: String(rank), name, pipeline };
  });
  const { control, view } = chooser("Longest wait first", "loader", options, ({ pipeline }) =>
    dataPipelineOfRank(pipeline),
  );
  return [control, cutNote("data_pipelines", "ranks' pipelines: those that wait longest"), view];
}
