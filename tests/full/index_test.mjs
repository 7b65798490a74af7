// Reads a store's index and a comparison as a reader would. report_test.sh runs it.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { createRequire } from "node:module";
import os from "node:os";
import path from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";

/** @type {import("playwright-core")} */
const playwright = createRequire(new URL("../../tools/web/", import.meta.url))("playwright-core");
const browser = await playwright.chromium.launch({
  executablePath: process.env.CHROMIUM,
  args: ["--disable-gpu", "--disable-quic", "--disable-background-networking"],
});
const work = fs.mkdtempSync(path.join(os.tmpdir(), "tracemill-index-"));
after(async () => {
  await browser.close();
  fs.rmSync(work, { recursive: true });
});

const job = "--ranks 2 --layers 1 --steps 3";
fs.mkdirSync(path.join(work, "empty"));
for (const words of [
  `synth fast ${job}`,
  `synth slow ${job} --seed 2 --fault slow_compute:ranks=all,op=MatMulV2,factor=1.5`,
  "nightly fast --store store --label 2025-10-06",
  "nightly slow --store store --label 2025-10-07 --keep 1",
  "nightly empty --store store --label 2025-10-08",
  "compare fast slow --html changes.html",
]) {
  spawnSync(process.env.TRACEMILL ?? "", words.split(" "), { cwd: work });
}

/** @param {string} file @param {number} width */
async function open(file, width) {
  const page = await browser.newPage({ viewport: { width, height: 800 } });
  await page.goto(pathToFileURL(path.join(work, file)).href);
  return page;
}

for (const file of ["store/index.html", "changes.html"]) {
  for (const width of [320, 390, 900]) {
    test(`every figure of ${file} is on a screen of ${width} px`, async () => {
      const page = await open(file, width);
      const edges = await page.locator("td, p, li").evaluateAll((all) => all.map((one) => one.getBoundingClientRect().right));
      assert.ok(edges.length > 20);
      assert.ok(Math.max(...edges) <= width, `something reaches ${Math.max(...edges)} px`);
    });
  }
}

test("the index tells each night in visible text, and the keyboard reaches its report", async () => {
  const page = await open("store/index.html", 390);
  const text = await page.locator("body").innerText();
  for (const words of [/2025-10-06 pruned/, /MatMulV2 \+[\d.]+ ms/, /no captures found/, /Standing regression/, /days old/, /GiB/]) {
    assert.match(text, words);
  }
  await page.locator("td a").press("Enter");
  await page.waitForURL(/2025-10-07\/report\.html/);
});
