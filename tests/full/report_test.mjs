// Uses the reports of synthesized jobs as a reader would. report_test.sh runs it.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { createRequire } from "node:module";
import os from "node:os";
import path from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";

/**
 * @typedef {import("playwright-core").Page} Page
 * @typedef {import("playwright-core").Locator} Locator
 */

/** @type {import("playwright-core")} */
const playwright = createRequire(new URL("../../tools/web/", import.meta.url))("playwright-core");
const browser = await playwright.chromium.launch({
  executablePath: process.env.CHROMIUM,
  args: ["--disable-gpu", "--disable-quic", "--disable-background-networking"],
});
const work = fs.mkdtempSync(path.join(os.tmpdir(), "tracemill-report-"));
after(async () => {
  await browser.close();
  fs.rmSync(work, { recursive: true });
});

/** @param {string} words */
function tracemill(words, status = 0) {
  const done = spawnSync(process.env.TRACEMILL ?? "", [...words.split(" "), "--quiet"], { cwd: work });
  assert.equal(done.status, status, `${words}: ${done.stderr}`);
}

/** @param {string} folder @param {RegExp} pattern */
function filesUnder(folder, pattern) {
  const names = fs.readdirSync(path.join(work, folder), { recursive: true, encoding: "utf8" });
  return names.filter((name) => pattern.test(name)).sort().map((name) => path.join(work, folder, name));
}

/**
 * Fails on any console message, script error or request besides the one for the page.
 * @param {string} out
 * @param {(page: Page) => Promise<void>} use
 */
async function withReport(out, use) {
  const address = pathToFileURL(path.join(work, out, "report.html")).href;
  const page = await browser.newPage({ permissions: ["clipboard-read", "clipboard-write"] });
  /** @type {string[]} */
  const heard = [];
  page.on("console", (message) => heard.push(message.text()));
  page.on("pageerror", (error) => heard.push(String(error.stack)));
  page.on("request", (request) => heard.push(request.url()));
  await page.goto(address);
  await use(page);
  for (const chart of await page.locator("main .chart canvas").all()) {
    await chart.scrollIntoViewIfNeeded();
    await chart.and(page.locator("[width]")).waitFor();
  }
  assert.deepEqual(heard, [address]);
  await page.close();
}

/** To three significant digits. @param {Locator} shown @param {number} exact */
async function assertFigure(shown, exact) {
  const text = await shown.innerText();
  assert.ok(Math.abs(parseFloat(text) - exact) <= 0.0051 * exact, `${text} for ${exact}`);
}

/** @param {Locator} table @param {string} title */
async function column(table, title) {
  const index = (await table.locator("th").allTextContents()).indexOf(title);
  return table.locator(`td:nth-child(${index + 1})`).allTextContents();
}

const hostileName = "</script><!--<img src=x onerror=alert(1)>";
tracemill(
  "synth faulty --ranks 16 --layers 1 --steps 4 " +
    "--fault slow_compute:ranks=5,factor=1.5 --fault stall:ranks=12,ms=30",
);
for (const file of filesUnder("faulty", /op_summary.*csv$/)) {
  fs.writeFileSync(file, fs.readFileSync(file, "utf8").replaceAll("MatMulV2", hostileName));
}
tracemill("run faulty -o faulty_out");

test("the figures are those of summary.json", () =>
  withReport("faulty_out", async (page) => {
    const summary = JSON.parse(fs.readFileSync(path.join(work, "faulty_out/summary.json"), "utf8"));
    await assertFigure(page.locator("#step-time"), summary.step_time_ms);
    for (const part of ["compute", "transfer", "waiting", "idle"]) {
      await assertFigure(page.locator(`#${part}-time`), summary.breakdown[`${part}_ms`]);
    }
    assert.equal(summary.findings.length, 2);
    assert.equal(await page.locator(".finding").count(), 2);
    for (const [index, finding] of summary.findings.entries()) {
      const card = page.locator(`#finding-${index + 1}`);
      assert.equal(await card.locator(".message").textContent(), finding.message);
      await assertFigure(card.locator(".cost"), finding.cost_ms);
      assert.equal(await card.locator("canvas").count(), finding.evidence.length);
    }
    assert.equal(await page.innerText("#coverage"), "16 of 16 ranks, 2 hosts, 4 steps");
    assert.match(await page.innerText("#verdict"), /The hardware team[^]*on rank 5 \(node0\)/);
  }));

test("tables sort, search and grow", () =>
  withReport("faulty_out", async (page) => {
    const ranks = page.locator("#breakdown table");
    await ranks.getByRole("button", { name: "Compute" }).click();
    assert.equal((await column(ranks, "Rank"))[0], "5");
    await ranks.getByRole("button", { name: "Compute" }).click();
    await page.locator("#breakdown").getByRole("button", { name: "Show more" }).click();
    assert.equal((await column(ranks, "Rank"))[15], "5");
    await page.fill("#breakdown input", "12");
    assert.deepEqual(await column(ranks, "Rank"), ["12"]);

    await page.getByRole("searchbox", { name: "By type" }).fill("flashattention");
    assert.deepEqual(await column(page.getByRole("table", { name: "By type" }), "Type"), [
      "FlashAttentionScoreGrad",
      "FlashAttentionScore",
    ]);
  }));

