// Runs the engine off the page's thread, so that no script can freeze the page.

import type { Request } from "./protocol";

interface Engine {
  memory: WebAssembly.Memory;
  text(length: number): number;
  answer(): number;
}

const engine = WebAssembly.instantiateStreaming(fetch("aego_playground.wasm")).then(
  ({ instance }) => instance.exports as unknown as Engine,
);

self.addEventListener("message", async ({ data }: MessageEvent<Request>) => {
  try {
    const { memory, text, answer } = await engine;
    const bytes = (length: number): Uint8Array => {
      // Making room may grow the memory, which replaces its buffer.
      const start = text(length);
      return new Uint8Array(memory.buffer, start, length);
    };
    const request = new TextEncoder().encode(JSON.stringify(data));
    bytes(request.length).set(request);
    self.postMessage(JSON.parse(new TextDecoder().decode(bytes(answer()))));
  } catch (error) {
    self.postMessage({ failure: String(error) });
  }
});
