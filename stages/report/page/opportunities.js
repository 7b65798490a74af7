// What the job would gain from a change of its own.
/* exported opportunitiesSection, opportunityTitle, whereItIs */

const opportunityNames = new Map([
  ["exposed_communication", "Communication that nothing overlaps"],
  ["small_messages", "Small messages"],
  ["pipeline_bubble", "The pipeline's bubble"],
  ["host_gaps", "Gaps left by the host"],
  ["memory_bound", "Memory-bound kernels"],
  ["slow_matrix", "Slow matrix shapes"],
  ["conversion", "Conversions and copies"],
  ["aicpu", "Operators on the AI CPU"],
]);

/** @param {Opportunity} opportunity */
function opportunityTitle({ kind }) {
  return opportunityNames.get(kind) ?? inWords(kind);
}

/** Its ranks unless those are all, and its first few operators that matter. @param {Opportunity} opportunity */
function whereItIs({ ranks, operators }) {
  const named = fromRanges(ranks);
  const types = operators.filter(([, , ms]) => ms >= operators[0][2] / 20).map(([type]) => type);
  return [
    named.length > 0 && named.length < timedRanks.length && nameRanks(named),
    [...new Set(types)].slice(0, 3).join(", "),
  ];
}

/** @param {Opportunity} opportunity @param {number} index */
function opportunityCard(opportunity, index) {
  const { ranks, cost_ms, saving_ms, message, advice, operators } = opportunity;
  const id = `opportunity-${index + 1}`;
  const title = element("h3", {}, `${index + 1}. ${opportunityTitle(opportunity)}`);
  const where = ranks && ` on ${nameRanks(fromRanges(ranks))}`;
  const words = element(
    "div",
    {},
    element("p", { class: "message" }, message),
    whatToTry(advice),
    note(`It takes ${milliseconds(cost_ms)} a step${where}.`),
  );
  const costs =
    operators.length > 0 &&
    table(id, "Where the time goes", operators, [
      { title: "Operator", value: ([type]) => type },
      { title: "Input shapes", value: ([, shapes]) => shapes, isLong: true },
      { title: "Time (ms)", value: ([, , ms]) => ms },
    ]);
  return element(
    "article",
    { class: "card opportunity", id },
    element("div", { class: "title" }, title, gainOf(saving_ms)),
    element("div", { class: "columns" }, words, costs),
  );
}

function opportunitiesSection() {
  return [
    !model.opportunities.length && element("p", {}, "None."),
    ...model.opportunities.map(opportunityCard),
    cutNote("opportunities", "opportunities: the largest. summary.json has them all"),
  ];
}
