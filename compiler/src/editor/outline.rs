//! A file's declarations as a tree, and the colour of each of its words.

use super::{Sort, View};
use crate::Span;
use crate::syntax::ast::{Function, Ident};
use crate::syntax::{Tok, sym};

#[derive(Clone, Debug)]
pub struct Outline {
    pub sort: Sort,
    /// Of the name.
    pub name: Span,
    /// Of the whole declaration.
    pub span: Span,
    pub children: Vec<Outline>,
}

/// A word, literal or comment. It lies within one line.
#[derive(Clone, Copy, Debug)]
pub struct Highlight {
    pub span: Span,
    pub sort: Sort,
}

fn entry(
    sort: Sort,
    name: Ident,
    span: Span,
    children: impl IntoIterator<Item = Option<Outline>>,
) -> Option<Outline> {
    let span = Span::new(span.start.min(name.span.start), span.end.max(name.span.end));
    (name.symbol != sym::MISSING).then(|| Outline {
        sort,
        name: name.span,
        span,
        children: in_order(children),
    })
}

fn in_order(entries: impl IntoIterator<Item = Option<Outline>>) -> Vec<Outline> {
    let mut entries: Vec<Outline> = entries.into_iter().flatten().collect();
    entries.sort_by_key(|entry| entry.span);
    entries
}

impl View<'_> {
    pub fn outline(self) -> Vec<Outline> {
        let tree = &self.file.syntax.tree;
        let function =
            |sort| move |function: &Function| entry(sort, function.name, function.span, []);
        let declared = &self.package.functions[self.file.declared.scope.first_function as usize..];
        let functions =
            tree.functions.iter().zip(declared).filter(|(_, declared)| declared.script.is_none());
        let constants =
            tree.constants.iter().map(|item| entry(Sort::Constant, item.name, item.span, []));
        let structs = tree.structs.iter().map(|item| {
            let fields =
                item.fields.iter().map(|field| entry(Sort::Field, field.name, field.ty.span, []));
            entry(Sort::Struct, item.name, item.span, fields)
        });
        let enums = tree.enums.iter().map(|item| {
            let members =
                item.members.iter().map(|&member| entry(Sort::EnumMember, member, member.span, []));
            entry(Sort::Enum, item.name, item.span, members)
        });
        let scripts = tree.scripts.iter().map(|item| {
            let fields =
                item.fields.iter().map(|field| entry(Sort::Field, field.var.name, field.span, []));
            let signals = item
                .signals
                .iter()
                .map(|signal| entry(Sort::Signal, signal.name, signal.name.span, []));
            let methods = tree.functions[item.methods.clone()].iter().map(function(Sort::Method));
            entry(Sort::Script, item.name, item.span, fields.chain(signals).chain(methods))
        });
        let functions = functions.map(|(syntax, _)| function(Sort::Function)(syntax));
        in_order(functions.chain(constants).chain(structs).chain(enums).chain(scripts))
    }

    /// In order, without overlaps.
    pub fn highlights(self) -> Vec<Highlight> {
        let syntax = &self.file.syntax;
        let mut all = Vec::with_capacity(syntax.tokens.len());
        let mut previous = Tok::End;
        for token in &syntax.tokens {
            let sort = match token.kind {
                Tok::Int | Tok::Float => Some(Sort::Number),
                Tok::String => Some(Sort::String),
                Tok::At => Some(Sort::Attribute),
                Tok::Ident if previous == Tok::At => Some(Sort::Attribute),
                Tok::Ident if previous == Tok::Package => Some(Sort::Package),
                Tok::Ident => None,
                _ => (token.symbol != sym::MISSING).then_some(Sort::Keyword),
            };
            all.extend(sort.map(|sort| Highlight { span: token.span, sort }));
            previous = token.kind;
        }
        all.extend(self.mentions().map(|(span, def)| Highlight { span, sort: self.sort_of(def) }));
        for comment in &syntax.comments {
            for line in self.source.line(comment.start)..=self.source.line(comment.end) {
                let line = self.source.line_span(line);
                let span = Span::new(line.start.max(comment.start), line.end.min(comment.end));
                all.extend(
                    (span.start < span.end).then_some(Highlight { span, sort: Sort::Comment }),
                );
            }
        }
        all.sort_by_key(|highlight| highlight.span);
        all.dedup_by_key(|highlight| highlight.span);
        all
    }
}
