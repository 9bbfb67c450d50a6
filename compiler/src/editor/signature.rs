//! The parameters of the call that the cursor is in.

use std::ops::Range;

use super::{Description, Sort, View, open_brackets, words};
use crate::check::index::Def;
use crate::syntax::{Tok, Token, sym};

#[derive(Clone, Debug)]
pub struct Signature {
    pub description: Description,
    /// Where each parameter stands in the description's declaration.
    pub params: Vec<Range<usize>>,
    /// The parameter that the cursor's argument is for.
    pub active: usize,
}

impl View<'_> {
    pub fn signature(self, offset: u32) -> Option<Signature> {
        let tokens = self.tokens_before(offset);
        let mut calls = open_brackets(tokens).filter(|&(at, _)| tokens[at].kind == Tok::OpenParen);
        let (description, commas) =
            calls.find_map(|(at, commas)| Some((self.callee(&tokens[..at])?, commas)))?;
        let text = &description.declaration;
        let (open, close) = (text.find('(')? + 1, text.rfind(')')?);
        let mut params: Vec<Range<usize>> = Vec::new();
        for param in text[open..close].split(", ").filter(|param| !param.is_empty()) {
            let start = params.last().map_or(open, |last| last.end + 2);
            params.push(start..start + param.len());
        }
        let active = if text.contains("...") { commas.min(params.len() - 1) } else { commas };
        Some(Signature { description, params, active })
    }

    /// What the last of `tokens` names, if it can be called.
    fn callee(self, tokens: &[Token]) -> Option<Description> {
        let (last, before) = tokens.split_last()?;
        if last.kind == Tok::ContextWord {
            return words::describe(self.source.slice(last.span));
        }
        let def_of = |token: &Token| {
            self.mentions().find(|(span, _)| *span == token.span).map(|(_, def)| def)
        };
        let def = match def_of(last)? {
            _ if before
                .last()
                .is_some_and(|token| matches!(token.kind, Tok::Func | Tok::Signal)) =>
            {
                return None;
            }
            Def::Word(sym::EMIT) => def_of(before.iter().nth_back(1)?)?,
            def => def,
        };
        Some(self.describe(def))
            .filter(|found| matches!(found.sort, Sort::Function | Sort::Method | Sort::Signal))
    }
}
