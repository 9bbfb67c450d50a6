use serde_json::json;

use crate::client::Client;
use crate::write;

const NONE: [&str; 0] = [];

#[test]
fn a_project_follows_unsaved_edits_and_the_disk() {
    let folder = tempfile::tempdir().unwrap();
    let (root, a, b) = (folder.path(), "scripts/a/a.aes", "scripts/b/b.aes");
    let text = "package a\r\nconst Text = \"😀\" + string(Base)\r\nconst Base = 1\r\n";
    write(root, "project.aego", "project version=1 { module=\"game\" }");
    write(root, a, text);
    write(root, b, "package b\nimport \"game/a\"\nconst Twice = a.Base * 2\n");
    let mut client = Client::start(root, &[]);
    client.open(a, text);
    assert_eq!(client.next_diagnostics(a), NONE);

    let with_declaration = json!({ "context": { "includeDeclaration": true } });
    assert_eq!(
        client.ask("references", a, (1, 27), with_declaration).unwrap().as_array().unwrap().len(),
        3
    );
    assert_eq!(
        client.request("workspace/symbol", json!({ "query": "twi" })).unwrap()[0]["name"],
        "Twice"
    );

    let range =
        json!({ "start": { "line": 2, "character": 6 }, "end": { "line": 2, "character": 7 } });
    let document = json!({ "uri": client.uri(a), "version": 2 });
    client.notify(
        "textDocument/didChange",
        json!({ "textDocument": document, "contentChanges": [{ "range": range, "text": "V" }] }),
    );
    assert_eq!(client.next_diagnostics(a), ["AES2001 1:27"]);
    assert_eq!(client.next_diagnostics(b), ["AES2001 2:16"]);
    let hover = client.ask("hover", a, (1, 28), json!({})).unwrap();
    assert!(
        hover["contents"]["value"].as_str().unwrap().starts_with("**AES2001**: undeclared name")
    );

    std::fs::remove_file(root.join(b)).unwrap();
    client.notify("workspace/didChangeWatchedFiles", json!({ "changes": [] }));
    assert_eq!(client.next_diagnostics(b), NONE);
    client.notify("textDocument/didClose", json!({ "textDocument": { "uri": client.uri(a) } }));
    assert_eq!(client.next_diagnostics(a), NONE);
    assert_eq!(client.finish(true), Some(0));
}

#[test]
fn a_lone_document_answers_every_request() {
    let folder = tempfile::tempdir().unwrap();
    let (mut client, name) = (Client::start(folder.path(), &["--stdio"]), "untitled:One");
    client.open(name, "\u{feff}package x\nfunc add(a int, b int) int {\n  return add(a, b)\n}");
    assert_eq!(client.next_diagnostics(name), NONE);
    let mut ask = |method, at| {
        client
            .ask(method, name, at, json!({ "options": { "tabSize": 2, "insertSpaces": true } }))
            .unwrap()
    };

    let help = ask("signatureHelp", (2, 16));
    assert_eq!(
        (&help["activeParameter"], &help["signatures"][0]["parameters"][1]["label"]),
        (&json!(1), &json!([16, 21]))
    );
    assert_eq!(ask("documentSymbol", (0, 0))[0]["name"], "add");
    assert_eq!(ask("prepareRename", (2, 10))["start"], json!({ "line": 2, "character": 9 }));
    assert_eq!(
        json!(ask("semanticTokens/full", (0, 0))["data"].as_array().unwrap()[..15]),
        json!([0, 1, 7, 13, 0, 0, 8, 1, 0, 0, 1, 0, 4, 13, 0])
    );
    let range =
        json!({ "start": { "line": 1, "character": 0 }, "end": { "line": 3, "character": 1 } });
    let text = "\nfunc add(a int, b int) int {\n    return add(a, b)\n}\n";
    assert_eq!(ask("formatting", (0, 0)), json!([{ "range": range, "newText": text }]));
    assert_eq!(ask("hover", (99, 99)), json!(null));

    assert!(
        client
            .ask("rename", name, (1, 9), json!({ "newName": "b" }))
            .unwrap_err()
            .message
            .contains("AES2018")
    );
    assert_eq!(client.request("textDocument/hover", json!(7)).unwrap_err().code, -32602);
    assert_eq!(client.request("no/such", json!({})).unwrap_err().code, -32601);
    client.notify("textDocument/didOpen", json!({}));
    assert_eq!(client.ask("hover", "never-opened.aes", (0, 0), json!({})).unwrap(), json!(null));
    assert_eq!(client.finish(false), Some(1));
}

#[test]
fn the_manifest_is_followed_as_it_changes() {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path();
    let mut client = Client::start(root, &["--manifest", "host.manifest"]);
    client.open("a.aes", "package a\nimport \"aego/log\"\nfunc f() { log.Shout(\"\") }");
    assert_eq!(client.next_diagnostics("a.aes"), NONE);
    client.request("workspace/symbol", json!({ "query": "" })).unwrap();
    assert!(client.shown[0].contains("host.manifest"));

    let manifest =
        String::from_utf8(crate::aego(root).arg("manifest").output().unwrap().stdout).unwrap();
    write(root, "host.manifest", &manifest);
    client.notify("workspace/didChangeWatchedFiles", json!({ "changes": [] }));
    assert_eq!(client.next_diagnostics("a.aes"), ["AES5001 2:15"]);
    assert_eq!(client.finish(true), Some(0));
}
