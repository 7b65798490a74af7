// Each finding with its cost, its evidence and what to try.
/* exported findingsSection, kindOf, findingTitle, isHidden, costOf */

/** `metric` is the one in which the heat map shows the fault. */
const findingKinds = new Map([
  ["slow_compute", { name: "Slow compute", owner: "The hardware team", metric: "Compute" }],
  ["host_bound", { name: "A slow host", owner: "The host's administrator", metric: "Idle" }],
  ["data_wait", { name: "Slow data loading", owner: "The data's owner", metric: "Data wait" }],
  ["stall", { name: "A stall", owner: "The training script's owner", metric: "Idle" }],
  ["slow_link", { name: "A slow link", owner: "The network team", metric: "Transfer" }],
  ["stage_imbalance", { name: "A heavy stage", owner: "The model's owner", metric: "Compute" }],
]);
const leastTellingShare = 0.01;

/** @param {Finding} finding */
function kindOf({ kind }) {
  return findingKinds.get(kind) ?? { name: kind, owner: "The job's owner", metric: "Compute" };
}

/** @param {Finding} finding */
function findingTitle(finding) {
  if (finding.kind === "slow_link" && finding.ranks.length === 2) {
    return `${kindOf(finding).name} between ranks ${finding.ranks.join(" and ")}`;
  }
  const everywhere = finding.ranks.length > 2 && finding.ranks.length === timedRanks.length;
  return `${kindOf(finding).name} on ${everywhere ? "every rank" : nameRanks(finding.ranks)}`;
}

/** Whether fixing it alone would gain next to nothing. @param {Finding} finding */
function isHidden({ cost_ms, unmasked_cost_ms }) {
  return cost_ms < unmasked_cost_ms && cost_ms < leastTellingShare * (model.step_time_ms ?? 0);
}

/** @param {Finding} finding */
function costOf(finding) {
  const text = isHidden(finding)
    ? `${milliseconds(finding.unmasked_cost_ms)} once the others are fixed`
    : `${milliseconds(finding.cost_ms)} a step (${percent(finding.cost_ms, model.step_time_ms ?? 0)})`;
  return element("span", { class: "cost" }, text);
}

/** @param {Finding} finding @param {Evidence} evidence */
function evidenceChart(finding, { title, unit, total, bars }) {
  const isLink = finding.kind === "slow_link";
  const peers = finding.kind === "stage_imbalance" ? "other stages" : "typical of peers";
  const chart = barChart(title, unit, bars.map(([label]) => label), [
    {
      label: isLink ? "this link" : nameRanks(finding.ranks),
      colour: "culprit",
      data: bars.map(([, culprit]) => culprit),
    },
    { label: isLink ? "like links" : peers, colour: "idle", data: bars.map(([, , peer]) => peer) },
  ]);
  if (bars.length < total) chart.append(note(`The ${bars.length} most telling of ${total}.`));
  return chart;
}

/** @param {string} path */
function traceLink(path) {
  const href = path.split("/").map(encodeURIComponent).join("/");
  const link = element("a", { href: `./${href}`, download: "" }, path);
  return note("To see it on a timeline, open ", link, ", beside this page, at ui.perfetto.dev.");
}

/** @param {Finding} finding @param {number} index */
function findingCard(finding, index) {
  const title = element("h3", {}, `${index + 1}. ${findingTitle(finding)}`);
  const when = finding.worst_step === undefined ? "" : `, in step ${finding.worst_step}`;
  const worst = rankButton(finding.worst_rank, `rank ${finding.worst_rank}`);
  const charts = finding.evidence.map((evidence) => evidenceChart(finding, evidence));
  const words = element(
    "div",
    {},
    element("p", { class: "message" }, finding.message),
    element("p", {}, element("b", {}, "What to try: "), finding.advice),
    note("It shows most on ", worst, `${when}. `, copyButton(asRanges(finding.ranks))),
    finding.trace !== undefined && traceLink(finding.trace),
  );
  const sideBySide = charts.length === 1;
  return element(
    "article",
    { class: "card finding", id: `finding-${index + 1}` },
    element("div", { class: "title" }, title, costOf(finding)),
    !sideBySide && words,
    element("div", { class: "columns" }, sideBySide && words, ...charts),
  );
}

function findingsSection() {
  const limits = model.limits.map((limit) => element("li", {}, limit));
  return [
    !model.findings.length && element("p", {}, "None."),
    ...model.findings.map(findingCard),
    cutNote("findings", "findings: the costliest. summary.json has them all"),
    limits.length > 0 && element("h3", { id: "limits" }, "Limits of this verdict"),
    limits.length > 0 && element("ul", { class: "note" }, ...limits),
  ];
}
