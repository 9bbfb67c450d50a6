import type { Sprite } from "./protocol";

/** World units across the canvas. The origin is in the middle, and Y points down. */
const WIDTH = 20;

export function draw(canvas: HTMLCanvasElement, sprites: Sprite[]): void {
  const context = canvas.getContext("2d")!;
  const unit = canvas.width / WIDTH;
  context.reset();
  for (const { position, rotation, scale, size, tint } of sprites) {
    const [width, height] = [size[0] || 0.6, size[1] || 0.6];
    context.setTransform(unit, 0, 0, unit, canvas.width / 2, canvas.height / 2);
    context.translate(...position);
    context.rotate(rotation);
    context.scale(...scale);
    context.fillStyle = `color(srgb-linear ${tint.slice(0, 3).join(" ")} / ${tint[3]})`;
    context.fillRect(-width / 2, -height / 2, width, height);
  }
}
