// Reads a store's index, its nights and a comparison as a reader would. report_test.sh runs it.
import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";

import {
  addressOf, arriveAt, assertWithinWidth, column, inWork, isOnScreen, pathOf, patience, requireWebTool,
  settle, tracemill, withPage,
} from "./report_support.mjs";

const job = "--ranks 2 --layers 1 --steps 3";
const slowdown = "--fault slow_compute:ranks=all,op=MatMulV2,factor=1.5";
fs.mkdirSync(inWork("empty"));
tracemill(`synth fast ${job}`);
tracemill(`synth slow ${job} --seed 2 ${slowdown}`);
tracemill("nightly fast --store store --job pretrain --label 2025-10-06");
tracemill("nightly slow --store store --job pretrain --label 2025-10-07 --keep 1", 4);
tracemill("nightly empty --store store --job pretrain --label 2025-10-08", 1);
tracemill("compare fast slow --html changes.html", 4);
const night = "store/pretrain/2025-10-07/report.html";

for (const file of ["store/index.html", night, "changes.html"]) {
  test(`every figure of ${file} is on a narrow screen`, () =>
    withPage(file, async (page) => {
      for (const width of [320, 390, 900]) {
        await page.setViewportSize({ width, height: 720 });
        await settle(page);
        await assertWithinWidth(page, file === night && width === 900 ? "p, li" : "td, p, li");
      }
    }, 320));
}

test("the index tells each night in visible text, and its chart marks the failed one", () =>
  withPage("store/index.html", async (page) => {
    const text = await page.innerText("body");
    for (const words of [/2025-10-06 pruned/, /MatMulV2 \+[\d.]+ ms/, /no captures found/, /Standing regression/, /days old/, /GiB/]) {
      assert.match(text, words);
    }
    assert.ok(await page.isVisible("svg .failed"));
    assert.match(await page.innerText(".legend"), /× failed/);
  }, 390));

test("the index tells of creep and of missing ranks", () => {
  for (let day = 1; day <= 7; ++day) {
    const last = day === 7 ? " --profile 0" : "";
    tracemill(`synth day${day} ${job} --noise 0 --start-time 2025-10-0${day} --fault slow_compute:ranks=all,factor=${1 + day / 150}${last}`);
    tracemill(`nightly day${day} --store creeping --threshold 2.5`, last ? 3 : 0);
    if (day === 6) fs.copyFileSync(inWork("creeping/index.html"), inWork("crept.html"));
  }
  return withPage("crept.html", async (page) => {
    assert.match(await page.innerText("body"), /has crept up by/);
    await page.goto(addressOf("creeping/index.html"));
    assert.match(await page.innerText("tbody tr"), /Rank 1 is missing or damaged\./);
  });
});

test("the index leads to a night, which opens on its regression and leads back", () =>
  withPage("store/index.html", async (page) => {
    await page.locator("td a").press("Enter");
    await arriveAt(page, night);
    assert.match(await page.innerText("#night-name"), /^pretrain, 2025-10-07/);
    assert.equal(await page.innerText(".badge"), "▲ Slower");
    assert.match(await page.innerText("h1"), /^Slower by \d+/);
    assert.ok(await isOnScreen(page.locator("#night li", { hasText: "MatMulV2 +" })));
    await page.locator(".actions").getByRole("link", { name: "The slowdown since 2025-10-07" }).click();
    assert.ok(await isOnScreen(page.locator("#changes h2")));
    assert.equal((await column(page, "By operator type", "Name"))[0], "MatMulV2");
    await page.getByRole("link", { name: "All nights" }).click();
    await arriveAt(page, "store/index.html#pretrain");
  }, 390));

test("with several roles, the index lists their series, and every page of a night leads to its own", async () => {
  tracemill(`synth roles/actor ${job}`);
  tracemill(`synth roles/rollout ${job} --start-time 2025-10-09T03:00:00`);
  tracemill("nightly roles --store several --job rl --label a");
  await withPage("several/index.html", async (page) => {
    await page.getByRole("list", { name: "Jobs" }).getByRole("link", { name: "rl@rollout" }).click();
    assert.equal(await page.innerText("section:target h2"), "rl@rollout");
    for (const [folder, role] of [["", "rollout"], ["jobs/rollout/", "rollout"], ["jobs/actor/", "actor"]]) {
      await page.goto(addressOf(`several/rl/a/${folder}report.html`));
      await page.getByRole("link", { name: "All nights" }).click();
      assert.equal(await page.innerText("section:target h2"), `rl@${role}`);
    }
  });
});

// Playwright drives only its own build of Firefox.
test("in Firefox, the index leads to a night, a rank, and back", async (context) => {
  /** @type {import("puppeteer-core")} */
  const puppeteer = requireWebTool("puppeteer-core");
  const firefox = await puppeteer.launch({
    browser: "firefox",
    executablePath: pathOf("firefox-esr"),
    timeout: patience,
    extraPrefsFirefox: {
      "network.dns.disabled": true,
      "network.proxy.type": 0,
      "network.captive-portal-service.enabled": false,
      "network.connectivity-service.enabled": false,
    },
  });
  context.after(() => firefox.close());
  const page = await firefox.newPage();
  page.setDefaultTimeout(patience);
  /** @type {unknown[]} */
  const errors = [];
  page.on("pageerror", (error) => errors.push(error));
  const textOf = async (/** @type {string} */ selector) =>
    (await (await page.waitForSelector(selector))?.evaluate((one) => one.textContent)) ?? "";

  await page.goto(addressOf("store/index.html"));
  await Promise.all([page.waitForNavigation(), page.click("td a")]);
  assert.match(await textOf("#night h1"), /^Slower by /);
  await page.click("#breakdown td a");
  assert.equal(await textOf("dialog[open] h2"), "Rank 0");
  await page.waitForSelector("dialog canvas[width]");
  await page.evaluate(() => history.back());
  await page.waitForSelector("dialog:not([open])");
  await Promise.all([page.waitForNavigation(), page.click("#night-name a")]);
  assert.equal(await textOf("section:target h2"), "pretrain");
  assert.deepEqual(errors, []);
});
