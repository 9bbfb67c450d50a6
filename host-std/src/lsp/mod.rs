//! The language server. It holds the open documents, and puts the protocol's questions to the compiler.
//!
//! One thread does everything. Diagnostics are worked out when no message is waiting, so a burst of keystrokes
//! costs one check.

mod convert;
mod projects;
mod requests;

use gen_lsp_types as lsp;
use lsp::{Notification as _, Request as _};
use lsp_server::{Connection, ErrorCode, Message, Notification, Request, Response};
use serde_json::json;

use self::projects::{Loader, Projects};
use crate::{Error, Result};

struct Server<'a> {
    connection: &'a Connection,
    projects: Projects<'a>,
    /// Where the stubs of bindings are written. It goes when the server ends.
    stubs: Option<tempfile::TempDir>,
    takes_snippets: bool,
}

/// Serves one client until it exits. `manifest` is called again whenever files may have changed.
pub fn serve(connection: &Connection, manifest: &Loader) -> Result {
    let (id, params) = connection.initialize_start().map_err(Error::failed)?;
    let server_info = json!({ "name": "aego", "version": env!("CARGO_PKG_VERSION") });
    connection
        .initialize_finish(id, json!({ "capabilities": capabilities(), "serverInfo": server_info }))
        .map_err(Error::failed)?;
    let can = |path: &str| params["capabilities"].pointer(path) == Some(&json!(true));
    let takes_snippets = can("/textDocument/completion/completionItem/snippetSupport");
    let mut server =
        Server { connection, projects: Projects::new(manifest), stubs: None, takes_snippets };
    if can("/workspace/didChangeWatchedFiles/dynamicRegistration") {
        server.watch_files()?;
    }
    server.run()
}

fn capabilities() -> serde_json::Value {
    json!({
        "positionEncoding": "utf-16",
        "textDocumentSync": { "openClose": true, "change": 2, "save": true },
        "hoverProvider": true,
        "completionProvider": { "triggerCharacters": [".", "@", "<", "\"", "/"] },
        "signatureHelpProvider": { "triggerCharacters": ["(", ","] },
        "definitionProvider": true,
        "referencesProvider": true,
        "renameProvider": { "prepareProvider": true },
        "documentSymbolProvider": true,
        "workspaceSymbolProvider": true,
        "documentFormattingProvider": true,
        "semanticTokensProvider": {
            "legend": { "tokenTypes": convert::TOKEN_TYPES, "tokenModifiers": ["readonly"] },
            "full": true,
        },
    })
}

