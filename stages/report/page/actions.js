// What to do first: findings, opportunities and a night's slowdown alike, by what they would save.
/* exported whatToDoFirst */

/** @typedef {{title: string, place: string, about: string, advice: string, ms: number, gain: Child}} Action */

const mostActions = 4;

/** @returns {Action[]} */
function actions() {
  const fixes = model.findings.map((finding, index) => ({
    title: findingTitle(finding),
    place: `finding-${index + 1}`,
    about: [kindOf(finding).owner, hostsOf(finding)].filter(Boolean).join(" · "),
    advice: finding.advice,
    ms: finding.cost_ms,
    gain: costOf(finding),
  }));
  const changes = model.opportunities.map((opportunity, index) => ({
    title: opportunityTitle(opportunity),
    place: `opportunity-${index + 1}`,
    about: ["An opportunity", ...whereItIs(opportunity)].filter(Boolean).join(" · "),
    advice: opportunity.advice,
    ms: opportunity.saving_ms,
    gain: gainOf(opportunity.saving_ms),
  }));
  return [...fixes, ...slowdownActions(), ...changes].sort((a, b) => b.ms - a.ms);
}

/** @param {Action} action @param {number} index */
function actionItem({ title, place, about, advice, gain }, index) {
  return element(
    "li",
    {},
    element("div", {}, pageLink(title, place), gain),
    element("small", {}, about),
    index === 0 && advice && element("p", {}, ...withFlags(advice)),
  );
}

/** What has no price, but should not be missed. */
function reminders() {
  const damage = model.problems.some((problem) => problem.damage);
  const priced = model.findings.some((finding) => finding.kind === "slow_link");
  const slowLinks = priced ? 0 : links.filter((link) => link.slow).length;
  const hasAdvice = model.data_pipelines.some((one) => mayStarve(one) && one.advice.length > 0);
  return [
    damage && note("Tell whoever collected the captures: ", pageLink("some input is damaged or missing", "problems"), "."),
    hasAdvice && note("There is ", pageLink("advice on the data pipeline", "data-pipeline"), "."),
    slowLinks > 0 && note("Worth watching: ", pageLink(counted(slowLinks, "slow link"), "links"), ", at little cost so far."),
    model.limits.length > 0 && note("This verdict has ", pageLink(counted(model.limits.length, "limit"), "limits"), "."),
  ];
}

function whatToDoFirst() {
  const first = actions().slice(0, mostActions);
  /** @param {"findings" | "opportunities"} list @param {string} one */
  const more = (list, one) => {
    const shown = first.filter(({ place }) => place.startsWith(one)).length;
    const rest = (model.cuts[list]?.total ?? model[list].length) - shown;
    return rest > 0 && note(pageLink(`${rounded(rest)} more ${rest > 1 ? list : one}`, list));
  };
  return element(
    "div",
    { class: "card" },
    element("h2", {}, "What to do first, by saving"),
    first.length
      ? element("ol", { class: "actions" }, ...first.map(actionItem))
      : element("p", {}, "There are no findings or opportunities."),
    more("findings", "finding"),
    more("opportunities", "opportunity"),
    ...reminders(),
  );
}
