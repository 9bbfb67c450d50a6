//! The editor's side of the protocol, over the server's standard streams.

use std::collections::HashMap;
use std::io::BufReader;
use std::path::Path;
use std::process::{Child, ChildStdout, Stdio};

use lsp_server::{Message, Notification, Request, ResponseError};
use serde_json::{Value, json};

pub struct Client {
    server: Child,
    replies: BufReader<ChildStdout>,
    root: String,
    diagnostics: HashMap<String, Vec<Value>>,
    pub shown: Vec<String>,
}

impl Client {
    pub fn start(root: &Path, args: &[&str]) -> Client {
        let mut server = crate::aego(root)
            .arg("lsp")
            .args(args)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let replies = BufReader::new(server.stdout.take().unwrap());
        let root = format!(
            "file:///{}/",
            root.to_str().unwrap().replace('\\', "/").trim_start_matches('/')
        );
        let mut client =
            Client { server, replies, root, diagnostics: HashMap::new(), shown: Vec::new() };
        client.request("initialize", json!({ "capabilities": {} })).unwrap();
        client.notify("initialized", json!({}));
        client
    }

    pub fn uri(&self, path: &str) -> String {
        if path.contains(':') { path.to_owned() } else { self.root.clone() + path }
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        Message::from(Notification::new(method.into(), params))
            .write(self.server.stdin.as_mut().unwrap())
            .unwrap();
    }

    /// Reads one message, and returns it if it is a response.
    fn read(&mut self) -> Option<Result<Value, ResponseError>> {
        match Message::read(&mut self.replies).unwrap().expect("the server is running") {
            Message::Response(response) => return Some(response.response_result),
            Message::Notification(Notification { params, .. }) => {
                match params["diagnostics"].as_array() {
                    Some(list) => {
                        _ = self
                            .diagnostics
                            .insert(params["uri"].as_str().unwrap().into(), list.clone())
                    }
                    None => self.shown.push(params["message"].as_str().unwrap().into()),
                }
            }
            Message::Request(request) => panic!("unexpected {request:?}"),
        }
        None
    }

    pub fn request(&mut self, method: &str, params: Value) -> Result<Value, ResponseError> {
        Message::from(Request::new(1.into(), method.into(), params))
            .write(self.server.stdin.as_mut().unwrap())
            .unwrap();
        std::iter::repeat_with(|| self.read()).flatten().next().unwrap()
    }

    pub fn open(&mut self, path: &str, text: &str) {
        let document =
            json!({ "uri": self.uri(path), "languageId": "aego", "version": 1, "text": text });
        self.notify("textDocument/didOpen", json!({ "textDocument": document }));
    }

    /// Asks about a position, in UTF-16 units from 0.
    pub fn ask(
        &mut self,
        method: &str,
        path: &str,
        (line, character): (u32, u32),
        mut params: Value,
    ) -> Result<Value, ResponseError> {
        params["textDocument"] = json!({ "uri": self.uri(path) });
        params["position"] = json!({ "line": line, "character": character });
        self.request(&format!("textDocument/{method}"), params)
    }

    /// Waits for the next diagnostics of a file, and returns their codes and starts.
    pub fn next_diagnostics(&mut self, path: &str) -> Vec<String> {
        let uri = self.uri(path);
        while !self.diagnostics.contains_key(&uri) {
            self.read();
        }
        let brief = |found: Value| {
            format!(
                "{} {}:{}",
                found["code"].as_str().unwrap(),
                found["range"]["start"]["line"],
                found["range"]["start"]["character"]
            )
        };
        self.diagnostics.remove(&uri).unwrap().into_iter().map(brief).collect()
    }

    /// Ends the session, politely or by closing the pipe, and returns the server's exit code.
    pub fn finish(mut self, politely: bool) -> Option<i32> {
        if politely {
            self.request("shutdown", Value::Null).unwrap();
            self.notify("exit", Value::Null);
        }
        self.server.wait().unwrap().code()
    }
}
