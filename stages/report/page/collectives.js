// Communication operators, split into waiting and transfer.
/* exported collectivesSection, noCommunication */

function noCommunication() {
  return noData("No capture has communication operators.", level1Option, ", on a job of several ranks");
}

function slowestCalls() {
  if (!model.slowest_calls.length) return null;
  return table("calls", "The slowest single calls", model.slowest_calls, [
    { title: "Type", value: (call) => call.type },
    rangesColumn((call) => call.ranks),
    { title: "Step", value: (call) => call.step, show: (call) => String(call.step ?? "–") },
    { title: "Took (ms)", value: (call) => call.ms },
    { title: "Best like call (ms)", value: (call) => call.best_ms },
    rankColumn("Longest on", (call) => call.rank),
    rankColumn("Waited for", (call) => call.latest_rank),
  ]);
}

function collectivesSection() {
  if (!model.collectives.length) return [noCommunication()];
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
    table("collectives", "By group and type", model.collectives, [
      { title: "Type", value: (row) => row.type },
      { title: "Group", value: (row) => row.group },
      { title: "Role", value: (row) => row.role },
      rangesColumn((row) => row.ranks),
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
    slowestCalls(),
    model.slowest_calls.length > 0 && note("Of each type and size, only the longest few calls are listed."),
  ];
}
