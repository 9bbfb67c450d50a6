// What the page and the engine (src/lib.rs) say to each other.

export type FieldValue = boolean | number | string | number[];

export interface Request {
  source?: string;
  copies?: number;
  frames?: number;
  seek?: number;
  edits?: { script: string; name: string; value: FieldValue }[];
}

/** Lines and columns count from 1, and columns count code points. */
export interface Problem {
  line: number;
  col: number;
  endLine: number;
  endCol: number;
  code: string;
  severity: "error" | "warning";
  message: string;
  notes: string[];
}

export interface Sprite {
  position: [number, number];
  rotation: number;
  scale: [number, number];
  size: [number, number];
  tint: [number, number, number, number];
}

export interface Field {
  script: string;
  name: string;
  kind: string;
  value: FieldValue;
  choices: [string, number][];
  min: number | null;
  max: number | null;
  step: number | null;
  unit: string;
  display: string;
  tip: string;
  category: string;
}

export interface Scene {
  sprites: Sprite[];
  fields: Field[];
  log: { level: string; text: string }[];
  frame: number;
  moment: number;
  moments: number;
}

export interface Answer {
  diagnostics?: Problem[];
  bytecode?: string;
  failure?: string | null;
  scene?: Scene;
}