test("the heat map follows its controls, and a click opens the rank", () =>
  withReport("faulty_out", async (page) => {
    const captions = page.locator("#heat-map figcaption");
    assert.deepEqual(await captions.allTextContents(), ["node0", "node1"]);
    await page.getByLabel("Group by").selectOption("Pipeline stage");
    assert.deepEqual(await captions.allTextContents(), ["Stage 0"]);
    await page.getByLabel("Metric").selectOption("Idle");

    const position = { x: 60, y: 136 }; // the first step of the sixth row
    await page.hover("#heat-map canvas", { position });
    assert.match(await page.innerText("#tooltip"), /^Rank 5, step 1: Idle [\d.]+ ms$/);
    await page.click("#heat-map canvas", { position });
    assert.equal(await page.innerText("dialog h2"), "Rank 5");
    const operators = page.getByRole("table", { name: "Operators per step" });
    const [own] = await column(operators, "This rank (ms)");
    const [peers] = await column(operators, "Peers' median (ms)");
    assert.equal((Number(own) / Number(peers)).toFixed(1), "1.5");
    await page.getByRole("button", { name: "Close" }).click();
    assert.equal(await page.isVisible("dialog"), false);
  }));

test("ranks can be copied", () =>
  withReport("faulty_out", async (page) => {
    await page.locator("#collectives").getByRole("button", { name: "Copy" }).first().click();
    await page.getByText("Copied").waitFor();
    assert.equal(await page.evaluate(() => navigator.clipboard.readText()), "0-15");
  }));

test("a name with markup stays text", () =>
  withReport("faulty_out", async (page) => {
    const [costliest] = await column(page.getByRole("table", { name: "By type" }), "Type");
    assert.equal(costliest, hostileName);
    assert.equal(await page.locator("img").count(), 0);
  }));

test("a narrow, dark window does not scroll sideways", () =>
  withReport("faulty_out", async (page) => {
    await page.emulateMedia({ colorScheme: "dark" });
    await page.setViewportSize({ width: 360, height: 700 });
    const fits = await page.evaluate(async () => {
      for (let frame = 0; frame < 3; ++frame) await new Promise(requestAnimationFrame);
      return document.documentElement.scrollWidth <= 360;
    });
    assert.ok(fits);
  }));

test("another folder and thread count give the same bytes", () => {
  tracemill("run faulty -o again --threads 1");
  const read = (/** @type {string} */ out) => fs.readFileSync(path.join(work, out, "report.html"));
  assert.ok(read("again").equals(read("faulty_out")));
});

test("the coverage names truncated and missing ranks", async () => {
  tracemill("synth damaged --ranks 4 --layers 1 --steps 3");
  fs.truncateSync(filesUnder("damaged", /mindspore\.op_range$/)[1], 1001);
  fs.rmSync(filesUnder("damaged", /_ascend_ms$/)[2], { recursive: true });
  tracemill("run damaged -o damaged_out -p cluster", 3);
  await withReport("damaged_out", async (page) => {
    assert.match(await page.innerText("#coverage"), /^3 of 4 ranks.*rank 1 truncated; rank 2 missing$/);
    assert.doesNotMatch(await page.innerText(".badge"), /Healthy/);
    await page.locator("#problems table").getByRole("button", { name: "1" }).first().click();
    assert.match(await page.innerText("dialog"), /damage[^]*mindspore\.op_range/);
  });
});

test("one capture alone says what would fill its empty sections, and where it is cut", async () => {
  tracemill("synth alone --ranks 1 --layers 1 --steps 130 --analysed");
  tracemill("run alone -o alone_out");
  await withReport("alone_out", async (page) => {
    assert.equal(await page.innerText("h1"), "No fault shows in this one rank");
    assert.match(await page.innerText("#links"), /ProfilerLevel\.Level1/);
    assert.match(await page.innerText("#data-pipeline"), /data_process=True/);
    assert.match(await page.innerText("#heat-map .cut"), /128 of 130 steps/);
  });
});

test("1,024 ranks fit in 10 MB", async () => {
  tracemill("synth large --ranks 1024 --layers 1 --steps 2 --analysed --fault slow_compute:ranks=777");
  tracemill("run large -o large_out -p cluster");
  assert.ok(fs.statSync(path.join(work, "large_out/report.html")).size < 10e6);
  await withReport("large_out", async (page) => {
    assert.match(await page.innerText("h1"), /^Slow compute on rank 777 /);
    assert.equal(await page.locator("#heat-map canvas").count(), 1024 / 16); // no hosts are known
  });
});
