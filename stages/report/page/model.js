// The job as the C++ beside this folder writes it. Times are means per step unless they belong to
// one step. The page's scripts share one scope, and report.html has their order.
/* exported model, rankByNumber, timedRanks, wholeRanks, isLeftOut, stageCount, parts, dataWaitIndex, stepTime */

/**
 * @typedef {number[]} Breakdown The four `parts`, overlapped communication and data wait, in ms.
 *
 * @typedef {object} Rank
 * @property {number} rank
 * @property {string} condition ok, truncated, damaged, stale, failed or missing
 * @property {boolean} [partial] lost input has made its times wrong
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
 *   message: string, advice: string, worst_rank?: number, worst_step?: number, trace?: string,
 *   timeline?: Timeline, evidence: Evidence[]}} Finding
 * @typedef {{rank: number, compute: string, waiting: string, transfer: string}} Track a digit for
 *   each slice of time, from 0 for none to 9 for all of it
 * @typedef {{ms: number, is_aligned: boolean, tracks: Track[]}} Timeline
 * @typedef {{kind: string, ranks: string, cost_ms: number, saving_ms: number, message: string,
 *   advice: string, operators: [type: string, shapes: string, ms: number][]}} Opportunity
 * @typedef {{state: string, message: string}} Assessment
 * @typedef {{part: string, kind: string, ms: number}} AccountEntry
 * @typedef {{type: string, shapes: string, ms: number, flops: number, bytes: number, bound: string,
 *   peak_pct?: number}} Rate
 * @typedef {{peak_tflops?: number, peak_from: string, tflop_per_step?: number, mfu_pct?: number,
 *   memory_gb_s?: number, rates: Rate[], notes: string[]}} Efficiency
 * @typedef {{type: string, detail: string, ranks: number, calls: number, mean_ms: number,
 *   min_ms: number, median_ms: number, max_ms: number, slowest_rank: number}} Operator
 * @typedef {{type: string, group: string, role: string, ranks: string, calls: number,
 *   waiting_ms: number, transfer_ms: number, megabytes: number, latest_rank?: number}} Collective
 * @typedef {{type: string, ranks: string, rank: number, step?: number, ms: number, best_ms: number,
 *   latest_rank?: number}} Call as `rank` saw it, which spent longest in it
 * @typedef {[source: number, target: number, transport: string, megabytes: number,
 *   bandwidth: number, typical: number | null, slow: boolean]} PackedLink
 * @typedef {{rank: number, time_ms: number[], allocated_mib: number[], reserved_mib: number[],
 *   live_at_peak: [name: string, bytes: number, count: number][]}} Memory
 * @typedef {{rank: number, wait_ms: number, starved: boolean, bottleneck: string, advice: string[],
 *   operators: [name: string, workers: number, used: number | null, empty: number | null,
 *   cpu: number | null][]}} DataPipeline
 * @typedef {{rank?: number, capture?: string, damage: boolean, code: string, text: string}} Problem
 * @typedef {{name: string, folder: string, is_main: boolean, is_this: boolean,
 *   assessment?: Assessment}} Job
 *
 * @typedef {{name?: string, type?: string, input_shapes?: string, group?: string, change_ms: number,
 *   ms: number, baseline_ms: number, calls?: number, baseline_calls?: number}} Shift
 * @typedef {{since?: string, change_ms?: number, parts?: Record<string, number>, causes?: Shift[],
 *   shapes?: Shift[], collectives?: Shift[], host_gaps?: Shift[]}} Change
 * @typedef {Change & {verdict: string, standing?: Change, creep?: object}} Regression as in
 *   summary.json
 * @typedef {{job: string, label: string, index: string, sentences: string[],
 *   regression: Regression}} Night `index` leads from OUT, not from jobs/NAME
 *
 * @typedef {object} Model
 * @property {string} version
 * @property {number} [step_time_ms]
 * @property {Breakdown} breakdown
 * @property {boolean} is_level1 some capture was profiled at Level1 or above
 * @property {boolean} has_matrix some capture has the file of the communication matrix
 * @property {Assessment} assessment
 * @property {{ranks: number, job_ranks: number, steps: number, steps_from: string}} coverage
 * @property {Night} [night]
 * @property {Job[]} jobs oldest first
 * @property {AccountEntry[]} account by part, then largest first
 * @property {Finding[]} findings costliest first
 * @property {Opportunity[]} opportunities largest saving first
 * @property {Efficiency} efficiency
 * @property {{kind: string, name: string, ms: number}[]} host_gaps longest first
 * @property {string[]} limits
 * @property {number[]} steps
 * @property {Rank[]} ranks
 * @property {Operator[]} operator_types
 * @property {Operator[]} operator_shapes
 * @property {Collective[]} collectives
 * @property {Call[]} slowest_calls
 * @property {PackedLink[]} links worst first
 * @property {Memory[]} memory highest peak first
 * @property {DataPipeline[]} data_pipelines the starved first, then by falling wait
 * @property {Problem[]} problems damage first
 * @property {Record<string, {kept: number, total: number} | undefined>} cuts by list
 */

/** @type {Model} */
const model = JSON.parse(document.getElementById("model")?.textContent ?? "");

const rankByNumber = new Map(model.ranks.map((rank) => [rank.rank, rank]));
const timedRanks = /** @type {TimedRank[]} */ (model.ranks.filter((rank) => rank.mean));
const anyIsWhole = timedRanks.some((rank) => !rank.partial);
const wholeRanks = timedRanks.filter((rank) => !isLeftOut(rank));
const stageCount = new Set(timedRanks.map((rank) => rank.stage)).size;

/** What a step is made of, in the order of a Breakdown. `key` also names its colour. */
const parts = [
  { key: "compute", name: "Compute", meaning: "kernels running" },
  { key: "transfer", name: "Transfer", meaning: "moving data between ranks" },
  { key: "waiting", name: "Waiting", meaning: "for another rank to arrive" },
  { key: "idle", name: "Idle", meaning: "nothing to run" },
];
const dataWaitIndex = 5;

/** Beside whole ranks, a partial one's times would pass for a fast or an idle rank's. @param {Rank} rank */
function isLeftOut(rank) {
  return anyIsWhole && rank.partial === true;
}

/** @param {Breakdown} breakdown */
function stepTime(breakdown) {
  return parts.reduce((sum, _, index) => sum + breakdown[index], 0);
}
