import { indentWithTab } from "@codemirror/commands";
import { StreamLanguage, indentUnit } from "@codemirror/language";
import { clike } from "@codemirror/legacy-modes/mode/clike";
import { lintGutter, setDiagnostics } from "@codemirror/lint";
import { keymap } from "@codemirror/view";
import { EditorView, basicSetup } from "codemirror";
import type { Problem } from "./protocol";

const words = (list: string): Record<string, true> => Object.fromEntries(list.split(" ").map((word) => [word, true]));

const aego = clike({
  name: "aego",
  keywords: words(
    "package import script type struct enum var const func return if else for switch case default break continue " +
      "yield signal coroutine start",
  ),
  types: words("bool int float string Vec2 Vec3 Color Quat Rect NodeRef AssetRef ComponentRef ScriptRef Coroutine Connection"),
  atoms: words("true false nil"),
  indentStatements: false,
});

export function createEditor(parent: HTMLElement, changed: () => void): EditorView {
  const listener = EditorView.updateListener.of((update) => update.docChanged && changed());
  const language = [StreamLanguage.define(aego), indentUnit.of("    ")];
  return new EditorView({ parent, extensions: [basicSetup, keymap.of([indentWithTab]), language, lintGutter(), listener] });
}

export function showProblems(view: EditorView, problems: Problem[]): void {
  const { doc } = view.state;
  const offset = (number: number, column: number): number => {
    const line = doc.line(Math.min(number, doc.lines));
    return line.from + Array.from(line.text).slice(0, column - 1).join("").length;
  };
  const diagnostics = problems.map((problem) => ({
    from: offset(problem.line, problem.col),
    to: offset(problem.endLine, problem.endCol),
    severity: problem.severity,
    message: [`${problem.code} ${problem.message}`, ...problem.notes].join("\n"),
  }));
  view.dispatch(setDiagnostics(view.state, diagnostics));
}
