// What was wrong with the input.
/* exported problemsSection, problemTable, problemsCutNote */

/** @param {string} id @param {Problem[]} problems */
function problemTable(id, problems) {
  return table(id, "Damage and notes", problems, [
    rankColumn("Rank", (problem) => problem.rank),
    {
      title: "Severity",
      value: (problem) => (problem.damage ? "damage" : "note"),
      show: (problem) => (problem.damage ? element("b", { class: "alert" }, "▲ damage") : "note"),
    },
    { title: "Kind", value: (problem) => problem.code },
    {
      title: "What happened",
      value: (problem) => `${problem.text} ${problem.capture ?? ""}`,
      show: ({ text, capture }) => element("div", { class: "prose" }, text, capture && note(`In ${capture}`)),
    },
  ]);
}

function problemsCutNote() {
  return cutNote("problems", "problems, damage first. summary.json has them all");
}

function problemsSection() {
  if (!model.problems.length) return [element("p", {}, "None: all the input was read as it is.")];
  const byCondition = [...groupBy(model.ranks, (rank) => rank.condition)];
  const summaries = byCondition.map(([condition, ranks]) => {
    const numbers = ranks.map((rank) => rank.rank);
    const text = `${nameRanks(numbers)} ${condition} `;
    return condition !== "ok" && element("li", {}, text, copyButton(asRanges(numbers)));
  });
  return [
    note("Damage means that input was lost or is missing. A note tells of a harmless repair or gap."),
    summaries.some(Boolean) && element("ul", {}, ...summaries),
    problemTable("problems", model.problems),
    problemsCutNote(),
  ];
}
