//! Checks calls, conversions and the built-in functions.

use super::expressions::Use;
use super::names::{Callee, Meaning};
use super::*;
use crate::syntax::sym;

/// Whether `to(x)` is allowed for an `x` of type `from`.
pub(super) fn converts(from: Type, to: Type) -> bool {
    match to {
        Type::INT => from == Type::FLOAT || from.is_enum() || from == to,
        Type::FLOAT => from == Type::INT || from == to,
        Type::STRING => matches!(from, Type::BOOL | Type::INT | Type::FLOAT | Type::STRING),
        _ => from == to || to.is_enum() && from == Type::INT,
    }
}

/// The parameters of a script's or the host's function or signal.
#[derive(Clone, Copy)]
pub(crate) enum Params<'a> {
    Script(&'a [Variable]),
    Host(&'a [(Name, Type)]),
}

impl<'a> Params<'a> {
    pub fn len(self) -> usize {
        match self {
            Params::Script(params) => params.len(),
            Params::Host(params) => params.len(),
        }
    }

    pub fn get(self, index: usize) -> (&'a str, Type) {
        match self {
            Params::Script(params) => (&params[index].decl.name, params[index].ty),
            Params::Host(params) => (&params[index].0, params[index].1),
        }
    }

    pub fn iter(self) -> impl Iterator<Item = (&'a str, Type)> {
        (0..self.len()).map(move |index| self.get(index))
    }

    /// Whether both have the same types. A type that was reported matches any.
    pub fn matches(self, other: Params) -> bool {
        let same = |((_, a), (_, b))| a == b || a == Type::ERROR || b == Type::ERROR;
        self.len() == other.len() && self.iter().zip(other.iter()).all(same)
    }

    /// Like `(a int, b float)`.
    pub fn text(self, program: &Program, home: Option<PackageId>) -> String {
        let params = self
            .iter()
            .take(64)
            .map(|(name, ty)| format!("{name} {}", program.type_name_in(ty, home)));
        format!("({})", params.collect::<Vec<_>>().join(", "))
    }
}

/// The arguments of a call as written, and the span of the whole call.
pub(super) type Written<'a> = (&'a [ast::ExprId], Span);

