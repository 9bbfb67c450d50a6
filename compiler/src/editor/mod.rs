//! What an editor asks about a position in a file. Offsets are in bytes, and any offset is allowed.
//!
//! The checker notes what each name refers to as it goes, so a query only looks things up.

mod complete;
mod describe;
mod outline;
mod rename;
mod signature;
mod stubs;
mod words;

use std::sync::Arc;

pub use complete::{Completion, Completions};
pub use describe::{Description, Sort};
pub use outline::{Highlight, Outline};
pub use rename::Edit;
pub use signature::Signature;

use crate::check::index::{Def, Index};
use crate::hir::{Package, Program};
use crate::syntax::{Interner, Tok, Token};
use crate::workspace::CheckedFile;
use crate::{Checked, SourceFile, Span, Workspace};

/// A checked workspace, ready for questions.
pub struct Analysis<'a> {
    workspace: &'a Workspace,
    pub checked: Checked,
}

/// One file of an [`Analysis`].
#[derive(Clone, Copy)]
pub struct View<'a> {
    workspace: &'a Workspace,
    program: &'a Program,
    names: &'a Interner,
    package: &'a Package,
    file: &'a CheckedFile,
    pub source: &'a Arc<SourceFile>,
}

#[derive(Clone, Debug)]
pub struct Location {
    pub file: Arc<SourceFile>,
    pub span: Span,
    /// The file is not in the workspace: it was written just now to show one of the host's bindings.
    pub is_stub: bool,
}

impl Workspace {
    /// As [`Workspace::check`], and from now on the checker also keeps what queries need.
    pub fn analyse(&mut self) -> Analysis<'_> {
        self.indexed = true;
        let checked = self.check();
        Analysis { workspace: self, checked }
    }
}

fn views<'a>(workspace: &'a Workspace, program: &'a Program) -> impl Iterator<Item = View<'a>> {
    workspace.packages.iter().flatten().flat_map(move |checked| {
        let (names, package) = (&workspace.names, &*checked.package);
        checked.files.iter().map(move |file| View {
            workspace,
            program,
            names,
            package,
            file,
            source: &file.syntax.source,
        })
    })
}

impl Analysis<'_> {
    pub fn files(&self) -> impl Iterator<Item = View<'_>> {
        views(self.workspace, &self.checked.program)
    }

    pub fn file(&self, path: &str) -> Option<View<'_>> {
        self.files().find(|view| view.source.path == path)
    }
}

impl<'a> View<'a> {
    fn indexes(self) -> impl Iterator<Item = &'a Index> {
        self.file.findings().into_iter().flat_map(|found| &found.index)
    }

    fn mentions(self) -> impl Iterator<Item = (Span, Def)> {
        self.indexes().flat_map(|index| &index.mentions).copied()
    }

    /// The name under the cursor, or else the one that ends at it.
    fn mention_at(self, offset: u32) -> Option<(Span, Def)> {
        self.mentions().filter(|(span, _)| span.touches(offset)).max_by_key(|(span, _)| span.start)
    }

    /// The tokens that begin before `offset`.
    fn tokens_before(self, offset: u32) -> &'a [Token] {
        let tokens = &self.file.syntax.tokens;
        &tokens
            [..tokens.partition_point(|token| token.span.start < offset && token.kind != Tok::End)]
    }

    /// The name or keyword at `offset`, and what it is.
    pub fn hover(self, offset: u32) -> Option<(Span, Description)> {
        if let Some((span, def)) = self.mention_at(offset) {
            return Some((span, self.describe(def)));
        }
        let mut tokens = self.tokens_before(offset.saturating_add(1)).iter().rev();
        let token = tokens
            .find(|token| token.kind != Tok::Semicolon)
            .filter(|token| token.span.touches(offset))?;
        let text = self.source.slice(token.span);
        let description = match token.kind {
            Tok::Ident if tokens.next()?.kind == Tok::At => words::describe(&format!("@{text}")),
            Tok::Ident => None,
            _ => words::describe(text),
        };
        Some((token.span, description?))
    }

    fn declaration(self, def: Def) -> Option<Location> {
        let (file, span) = match def {
            Def::Local { decl, .. } => (self.source, decl),
            Def::Item(package, item) => {
                let package = self.program.package(package);
                let decl = package.decl(item);
                (&package.files[decl.file as usize], decl.span)
            }
            Def::Package(id) => {
                let first = &self.workspace.packages[id.index()].as_ref()?.files.first()?.syntax;
                (&first.source, first.tree.package.map(|name| name.span).unwrap_or_default())
            }
            _ => return None,
        };
        Some(Location { file: file.clone(), span, is_stub: false })
    }

    pub fn definition(self, offset: u32) -> Option<Location> {
        let (_, def) = self.mention_at(offset)?;
        self.declaration(def).or_else(|| self.stub(def))
    }

    /// Every mention of the name at `offset`, in order of file and position.
    pub fn references(self, offset: u32, with_declaration: bool) -> Vec<Location> {
        let Some((_, def)) = self.mention_at(offset) else { return Vec::new() };
        let skipped = self.declaration(def).filter(|_| !with_declaration);
        let mut found = Vec::new();
        for view in views(self.workspace, self.program) {
            let is_in = |file: &SourceFile| file.path == view.source.path;
            if !matches!(def, Def::Local { .. }) || is_in(self.source) {
                let skipped =
                    skipped.as_ref().filter(|decl| is_in(&decl.file)).map(|decl| decl.span);
                let spans =
                    view.mentions().filter(|&(span, other)| other == def && Some(span) != skipped);
                found.extend(spans.map(|(span, _)| Location {
                    file: view.source.clone(),
                    span,
                    is_stub: false,
                }));
            }
        }
        found.sort_by(|a, b| (&a.file.path, a.span).cmp(&(&b.file.path, b.span)));
        found
    }
}

/// The brackets that are open after `tokens` within their last statement, innermost first:
/// the index of each, and how many commas have followed it.
fn open_brackets(tokens: &[Token]) -> impl Iterator<Item = (usize, usize)> {
    let (mut depth, mut commas) = (0usize, 0);
    let statement = tokens.iter().enumerate().rev();
    let statement =
        statement.take_while(|(_, token)| !matches!(token.kind, Tok::Semicolon | Tok::OpenBrace));
    statement.filter_map(move |(at, token)| {
        match token.kind {
            Tok::CloseParen | Tok::CloseBracket | Tok::CloseLiteral | Tok::CloseBrace => depth += 1,
            Tok::OpenParen | Tok::OpenBracket | Tok::OpenLiteral if depth == 0 => {
                return Some((at, std::mem::take(&mut commas)));
            }
            Tok::OpenParen | Tok::OpenBracket | Tok::OpenLiteral => depth -= 1,
            Tok::Comma if depth == 0 => commas += 1,
            _ => {}
        }
        None
    })
}
