// The first screen: healthy or not, where the step goes, and whom to call.
/* exported verdictSection */

const mostCalls = 3;
/** A job that idles for more of its step is never called healthy, even if no rank stands out. */
const mostIdleShare = 0.5;

/** @returns {{tone: string, badge: string, headline: string}} */
function judge() {
  const [costliest] = model.findings;
  const time = model.step_time_ms;
  if (time === undefined) {
    return { tone: "unsure", badge: "? Not judged", headline: "No capture has step times" };
  }
  if (costliest) {
    const count = model.cuts.findings?.total ?? model.findings.length;
    const headline = isHidden(costliest)
      ? `${counted(count, "fault")} ${count > 1 ? "slow" : "slows"} this job`
      : `${findingTitle(costliest)} costs ${percent(costliest.cost_ms, time)} of the step`;
    return { tone: "alert", badge: `▲ Needs attention: ${counted(count, "finding")}`, headline };
  }
  const isWhole =
    model.ranks.every((rank) => rank.mean && rank.condition === "ok") &&
    !model.problems.some((problem) => problem.damage);
  if (!isWhole) {
    const headline = "No fault found in what could be read";
    return { tone: "unsure", badge: "? Incomplete", headline };
  }
  const [, , , idle] = model.breakdown;
  if (idle > mostIdleShare * time) {
    const headline = `No fault found, but devices idle for ${percent(idle, time)} of the step`;
    return { tone: "unsure", badge: "? Mostly idle", headline };
  }
  if (timedRanks.length === 1) {
    return { tone: "good", badge: "✓ No findings", headline: "No fault shows in this one rank" };
  }
  return { tone: "good", badge: "✓ Healthy", headline: "No rank or link holds this job back" };
}

function coverage() {
  const stateOf = (/** @type {Rank} */ rank) =>
    rank.condition === "ok" && !rank.mean ? "without steps" : rank.condition;
  const exceptions = [...groupBy(model.ranks, stateOf)].filter(([state]) => state !== "ok");
  const hosts = new Set(model.ranks.flatMap((rank) => rank.host ?? [])).size;
  const facts = [
    `${rounded(timedRanks.length)} of ${counted(model.ranks.length, "rank")}`,
    hosts > 0 && counted(hosts, "host"),
    stageCount > 1 && counted(stageCount, "pipeline stage"),
    counted(model.cuts.steps?.total ?? model.steps.length, "step"),
  ];
  const line = element("p", { id: "coverage" }, facts.filter(Boolean).join(", "));
  for (const [state, ranks] of exceptions) {
    const numbers = ranks.map((rank) => rank.rank);
    const link = { href: state === "without steps" ? "#limits" : "#problems", title: asRanges(numbers) };
    line.append("; ", element("a", link, `${nameRanks(numbers)} ${state}`));
  }
  return line;
}

/** @param {number} time */
function whereTheStepGoes(time) {
  const rows = parts.map(({ key, name, meaning }, index) =>
    element(
      "li",
      {},
      element("span", {}, swatch(key), name, " ", element("small", {}, meaning)),
      element("b", { id: `${key}-time` }, milliseconds(model.breakdown[index])),
      element("small", {}, percent(model.breakdown[index], time)),
    ),
  );
  const total = element("b", { id: "step-time" }, milliseconds(time));
  return element(
    "div",
    { class: "card" },
    element("h2", {}, "Where the step goes"),
    element("p", { class: "total" }, total, " a step, on average"),
    breakdownMeter(model.breakdown, time),
    element("ul", { class: "parts" }, ...rows),
  );
}

/** @param {Finding} finding @param {number} index */
function call(finding, index) {
  const hosts = [...new Set(finding.ranks.flatMap((rank) => rankByNumber.get(rank)?.host ?? []))];
  const where = hosts.length > mostCalls ? counted(hosts.length, "host") : hosts.join(", ");
  const link = element("a", { href: `#finding-${index + 1}` }, findingTitle(finding));
  return element(
    "li",
    {},
    element("div", {}, element("b", {}, kindOf(finding).owner), costOf(finding)),
    element("div", {}, element("span", {}, link, where && ` (${where})`)),
  );
}

function whomToCall() {
  const rest = (model.cuts.findings?.total ?? model.findings.length) - mostCalls;
  const calls = model.findings.slice(0, mostCalls).map(call);
  const damage = model.problems.some((problem) => problem.damage);
  const problems = element("a", { href: "#problems" }, "some input is damaged or missing");
  const limits = element("a", { href: "#limits" }, counted(model.limits.length, "limit"));
  const priced = model.findings.some((finding) => finding.kind === "slow_link");
  const slowLinks = priced ? 0 : links.filter((link) => link.slow).length;
  const toAdvice = element("a", { href: "#data-pipeline" }, "advice on the data pipeline");
  const toLinks = element("a", { href: "#links" }, counted(slowLinks, "slow link"));
  return element(
    "div",
    { class: "card" },
    element("h2", {}, "Whom to call"),
    calls.length > 0 && element("ol", { class: "calls" }, ...calls),
    !calls.length && !damage && element("p", {}, "These captures point at nobody."),
    rest > 0 && note(element("a", { href: "#findings" }, counted(rest, "more finding"))),
    damage && element("p", {}, element("b", {}, "Whoever collected the captures: "), problems, "."),
    model.data_pipelines.some(({ advice }) => advice.length) && note("There is ", toAdvice, "."),
    slowLinks > 0 && note("Worth watching: ", toLinks, ", at little cost so far."),
    model.limits.length > 0 && note("This verdict has ", limits, "."),
  );
}

function verdictSection() {
  const { tone, badge, headline } = judge();
  const time = model.step_time_ms;
  const step = time === undefined ? noSteps() : whereTheStepGoes(time);
  document.title = `${headline} · tracemill`;
  return [
    element("p", { class: `badge ${tone}` }, badge),
    element("h1", {}, headline),
    coverage(),
    element("div", { class: "columns" }, step, whomToCall()),
  ];
}
