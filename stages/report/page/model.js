// The job as model.cpp and rank_model.cpp write it. Times are means per step unless they belong
// to one step. The page's scripts share one scope, and report.html has their order.
/* exported model, rankByNumber, timedRanks, stageCount, parts, dataWaitIndex, stepTime */

/**
 * @typedef {number[]} Breakdown The four `parts`, overlapped communication and data wait, in ms.
 *
 * @typedef {object} Rank
 * @property {number} rank
 * @property {string} condition ok, truncated, damaged, stale, failed or missing
 * @property {string} [capture]
 * @property {string} [host]
 * @property {number} [device]
 * @property {number} [peak_allocated_bytes]
 * @property {number} [peak_reserved_bytes]
 * @property {[type: number, calls: number, ms: number][]} operators
 * @property {number} [stage]
 * @property {number} [peers] ranks that do the same work have the same number
 * @property {Breakdown} [mean]
 * @property {(Breakdown | null)[]} [steps] one for each of Model.steps
 *
 * @typedef {Rank & Required<Pick<Rank, "stage" | "peers" | "mean" | "steps">>} TimedRank
 *
 * @typedef {{title: string, unit: string, total: number,
 *   bars: [label: string, culprit: number, peers: number][]}} Evidence
 * @typedef {{kind: string, ranks: number[], cost_ms: number, unmasked_cost_ms: number,
 *   message: string, advice: string, worst_rank: number, worst_step?: number, trace?: string,
 *   evidence: Evidence[]}} Finding
 * @typedef {{type: string, detail: string, ranks: number, calls: number, mean_ms: number,
 *   min_ms: number, median_ms: number, max_ms: number, slowest_rank: number}} Operator
 * @typedef {{type: string, group: string, ranks: string, calls: number, waiting_ms: number,
 *   transfer_ms: number, megabytes: number, latest_rank?: number}} Collective
 * @typedef {[source: number, target: number, transport: string, megabytes: number,
 *   bandwidth: number, typical: number | null, slow: boolean]} PackedLink
 * @typedef {{rank: number, time_ms: number[], allocated_mib: number[], reserved_mib: number[],
 *   live_at_peak: [name: string, bytes: number, count: number][]}} Memory
 * @typedef {{rank: number, bottleneck: string, advice: string[], operators: [name: string,
 *   workers: number, used: number | null, empty: number | null, cpu: number | null][]}} DataPipeline
 * @typedef {{rank?: number, damage: boolean, code: string, text: string}} Problem
 * @typedef {{job: string, label: string, index: string, sentences: string[],
 *   regression: {verdict: string}}} Night `index` leads from OUT, not from jobs/NAME;
 *   `regression` has all the keys of docs/nightly.md
 *
 * @typedef {object} Model
 * @property {string} version
 * @property {number} [step_time_ms]
 * @property {Night} [night]
 * @property {Breakdown} breakdown
 * @property {Finding[]} findings costliest first
 * @property {string[]} limits
 * @property {number[]} steps
 * @property {Rank[]} ranks
 * @property {Operator[]} operator_types
 * @property {Operator[]} operator_shapes
 * @property {Collective[]} collectives
 * @property {PackedLink[]} links worst first
 * @property {Memory[]} memory highest peak first
 * @property {DataPipeline[]} data_pipelines those with a bottleneck first
 * @property {Problem[]} problems damage first
 * @property {Record<string, {kept: number, total: number} | undefined>} cuts by list
 */

/** @type {Model} */
const model = JSON.parse(document.getElementById("model")?.textContent ?? "");

const rankByNumber = new Map(model.ranks.map((rank) => [rank.rank, rank]));
const timedRanks = /** @type {TimedRank[]} */ (model.ranks.filter((rank) => rank.mean));
const stageCount = new Set(timedRanks.map((rank) => rank.stage)).size;

/** What a step is made of, in the order of a Breakdown. `key` also names its colour. */
const parts = [
  { key: "compute", name: "Compute", meaning: "kernels running" },
  { key: "transfer", name: "Transfer", meaning: "moving data between ranks" },
  { key: "waiting", name: "Waiting", meaning: "for another rank to arrive" },
  { key: "idle", name: "Idle", meaning: "nothing to run" },
];
const dataWaitIndex = 5;

/** @param {Breakdown} breakdown */
function stepTime(breakdown) {
  return parts.reduce((sum, _, index) => sum + breakdown[index], 0);
}
