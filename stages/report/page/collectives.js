// Communication operators, split into waiting and transfer.
/* exported collectivesSection, noCommunication */

/** @param {string} what */
function noCommunication(what) {
  return noData(what, "profiler_level=ProfilerLevel.Level1", ", on a job of several ranks");
}

function collectivesSection() {
  if (!model.collectives.length) return [noCommunication("No capture has communication operators.")];
  const total = (/** @type {Collective} */ row) => row.waiting_ms + row.transfer_ms;
  const longest = Math.max(...model.collectives.map(total));
  return [
    note(
      "Per step and member, including what compute hides. ",
      swatch("waiting"),
      "Waiting lasts until the last member arrives, and points at that rank. ",
      swatch("transfer"),
      "Transfer is the rest, and points at the links or the amount of data.",
    ),
    table("By group and type", model.collectives, [
      { title: "Type", value: (row) => row.type },
      { title: "Group", value: (row) => row.group },
      {
        title: "Ranks",
        value: (row) => row.ranks,
        show: ({ ranks }) =>
          element("div", { class: "ranges" }, element("span", {}, ranks), copyButton(ranks, "Copy")),
      },
      { title: "Calls", value: (row) => row.calls },
      { title: "Data (MB)", value: (row) => row.megabytes || null },
      { title: "Waiting (ms)", value: (row) => row.waiting_ms },
      { title: "Transfer (ms)", value: (row) => row.transfer_ms },
      {
        title: "Both",
        value: total,
        show: (row) => meter([["waiting", row.waiting_ms], ["transfer", row.transfer_ms]], longest),
      },
      rankColumn("Most waited for", (row) => row.latest_rank),
    ]),
    cutNote("collectives", "rows: the costliest"),
  ];
}
