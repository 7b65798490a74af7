// Where the mean step goes, as one bar that adds up.
/* exported account, kindInWords */

/** Kinds that their names do not explain. */
const accountKinds = new Map([
  ["aicpu", "AI CPU"],
  ["data", "data loading"],
  ["sync", "synchronisation"],
  ["launch", "launches"],
  ["pause", "pauses"],
  ["host_bound", "slow host"],
  ["tp", "tensor parallel"],
  ["dp", "data parallel"],
  ["pp", "pipeline"],
  ["ep", "expert parallel"],
  ["cp", "context parallel"],
  ["dp_cp", "data and context parallel"],
  ["mp", "model parallel"],
  ["embd", "embeddings"],
]);

/** Smaller kinds are too thin to see in the bar, and are named only by its tooltips. */
const leastNamedShare = 0.002;

/** @param {string} kind */
function kindInWords(kind) {
  return accountKinds.get(kind) ?? kind.replaceAll("_", " ");
}

/** @param {AccountEntry} entry */
function describeEntry({ kind, ms }) {
  return `${kindInWords(kind)} ${rounded(ms)}`;
}

/** Within a part, each kind is paler than the larger one before it. @param {number} place */
function shade(place) {
  return `opacity: ${Math.max(0.3, 1 - 0.22 * place)}`;
}

/** @param {number} time */
function account(time) {
  const bar = element("div", { class: "account", "aria-hidden": "true" });
  const rows = parts.map(({ key, name, meaning }, index) => {
    const ms = model.breakdown[index];
    const entries = model.account.filter((entry) => entry.part === key);
    const kinds = entries.map((entry, place) => {
      const style = `background: var(--${key}); ${shade(place)}`;
      const title = `${name}: ${describeEntry(entry)} ms`;
      bar.append(element("span", { style: `width: ${(100 * entry.ms) / time}%; ${style}`, title }));
      const isNamed = entry.ms >= leastNamedShare * time;
      return isNamed && element("span", {}, element("span", { class: "swatch", style }), describeEntry(entry));
    });
    return element(
      "li",
      {},
      element("span", {}, element("b", {}, name), " ", element("small", { class: "meaning" }, meaning)),
      element("b", { id: `${key}-time` }, milliseconds(ms)),
      element("small", { class: "number" }, percent(ms, time)),
      element("small", { class: "kinds" }, ...kinds),
    );
  });
  const mfu = model.efficiency.mfu_pct;
  return element(
    "div",
    { class: "card" },
    element("h2", {}, "Where the step goes"),
    element(
      "p",
      { class: "total title" },
      element("span", {}, element("b", { id: "step-time" }, milliseconds(time)), " a step, on average"),
      mfu !== undefined && pageLink(`MFU ${mfu.toFixed(1)}%`, "efficiency"),
    ),
    bar,
    element("ul", { class: "parts" }, ...rows),
  );
}
