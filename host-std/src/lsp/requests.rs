//! The answer to each request.

use std::collections::HashMap;

use aego_compiler::editor::{Analysis, Completion, Location, Outline, Sort, View};
use aego_compiler::{SourceFile, Span};
use gen_lsp_types as lsp;

use super::{Server, convert};

type Answer<T> = Result<Option<T>, String>;

/// The most symbols that one search lists.
const MOST_SYMBOLS: usize = 500;

impl Server<'_> {
    /// Runs a query on an open document.
    fn ask<T>(
        &mut self,
        uri: &lsp::Uri,
        query: impl FnOnce(View, &Analysis) -> Option<T>,
    ) -> Option<T> {
        let (project, path) = self.projects.find(uri)?;
        let analysis = project.workspace.analyse();
        query(analysis.file(path)?, &analysis)
    }

    fn ask_at<T>(
        &mut self,
        at: &lsp::TextDocumentPositionParams,
        query: impl FnOnce(View, u32) -> Option<T>,
    ) -> Option<T> {
        self.ask(&at.text_document.uri, |view, _| query(view, offset(view, at)))
    }

    pub(super) fn hover(&mut self, params: lsp::HoverParams) -> Answer<lsp::Hover> {
        let at = params.text_document_position_params;
        Ok(self.ask(&at.text_document.uri, |view, analysis| {
            let offset = offset(view, &at);
            let word = view
                .hover(offset)
                .map(|(span, description)| (span, convert::description_markdown(&description)));
            let mut diagnostics = analysis.checked.diagnostics.iter();
            let problem = diagnostics
                .find(|found| found.file.path == view.source.path && found.span.touches(offset));
            let problem =
                problem.and_then(|found| Some((found.span, convert::explanation_markdown(found)?)));
            let (spans, parts): (Vec<Span>, Vec<String>) = word.into_iter().chain(problem).unzip();
            let contents =
                lsp::MarkupContent::new(lsp::MarkupKind::Markdown, parts.join("\n\n---\n\n"))
                    .into();
            Some(lsp::Hover { contents, range: Some(convert::range(view.source, *spans.first()?)) })
        }))
    }

    pub(super) fn completion(
        &mut self,
        params: lsp::CompletionParams,
    ) -> Answer<lsp::CompletionResponse> {
        let takes_snippets = self.takes_snippets;
        let trigger = params.context.and_then(|context| context.trigger_character);
        Ok(self.ask_at(&params.text_document_position_params, |view, offset| {
            let found = view.completions(offset);
            // `<` and `/` are mostly operators, after which a list would be in the way.
            if trigger.is_some() && found.is_general {
                return None;
            }
            let typed = convert::range(view.source, found.span);
            let item =
                |(rank, item)| completion_item(view.source, typed, rank, item, takes_snippets);
            let items = found.items.into_iter().enumerate().map(item).collect();
            Some(
                lsp::CompletionList { is_incomplete: found.is_cut, items, ..Default::default() }
                    .into(),
            )
        }))
    }

    pub(super) fn signature(
        &mut self,
        params: lsp::SignatureHelpParams,
    ) -> Answer<lsp::SignatureHelp> {
        Ok(self.ask_at(&params.text_document_position_params, |view, offset| {
            let found = view.signature(offset)?;
            let label = found.description.declaration.clone();
            let units = |at: usize| convert::utf16_len(&label[..at]);
            let parameter = |range: &std::ops::Range<usize>| {
                lsp::ParameterInformation::new((units(range.start), units(range.end)).into(), None)
            };
            let parameters = Some(found.params.iter().map(parameter).collect());
            let documentation = convert::documentation(&found.description);
            let signatures = vec![lsp::SignatureInformation {
                label,
                documentation,
                parameters,
                active_parameter: None,
            }];
            let active_parameter = Some(lsp::ActiveParameter::Int(found.active as u32));
            Some(lsp::SignatureHelp { signatures, active_signature: Some(0), active_parameter })
        }))
    }

    /// A place that a query on the document `from` gave.
    fn location(
        &mut self,
        from: &lsp::Uri,
        Location { file, span, is_stub }: Location,
    ) -> Result<lsp::Location, String> {
        let uri = match is_stub {
            true => self
                .write_stub(&file)
                .map_err(|error| format!("cannot write the stub {}: {error}", file.path))?,
            false => self.projects.find(from).ok_or("the document is not open")?.0.uri(&file.path),
        };
        Ok(lsp::Location::new(uri, convert::range(&file, span)))
    }

    fn write_stub(&mut self, file: &SourceFile) -> std::io::Result<lsp::Uri> {
        let folder = match &mut self.stubs {
            Some(folder) => folder,
            none => none.insert(tempfile::TempDir::with_prefix("aego-stubs-")?),
        };
        let path = folder.path().join(&file.path);
        if std::fs::read(&path).ok().is_none_or(|old| old != file.text.as_bytes()) {
            std::fs::write(&path, &file.text)?;
        }
        Ok(convert::uri(&path))
    }

    pub(super) fn definition(
        &mut self,
        params: lsp::DefinitionParams,
    ) -> Answer<lsp::DefinitionResponse> {
        let at = params.text_document_position_params;
        let Some(found) = self.ask_at(&at, |view, offset| view.definition(offset)) else {
            return Ok(None);
        };
        Ok(Some(lsp::Definition::from(self.location(&at.text_document.uri, found)?).into()))
    }

    pub(super) fn references(
        &mut self,
        params: lsp::ReferenceParams,
    ) -> Answer<Vec<lsp::Location>> {
        let at = params.text_document_position_params;
        let found = self.ask_at(&at, |view, offset| {
            Some(view.references(offset, params.context.include_declaration))
        });
        found
            .map(|all| {
                all.into_iter().map(|found| self.location(&at.text_document.uri, found)).collect()
            })
            .transpose()
    }

    pub(super) fn prepare_rename(
        &mut self,
        params: lsp::PrepareRenameParams,
    ) -> Answer<lsp::PrepareRenameResult> {
        let range = |view: View, offset| {
            Some(view.rename_span(offset).map(|span| convert::range(view.source, span).into()))
        };
        self.ask_at(&params.text_document_position_params, range).transpose()
    }

    pub(super) fn rename(&mut self, params: lsp::RenameParams) -> Answer<lsp::WorkspaceEdit> {
        // Edits to files that are not open must fit what is on disk now.
        self.projects.mark_stale();
        let at = params.text_document_position_params;
        let Some(offset) = self.ask_at(&at, |_, offset| Some(offset)) else { return Ok(None) };
        let Some((project, path)) = self.projects.find(&at.text_document.uri) else {
            return Ok(None);
        };
        let mut changes: HashMap<lsp::Uri, Vec<lsp::TextEdit>> = HashMap::new();
        for edit in project.workspace.rename(path, offset, &params.new_name)? {
            changes
                .entry(project.uri(&edit.file.path))
                .or_default()
                .push(convert::edit(&edit.file, edit.span, edit.text));
        }
        Ok(Some(lsp::WorkspaceEdit { changes: Some(changes), ..Default::default() }))
    }

    pub(super) fn symbols(
        &mut self,
        params: lsp::DocumentSymbolParams,
    ) -> Answer<lsp::DocumentSymbolResponse> {
        Ok(self.ask(&params.text_document.uri, |view, _| {
            Some(document_symbols(view.source, &view.outline()).into())
        }))
    }

    pub(super) fn search(
        &mut self,
        params: lsp::WorkspaceSymbolParams,
    ) -> Answer<lsp::WorkspaceSymbolResponse> {
        let (query, mut symbols) = (params.query.to_lowercase(), Vec::new());
        for project in self.projects.iter_mut() {
            let outlines: Vec<_> = project
                .workspace
                .analyse()
                .files()
                .map(|view| (view.source.clone(), view.outline()))
                .collect();
            for (file, outline) in &outlines {
                let entries = outline.iter().flat_map(|top| {
                    [(top, None)]
                        .into_iter()
                        .chain(top.children.iter().map(move |child| (child, Some(top))))
                });
                let matching = entries
                    .filter(|(entry, _)| file.slice(entry.name).to_lowercase().contains(&query));
                for (entry, owner) in matching.take(MOST_SYMBOLS - symbols.len()) {
                    let location = lsp::Location::new(
                        project.uri(&file.path),
                        convert::range(file, entry.name),
                    );
                    let (name, owner) = (
                        file.slice(entry.name).to_owned(),
                        owner.map(|owner| file.slice(owner.name).to_owned()),
                    );
                    let base = lsp::BaseSymbolInformation::new(
                        name,
                        convert::kinds(entry.sort).2,
                        None,
                        owner,
                    );
                    symbols.push(lsp::WorkspaceSymbol::new(location.into(), None, base));
                }
            }
        }
        Ok(Some(symbols.into()))
    }

    pub(super) fn tokens(
        &mut self,
        params: lsp::SemanticTokensParams,
    ) -> Answer<lsp::SemanticTokens> {
        Ok(self.ask(&params.text_document.uri, |view, _| {
            let (file, mut data) = (view.source, Vec::new());
            let (mut last_line, mut last_start) = (1, 0);
            for highlight in view.highlights() {
                let (span, name) = (highlight.span, convert::kinds(highlight.sort).0);
                let line = file.line(span.start);
                let from = if line == last_line { last_start } else { file.line_span(line).start };
                data.push(lsp::SemanticToken {
                    delta_line: line - last_line,
                    delta_start: convert::utf16_len(file.slice(Span::new(from, span.start))),
                    length: convert::utf16_len(file.slice(span)),
                    token_type: convert::TOKEN_TYPES.iter().position(|known| *known == name)?
                        as u32,
                    token_modifiers_bitset: u32::from(highlight.sort == Sort::Constant),
                });
                (last_line, last_start) = (line, span.start);
            }
            Some(lsp::SemanticTokens { result_id: None, data })
        }))
    }

    /// A file with syntax errors gets no edits; its diagnostics say why.
    pub(super) fn format(
        &mut self,
        params: lsp::DocumentFormattingParams,
    ) -> Answer<Vec<lsp::TextEdit>> {
        let Some((project, path)) = self.projects.find(&params.text_document.uri) else {
            return Ok(None);
        };
        let old = project.text(path);
        let Ok(new) = aego_compiler::format(path, old.as_bytes()) else { return Ok(None) };
        Ok(Some(changed_lines(old, &new).into_iter().collect()))
    }
}

