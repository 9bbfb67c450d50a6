//! Checks `Emit` and `Connect`.

use super::calls::{Params, Written};
use super::names::{Callee, Meaning};
use super::*;

impl<'a> Checker<'a> {
    fn signal(&self, source: SignalSource) -> Option<(&'a Name, Params<'a>)> {
        let (script, index) = match source {
            SignalSource::Own(index) => (self.own(self.script?), index),
            SignalSource::Script(target, index) => match self.body[target].ty.kind() {
                Kind::ScriptRef(script) => (script, index),
                _ => return None,
            },
            SignalSource::Host(_, id) => {
                let signal = &self.program.bindings.signals[id.index()];
                return Some((&signal.name, Params::Host(&signal.params)));
            }
        };
        let signal = &self.program.script(script).signals[index as usize];
        Some((&signal.decl.name, Params::Script(&signal.params)))
    }

    pub(super) fn emit(&mut self, source: SignalSource, written: Written) -> Operand {
        let Some((name, params)) = self.signal(source) else { return Operand::Error };
        let note = match source {
            SignalSource::Own(index) => {
                let args = self.arguments(name, None, params, written);
                return args.map_or(Operand::Error, |args| {
                    self.typed(Type::VOID, ExprKind::Emit(index, args))
                });
            }
            SignalSource::Script(..) => {
                "only its own instance emits a signal; call a method of that script which does"
            }
            SignalSource::Host(..) => "only the engine emits its signals",
        };
        self.error_with_note(
            2055,
            written.1,
            format!("signal `{name}` cannot be emitted from here"),
            note,
        );
        self.visit(written.0)
    }

    pub(super) fn connect(&mut self, signal: SignalSource, written: Written) -> Operand {
        if !self.has_count(written, 1, |_| "Connect takes one method".to_owned()) {
            return Operand::Error;
        }
        let (Some((handler, owner)), Some((name, params))) =
            (self.handler(written.0[0]), self.signal(signal))
        else {
            return Operand::Error;
        };
        let function = self.program.function(handler);
        if function.result != Type::VOID || !params.matches(Params::Script(&function.params)) {
            return self.wrong_handler(function, name, params, self.span(written.0[0]));
        }
        self.typed(
            Type::of(Kind::Connection),
            ExprKind::Connect(Box::new(Connect { signal, owner, handler })),
        )
    }

    #[cold]
    fn wrong_handler(
        &mut self,
        function: &Function,
        signal: &str,
        params: Params,
        span: Span,
    ) -> Operand {
        let name = &function.decl.name;
        let note = format!(
            "declare it as func {name}{}, with no result",
            params.text(self.program, Some(self.package.id))
        );
        self.error_with_note(2054, span, format!("`{name}` does not match signal `{signal}`"), note)
    }

    /// The plain method that an argument names, and the reference to its owner.
    fn handler(&mut self, arg: ast::ExprId) -> Option<(ItemId, Option<ExprId>)> {
        let ast::Expr { span, kind } = self.tree.without_parens(arg);
        let meaning = match *kind {
            ast::ExprKind::Name(symbol) => self.lookup(ast::Ident { symbol, span: *span }),
            ast::ExprKind::Member(base, name) => {
                let meaning = self.meaning(base, false);
                self.handler_member(meaning, self.span(base), name)
            }
            _ => Some(self.meaning(arg, false)),
        };
        self.plain_method(meaning, *span)
    }

    /// As [`Checker::member`], but `None` for what a script lacks or hides, which has its own code here.
    fn handler_member(
        &mut self,
        base: Meaning,
        base_span: Span,
        name: ast::Ident,
    ) -> Option<Meaning> {
        if let Meaning::Value(operand) = base
            && let Kind::ScriptRef(id) = self.type_of(operand).kind()
            && name.symbol != crate::syntax::sym::MISSING
        {
            self.record_receiver(base_span, index::Receiver::Value(self.type_of(operand)));
            let visible = id.package == self.package.id || is_exported(self.text(name.symbol));
            self.program
                .package(id.package)
                .scope
                .member(Item::Script(id.index), name.symbol)
                .filter(|_| visible)?;
        }
        Some(self.member(base, base_span, name, false))
    }

    fn plain_method(
        &mut self,
        meaning: Option<Meaning>,
        span: Span,
    ) -> Option<(ItemId, Option<ExprId>)> {
        let what = match meaning {
            Some(Meaning::Value(Operand::Error)) => return None,
            Some(Meaning::Callee(Callee::Script(id, owner))) => match self.program.function(id) {
                Function { script: None, .. } => "a package function",
                Function { role: Role::Plain, .. } => return Some((id, owner)),
                Function { role: Role::Coroutine, .. } => "a coroutine",
                Function { role: Role::Event(_), .. } => "an event handler",
                _ => "a lifecycle method",
            },
            Some(_) => "not a method",
            None => "not a visible method",
        };
        let message = format!("{} cannot handle a signal: it is {what}", self.quote(span));
        self.error_with_note(
            2055,
            span,
            message,
            "a handler is a plain method of a script, named without parentheses",
        );
        None
    }
}
