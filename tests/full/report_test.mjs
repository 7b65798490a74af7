// What the reports of synthesized jobs say. report_test.sh runs it.
import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import { fileURLToPath } from "node:url";

import {
  arriveAt, assertFigure, assertWithinWidth, column, filesUnder, inWork, isOnScreen, painted, summaryOf,
  tracemill, withPage,
} from "./report_support.mjs";

/** @typedef {import("playwright-core").Page} Page */

/** Synthesizes and analyses a small job. @param {string} name @param {string} options */
function reportOn(name, options) {
  tracemill(`synth ${name} --layers 1 ${options}`);
  tracemill(`run ${name} -o ${name}_out -p cluster`);
  return `${name}_out/report.html`;
}

/** For how long the lanes of a finding's timeline are filled. @param {Page} page @param {number} finding */
async function timelineOf(page, finding) {
  const { findings } = JSON.parse((await page.textContent("#model")) ?? "");
  const { ms, tracks } = findings[finding].timeline;
  const filled = (/** @type {string} */ digits) => [...digits].reduce((sum, digit) => sum + Number(digit), 0) / 9;
  return tracks.map((/** @type {Track} */ { rank, compute, waiting }) => ({
    rank,
    compute_ms: (ms * filled(compute)) / compute.length,
    waiting_ms: (ms * filled(waiting)) / waiting.length,
  }));
}

const hostileName = "</script><!--<img src=x onerror=alert(1)>";
tracemill(
  "synth faulty --ranks 8 --ranks-per-host 4 --layers 1 --steps 4 " +
    "--fault slow_compute:ranks=5,factor=1.5 --fault stall:ranks=2,ms=30,steps=2",
);
for (const file of filesUnder("faulty", /op_summary.*csv$/)) {
  fs.writeFileSync(file, fs.readFileSync(file, "utf8").replaceAll("MatMulV2", hostileName));
}
tracemill("run faulty -o faulty_out");
const faulty = "faulty_out/report.html";

test("the first screen has summary.json's assessment, its account, and what to do first", () =>
  withPage(faulty, async (page) => {
    const summary = summaryOf("faulty_out");
    assert.equal(await page.innerText("h1"), summary.assessment.message);
    assert.equal(await page.innerText("#coverage"), "8 of 8 ranks, 2 hosts, 4 steps");
    assertFigure(await page.innerText("#step-time"), summary.step_time_ms);
    for (const part of ["compute", "transfer", "waiting", "idle"]) {
      assertFigure(await page.innerText(`#${part}-time`), summary.breakdown[`${part}_ms`]);
    }
    const widths = await page.locator(".account span").evaluateAll((all) => all.map((one) => parseFloat(one.style.width)));
    assert.equal(widths.length, summary.account.length);
    assertFigure("100", widths.reduce((a, b) => a + b));

    const savings = [
      ...summary.findings.map((/** @type {Finding} */ finding) => finding.cost_ms),
      ...summary.opportunities.map((/** @type {Opportunity} */ opportunity) => opportunity.saving_ms),
    ].sort((a, b) => b - a);
    const shown = await page.locator(".actions .cost").allInnerTexts();
    assert.equal(shown.length, Math.min(4, savings.length));
    shown.forEach((text, place) => assertFigure(text, savings[place]));
    assert.match(await page.innerText(".actions"), /Slow compute on rank 5[^]*The hardware team · node1/);
    assert.ok(await isOnScreen(page.locator("#verdict")));
  }));

test("a finding carries its figures, its charts and a timeline beside a healthy rank", () =>
  withPage(faulty, async (page) => {
    const { findings } = summaryOf("faulty_out");
    assert.deepEqual(findings.map((/** @type {Finding} */ { kind }) => kind), ["stall", "slow_compute"]);
    for (const [index, finding] of findings.entries()) {
      const card = page.locator(`#finding-${index + 1}`);
      assert.equal(await card.locator(".message").textContent(), finding.message);
      assertFigure(await card.locator(".cost").innerText(), finding.cost_ms);
      assert.equal(await card.locator("canvas").count(), finding.evidence.length);
      assert.deepEqual(await card.locator(".timeline a").allInnerTexts(), [`Rank ${finding.worst_rank}`, `Rank ${finding.healthy_rank}`]);
      const trace = await card.getByRole("link", { name: "pftrace" }).evaluate((link) => String(link));
      assert.ok(fs.existsSync(fileURLToPath(trace)));
    }
    const [stalled, waiter] = await timelineOf(page, 0);
    assert.ok(stalled.waiting_ms < 5 && waiter.waiting_ms > 25, JSON.stringify([stalled, waiter]));
    const [slow, healthy] = await timelineOf(page, 1);
    assert.ok(Math.abs(slow.compute_ms / healthy.compute_ms - 1.5) < 0.15, JSON.stringify([slow, healthy]));
    await painted(page);
  }));

