//! Renames a declaration and its mentions.

use std::sync::Arc;

use super::{Location, View};
use crate::check::Item;
use crate::check::index::Def;
use crate::hir::{ItemId, Role};
use crate::syntax::{self, ast};
use crate::{Checked, Code, Diagnostic, SourceFile, Span, Workspace};

/// Text that takes the place of a span.
#[derive(Clone, Debug)]
pub struct Edit {
    pub file: Arc<SourceFile>,
    pub span: Span,
    pub text: String,
}

fn errors(checked: &Checked) -> impl Iterator<Item = &Diagnostic> {
    checked.diagnostics.iter().filter(|diagnostic| diagnostic.is_error())
}

impl Workspace {
    /// The edits, in order, that rename what is at `offset`; or why it cannot have that name.
    ///
    /// A script, or a field that scenes or saves store, gets its old name as `@former`.
    pub fn rename(&mut self, path: &str, offset: u32, name: &str) -> Result<Vec<Edit>, String> {
        if !syntax::is_name(name) {
            return Err(format!("`{name}` is not a valid name"));
        }
        let analysis = self.analyse();
        let view = analysis.file(path).ok_or("the file is not part of the project")?;
        let (span, def) = view.renameable(offset)?;
        let old = view.source.slice(span);
        if old == name {
            return Ok(Vec::new());
        }
        let edit = |Location { file, span, .. }| Edit { file, span, text: name.to_owned() };
        let mut edits: Vec<Edit> = view.references(offset, true).into_iter().map(edit).collect();
        let mentions = edits.len();
        edits.extend(view.former(def, old));
        edits.sort_by(|a, b| (&a.file.path, a.span).cmp(&(&b.file.path, b.span)));
        let known: Vec<Code> = errors(&analysis.checked).map(|error| error.code).collect();

        // Trying it finds every kind of clash, hiding and lost visibility.
        let before = self.files.clone();
        for edits in edits.chunk_by(|a, b| a.file.path == b.file.path) {
            self.set_file(&edits[0].file.path, apply(edits).as_bytes());
        }
        let verdict = self.judge_rename(path, moved(&edits, path, span.start), &known, mentions);
        self.files = before;
        verdict.map(|()| edits)
    }

    fn judge_rename(
        &mut self,
        path: &str,
        offset: u32,
        known: &[Code],
        mentions: usize,
    ) -> Result<(), String> {
        let analysis = self.analyse();
        // A clash is the cause of whatever else is new.
        let cause = errors(&analysis.checked)
            .min_by_key(|error| (known.contains(&error.code), error.code != Code(4006)));
        if let Some(error) = cause.filter(|_| errors(&analysis.checked).count() > known.len()) {
            return Err(format!("the new name would cause an error: {error}"));
        }
        let renamed =
            analysis.file(path).filter(|view| view.references(offset, true).len() == mentions);
        renamed
            .ok_or("the new name would hide, or be hidden by, another declaration")?
            .renameable(offset)
            .map(drop)
    }
}

/// The text of one file after its edits.
fn apply(edits: &[Edit]) -> String {
    let (old, mut new, mut from) = (&edits[0].file.text, String::new(), 0);
    for edit in edits {
        new.extend([&old[from..edit.span.start as usize], &edit.text]);
        from = edit.span.end as usize;
    }
    new + &old[from..]
}

/// Where `offset` lies after the edits before it.
fn moved(edits: &[Edit], path: &str, offset: u32) -> u32 {
    let earlier = edits.iter().filter(|edit| edit.file.path == path && edit.span.end <= offset);
    earlier.fold(offset, |offset, edit| {
        offset + edit.text.len() as u32 - edit.span.range().len() as u32
    })
}

impl View<'_> {
    /// The name at `offset`, or why it cannot be renamed.
    pub fn rename_span(self, offset: u32) -> Result<Span, String> {
        self.renameable(offset).map(|(span, _)| span)
    }

    fn renameable(self, offset: u32) -> Result<(Span, Def), String> {
        let (span, def) = self.mention_at(offset).ok_or("there is no name here")?;
        let role = match def {
            Def::Item(package, Item::Function(index)) => {
                self.program.function(ItemId { package, index }).role
            }
            Def::Item(..) | Def::Local { .. } => Role::Plain,
            Def::Package(_) => return Err("a package is named by its folder".to_owned()),
            _ => return Err(format!("`{}` is not declared by a script", self.name_of(def))),
        };
        if role.is_lifecycle() || matches!(role, Role::Event(_)) {
            return Err(format!("the engine calls `{}` by its name", self.name_of(def)));
        }
        Ok((span, def))
    }

    /// The edit that keeps stored data loading after a rename, if any is stored under the `old` name.
    fn former(self, def: Def, old: &str) -> Option<Edit> {
        let Def::Item(id, item) = def else { return None };
        let checked = self.workspace.packages[id.index()].as_ref()?;
        let (package, decl) = (&checked.package, checked.package.decl(item));
        let ast::File { tree, source, .. } = &*checked.files[decl.file as usize].syntax;
        let script = tree.scripts.iter().find(|script| script.span.touches(decl.span.start))?;
        let (known, attributes, span) = match item {
            Item::Script(index) => {
                (&package.scripts[index as usize].former, &script.attributes, script.span)
            }
            Item::Field(owner, index) => {
                let (field, syntax) = (
                    &package.scripts[owner as usize].fields[index as usize],
                    &script.fields[index as usize],
                );
                (
                    Some(&field.former).filter(|_| field.persist || field.export.is_some())?,
                    &syntax.attributes,
                    syntax.span,
                )
            }
            _ => return None,
        };
        let existing =
            attributes.iter().find(|attribute| &*self.names[attribute.name.symbol] == "former");
        let line = source.line_span(source.line(span.start));
        let indent = source.slice(Span::new(line.start, span.start));
        let line_end =
            if source.text[line.end as usize..].starts_with('\r') { "\r\n" } else { "\n" };
        let (at, text) = match existing {
            _ if known.iter().any(|name| **name == *old) => return None,
            Some(attribute) => {
                (tree[attribute.args.last()?.value].span.end, format!(", \"{old}\""))
            }
            None if indent.trim().is_empty() => {
                (span.start, format!("@former(\"{old}\"){line_end}{indent}"))
            }
            None => (span.start, format!("@former(\"{old}\") ")),
        };
        Some(Edit { file: source.clone(), span: Span::new(at, at), text })
    }
}
