// Each finding with its cost, its evidence and what to try.
/* exported findingsSection, kindOf, findingTitle, hostsOf, gainOf, costOf, whatToTry */

/**
 * `metric` is the one in which the heat map shows the fault, where the kind settles that.
 * @type {Map<string, {name: string, owner: string, metric?: string}>}
 */
const findingKinds = new Map([
  ["slow_compute", { name: "Slow compute", owner: "The hardware team", metric: "compute" }],
  ["host_bound", { name: "A slow host", owner: "The host's administrator", metric: "idle" }],
  ["data_wait", { name: "Slow data loading", owner: "The data's owner", metric: "data-wait" }],
  ["stall", { name: "A stall", owner: "The training script's owner" }],
  ["slow_link", { name: "A slow link", owner: "The network team", metric: "transfer" }],
  ["stage_imbalance", { name: "A heavy stage", owner: "The model's owner", metric: "compute" }],
  ["load_imbalance", { name: "Unequal work", owner: "The model's owner", metric: "compute" }],
  ["unseen_rank", { name: "A late rank that was not captured", owner: "Whoever profiles the job", metric: "waiting" }],
]);
const mostHostsNamed = 3;
const leastTellingShare = 0.01;

/** @param {Finding} finding */
function kindOf({ kind }) {
  return findingKinds.get(kind) ?? { name: inWords(kind), owner: "The job's owner" };
}

/** @param {Finding} finding */
function findingTitle(finding) {
  const { kind, ranks } = finding;
  const { name } = kindOf(finding);
  if (kind === "unseen_rank") return ranks.length ? `${name}, among ${nameRanks(ranks)}` : name;
  if (!ranks.length) return finding.evidence.length ? `${name}, on one rank after another` : name;
  if (kind === "slow_link" && ranks.length === 2) return `${name} between ranks ${ranks.join(" and ")}`;
  const everywhere = ranks.length > 2 && ranks.length === model.coverage.job_ranks;
  return `${name} on ${everywhere ? "every rank" : nameRanks(ranks)}`;
}

/** @param {Finding} finding */
function hostsOf({ ranks }) {
  const hosts = [...new Set(ranks.flatMap((rank) => rankByNumber.get(rank)?.host ?? []))];
  return hosts.length > mostHostsNamed ? counted(hosts.length, "host") : hosts.join(", ");
}

/** Whether fixing it alone would gain next to nothing. @param {Finding} finding */
function isHidden({ cost_ms, unmasked_cost_ms }) {
  return cost_ms < unmasked_cost_ms && cost_ms < leastTellingShare * (model.step_time_ms ?? 0);
}

/** @param {number} ms */
function gainOf(ms) {
  const share = model.step_time_ms ? ` (${percent(ms, model.step_time_ms)})` : "";
  return element("span", { class: "cost" }, `${milliseconds(ms)} a step${share}`);
}

/** @param {Finding} finding */
function costOf(finding) {
  if (!isHidden(finding)) return finding.cost_ms > 0 && gainOf(finding.cost_ms);
  const text = `${milliseconds(finding.unmasked_cost_ms)} once the others are fixed`;
  return element("span", { class: "cost" }, text);
}

/** @param {string} advice */
function whatToTry(advice) {
  return advice && element("p", {}, element("b", {}, "What to try: "), ...withFlags(advice));
}

/** What the two series of its charts are. @param {Finding} finding */
function seriesNames({ kind, ranks }) {
  if (kind === "slow_link") return ["this link", "like links"];
  if (kind === "unseen_rank") return ["the ranks that wait", "like groups"];
  const culprit = ranks.length ? nameRanks(ranks) : "the slowest rank";
  return [culprit, kind === "stage_imbalance" ? "other stages" : "typical of peers"];
}

/** @param {Finding} finding @param {Evidence} evidence */
function evidenceChart(finding, { title, unit, total, bars }) {
  const [culpritName, peersName] = seriesNames(finding);
  const chart = barChart(title, unit, bars.map(([label]) => label), [
    { label: culpritName, colour: "culprit", data: bars.map(([, culprit]) => culprit) },
    { label: peersName, colour: "idle", data: bars.map(([, , peer]) => peer) },
  ]);
  if (bars.length < total) chart.append(note(`The ${bars.length} most telling of ${total}.`));
  return chart;
}

/** @param {string} path */
function traceLink(path) {
  const trace = outsideLink(path, `./${encodePath(path)}`);
  trace.download = "";
  const perfetto = outsideLink("ui.perfetto.dev", "https://ui.perfetto.dev/");
  return note("For every kernel, open ", trace, " at ", perfetto, ". It is in the output folder, not in this page.");
}

/** @param {Finding} finding */
function whereToLook(finding) {
  const { kind, ranks, worst_rank: rank, worst_step: step } = finding;
  if (rank === undefined) return null;
  let lead = ranks.length ? "It shows most on " : "No one rank is to blame. An example is ";
  if (kind === "unseen_rank") lead = "The wait shows most on ";
  return note(
    lead,
    rankLink(rank, `rank ${rank}`),
    step === undefined ? ". " : `, in step ${step}. `,
    heatMapLink(finding),
    " ",
    ranks.length > 0 && copyButton(asRanges(ranks)),
  );
}

/** @param {Finding} finding @param {number} index */
function findingCard(finding, index) {
  const title = element("h3", {}, `${index + 1}. ${findingTitle(finding)}`);
  const charts = finding.evidence.map((evidence) => evidenceChart(finding, evidence));
  const words = element(
    "div",
    {},
    element("p", { class: "message" }, finding.message),
    whatToTry(finding.advice),
    whereToLook(finding),
  );
  const sideBySide = charts.length === 1;
  return element(
    "article",
    { class: "card finding", id: `finding-${index + 1}` },
    element("div", { class: "title" }, title, costOf(finding)),
    !sideBySide && words,
    element("div", { class: "columns" }, sideBySide && words, ...charts),
    finding.timeline && timelineFigure(finding, finding.timeline),
    finding.trace !== undefined && traceLink(finding.trace),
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
