// Uses the built page in headless Chromium. SCREENSHOT names a file for a picture of it.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { context } from "esbuild";
import { chromium } from "playwright-core";

const server = await context({});
const { port } = await server.serve({ servedir: "out", host: "127.0.0.1", port: 0 });
const executablePath = execFileSync("sh", ["-c", "command -v chromium"]).toString().trim();
const args = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"];
const browser = await chromium.launch({ executablePath, args });

const counter = (update) => `package demo
import "aego/log"
script Counter { @export var Step int = 1; @export var Total int; @export var Label string = "a"
func Reloaded() { log.Info("<b>kept</b> " + string(Total >= 5000)) }
func Update(dt float) { ${update} } }`;

try {
  const page = await browser.newPage({ viewport: { width: 1280, height: 760 } });
  page.setDefaultTimeout(120_000);
  const errors = [];
  page.on("pageerror", (error) => errors.push(error));
  const logged = (text) => page.locator("#log div", { hasText: text }).first().waitFor();
  const field = (name) => page.locator("#inspector label", { hasText: name }).locator("input");
  const frame = async () => Number(await page.textContent("#frame"));
  const reaches = (least) => page.waitForFunction((n) => Number(document.getElementById("frame").textContent) >= n, least);
  const picture = () => page.evaluate(() => document.getElementById("canvas").toDataURL());
  const type = async (text) => {
    await page.click(".cm-content");
    await page.keyboard.press("ControlOrMeta+A");
    await page.keyboard.insertText(text);
  };

  await page.goto(`http://127.0.0.1:${port}/`);
  await logged("in orbit");
  const early = await picture();
  await reaches((await frame()) + 30);
  assert.notEqual(await picture(), early, "the moons move");
  assert.match(await page.textContent("#bytecode"), /func Moon\.Update/);
  if (process.env.SCREENSHOT) await page.screenshot({ path: process.env.SCREENSHOT });

  await page.selectOption("#examples", "Hoppers");
  await field("Chatty").check();
  await logged("landed at");

  await type(counter("Total += Step"));
  await page.click("#restart");
  await field("Step").fill("5000");
  await reaches((await frame()) + 10);
  await type(counter("Total++"));
  await logged("<b>kept</b> true");
  assert.equal(await page.locator("#log b").count(), 0, "logged text stays text");

  await reaches((await frame()) + 20);
  await page.click("#play");
  const seek = async (moment) => {
    const before = await page.textContent("#frame");
    await page.fill("#rewind", String(moment));
    await page.waitForFunction((text) => document.getElementById("frame").textContent !== text, before);
    return [await frame(), Number(await field("Total").inputValue())];
  };
  const [[frameThen, totalThen], later] = [await seek(2), await seek(9)];
  assert.deepEqual(later, [frameThen + 7, totalThen + 7], "a rewind restores the fields");
  await page.click("#play");

  await type(counter('Label = "😀é" + missing'));
  assert.equal(await page.textContent(".cm-lintRange-error"), "missing");
  await type(counter("for {}"));
  await logged("AES6001");
  await reaches((await frame()) + 5);
  assert.deepEqual(errors, []);
  console.log("playground: ok");
} finally {
  await browser.close();
  await server.dispose();
}
