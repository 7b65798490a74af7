// A finding's worst step, on its worst rank and on a healthy one.
/* exported timelineFigure */

/** An area that is as high in each slice as its digit. @param {string} colour @param {string} digits */
function area(colour, digits) {
  const across = (/** @type {number} */ slice) => `${(100 * slice) / digits.length}%`;
  const corners = [...digits.matchAll(/(\d)\1*/g)].flatMap(({ 0: run, index = 0 }) => {
    const top = `${100 - (100 * Number(run[0])) / 9}%`;
    return [`${across(index)} ${top}`, `${across(index + run.length)} ${top}`];
  });
  const outline = `polygon(0 100%, ${corners}, 100% 100%)`;
  return element("span", { style: `background: var(--${colour}); clip-path: ${outline}` });
}

/** @param {Track} track @param {string} role */
function trackRows({ rank, compute, waiting, transfer }, role) {
  // Waiting is stacked on transfer, by lying behind it.
  const both = [...waiting].map((digit, at) => Math.min(9, Number(digit) + Number(transfer[at])));
  const label = `Compute and communication on rank ${rank}`;
  return [
    element("div", {}, rankLink(rank, `Rank ${rank}`), " ", element("small", {}, role)),
    element(
      "div",
      { class: "track", role: "img", "aria-label": label },
      element("div", {}, area("compute", compute)),
      element("div", {}, area("waiting", both.join("")), area("transfer", transfer)),
    ),
  ];
}

/** @param {Finding} finding @param {Timeline} timeline */
function timelineFigure(finding, { ms, is_aligned, tracks }) {
  const roleOf = (/** @type {Track} */ { rank }) => {
    if (rank !== finding.worst_rank) return "for comparison";
    if (finding.kind === "unseen_rank") return "which waits";
    return finding.ranks.length ? "named in this finding" : "the slowest this time";
  };
  const ticks = [0, 0.25, 0.5, 0.75].map((share) => element("span", {}, rounded(share * ms)));
  const legend = parts.slice(0, 3).map(({ key, name }) => element("span", {}, swatch(key), name));
  return element(
    "figure",
    { class: "timeline" },
    element("h3", {}, `Step ${finding.worst_step} on a timeline`),
    ...tracks.flatMap((track) => trackRows(track, roleOf(track))),
    element("small", { class: "axis" }, ...ticks, element("span", {}, milliseconds(ms))),
    element("small", { class: "kinds" }, ...legend),
    note(
      "Height is how busy the device is, and blank is idle. Between two communication operators, compute is spread evenly.",
      !is_aligned && tracks.length > 1 && " Nothing ties the two clocks, so both steps start at 0.",
    ),
  );
}