test("MFU, the roofline, host gaps and opportunities tell what was planted", () => {
  const planted = "--plant slow_matrix --plant host_gaps:ms=10";
  return withPage(reportOn("wasteful", `--ranks 2 --steps 3 --chip 910B2 ${planted}`), async (page) => {
    const { efficiency, opportunities } = summaryOf("wasteful_out");
    await page.getByRole("link", { name: `MFU ${efficiency.mfu_pct.toFixed(1)}%` }).click();
    await painted(page);
    const chart = await page.locator("#efficiency canvas").evaluate((/** @type {HTMLCanvasElement} */ canvas) => {
      const drawn = /** @type {import("chart.js").Chart} */ (Chart.getChart(canvas));
      const { x, y } = drawn.scales;
      const [points, roof] = drawn.data.datasets.map(({ data }) => /** @type {{x: number, y: number}[]} */ (data));
      return { points, roof, x: x.ticks.map(({ value }) => value), y: y.ticks.map(({ value }) => value) };
    });
    assert.equal(chart.roof.at(-1)?.y.toFixed(1), efficiency.peak_tflops.toFixed(1));
    for (const axis of /** @type {const} */ (["x", "y"])) {
      const ticks = chart[axis];
      assert.ok(ticks.length > 2 && chart.points.length > 5);
      assert.ok(chart.points.every((point) => point[axis] > ticks[0] && point[axis] < Math.max(...ticks)));
    }
    assert.match(await page.innerText(".laggards li"), /^MatMulV2 takes .*\s8192,4099;4099,4099$/);

    assert.equal((await column(page, "By host operator", "On the host"))[0], "NonZero");
    assert.equal(Math.round(Number((await column(page, "By host operator", "Idle (ms)"))[0])), 10);

    const messages = opportunities.map((/** @type {Opportunity} */ { message }) => message);
    assert.deepEqual(await page.locator(".opportunity .message").allTextContents(), messages);
    await page.locator(".actions").getByRole("link", { name: "Gaps left by the host" }).click();
    assert.match(await page.innerText(".opportunity:focus table"), /NonZero/);
    await assertWithinWidth(page, "main :is(td, p, li, canvas, code)");
  }, 320);
});

test("a rank's panel holds it against its peers", () =>
  withPage(`${faulty}#?rank=5`, async (page) => {
    const [own] = await column(page, "Operators per step", "This rank (ms)");
    const [peers] = await column(page, "Operators per step", "Peers (ms)");
    assert.equal((Number(own) / Number(peers)).toFixed(1), "1.5");
  }));

test("a heavy stage's rank is held against the other stages, and the panel says so", () => {
  const report = reportOn("heavy", "--ranks 4 --pipeline-stages 2 --steps 3 --fault stage_imbalance:factor=1.6");
  return withPage(`${report}#?rank=3`, async (page) => {
    assert.match(await page.innerText("dialog"), /median of ranks 0-1, in other stages/);
    const [own] = await column(page, "Mean step", "This rank (ms)");
    const [others] = await column(page, "Mean step", "Other stages (ms)");
    assert.ok(Number(own) > 1.4 * Number(others), `${own} against ${others}`);
  });
});

test("a name with markup stays text", () =>
  withPage(faulty, async (page) => {
    const [costliest] = await column(page, "By type", "Type");
    assert.equal(costliest, hostileName);
    assert.equal(await page.locator("img").count(), 0);
  }));

test("another folder and thread count give the same bytes", () => {
  tracemill("run faulty -o again --threads 1");
  assert.ok(fs.readFileSync(inWork("again/report.html")).equals(fs.readFileSync(inWork(faulty))));
});

test("memory leads with its largest entry, and a rank chosen by its peak shows its curve", () =>
  withPage(faulty, async (page) => {
    const shares = (await column(page, "Live at the peak", "Share")).map((text) => parseInt(text) || 0);
    assert.deepEqual(shares, [...shares].sort((a, b) => b - a));
    assert.match((await column(page, "Live at the peak", "Owner")).join(), /before profiling/);
    assert.match((await column(page, "Ranks by peak", "Allocated"))[0], / GiB$/);
    await page.getByRole("table", { name: "Ranks by peak" }).getByRole("link", { name: "6" }).click();
    assert.ok(await isOnScreen(page.getByRole("img", { name: "Rank 6's memory over time" })));
  }));

test("the data pipeline leads with the rank that waits, and marks the operator that its text names", () =>
  withPage(reportOn("starved", "--ranks 4 --steps 3 --fault data_wait:ranks=2,ms=10"), async (page) => {
    const section = page.locator("#data-pipeline");
    assert.match(await section.innerText(), /Rank 2 waits 10[\d.]* ms a step for data, and its device idles/);
    const marked = (await section.locator("option").allTextContents()).filter((text) => text.includes("▲"));
    assert.deepEqual(marked.map((text) => text.split(":")[0]), ["rank 2"]);
    const [, operator] = /▲ (\S+): the bottleneck/.exec(await section.innerText()) ?? [];
    assert.ok((await section.locator(".callout").innerText()).startsWith(operator));
    await section.locator("select").selectOption("0");
    assert.equal(await section.locator(".alert").count(), 0);
  }));

