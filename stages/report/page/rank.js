// One rank's breakdown, operators and problems, over the page.
/* exported drawRankPanel, standardFor */

const rankPanel = /** @type {HTMLDialogElement} */ (document.querySelector("dialog"));
rankPanel.addEventListener("click", (event) => event.target === rankPanel && rankPanel.close());
rankPanel.addEventListener("close", () => recalled("rank") && !rankPanel.open && leaveRank());

/** @param {Rank} rank */
function rankFacts(rank) {
  const facts = [
    rank.host && `host ${rank.host}`,
    rank.device !== undefined && `device ${rank.device}`,
    stageCount > 1 && rank.stage !== undefined && `pipeline stage ${rank.stage}`,
    rank.peak_allocated_bytes && `peak memory ${byteSize(rank.peak_allocated_bytes)}`,
    rank.condition !== "ok" && rank.condition,
    rank.capture && `capture ${rank.capture}`,
  ];
  return note(facts.filter(Boolean).join(" · "));
}

/** @typedef {{ranks: TimedRank[], title: string, who: string}} Standard */

/**
 * The ranks to hold one against. Those that share its fault would hide it.
 * @param {Rank} rank
 * @returns {Standard}
 */
function standardFor(rank) {
  const findings = model.findings.filter((finding) => finding.ranks.includes(rank.rank));
  const accused = new Set(findings.flatMap((finding) => finding.ranks));
  const others = rank.partial ? [] : timedRanks.filter((other) => other !== rank && !other.partial);
  const clear = others.filter((other) => !accused.has(other.rank));
  const isPeer = (/** @type {TimedRank} */ other) => other.peers === rank.peers;
  if (clear.some(isPeer)) return { ranks: clear.filter(isPeer), title: "Peers", who: "doing the same work" };
  if (clear.length && findings.some(({ kind }) => kind === "stage_imbalance")) {
    return { ranks: clear, title: "Other stages", who: "in other stages, since its own is the heavy one" };
  }
  return { ranks: others.filter(isPeer), title: "Peers", who: "named in the same findings" };
}

/** @param {TimedRank} rank @param {Standard} standard */
function rankBreakdown(rank, { ranks, title }) {
  const rows = metrics.map(({ name, of }) => ({
    name,
    own: of(rank.mean),
    typical: median(ranks.map((other) => of(other.mean))),
  }));
  return element(
    "div",
    { class: "columns" },
    table("rank-parts", "Mean step", rows, [
      { title: "Part", value: (row) => row.name },
      { title: "This rank (ms)", value: (row) => row.own },
      ranks.length > 0 && { title: `${title} (ms)`, value: (row) => row.typical },
    ]),
    model.steps.length > 1 && stepChart(rank.steps),
  );
}

/** @param {Rank} rank @param {Standard} standard */
function rankOperators(rank, { ranks, title }) {
  const otherUses = groupBy(ranks.flatMap((other) => other.operators), ([type]) => type);
  const rows = rank.operators.flatMap(([type, calls, ms]) => {
    const times = otherUses.get(type)?.map((use) => use[2]);
    const name = model.operator_types[type]?.type;
    return name === undefined ? [] : { name, calls, ms, typical: times && median(times) };
  });
  if (!rows.length) return note("This rank has no whole kernel table, so its operators are unknown.");
  return table("rank-operators", "Operators per step", rows, [
    { title: "Type", value: (row) => row.name },
    { title: "Calls", value: (row) => row.calls },
    { title: "This rank (ms)", value: (row) => row.ms },
    { title: `${title} (ms)`, value: (row) => row.typical },
    { title: "Excess (ms)", value: (row) => (row.typical === undefined ? null : row.ms - row.typical) },
  ]);
}

/** @param {Rank} rank @returns {Child[]} */
function rankDetails(rank) {
  const timed = timedRanks.find((other) => other === rank);
  const standard = standardFor(rank);
  const others = standard.ranks.map((other) => other.rank);
  const problems = model.problems.filter((problem) => problem.rank === rank.rank);
  const findings = model.findings.filter((finding) => finding.ranks.includes(rank.rank));
  const partial = "Only a part of this rank was read, so its times are wrong, and are compared with no other's.";
  return [
    rankFacts(rank),
    rank.partial && element("p", { class: "callout" }, partial),
    ...findings.map((finding) => element("p", { class: "callout" }, finding.message)),
    timed && others.length > 0 && note(`Compared with the median of ${nameRanks(others)}, ${standard.who}.`),
    timed && rankBreakdown(timed, standard),
    timed && rankOperators(rank, standard),
    cutNote("operators", "operator rows over all ranks: each rank's costliest"),
    problems.length ? problemTable("rank-problems", problems) : !model.cuts.problems && note("No problems."),
    problemsCutNote(),
  ];
}

/** Opens, changes or closes the panel, as the address says. */
function drawRankPanel() {
  const wanted = recalled("rank");
  if (!wanted) return rankPanel.close();
  const rank = rankByNumber.get(Number(wanted));
  const close = button("Close", () => rankPanel.close());
  const details = rank ? rankDetails(rank) : [note("This report has no such rank.")];
  rankPanel.replaceChildren(
    element("div", { class: "title rank-title" }, element("h2", {}, `Rank ${wanted}`), close),
    element("div", { class: "rank-details" }, ...details),
  );
  if (!rankPanel.open) rankPanel.showModal();
  close.focus();
}