impl Server<'_> {
    fn send(&self, message: impl Into<Message>) -> Result {
        self.connection
            .sender
            .send(message.into())
            .map_err(|_| Error::failed("the editor closed the connection"))
    }

    fn notify<N: lsp::Notification>(&self, params: N::Params) -> Result {
        self.send(Notification::new(N::METHOD.as_str().to_owned(), params))
    }

    fn watch_files(&self) -> Result {
        let watchers = json!([{ "globPattern": "**/*.{aes,aego,manifest}" }, { "globPattern": "**/scripts/**", "kind": 5 }]);
        let method = lsp::DidChangeWatchedFilesNotification::METHOD.as_str();
        let params = json!({ "registrations": [{ "id": "files", "method": method, "registerOptions": { "watchers": watchers } }] });
        self.send(Request::new(
            0.into(),
            lsp::RegistrationRequest::METHOD.as_str().to_owned(),
            params,
        ))
    }

    fn run(&mut self) -> Result {
        loop {
            let waiting = self.connection.receiver.try_recv().ok();
            if waiting.is_none() {
                self.publish()?;
            }
            match waiting.or_else(|| self.connection.receiver.recv().ok()) {
                Some(Message::Request(request))
                    if self.connection.handle_shutdown(&request).map_err(Error::failed)? =>
                {
                    return Ok(());
                }
                Some(Message::Request(request)) => {
                    let response = self.answer(request);
                    self.send(response)?;
                }
                Some(Message::Notification(notification)) => {
                    if let Err(error) = self.take_note(notification) {
                        let message = format!("ignored a malformed notification: {error}");
                        self.notify::<lsp::LogMessageNotification>(lsp::LogMessageParams::new(
                            lsp::MessageType::Error,
                            message,
                        ))?;
                    }
                }
                Some(Message::Response(_)) => {}
                None => return Err(Error::failed("the editor left without a shutdown request")),
            }
        }
    }

    fn publish(&mut self) -> Result {
        for params in self.projects.changed_diagnostics() {
            self.notify::<lsp::PublishDiagnosticsNotification>(params)?;
        }
        for message in self.projects.take_problems() {
            self.notify::<lsp::ShowMessageNotification>(lsp::ShowMessageParams::new(
                lsp::MessageType::Error,
                message,
            ))?;
        }
        Ok(())
    }

    fn take_note(
        &mut self,
        Notification { method, params }: Notification,
    ) -> serde_json::Result<()> {
        use lsp::LspNotificationMethod as Method;
        match Method::from(&*method) {
            Method::TextDocumentDidOpen => {
                let lsp::DidOpenTextDocumentParams { text_document } =
                    serde_json::from_value(params)?;
                if !self.is_stub(&text_document.uri) {
                    self.projects.open(text_document.uri, text_document.text);
                }
            }
            Method::TextDocumentDidChange => {
                let lsp::DidChangeTextDocumentParams { text_document, content_changes } =
                    serde_json::from_value(params)?;
                self.projects.change(&text_document.text_document_identifier.uri, content_changes);
            }
            Method::TextDocumentDidClose => {
                let lsp::DidCloseTextDocumentParams { text_document } =
                    serde_json::from_value(params)?;
                self.projects.close(&text_document.uri);
            }
            Method::TextDocumentDidSave | Method::WorkspaceDidChangeWatchedFiles => {
                self.projects.mark_stale()
            }
            _ => {}
        }
        Ok(())
    }

    fn is_stub(&self, uri: &lsp::Uri) -> bool {
        let folder = convert::path(uri).and_then(|path| path.parent()?.canonicalize().ok());
        folder.is_some()
            && folder == self.stubs.as_ref().and_then(|stubs| stubs.path().canonicalize().ok())
    }

    fn answer(&mut self, request: Request) -> Response {
        use lsp::LspRequestMethod as Method;
        let method = request.method.clone();
        match Method::from(&*method) {
            Method::TextDocumentHover => self.call::<lsp::HoverRequest>(request, Self::hover),
            Method::TextDocumentCompletion => {
                self.call::<lsp::CompletionRequest>(request, Self::completion)
            }
            Method::TextDocumentSignatureHelp => {
                self.call::<lsp::SignatureHelpRequest>(request, Self::signature)
            }
            Method::TextDocumentDefinition => {
                self.call::<lsp::DefinitionRequest>(request, Self::definition)
            }
            Method::TextDocumentReferences => {
                self.call::<lsp::ReferencesRequest>(request, Self::references)
            }
            Method::TextDocumentPrepareRename => {
                self.call::<lsp::PrepareRenameRequest>(request, Self::prepare_rename)
            }
            Method::TextDocumentRename => self.call::<lsp::RenameRequest>(request, Self::rename),
            Method::TextDocumentDocumentSymbol => {
                self.call::<lsp::DocumentSymbolRequest>(request, Self::symbols)
            }
            Method::WorkspaceSymbol => {
                self.call::<lsp::WorkspaceSymbolRequest>(request, Self::search)
            }
            Method::TextDocumentSemanticTokensFull => {
                self.call::<lsp::SemanticTokensRequest>(request, Self::tokens)
            }
            Method::TextDocumentFormatting => {
                self.call::<lsp::DocumentFormattingRequest>(request, Self::format)
            }
            _ => Response::new_err(
                request.id,
                ErrorCode::MethodNotFound as i32,
                format!("unknown method {method}"),
            ),
        }
    }

    fn call<R: lsp::Request>(
        &mut self,
        request: Request,
        handler: fn(&mut Self, R::Params) -> Result<R::Result, String>,
    ) -> Response {
        match serde_json::from_value(request.params).map(|params| handler(self, params)) {
            Ok(Ok(result)) => Response::new_ok(request.id, result),
            Ok(Err(reason)) => {
                Response::new_err(request.id, ErrorCode::RequestFailed as i32, reason)
            }
            Err(error) => {
                Response::new_err(request.id, ErrorCode::InvalidParams as i32, error.to_string())
            }
        }
    }
}
