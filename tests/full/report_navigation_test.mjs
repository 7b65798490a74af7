// Finds the way about a report: by address, search and keyboard, and in windows of any size.
import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";

import {
  addressOf, arriveAt, assertWithinWidth, column, inWork, isOnScreen, painted, patience, settle, tracemill,
  withPage,
} from "./report_support.mjs";

/** @typedef {import("playwright-core").Page} Page */

tracemill(
  "synth job --ranks 16 --tensor-parallel 2 --layers 1 --steps 3 " +
    "--fault slow_compute:ranks=5,factor=1.5 --fault data_wait:ranks=12,ms=12",
);
tracemill("run job -o out");
const report = "out/report.html";

/** @param {Page} page */
const focusedText = (page) => page.evaluate(() => document.activeElement?.textContent);

test("a hidden or tiny frame carries on, and is drawn once it has room", () => {
  const frames = ['style="display: none"', 'width="60"', 'width="0"'];
  fs.writeFileSync(inWork("frames.html"), frames.map((size) => `<iframe ${size} src="${report}"></iframe>`).join(""));
  return withPage("frames.html", async (page) => {
    for (const frame of page.mainFrame().childFrames()) await frame.waitForSelector(".grid canvas[width]", { state: "attached" });
    await page.locator("iframe").evaluateAll((all) => all.forEach((one) => one.setAttribute("style", "width: 600px")));
    for (const index of frames.keys()) {
      const frame = page.frameLocator("iframe").nth(index);
      await frame.locator("#heat-map figure[style='width: 254px']").first().waitFor();
      assert.match(await frame.locator("h1").innerText(), /rank 12/);
    }
  });
});

test("a screenshot of the whole page has every chart, and leaves the page working", () =>
  withPage(report, async (page) => {
    await painted(page);
    await page.screenshot({ fullPage: true, type: "jpeg", quality: 1 });
    await page.setViewportSize({ width: 1, height: 1 });
    await settle(page);
    await painted(page);
    assert.equal(await page.locator("#heat-map canvas").count(), 2);
  }));

test("a rank has an address, and Back and Close both shut it", () =>
  withPage(report, async (page) => {
    const link = page.locator(".finding").getByRole("link", { name: "rank 5", exact: true });
    await link.click();
    assert.equal(page.url(), addressOf(`${report}#?rank=5`));
    await page.goBack();
    await page.locator("dialog").waitFor({ state: "hidden" });
    await page.goForward();
    assert.equal(await page.innerText("dialog h2"), "Rank 5");
    await page.getByRole("button", { name: "Close" }).click();
    await arriveAt(page, report);
    assert.ok(await isOnScreen(link));
  }));

test("an address that was sent opens its rank, and closing that stays on the page", () =>
  withPage(`${report}#links?rank=12`, async (page) => {
    assert.equal(await page.innerText("dialog h2"), "Rank 12");
    await page.keyboard.press("Escape");
    await arriveAt(page, `${report}#links`);
  }));

test("an address that names what is not there shows the defaults", () =>
  withPage(`${report}#nowhere?rank=99&metric=x&order=x&row=x&memory=99&loader=x&senders=x`, async (page) => {
    assert.match(await page.innerText("dialog"), /no such rank/);
    assert.equal(await page.getByLabel("Metric").inputValue(), "data-wait");
  }));

