// The first screen, and the assessment that leads it.
/* exported verdictSection, states, badge, statement */

/** @typedef {{tone: string, name: string}} Look */

/** From the worst, in the order of summary.json. @type {Map<string, Look>} */
const states = new Map([
  ["faults", { tone: "alert", name: "▲ Faults" }],
  ["incomplete", { tone: "unsure", name: "? Incomplete" }],
  ["not_judged", { tone: "unsure", name: "? Not judged" }],
  ["inefficient", { tone: "unsure", name: "△ Inefficient" }],
  ["healthy", { tone: "good", name: "✓ Healthy" }],
]);

/** @param {Map<string, Look>} looks @param {string} key */
function badge(looks, key) {
  const { tone, name } = looks.get(key) ?? { tone: "unsure", name: inWords(key) };
  return element("span", { class: `badge ${tone}` }, name);
}

/**
 * The page's first statement gives it its headline.
 * @param {string} id @param {Child[]} badges @param {string} message @param {boolean} leads
 */
function statement(id, badges, message, leads) {
  const marks = element("div", { class: "badges" }, ...badges);
  if (!leads) return element("div", { id, class: "statement" }, marks, element("p", {}, message));
  const [, headline, rest] = /^([^]*?\.)\s+([^]*)$/.exec(message) ?? ["", message, ""];
  return element("div", { id }, marks, element("h1", {}, headline), rest && element("p", {}, rest));
}

function coverage() {
  const { ranks, job_ranks, steps, steps_from } = model.coverage;
  const stateOf = (/** @type {Rank} */ rank) =>
    rank.condition === "ok" && !rank.mean ? "without steps" : rank.condition;
  const exceptions = [...groupBy(model.ranks, stateOf)].filter(([state]) => state !== "ok");
  const hosts = new Set(model.ranks.flatMap((rank) => rank.host ?? [])).size;
  const facts = [
    `${rounded(ranks)} of ${job_ranks > model.ranks.length ? "at least " : ""}${counted(job_ranks, "rank")}`,
    hosts > 0 && counted(hosts, "host"),
    stageCount > 1 && counted(stageCount, "pipeline stage"),
    steps_from === "none" ? "no marked steps" : counted(steps, "step"),
    steps_from === "pattern" && "found by their pattern",
  ];
  const line = element("p", { id: "coverage" }, facts.filter(Boolean).join(", "));
  for (const [state, members] of exceptions) {
    const text = `${nameRanks(members.map((rank) => rank.rank))} ${state}`;
    line.append("; ", pageLink(text, state === "without steps" ? "limits" : "problems"));
  }
  return line;
}

/** At the top of a run of several jobs, summary.json gives the worst job's assessment. */
function worseJobStatement() {
  if (isInJobFolder) return null;
  const place = (/** @type {Assessment} */ { state }) => [...states.keys()].indexOf(state);
  const worse = model.jobs
    .flatMap((job) => {
      const assessment = assessmentOf(job);
      return assessment ? { job, ...assessment } : [];
    })
    .filter((other) => place(other) < place(model.assessment))
    .sort((a, b) => place(b) - place(a))
    .at(-1);
  if (!worse) return null;
  const { job, state, message } = worse;
  const marks = [badge(states, state), element("a", { href: reportOf(job) }, `Open ${job.name}`)];
  return statement("worst-job", marks, `${job.name}: ${message}`, !model.night);
}

function verdictSection() {
  const time = model.step_time_ms;
  const worse = worseJobStatement();
  const subject = model.jobs.length > 1 ? `${thisJob?.name}, shown below:` : "This night by itself:";
  const leads = !model.night && !worse;
  const { state, message } = model.assessment;
  return [
    model.night && nightHeading(model.night),
    jobSwitch(),
    model.night && nightStatement(model.night),
    worse,
    statement("assessment", [!leads && element("b", {}, subject), badge(states, state)], message, leads),
    coverage(),
    element("div", { class: "columns" }, time === undefined ? noSteps() : account(time), whatToDoFirst()),
  ];
}
