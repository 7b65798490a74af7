// The bandwidth between ranks.
/* exported linksSection */

const links = model.links.map(([source, target, transport, megabytes, bandwidth, typical, slow]) => ({
  source,
  target,
  transport,
  megabytes,
  bandwidth,
  typical,
  slow,
}));

/** A large job's whole matrix is almost empty, so it is shown a few senders at a time. */
const sendersPerMatrix = 16;

/** @param {number[]} numbers */
function distinct(numbers) {
  return [...new Set(numbers)].sort((a, b) => a - b);
}

/** @param {number[]} senders @param {Scale} scale @param {number} room */
function linkMatrix(senders, scale, room) {
  const shown = links.filter((link) => senders.includes(link.source));
  const targets = distinct(shown.map((link) => link.target));
  const byEnds = groupBy(shown, (link) => `${link.source} ${link.target}`);
  const between = (/** @type {number} */ row, /** @type {number} */ column) =>
    byEnds.get(`${senders[row]} ${targets[column]}`) ?? [];
  return grid({
    title: "Bandwidth by sender and receiver",
    width: room,
    rowHeight: 22,
    rows: senders.map((rank) => ({ rank })),
    columns: targets,
    scale,
    value: (row, column) => between(row, column)[0]?.bandwidth,
    isOutlined: (row, column) => between(row, column)[0].slow,
    describe: (row, column) =>
      between(row, column)
        .map((l) => `${l.source} → ${l.target} over ${l.transport}: ${rounded(l.bandwidth)} GB/s`)
        .join("; ") || `${senders[row]} → ${targets[column]}: no traffic`,
  });
}

function noLinks() {
  const what = "No capture has communication_matrix.json.";
  if (!model.collectives.length) return noCommunication();
  if (!model.has_matrix && !model.is_level1) return noData(what, level1Option);
  const command = "msprof --analyze=on --rule=communication,communication_matrix --output=PROF_DIR";
  const reason = model.has_matrix
    ? ["No link between two captured ranks could be read from communication_matrix.json."]
    : [what, " It is written to the capture's analyze folder by ", element("code", {}, command), "."];
  return element("p", { class: "no-data" }, ...reason);
}

/** @param {number} room the width to fill */
function linksSection(room) {
  if (!links.length) return [noLinks()];
  const senders = distinct(links.map((link) => link.source));
  const blocks = [...groupBy(senders, (_, index) => Math.floor(index / sendersPerMatrix)).values()];
  const options = blocks.map((block) => ({ id: String(block[0]), name: nameRanks(block), block }));
  const worst = options.find(({ block }) => block.includes(links[0].source));
  const scale = colourScale(0, Math.max(...links.map((link) => link.bandwidth)), "GB/s");
  const matrix = (/** @type {{block: number[]}} */ { block }) => [scale.legend, linkMatrix(block, scale, room)];
  const { control, view } = chooser("Senders", "senders", options, matrix, worst);
  return [
    note(
      "A row is a sender and a column a receiver. Slow links are outlined. Small messages never ",
      "reach full bandwidth, so a low figure alone is no fault.",
    ),
    control,
    view,
    table("links", "Links, worst first", links, [
      rankColumn("From", (link) => link.source),
      rankColumn("To", (link) => link.target),
      { title: "Data (MB)", value: (link) => link.megabytes },
      { title: "Bandwidth (GB/s)", value: (link) => link.bandwidth },
      { title: "Like links (GB/s)", value: (link) => link.typical },
      { title: "Transport", value: (link) => link.transport },
      {
        title: "State",
        value: (link) => (link.slow ? "slow" : ""),
        show: (link) => link.slow && element("b", { class: "alert" }, "▲ slow"),
      },
    ]),
    cutNote("links", "links: the worst"),
  ];
}
