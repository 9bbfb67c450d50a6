// Controls for the @export fields, made from their hints.

import type { Field, FieldValue } from "./protocol";

type Control = HTMLInputElement | HTMLSelectElement;

export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<HTMLElementTagNameMap[Tag]> = {},
): HTMLElementTagNameMap[Tag] {
  return Object.assign(document.createElement(tag), properties);
}

function control(field: Field): Control {
  if (field.kind === "Enum") {
    const select = element("select");
    select.append(...field.choices.map(([name, value]) => new Option(name, String(value))));
    return select;
  }
  if (field.kind === "Bool" || field.kind === "String") {
    return element("input", { type: field.kind === "Bool" ? "checkbox" : "text" });
  }
  const type = field.min !== null && field.max !== null ? "range" : "number";
  const step = String(field.step ?? (field.kind === "Int" ? 1 : "any"));
  return element("input", { type, step, min: String(field.min ?? ""), max: String(field.max ?? "") });
}

function read(field: Field, controls: Control[]): FieldValue {
  const [first] = controls as [HTMLInputElement];
  if (Array.isArray(field.value)) return controls.map((each) => Number(each.value));
  if (field.kind === "Bool") return first.checked;
  return field.kind === "String" ? first.value : Number(first.value);
}

const parts = (value: FieldValue): string[] =>
  Array.isArray(value) ? value.map((x) => String(Number(Number(x).toPrecision(6)))) : [String(value)];

export class Inspector {
  private layout = "";
  private rows: { controls: Control[]; caption: HTMLElement }[] = [];

  constructor(
    private readonly parent: HTMLElement,
    private readonly edited: (field: Field, value: FieldValue) => void,
  ) {}

  show(fields: Field[]): void {
    const layout = JSON.stringify(fields.map((field) => ({ ...field, value: null })));
    if (layout !== this.layout) this.build(fields);
    this.layout = layout;
    fields.forEach((field, index) => {
      const [{ controls, caption }, values] = [this.rows[index]!, parts(field.value)];
      caption.textContent = `${controls[0]!.type === "range" ? values[0] : ""} ${field.unit}`;
      controls.forEach((each, lane) => {
        if (each === document.activeElement) return;
        if (each instanceof HTMLInputElement) each.checked = field.value === true;
        each.value = values[lane]!;
      });
    });
  }

  private build(fields: Field[]): void {
    this.parent.replaceChildren();
    let heading = "";
    this.rows = fields.map((field) => {
      const group = field.category ? `${field.script} · ${field.category}` : field.script;
      if (group !== heading) this.parent.append(element("h3", { textContent: (heading = group) }));
      const [row, caption] = [element("label", { title: field.tip }), element("small")];
      const controls = parts(field.value).map(() => control(field));
      row.append(element("span", { textContent: field.display || field.name }), ...controls, caption);
      row.addEventListener("input", () => this.edited(field, read(field, controls)));
      this.parent.append(row);
      return { controls, caption };
    });
  }
}
