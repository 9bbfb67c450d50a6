//! Checks the statements that hold no others.

use super::expressions::Use;
use super::*;
use crate::bindings::{HostMember, Owner};
use crate::syntax::ast::StmtKind as Syntax;
use crate::syntax::{Tok, sym};

impl Checker<'_> {
    /// `None` after a mistake.
    pub(super) fn flat_statement(&mut self, stmt: &ast::Stmt) -> Option<StmtKind> {
        match stmt.kind {
            Syntax::Var(ref var) => Some(self.var(var)),
            Syntax::Define(name, written) => {
                let operand = self.value(written);
                let value = self.with_default_type(operand, self.span(written));
                Some(StmtKind::Let(
                    self.declare_local(name, self.body[value].ty, self.span(written).end, false),
                    value,
                ))
            }
            Syntax::Assign(target, token, value) => match BinOp::of(token) {
                Some(op) => self.update(target, op, value),
                None => self.assign(target, value),
            },
            Syntax::Step(target, token) => self.step(target, token),
            Syntax::Expr(id) => self.expression_statement(id),
            Syntax::Return(value) => self.return_(value, stmt.start),
            Syntax::Yield(word, value) => self.yield_(word, value, stmt.start).map(StmtKind::Yield),
            Syntax::Break | Syntax::Continue => {
                Some(self.jump(matches!(stmt.kind, Syntax::Break), stmt.start))
            }
            Syntax::Error(ref read) => {
                self.visit(read);
                None
            }
            _ => None,
        }
    }

    fn var(&mut self, var: &ast::Var) -> StmtKind {
        let ty = self.resolve_type(&var.ty);
        let value = match var.value {
            Some(value) => self.expect(value, ty, Use::For("variable", self.text(var.name.symbol))),
            None => self.push(ty, ExprKind::Const(Const::zero(ty))),
        };
        let end = var.value.map_or(var.ty.span, |value| self.span(value)).end;
        StmtKind::Let(self.declare_local(var.name, ty, end, false), value)
    }

    fn assign(&mut self, target: ast::ExprId, value: ast::ExprId) -> Option<StmtKind> {
        let place = self.place(target).map(|(place, _)| place);
        let ty = place.as_ref().map_or(Type::ERROR, |place| place.ty);
        let value = self.expect(value, ty, Use::In("an assignment"));
        Some(StmtKind::Assign(place?, value))
    }

    fn update(&mut self, target: ast::ExprId, op: BinOp, value: ast::ExprId) -> Option<StmtKind> {
        let place = self.place(target);
        let right = (self.value(value), self.span(value));
        let (place, current) = place.filter(|_| !matches!(right.0, Operand::Error))?;
        let (_, operand, ty) = self.operands(op, (current, self.span(target)), right)?;
        if ty != place.ty {
            self.coerce(right.0, place.ty, right.1, Use::In("an assignment"));
        }
        Some(StmtKind::Update(place, op, operand))
    }

    fn step(&mut self, target: ast::ExprId, token: Tok) -> Option<StmtKind> {
        let (place, current) = self.place(target)?;
        let Some(one) = self.fit(Operand::Int(1), place.ty) else {
            self.undefined(
                if token == Tok::Increment { "++" } else { "--" },
                current,
                self.span(target),
            );
            return None;
        };
        Some(StmtKind::Update(place, BinOp::of(token)?, one))
    }

    /// What an assignment writes to, and the same read as a value.
    fn place(&mut self, target: ast::ExprId) -> Option<(Place, Operand)> {
        let current = self.value(target);
        let place = match current {
            Operand::Error => return None,
            Operand::Typed(id) => self.as_place(target, id),
            _ => Err("constants cannot change"),
        };
        let span = self.span(target);
        let report = |note| {
            self.error_with_note(2007, span, format!("cannot assign to {}", self.quote(span)), note)
        };
        Some((place.map_err(report).ok()?, current))
    }

    /// Follows the syntax too, as a conversion that changes nothing leaves no trace in the typed tree.
    fn as_place(&self, written: ast::ExprId, whole: ExprId) -> Result<Place, &'static str> {
        let (mut syntax, mut id, mut path) = (self.tree.without_parens(written), whole, Vec::new());
        while let (&ast::ExprKind::Member(base, _), &ExprKind::Part(outer, index)) =
            (&syntax.kind, &self.body[id].kind)
        {
            path.push(index);
            (syntax, id) = (self.tree.without_parens(base), outer);
        }
        path.reverse();
        let root = match self.body[id].kind {
            _ if matches!(syntax.kind, ast::ExprKind::Call(..)) => {
                return Err(
                    "a call's result is a copy: keep it in a variable, change that, and write it back",
                );
            }
            ExprKind::Local(local) => Root::Local(local),
            ExprKind::Field(field) => Root::Field(field),
            ExprKind::Element { slice, index } => Root::Element { slice, index },
            ExprKind::RefField { target, field } => Root::RefField { target, field },
            ExprKind::HostCall(get, ref args) => {
                Root::HostField { target: args[0], get, set: self.setter(get)? }
            }
            ExprKind::Node => return Err("a script stays on its node"),
            ExprKind::Const(_) => return Err("constants cannot change"),
            _ => return Err("only variables, fields and slice elements can be assigned"),
        };
        Ok(Place { root, root_ty: self.body[id].ty, path, ty: self.body[whole].ty })
    }

    fn setter(&self, get: HostFnId) -> Result<HostFnId, &'static str> {
        let getter = self.program.bindings.function(get);
        let setter = self.program.bindings.members(getter.owner).and_then(|members| match members
            .get(&getter.name)?
        {
            HostMember::Field(index) => members.fields[index as usize].set,
            _ => None,
        });
        setter.ok_or(match getter.owner {
            Owner::Data(_) => {
                "a data asset is read-only; Copy() gives a struct that you can change"
            }
            _ => "this field is read-only",
        })
    }

    fn expression_statement(&mut self, id: ast::ExprId) -> Option<StmtKind> {
        let ast::Expr { span, kind } = self.tree.without_parens(id);
        let (meaning, droppable) = match kind {
            ast::ExprKind::Call(callee, args) => {
                let (value, droppable) = self.call(*callee, args, *span);
                (names::Meaning::Value(value), droppable)
            }
            _ => (self.meaning(id, false), matches!(kind, ast::ExprKind::Start(..))),
        };
        match meaning {
            names::Meaning::Value(Operand::Typed(call)) if droppable => {
                return Some(StmtKind::Expr(call));
            }
            names::Meaning::Value(Operand::Error) => return None,
            _ => self.error(2025, self.span(id), format!("{} is not used", self.quote(*span))),
        };
        match meaning {
            names::Meaning::Callee(_) => self.report.note("to call it, add parentheses"),
            names::Meaning::Value(Operand::Typed(id))
                if matches!(self.body[id].kind, ExprKind::Append(..)) =>
            {
                self.report.note("append returns the longer slice: write items = append(items, …)");
            }
            _ => {}
        }
        None
    }

    fn return_(&mut self, value: Option<ast::ExprId>, start: u32) -> Option<StmtKind> {
        let result = self.flow.result;
        match (value, result) {
            (None, Type::VOID | Type::ERROR) => return Some(StmtKind::Return(None)),
            (Some(value), Type::VOID) => {
                if !matches!(self.meaning(value, false), names::Meaning::Value(Operand::Error)) {
                    self.error(2019, self.span(value), "this function has no result to return");
                }
            }
            (Some(value), _) => {
                return Some(StmtKind::Return(Some(self.expect(
                    value,
                    result,
                    Use::In("a return"),
                ))));
            }
            (None, _) => {
                let message =
                    format!("this function must return a value of type {}", self.type_name(result));
                self.error(2019, keyword(start, "return"), message);
            }
        }
        None
    }

    fn yield_(
        &mut self,
        word: Option<Symbol>,
        value: Option<ast::ExprId>,
        start: u32,
    ) -> Option<Yield> {
        if !self.flow.coroutine {
            self.error(2050, keyword(start, "yield"), "yield stands outside a coroutine");
        }
        let Some(written) = value else { return Some(Yield::NextFrame) };
        let (operand, span) = (self.value(written), self.span(written));
        let Some(word) = word else { return self.await_(operand, span) };
        let (want, wait): (_, fn(ExprId) -> Yield) = match word {
            sym::WAIT => (Type::FLOAT, Yield::Seconds),
            sym::FRAMES => (Type::INT, Yield::Frames),
            _ => (Type::INT, Yield::Fixed),
        };
        let amount = self.fit(operand, want);
        if amount.is_none() {
            let message = format!(
                "{} takes {}, not {}",
                self.text(word),
                self.type_name(want),
                self.describe(operand)
            );
            self.error(2057, span, message);
            self.advise_conversion(operand, want);
        }
        amount.map(wait)
    }

    fn await_(&mut self, operand: Operand, span: Span) -> Option<Yield> {
        match (operand, self.type_of(operand).kind()) {
            (Operand::Nil | Operand::Error, _) => Some(Yield::NextFrame),
            (Operand::Typed(id), Kind::Coroutine) => Some(Yield::Coroutine(id)),
            (Operand::Typed(id), Kind::Handle(handle))
                if self.program.bindings.handles[handle.index()].done.is_some() =>
            {
                Some(Yield::Handle(id))
            }
            _ => {
                self.error(2057, span, format!("cannot wait for {}", self.describe(operand)));
                None
            }
        }
    }
}

/// The span of the keyword that a statement begins with.
pub(super) fn keyword(start: u32, word: &str) -> Span {
    Span::new(start, start + word.len() as u32)
}