fn offset(view: View, at: &lsp::TextDocumentPositionParams) -> u32 {
    convert::offset(&view.source.text, at.position) as u32
}

/// One edit that leaves alone the lines that both texts begin and end with, so that the cursor keeps its place.
fn changed_lines(old: &str, new: &str) -> Option<lsp::TextEdit> {
    let (old, new): (Vec<&str>, Vec<&str>) =
        (old.split_inclusive('\n').collect(), new.split_inclusive('\n').collect());
    let head = old.iter().zip(&new).take_while(|(a, b)| a == b).count();
    let tail =
        old[head..].iter().rev().zip(new[head..].iter().rev()).take_while(|(a, b)| a == b).count();
    let end = match old.last().filter(|last| tail == 0 && !last.ends_with('\n')) {
        Some(last) => lsp::Position::new(old.len() as u32 - 1, convert::utf16_len(last)),
        None => lsp::Position::new((old.len() - tail) as u32, 0),
    };
    let range = lsp::Range::new(lsp::Position::new(head as u32, 0), end);
    (old != new).then(|| lsp::TextEdit::new(range, new[head..new.len() - tail].concat()))
}

fn completion_item(
    file: &SourceFile,
    typed: lsp::Range,
    rank: usize,
    item: Completion,
    takes_snippets: bool,
) -> lsp::CompletionItem {
    let Completion { label, description, text, import } = item;
    let is_snippet = takes_snippets && text.is_some();
    let text = match text {
        Some(head) if is_snippet => {
            format!("{}\n\t$0\n}}", head.replace('\\', "\\\\").replace('$', "\\$"))
        }
        Some(head) => head + "}",
        None => label.clone(),
    };
    lsp::CompletionItem {
        label,
        kind: Some(convert::kinds(description.sort).1),
        documentation: convert::documentation(&description),
        detail: Some(description.declaration).filter(|declaration| !declaration.is_empty()),
        sort_text: Some(format!("{rank:03}")),
        insert_text_format: is_snippet.then_some(lsp::InsertTextFormat::Snippet),
        text_edit: Some(lsp::TextEdit::new(typed, text).into()),
        additional_text_edits: import
            .map(|(at, text)| vec![convert::edit(file, Span::new(at, at), text)]),
        ..Default::default()
    }
}

fn document_symbols(file: &SourceFile, outline: &[Outline]) -> Vec<lsp::DocumentSymbol> {
    let symbol = |entry: &Outline| {
        let (name, kind) = (file.slice(entry.name).to_owned(), convert::kinds(entry.sort).2);
        let (whole, children) =
            (convert::range(file, entry.span), Some(document_symbols(file, &entry.children)));
        lsp::DocumentSymbol::new(
            name,
            None,
            kind,
            None,
            None,
            whole,
            convert::range(file, entry.name),
            children,
        )
    };
    outline.iter().map(symbol).collect()
}
