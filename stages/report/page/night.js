// A night against the nights before it.
/* exported nightHeading, nightStatement, slowdownActions, changesSection */

/** @type {Map<string, Look>} */
const nightVerdicts = new Map([
  ["slower", { tone: "alert", name: "▲ Slower" }],
  ["standing", { tone: "alert", name: "▲ Standing regression" }],
  ["creep", { tone: "unsure", name: "△ Creeping" }],
  ["not_comparable", { tone: "unsure", name: "? Not comparable" }],
  ["baseline", { tone: "muted", name: "Baseline" }],
  ["unchanged", { tone: "muted", name: "Unchanged" }],
  ["faster", { tone: "good", name: "▼ Faster" }],
]);

/** @param {Night} night */
function nightHeading({ job, label, index }) {
  const all = element("a", { href: fromOutputFolder(index) }, "All nights");
  return element("p", { id: "night-name" }, element("b", {}, `${job}, ${label}`), " · ", all);
}

/** @param {Night} night */
function nightStatement({ sentences, regression }) {
  const [headline, ...details] = sentences;
  const marks = [
    badge(nightVerdicts, regression.verdict),
    regression.standing && regression.verdict !== "slower" && badge(nightVerdicts, "standing"),
    regression.creep && badge(nightVerdicts, "creep"),
  ];
  // Shapes would fill a phone's first screen, and have a table of their own.
  const isOnShape = (/** @type {string} */ sentence) =>
    regression.shapes?.some(({ type, input_shapes }) => sentence.startsWith(`${type} [${input_shapes}]`));
  const items = details.filter((sentence) => !isOnShape(sentence)).map((sentence) => element("li", {}, sentence));
  const [, verdict, reason] = /^([^:]*: )?([^]*)$/.exec(headline) ?? [];
  return element(
    "div",
    { id: "night" },
    element("div", { class: "badges" }, ...marks),
    element("h1", {}, verdict, element("span", { class: "reason" }, reason)),
    element("ul", {}, ...items),
  );
}

/** Tonight's slowdown, or else one that still stands. @returns {Action[]} */
function slowdownActions() {
  const regression = model.night?.regression;
  const slowdown = regression?.verdict === "slower" ? regression : regression?.standing;
  if (!slowdown?.parts || !slowdown.change_ms) return [];
  const [part] = Object.entries(slowdown.parts).reduce((a, b) => (b[1] > a[1] ? b : a));
  return [
    {
      title: `The slowdown since ${slowdown.since}`,
      place: "changes",
      about: `Against the nights before · mostly ${part.replace(/_ms$/, "")}`,
      advice: "Look at what changed for that night: the code, its settings, the data or the hosts.",
      ms: slowdown.change_ms,
      gain: gainOf(slowdown.change_ms),
    },
  ];
}

/** @param {string} id @param {string} name @param {Shift[] | undefined} shifts */
function shiftTable(id, name, shifts) {
  if (!shifts?.length) return null;
  const signed = (/** @type {number} */ ms) => `${ms > 0 ? "+" : ""}${rounded(ms)}`;
  return table(id, name, shifts, [
    { title: "Name", value: (row) => row.name ?? row.type },
    { title: "Input shapes", value: (row) => row.input_shapes, isLong: true },
    { title: "Group", value: (row) => row.group },
    { title: "Change (ms)", value: (row) => row.change_ms, show: (row) => signed(row.change_ms) },
    { title: "Before (ms)", value: (row) => row.baseline_ms },
    { title: "Now (ms)", value: (row) => row.ms },
    { title: "Calls before", value: (row) => row.baseline_calls },
    { title: "Calls now", value: (row) => row.calls },
  ]);
}

/** @param {string} id @param {string} title @param {Change | undefined} change */
function changeTables(id, title, change) {
  const tables = [
    shiftTable(`${id}-causes`, "By operator type", change?.causes),
    shiftTable(`${id}-shapes`, "By shape", change?.shapes),
    shiftTable(`${id}-collectives`, "By collective", change?.collectives),
    shiftTable(`${id}-gaps`, "By host gap", change?.host_gaps),
  ];
  return tables.some(Boolean) ? [note(`${title} Positive is slower.`), ...tables] : [];
}

function changesSection() {
  const regression = model.night?.regression;
  const standing = regression?.verdict === "slower" ? undefined : regression?.standing;
  const content = [
    ...changeTables("standing", `The standing regression: a step against the nights before ${standing?.since}.`, standing),
    ...changeTables("tonight", "The largest changes in a step against the latest nights.", regression),
  ];
  return content.length ? content : [element("p", {}, "No changes are listed for this night.")];
}
