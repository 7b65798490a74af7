// One rank's breakdown, operators and problems, over the page.
/* exported showRank */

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

/** @param {TimedRank} rank @param {TimedRank[]} peers */
function rankBreakdown(rank, peers) {
  const rows = metrics.map(({ name, of }) => ({
    name,
    own: of(rank.mean),
    typical: median(peers.map((peer) => of(peer.mean))),
  }));
  return element(
    "div",
    { class: "columns" },
    table("Mean step", rows, [
      { title: "Part", value: (row) => row.name },
      { title: "This rank (ms)", value: (row) => row.own },
      peers.length > 0 && { title: "Peers' median (ms)", value: (row) => row.typical },
    ]),
    model.steps.length > 1 && stepChart(rank.steps),
  );
}

/** @param {Rank} rank @param {Rank[]} peers */
function rankOperators(rank, peers) {
  const peerUses = groupBy(peers.flatMap((peer) => peer.operators), ([type]) => type);
  const rows = rank.operators.flatMap(([type, calls, ms]) => {
    const times = peerUses.get(type)?.map((use) => use[2]);
    const name = model.operator_types[type]?.type;
    return name === undefined ? [] : { name, calls, ms, typical: times && median(times) };
  });
  if (!rows.length) return note("This rank has no kernel table, so its operators are unknown.");
  return table("Operators per step", rows, [
    { title: "Type", value: (row) => row.name },
    { title: "Calls", value: (row) => row.calls },
    { title: "This rank (ms)", value: (row) => row.ms },
    peers.length > 0 && { title: "Peers' median (ms)", value: (row) => row.typical },
    peers.length > 0 && {
      title: "Excess (ms)",
      value: (row) => (row.typical === undefined ? null : row.ms - row.typical),
    },
  ]);
}

/** @param {number} number */
function showRank(number) {
  const dialog = /** @type {HTMLDialogElement} */ (document.querySelector("dialog"));
  const rank = rankByNumber.get(number);
  if (!rank) return;
  const timed = timedRanks.find((other) => other === rank);
  const peers = timedRanks.filter((other) => other !== rank && other.peers === rank.peers);
  const problems = model.problems.filter((problem) => problem.rank === number);
  const findings = model.findings.filter((finding) => finding.ranks.includes(number));
  const close = button("Close", () => dialog.close());
  const content = element(
    "div",
    { class: "rank-details" },
    element("div", { class: "title" }, element("h2", {}, `Rank ${number}`), close),
    rankFacts(rank),
    ...findings.map((finding) => element("p", { class: "callout" }, finding.message)),
    timed && rankBreakdown(timed, peers),
    timed && rankOperators(rank, peers),
    cutNote("operators", "operator rows over all ranks: each rank's costliest"),
    problems.length ? problemTable(problems) : !model.cuts.problems && note("No problems."),
    problemsCutNote(),
  );
  dialog.replaceChildren(content);
  dialog.onclick = (event) => event.target === dialog && dialog.close();
  if (!dialog.open) dialog.showModal();
}