test("stalled calls are listed one by one, and a missing matrix is named", () => {
  const stalls = "--fault stall:ranks=1,ms=79,steps=2 --fault stall:ranks=3,ms=22,steps=4";
  tracemill(`synth stalled --ranks 4 --layers 1 --steps 5 ${stalls}`);
  for (const file of filesUnder("stalled", /communication_matrix\.json$/)) fs.rmSync(file);
  tracemill("run stalled -o stalled_out -p cluster");
  return withPage("stalled_out/report.html", async (page) => {
    const firstTwo = async (/** @type {string} */ title) => (await column(page, "The slowest single calls", title)).slice(0, 2);
    assert.deepEqual(await firstTwo("Step"), ["2", "4"]);
    assert.deepEqual(await firstTwo("Waited for"), ["1", "3"]);
    const [first, second] = (await firstTwo("Took (ms)")).map(Number);
    assert.ok(Math.abs(first - 79) < 3 && Math.abs(second - 22) < 3, `${first} and ${second}`);
    assert.match(await page.innerText("#links"), /communication_matrix\.json/);
    assert.doesNotMatch(await page.innerText("#links"), /Level1/);
  });
});

test("a truncated rank is marked, has no times that pass for a fast rank's, and names its folder", async () => {
  tracemill("synth damaged --ranks 4 --layers 1 --steps 3");
  for (const file of filesUnder("damaged", /^node0_41007.*(msprof_\d+\.json|op_summary.*csv)$/)) {
    fs.truncateSync(file, Math.floor(fs.statSync(file).size / 5));
  }
  fs.rmSync(filesUnder("damaged", /_ascend_ms$/)[2], { recursive: true });
  tracemill("run damaged -o damaged_out -p cluster", 3);
  await withPage("damaged_out/report.html", async (page) => {
    assert.match(await page.innerText("#coverage"), /rank 1 truncated; rank 2 missing$/);
    assert.match(await page.innerText(".badge"), /Incomplete/);
    assert.equal((await column(page, "Each rank's mean step", "Compute (ms)"))[1], "–");
    assert.equal((await column(page, "Each rank's mean step", "Breakdown"))[1], "? truncated");
    await page.hover("#heat-map canvas", { position: { x: 60, y: 47 } });
    assert.equal(await page.innerText("#tooltip"), "Rank 1 (truncated), step 1: no data");
    assert.match(await page.innerText("#problems table"), /In node0_41007_\d+_ascend_ms/);
    await page.locator("#problems table").getByRole("link", { name: "1" }).first().click();
    assert.match(await page.innerText("dialog"), /compared with no other's[^]*damage[^]*msprof_/);
  });
});

test("one capture alone says what would fill its empty sections, and where it is cut", () =>
  withPage(reportOn("alone", "--ranks 1 --steps 130 --analysed"), async (page) => {
    assert.match(await page.innerText("#links"), /No capture has communication operators/);
    assert.match(await page.innerText("#data-pipeline"), /data_process=True/);
    assert.match(await page.innerText("#host-gaps"), /idles for [\d.]+ ms a step, and no host events say why/);
    assert.match(await page.innerText("#heat-map .cut"), /128 of 130 steps/);
  }));

test("several jobs link to each other from their folders and from the top, which leads with the worst", async () => {
  const job = "--ranks 2 --layers 1 --steps 3";
  tracemill(`synth roles/actor ${job} --fault slow_compute:ranks=1,factor=1.5`);
  tracemill(`synth roles/critic ${job} --start-time 2025-10-09T03:00:00`);
  tracemill(`synth roles/rollout ${job} --start-time 2025-10-09T04:00:00`);
  tracemill("run roles -o roles_out");
  await withPage("roles_out/report.html", async (page) => {
    const follow = async (/** @type {string} */ name, /** @type {string} */ folder) => {
      await page.locator("#jobs").getByRole("link", { name }).click();
      await arriveAt(page, `roles_out/${folder}report.html`);
    };
    assert.equal(await page.innerText("h1"), summaryOf("roles_out").assessment.message);
    assert.equal(await page.locator("#jobs .badge").count(), 3);
    await follow("actor", "jobs/actor/");
    assert.match(await page.innerText("h1"), /^Slow compute on rank 1/);
    assert.ok(fs.existsSync(fileURLToPath(await page.getByRole("link", { name: "pftrace" }).evaluate((link) => String(link)))));
    await follow("critic", "jobs/critic/");
    assert.match(await page.innerText("#jobs"), /actor ▲ Faults/);
    await follow("rollout", "jobs/rollout/");
    assert.equal(await page.innerText("h1"), summaryOf("roles_out/jobs/rollout").assessment.message.split(/(?<=\.) /)[0]);
    await follow("The whole run", "");
  });
});