impl Checker<'_> {
    /// The call's value, and whether a statement may drop it.
    pub(super) fn call(
        &mut self,
        callee: ast::ExprId,
        args: &[ast::ExprId],
        span: Span,
    ) -> (Operand, bool) {
        let (callee, type_args) = match &self.tree[callee].kind {
            ast::ExprKind::Generic(callee, type_args) => (*callee, &type_args[..]),
            _ => (callee, &[][..]),
        };
        let meaning = self.meaning(callee, true);
        let droppable = match meaning {
            Meaning::Callee(Callee::Control(word, _)) => {
                matches!(word, sym::STOP | sym::DISCONNECT)
            }
            Meaning::Callee(Callee::Builtin(_) | Callee::Lookup(..)) => false,
            other => matches!(other, Meaning::Callee(_)),
        };
        let written = (args, span);
        let value = match meaning {
            Meaning::Callee(Callee::Lookup(word, node)) => {
                self.lookup_call(word, node, type_args, written)
            }
            Meaning::Generic(generic) => match self.instantiate(generic, type_args, span) {
                Some(kind) => self.conversion(Type::of(kind), written),
                None => self.visit(args),
            },
            _ if !type_args.is_empty() => self.not_callable(meaning, callee, args),
            Meaning::Type(ty) => self.conversion(ty, written),
            Meaning::Callee(Callee::Script(id, through)) => self.script_call(id, through, written),
            Meaning::Callee(Callee::Host(id, receiver)) => self.host_call(id, receiver, written),
            Meaning::Callee(Callee::Builtin(sym::LEN)) => self.len(written),
            Meaning::Callee(Callee::Builtin(_)) => self.append(written),
            Meaning::Callee(Callee::Control(word, handle)) => {
                self.control_call(word, handle, written)
            }
            Meaning::Callee(Callee::Emit(source)) => self.emit(source, written),
            Meaning::Callee(Callee::Connect(source)) => self.connect(source, written),
            _ => self.not_callable(meaning, callee, args),
        };
        (value, droppable)
    }

    #[cold]
    fn not_callable(
        &mut self,
        meaning: Meaning,
        callee: ast::ExprId,
        args: &[ast::ExprId],
    ) -> Operand {
        let (span, text) = (self.span(callee), self.quote(self.span(callee)));
        match meaning {
            Meaning::Value(Operand::Error) => Operand::Error,
            Meaning::Callee(_) | Meaning::Type(_) => {
                self.error(2021, span, format!("{text} takes no type arguments"))
            }
            Meaning::Signal(_) => {
                self.error_with_note(2006, span, format!("{text} is a signal"), "call its Emit")
            }
            _ => self.error(2006, span, format!("{text} is not a function")),
        };
        self.visit(args)
    }

    /// Says whether there are `count` arguments. If not, reports that with the note that `usage` makes.
    pub(super) fn has_count(
        &mut self,
        (args, span): Written,
        count: usize,
        usage: impl Fn(&Self) -> String,
    ) -> bool {
        let malformed = args.last().is_some_and(|&last| {
            matches!(self.tree[last].kind, ast::ExprKind::Error)
                && self.span(last).range().is_empty()
        });
        if args.len() == count && !malformed {
            return true;
        }
        if !malformed {
            self.wrong_count(span, args.len(), count, usage(self));
        }
        self.visit(args);
        false
    }

    #[cold]
    fn wrong_count(&mut self, span: Span, given: usize, count: usize, usage: String) {
        let plural = if count == 1 { "" } else { "s" };
        self.error_with_note(
            2005,
            span,
            format!("expected {count} argument{plural}, found {given}"),
            usage,
        );
    }

    /// The receiver, if any, then the arguments.
    pub(super) fn arguments(
        &mut self,
        name: &str,
        receiver: Option<ExprId>,
        params: Params,
        written: Written,
    ) -> Option<Vec<ExprId>> {
        let usage = |c: &Self| {
            format!("it is declared as {name}{}", params.text(c.program, Some(c.package.id)))
        };
        if !self.has_count(written, params.len(), usage) {
            return None;
        }
        let mut values = Vec::with_capacity(params.len() + usize::from(receiver.is_some()));
        values.extend(receiver);
        for (index, &arg) in written.0.iter().enumerate() {
            let (name, ty) = params.get(index);
            values.push(self.expect(arg, ty, Use::For("parameter", name)));
        }
        Some(values)
    }

    fn script_call(&mut self, id: ItemId, through: Option<ExprId>, written: Written) -> Operand {
        let function = self.program.function(id);
        if self.refuse_role(function, through.is_some(), written.1) {
            return self.visit(written.0);
        }
        let Some(args) =
            self.arguments(&function.decl.name, through, Params::Script(&function.params), written)
        else {
            return Operand::Error;
        };
        self.typed(
            function.result,
            if through.is_some() { ExprKind::RefCall(id, args) } else { ExprKind::Call(id, args) },
        )
    }

    /// Reports a method that cannot be called in this way, and says whether it is one.
    fn refuse_role(&mut self, function: &Function, through_reference: bool, span: Span) -> bool {
        let name = &function.decl.name;
        match function.role {
            Role::Event(_) => {
                self.error(2061, span, format!("only the engine calls the event handler `{name}`"))
            }
            role if through_reference && (role == Role::Coroutine || role.is_lifecycle()) => {
                let what = if role == Role::Coroutine { "coroutine" } else { "lifecycle method" };
                self.error(
                    2059,
                    span,
                    format!("{what} `{name}` cannot be called through a ScriptRef"),
                )
            }
            Role::Coroutine => self.error_with_note(
                2051,
                span,
                format!("coroutine `{name}` is called without start"),
                format!("write start {name}(…)"),
            ),
            _ => return false,
        };
        true
    }

    fn host_call(&mut self, id: HostFnId, receiver: Option<ExprId>, written: Written) -> Operand {
        let function = self.program.bindings.function(id);
        match self.arguments(&function.name, receiver, Params::Host(&function.params), written) {
            Some(args) => self.typed(function.result, ExprKind::HostCall(id, args)),
            None => Operand::Error,
        }
    }

    pub(super) fn start(&mut self, name: ast::Ident, args: &[ast::ExprId], span: Span) -> Operand {
        let id = match self.name(name) {
            Meaning::Callee(Callee::Script(id, _))
                if self.program.function(id).role == Role::Coroutine =>
            {
                id
            }
            Meaning::Value(Operand::Error) => return self.visit(args),
            _ => {
                self.error(
                    2052,
                    name.span,
                    format!("`{}` is not a coroutine of this script", self.text(name.symbol)),
                );
                return self.visit(args);
            }
        };
        match self.arguments(
            self.text(name.symbol),
            None,
            Params::Script(&self.program.function(id).params),
            (args, span),
        ) {
            Some(args) => self.typed(Type::of(Kind::Coroutine), ExprKind::Start(id, args)),
            None => Operand::Error,
        }
    }

    fn lookup_call(
        &mut self,
        word: Symbol,
        node: ExprId,
        type_args: &[ast::TypeExpr],
        written: Written,
    ) -> Operand {
        let kind = self.instantiate(word, type_args, written.1);
        let usage = |c: &Self| format!("write {}<T>()", c.text(word));
        match kind.filter(|_| self.has_count(written, 0, usage)) {
            Some(Kind::ComponentRef(id)) if word == sym::HAS => {
                self.typed(Type::BOOL, ExprKind::HasComponent(node, id))
            }
            Some(kind @ Kind::ComponentRef(id)) => {
                self.typed(Type::of(kind), ExprKind::GetComponent(node, id))
            }
            Some(kind @ Kind::ScriptRef(id)) => {
                self.typed(Type::of(kind), ExprKind::GetScript(node, id))
            }
            _ => Operand::Error,
        }
    }

    fn control_call(&mut self, word: Symbol, handle: ExprId, written: Written) -> Operand {
        if !self.has_count(written, 0, |c| format!("write {}()", c.text(word))) {
            return Operand::Error;
        }
        match word {
            sym::STOP => self.typed(Type::VOID, ExprKind::Stop(handle)),
            sym::RUNNING => self.typed(Type::BOOL, ExprKind::Running(handle)),
            sym::DISCONNECT => self.typed(Type::VOID, ExprKind::Disconnect(handle)),
            _ => self.typed(Type::BOOL, ExprKind::Connected(handle)),
        }
    }

    fn conversion(&mut self, to: Type, written: Written) -> Operand {
        let usage = |c: &Self| match c.program.part(to, 0) {
            Some(_) => format!("to build a value, use braces: {}{{…}}", c.type_name(to)),
            None => "a conversion takes one value".to_owned(),
        };
        if !self.has_count(written, 1, usage) {
            return Operand::Error;
        }
        let operand = self.value(written.0[0]);
        self.convert(operand, to, written.1)
    }

    fn convert(&mut self, operand: Operand, to: Type, span: Span) -> Operand {
        let from = self.type_of(operand);
        if matches!(operand, Operand::Error) {
            return operand;
        }
        if !converts(from, to) {
            self.error(
                2023,
                span,
                format!("cannot convert {} to {}", self.describe(operand), self.type_name(to)),
            );
            if converts(from, Type::INT) && converts(Type::INT, to) {
                self.report.note(format!("go by way of int: {}(int(…))", self.type_name(to)));
            }
            return Operand::Error;
        }
        let value = self.with_default_type(operand, span);
        match self.constant_of(Operand::Typed(value)).and_then(|value| fold::convert(value, to)) {
            _ if self.body[value].ty == Type::ERROR => Operand::Error,
            _ if from == to => Operand::Typed(value),
            Some(folded) => self.constant(to, folded),
            None => self.typed(to, ExprKind::Convert(value)),
        }
    }

    fn len(&mut self, written: Written) -> Operand {
        if !self.has_count(written, 1, |_| "len takes one slice or string".to_owned()) {
            return Operand::Error;
        }
        let operand = self.value(written.0[0]);
        match (operand, self.constant_of(operand), self.type_of(operand).kind()) {
            (_, Some(Const::String(text)), _) => {
                self.constant(Type::INT, Const::Int(text.len() as i64))
            }
            (Operand::Typed(id), _, Kind::String | Kind::Slice) => {
                self.typed(Type::INT, ExprKind::Len(id))
            }
            _ => self.wrong_operand(operand, written.0[0], "len takes a slice or a string"),
        }
    }

    #[cold]
    fn wrong_operand(&mut self, operand: Operand, written: ast::ExprId, rule: &str) -> Operand {
        match operand {
            Operand::Error => operand,
            _ => self.error_with_note(
                2004,
                self.span(written),
                format!("cannot use {} here", self.describe(operand)),
                rule,
            ),
        }
    }

    fn append(&mut self, written: Written) -> Operand {
        let (args, span) = written;
        if !self.has_count(written, args.len().max(2), |_| {
            "append takes a slice and one or more values".to_owned()
        }) {
            return Operand::Error;
        }
        let operand = self.value(args[0]);
        let ty = self.type_of(operand);
        let (Operand::Typed(slice), Some(element)) = (operand, ty.element()) else {
            self.wrong_operand(operand, args[0], "append takes a slice first");
            return self.visit(&args[1..]);
        };
        self.note_element_size(element, span);
        let mut values = Vec::with_capacity(args.len() - 1);
        for &arg in &args[1..] {
            values.push(self.expect(arg, element, Use::In("append")));
        }
        self.typed(ty, ExprKind::Append(slice, values))
    }
}
