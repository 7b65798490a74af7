// What the browser tests share: a folder to run tracemill in, and Chromium to read its pages with.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import fs from "node:fs";
import { createRequire } from "node:module";
import os from "node:os";
import path from "node:path";
import { after } from "node:test";
import { pathToFileURL } from "node:url";

/**
 * @typedef {import("playwright-core").Page} Page
 * @typedef {import("playwright-core").Locator} Locator
 */

/** In ms. Only a hang takes so long, even on a busy machine. */
export const patience = 120_000;

export const requireWebTool = createRequire(new URL("../../tools/web/", import.meta.url));

/** @param {string} program */
export function pathOf(program) {
  return execFileSync("which", [program], { encoding: "utf8" }).trim();
}

/** @type {import("playwright-core")} */
const playwright = requireWebTool("playwright-core");
const browser = await playwright.chromium.launch({
  executablePath: pathOf("chromium"),
  args: ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--no-proxy-server"],
});
const work = fs.mkdtempSync(path.join(os.tmpdir(), "tracemill-pages-"));
after(async () => {
  await browser.close();
  fs.rmSync(work, { recursive: true });
});

/** @param {string} name */
export function inWork(name) {
  return path.join(work, name);
}

/** @param {string} file may end in a fragment */
export function addressOf(file) {
  const [name, fragment] = file.split("#");
  return pathToFileURL(inWork(name)).href + (fragment ? `#${fragment}` : "");
}

/** Playwright takes a string for a pattern, which no file's address matches. @param {Page} page @param {string} file */
export function arriveAt(page, file) {
  return page.waitForURL((url) => url.href === addressOf(file));
}

/** @param {string} words */
export function tracemill(words, status = 0) {
  const done = spawnSync(process.env.TRACEMILL ?? "", words.split(" "), { cwd: work });
  assert.equal(done.status, status, `${words}: ${done.stderr}`);
}

/** @param {string} out */
export function summaryOf(out) {
  return JSON.parse(fs.readFileSync(inWork(`${out}/summary.json`), "utf8"));
}

/** @param {string} folder @param {RegExp} pattern */
export function filesUnder(folder, pattern) {
  const names = fs.readdirSync(inWork(folder), { recursive: true, encoding: "utf8" });
  return names.filter((name) => pattern.test(name)).sort().map((name) => inWork(`${folder}/${name}`));
}

/**
 * Fails on any console message or script error, and on a request for anything but a local page.
 * @param {string} file
 * @param {(page: Page) => Promise<void>} use
 */
export async function withPage(file, use, width = 1280) {
  const viewport = { width, height: 720 };
  const page = await browser.newPage({ viewport, permissions: ["clipboard-read", "clipboard-write"] });
  page.setDefaultTimeout(patience);
  /** @type {string[]} */
  const heard = [];
  page.on("console", (message) => heard.push(message.text()));
  page.on("pageerror", (error) => heard.push(String(error.stack)));
  page.on("request", (request) => /^file:.*\.html$/.test(request.url()) || heard.push(request.url()));
  try {
    await page.goto(addressOf(file));
    await use(page);
    assert.deepEqual(heard, []);
  } finally {
    await page.close();
  }
}

/** Lets the page answer a new size or theme. @param {Page} page */
export function settle(page) {
  return page.evaluate(async () => {
    for (let frame = 0; frame < 3; ++frame) await new Promise(requestAnimationFrame);
  });
}

/** Waits until every canvas is painted. @param {Page} page */
export function painted(page) {
  return page.locator("canvas:not([width])").first().waitFor({ state: "detached" });
}

/** To three significant digits. @param {string} text @param {number} exact */
export function assertFigure(text, exact) {
  const error = Math.abs(parseFloat(text.replaceAll(",", "")) - exact);
  assert.ok(error <= Math.max(0.0051 * exact, 0.00051), `${text} for ${exact}`);
}

/** The cells under a title. @param {Page} page @param {string} name the table's @param {string} title */
export function column(page, name, title) {
  return page.getByRole("table", { name }).locator(`td[data-title="${title}"]`).allTextContents();
}

/** @param {Page} page @param {string} selector */
export async function assertWithinWidth(page, selector) {
  const { room, scrollWidth, count, outside } = await page.locator(selector).evaluateAll((all) => {
    const { clientWidth: room, scrollWidth } = document.documentElement;
    const outside = all.filter((one) => one.getBoundingClientRect().right > room);
    return { room, scrollWidth, count: all.length, outside: outside.map((one) => `${one.tagName} ${one.textContent}`) };
  });
  assert.ok(count > 10);
  assert.deepEqual(outside, []);
  assert.ok(scrollWidth <= room, `the page is ${scrollWidth} px wide`);
}

/** @param {Locator} shown */
export function isOnScreen(shown) {
  return shown.evaluate((one) => {
    const { top, bottom } = one.getBoundingClientRect();
    return top >= 0 && bottom <= innerHeight && bottom > top;
  });
}
