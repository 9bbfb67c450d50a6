import hoppers from "../examples/hoppers.aes";
import orbits from "../examples/orbits.aes";
import { draw } from "./canvas";
import { createEditor, showProblems } from "./editor";
import { Inspector, element } from "./inspector";
import type { Answer, Request } from "./protocol";

const EXAMPLES: Record<string, string> = { Orbits: orbits, Hoppers: hoppers };
const FRAME_MS = 1000 / 60;
const TYPING_PAUSE_MS = 250;
const LOG_LINES = 200;

const byId = <Type extends HTMLElement>(id: string): Type => document.getElementById(id) as Type;
const [examples, slider, log] = [byId<HTMLSelectElement>("examples"), byId<HTMLInputElement>("rewind"), byId("log")];

let worker: Worker | undefined;
/** What the engine has yet to be asked. It gets one request at a time, so a slow game only skips frames. */
let wanted: Request = {};
let [busy, playing, simulated, typing] = [false, true, 0, 0];

const inspector = new Inspector(byId("inspector"), ({ script, name }, value) => (wanted.edits ??= []).push({ script, name, value }));
const editor = createEditor(byId("editor"), () => {
  clearTimeout(typing);
  typing = window.setTimeout(compile, TYPING_PAUSE_MS);
});

function compile(): void {
  clearTimeout(typing);
  wanted.source = editor.state.doc.toString();
  wanted.copies = Number(/^\/\/ copies: (\d{1,4})/.exec(wanted.source)?.[1] ?? 1);
}

function print(level: string, text: string): void {
  log.append(element("div", { className: level, textContent: text }));
  while (log.childElementCount > LOG_LINES) log.firstElementChild!.remove();
  log.scrollTop = log.scrollHeight;
}

function show({ diagnostics, bytecode, failure, scene }: Answer): void {
  busy = false;
  if (diagnostics) showProblems(editor, diagnostics);
  if (bytecode) byId("bytecode").textContent = bytecode;
  if (failure) print("Error", failure);
  if (!scene) return;
  scene.log.forEach(({ level, text }) => print(level, text));
  draw(byId("canvas"), scene.sprites);
  inspector.show(scene.fields);
  byId("frame").textContent = String(scene.frame);
  slider.max = String(Math.max(scene.moments - 1, 0));
  if (playing) slider.value = String(scene.moment);
}

function play(on: boolean): void {
  playing = on;
  byId("play").textContent = on ? "Pause" : "Play";
}

function restart(): void {
  worker?.terminate();
  worker = new Worker("worker.js");
  worker.addEventListener("message", ({ data }: MessageEvent<Answer>) => show(data));
  [wanted, busy] = [{}, false];
  log.replaceChildren();
  compile();
  play(true);
}

function load(): void {
  editor.dispatch({ changes: { from: 0, to: editor.state.doc.length, insert: EXAMPLES[examples.value]! } });
  restart();
}

function tick(now: number): void {
  requestAnimationFrame(tick);
  if (busy) return;
  const due = Math.floor((now - simulated) / FRAME_MS);
  simulated += due * FRAME_MS;
  if (playing && due > 0) wanted.frames = Math.min(due, 4);
  if (Object.keys(wanted).length === 0) return;
  worker?.postMessage(wanted);
  [wanted, busy] = [{}, true];
}

examples.append(...Object.keys(EXAMPLES).map((name) => new Option(name)));
examples.addEventListener("change", load);
byId("restart").addEventListener("click", restart);
byId("play").addEventListener("click", () => play(!playing));
slider.addEventListener("input", () => {
  play(false);
  wanted.seek = slider.valueAsNumber;
});
load();
requestAnimationFrame(tick);
