import { commands, window, workspace, type ExtensionContext } from "vscode";
import { LanguageClient } from "vscode-languageclient/node";

let client: LanguageClient | undefined;

async function restart(): Promise<void> {
  await deactivate();
  const settings = workspace.getConfiguration("aego");
  const command = settings.get("command", "aego");
  const manifest: string = settings.get("manifest", "");
  const args = manifest === "" ? ["lsp"] : ["lsp", `--manifest=${manifest}`];
  const documentSelector = ["file", "untitled"].map((scheme) => ({ scheme, language: "aego" }));
  client = new LanguageClient("aego", "Aego Script", { command, args }, { documentSelector });
  try {
    await client.start();
  } catch (error) {
    void window.showErrorMessage(`Could not run "${command} lsp" (${String(error)}). Check the setting aego.command.`);
  }
}

export async function activate(context: ExtensionContext): Promise<void> {
  context.subscriptions.push(
    commands.registerCommand("aego.restart", restart),
    workspace.onDidChangeConfiguration((change) => change.affectsConfiguration("aego") && restart()),
  );
  await restart();
}

export async function deactivate(): Promise<void> {
  if (client?.isRunning()) {
    await client.stop();
  }
}
