// Device time by operator, and how it differs between ranks.
/* exported operatorsSection */

/** @param {string} id @param {string} name @param {string} detail @param {Operator[]} operators */
function operatorTable(id, name, detail, operators) {
  const several = operators.some((row) => row.ranks > 1);
  return table(id, name, operators, [
    { title: "Type", value: (row) => row.type },
    { title: detail, value: (row) => row.detail, isLong: detail !== "Core" },
    { title: "Calls", value: (row) => row.calls },
    { title: several ? "Mean (ms)" : "Time (ms)", value: (row) => row.mean_ms },
    shareColumn(operators, (row) => row.mean_ms, "compute"),
    several && { title: "Ranks", value: (row) => row.ranks },
    several && { title: "Least (ms)", value: (row) => row.min_ms },
    several && { title: "Median (ms)", value: (row) => row.median_ms },
    several && { title: "Most (ms)", value: (row) => row.max_ms },
    several && {
      title: "Most ÷ median",
      value: (row) => (row.median_ms > 0 ? row.max_ms / row.median_ms : null),
      show: (row) => (row.median_ms > 0 ? `${(row.max_ms / row.median_ms).toFixed(2)}×` : "–"),
    },
    several && rankColumn("Slowest rank", (row) => row.slowest_rank),
  ]);
}

function operatorsSection() {
  if (!model.operator_types.length) {
    return [noData("No capture has a kernel table.", "ProfilerActivity.NPU", " among the activities")];
  }
  const hasShapes = model.operator_shapes.some(({ detail }) => /\d/.test(detail));
  return [
    note(
      "Device time per step, communication aside, over the ranks that run each operator.",
      stageCount > 1 && " Pipeline stages may differ by design: a rank's details compare its peers.",
    ),
    operatorTable("types", "By type", "Core", model.operator_types),
    cutNote("operator_types", "types: the costliest"),
    hasShapes
      ? operatorTable("shapes", "By input shapes", "Input shapes", model.operator_shapes)
      : noData("No capture has input shapes.", level1Option),
    cutNote("operator_shapes", "shapes: the costliest"),
  ];
}