test("choices survive a resize, a change of theme and a reload", () =>
  withPage(report, async (page) => {
    await page.getByLabel("Metric").selectOption("Idle");
    await page.getByLabel("Highest peak first").selectOption("rank 9");
    await page.getByRole("searchbox", { name: "Links" }).fill("rank 3");
    await page.locator("#links td").getByRole("link", { name: "3", exact: true }).first().click();
    const state = async () => [
      await page.locator("[aria-label=Metric]").inputValue(),
      await page.locator("#memory figure h3").textContent(),
      await page.locator("#links input").inputValue(),
      await page.locator("#links tbody").textContent(),
      await page.innerText("dialog h2"),
    ];
    const chosen = await state();
    assert.match(chosen.join("|"), /^idle\|Rank 9's memory.*\|rank 3\|.*\|Rank 3$/);
    for (const disturb of [
      () => page.setViewportSize({ width: 700, height: 600 }),
      () => page.emulateMedia({ colorScheme: "dark" }),
      () => page.reload(),
    ]) {
      await disturb();
      await settle(page);
      assert.deepEqual(await state(), chosen);
    }
  }));

test("a search finds ranks, ranges and hosts, and no digits of a hash", () =>
  withPage(report, async (page) => {
    const name = "By group and type";
    const groupsFor = async (/** @type {string} */ typed) => {
      await page.getByRole("searchbox", { name }).fill(typed);
      const ranges = (await column(page, name, "Ranks")).map((text) => text.replace("Copy", ""));
      return [...new Set(ranges)].sort();
    };
    const odd = "1,3,5,7,9,11,13,15";
    assert.deepEqual(await groupsFor("3"), ["0-15", odd, "2-3"]);
    assert.deepEqual(await groupsFor("Rank 3"), ["0-15", odd, "2-3"]);
    assert.deepEqual(await groupsFor("2-3"), ["0-15", "2-3"]);
    assert.deepEqual(await groupsFor(odd), ["0-15", odd]);
    assert.deepEqual(await groupsFor("rank 300"), []);
    const onHost = await groupsFor("node1");
    assert.ok(onHost.includes("8-9") && !onHost.includes("2-3"), String(onHost));

    await page.getByRole("searchbox", { name: "By type" }).fill("flashattention");
    assert.deepEqual(await column(page, "By type", "Type"), ["FlashAttentionScoreGrad", "FlashAttentionScore"]);
  }));

test("tables sort, and Show more moves the focus to the first new row", () =>
  withPage(report, async (page) => {
    const name = "Each rank's mean step";
    const compute = page.getByRole("table", { name }).getByRole("button", { name: "Compute" });
    await compute.click();
    assert.equal((await column(page, name, "Rank"))[0], "5");
    await compute.click();
    await page.locator("#breakdown").getByRole("button", { name: "Show more" }).press("Enter");
    assert.equal((await column(page, name, "Rank"))[15], "5");
    assert.equal(await focusedText(page), await page.locator("#breakdown tbody tr").nth(12).textContent());
  }));

test("ranks can be copied", () =>
  withPage(report, async (page) => {
    await page.locator("#finding-1").getByRole("button", { name: "Copy" }).click();
    await page.getByText("Copied").waitFor();
    assert.equal(await page.evaluate(() => navigator.clipboard.readText()), "12");
  }));

test("each finding leads to the heat map on its own metric and rank", () =>
  withPage(report, async (page) => {
    for (const [title, cell] of [["Slow compute", /^Rank 5, step 1: Compute/], ["Slow data", /^Rank 12, step 1: Data wait/]]) {
      await page.locator(".finding", { hasText: title }).getByText("See it in the heat map").press("Enter");
      assert.match(await page.innerText("#tooltip"), /** @type {RegExp} */ (cell));
      assert.ok(await isOnScreen(page.locator("#heat-map .outline")));
    }
  }));

test("the heat map follows its controls, and a click opens the rank", () =>
  withPage(report, async (page) => {
    const captions = page.locator("#heat-map figcaption");
    assert.deepEqual(await captions.allTextContents(), ["node0", "node1"]);
    await page.getByLabel("Order").selectOption("Worst first");
    await page.getByLabel("Metric").selectOption("Compute");
    const position = { x: 60, y: 25 }; // the first step of the first row
    await page.hover("#heat-map canvas", { position });
    assert.match(await page.innerText("#tooltip"), /^Rank 5, step 1: Compute [\d.]+ ms$/);
    await page.click("#heat-map canvas", { position });
    assert.equal(await page.innerText("dialog h2"), "Rank 5");
  }));

test("the keyboard reads the heat map and the link matrix, and opens a rank", () =>
  withPage(report, async (page) => {
    const press = async (/** @type {string[]} */ ...keys) => {
      for (const key of keys) await page.keyboard.press(key);
      return page.innerText("#tooltip");
    };
    await page.getByLabel("Order").focus();
    assert.match(await press("Tab", "ArrowDown", "ArrowRight"), /^Rank 1, step 2: /);
    assert.match(await press(...Array(7).fill("ArrowDown")), /^Rank 8, /);
    await press("Enter");
    assert.equal(await page.innerText("dialog h2"), "Rank 8");
    await press("Escape");
    await arriveAt(page, report);
    assert.match(await press("ArrowDown"), /^Rank 9, /);

    await page.locator("#links input").focus();
    assert.match(await press("Shift+Tab", "ArrowRight"), /^0 → 1 over HCCS: [\d.]+ GB\/s$/);
  }));

test("a panel keeps Close in view, and the page behind it still", () =>
  withPage(`${report}#?rank=5`, async (page) => {
    await page.mouse.move(200, 400);
    await page.mouse.wheel(0, 50000);
    const deadline = Date.now() + patience;
    while ((await page.locator("dialog").evaluate((panel) => panel.scrollTop)) < 300) {
      assert.ok(Date.now() < deadline, "the panel does not scroll");
      await settle(page);
    }
    await page.mouse.move(2, 400);
    await page.mouse.wheel(0, 500);
    await settle(page);
    assert.ok(await isOnScreen(page.getByRole("button", { name: "Close" })));
    assert.equal(await page.evaluate(() => scrollY), 0);
  }, 390));

for (const width of [320, 390]) {
  test(`every figure is on a screen of ${width} px, in a rank's panel too`, () =>
    withPage(report, async (page) => {
      await painted(page);
      await assertWithinWidth(page, "main :is(td, p, li, canvas, select, input)");
      await page.goto(addressOf(`${report}#?rank=5`));
      await assertWithinWidth(page, "dialog td");
    }, width));
}

test("in a report copied alone, the trace's link leaves the page where it is", () => {
  fs.copyFileSync(inWork(report), inWork("alone.html"));
  return withPage("alone.html", async (page) => {
    const links = page.locator("#finding-1").getByRole("link", { name: /pftrace|perfetto/ });
    assert.equal(await links.last().getAttribute("href"), "https://ui.perfetto.dev/");
    await Promise.all([page.context().waitForEvent("page"), links.first().click()]);
    assert.equal(page.url(), addressOf("alone.html"));
    assert.match(await page.innerText("h1"), /rank 12/);
  });
});

test("1,024 ranks fit in 10 MB and on a phone, where a finding's rank comes first in the heat map", async () => {
  tracemill("synth large --ranks 1024 --layers 1 --steps 2 --analysed --fault slow_compute:ranks=900");
  tracemill("run large -o large_out -p cluster");
  assert.ok(fs.statSync(inWork("large_out/report.html")).size < 10e6);
  await withPage("large_out/report.html", async (page) => {
    assert.match(await page.innerText("h1"), /^Slow compute on rank 900 /);
    assert.equal(await page.locator("#heat-map canvas").count(), 1024 / 8); // one for each host
    await assertWithinWidth(page, "main :is(td, p, li, canvas, select, input)");
    await page.getByText("See it in the heat map").press("Enter");
    assert.match(await page.innerText("#tooltip"), /^Rank 900, step 1: Compute/);
    assert.ok(await isOnScreen(page.getByLabel("Metric")));
    assert.ok(await isOnScreen(page.locator("#heat-map .outline")));
  }, 320);
});
