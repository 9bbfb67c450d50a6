//! Checks unary and binary operators.

use super::expressions::Use;
use super::fold::Unfoldable;
use super::*;
use crate::syntax::Tok;

impl BinOp {
    pub fn is_comparison(self) -> bool {
        !matches!(self, BinOp::Add | BinOp::Sub | BinOp::Mul | BinOp::Div | BinOp::Rem)
    }

    pub fn symbol(self) -> &'static str {
        ["+", "-", "*", "/", "%", "==", "!=", "<", "<=", ">", ">="][self as usize]
    }

    /// The operator in a binary, assigning or stepping token.
    pub(super) fn of(token: Tok) -> Option<BinOp> {
        Some(match token {
            Tok::Plus | Tok::PlusAssign | Tok::Increment => BinOp::Add,
            Tok::Minus | Tok::MinusAssign | Tok::Decrement => BinOp::Sub,
            Tok::Star | Tok::StarAssign => BinOp::Mul,
            Tok::Slash | Tok::SlashAssign => BinOp::Div,
            Tok::Percent | Tok::PercentAssign => BinOp::Rem,
            Tok::Eq => BinOp::Eq,
            Tok::Ne => BinOp::Ne,
            Tok::Lt => BinOp::Lt,
            Tok::Le => BinOp::Le,
            Tok::Gt => BinOp::Gt,
            Tok::Ge => BinOp::Ge,
            _ => return None,
        })
    }
}

/// An operand and its text.
pub(super) type Side = (Operand, Span);

fn is_untyped(operand: Operand) -> bool {
    matches!(operand, Operand::Int(_) | Operand::Float(..))
}

impl Checker<'_> {
    pub(super) fn negate(&mut self, id: ast::ExprId, span: Span) -> Operand {
        if matches!(self.tree[id].kind, ast::ExprKind::Int(magnitude) if magnitude == i64::MIN.unsigned_abs())
        {
            return Operand::Int(i64::MIN);
        }
        let operand = self.value(id);
        self.negated(operand, span)
    }

    fn negated(&mut self, operand: Operand, span: Span) -> Operand {
        let ty = self.type_of(operand);
        let is_number = ty == Type::INT || ty == Type::FLOAT;
        match (operand, self.constant_of(operand).filter(|_| is_number)) {
            (_, Some(Const::Int(i64::MIN))) => {
                self.error(2012, span, "constant arithmetic overflows int")
            }
            (Operand::Int(value), _) => Operand::Int(-value),
            (Operand::Float(value, whole), _) => {
                Operand::Float(-value, whole.and_then(i64::checked_neg))
            }
            (_, Some(Const::Int(value))) => self.constant(ty, Const::Int(-value)),
            (_, Some(Const::Float(value))) => self.constant(ty, Const::Float(-value)),
            (Operand::Typed(id), _) if is_number || ty.is_vector() => {
                self.typed(ty, ExprKind::Negate(id))
            }
            _ => self.undefined("-", operand, span),
        }
    }

    pub(super) fn not(&mut self, id: ast::ExprId, span: Span) -> Operand {
        let operand = self.value(id);
        match (operand, self.constant_of(operand)) {
            (_, Some(Const::Bool(value))) => self.constant(Type::BOOL, Const::Bool(!value)),
            (Operand::Typed(id), _) if self.body[id].ty == Type::BOOL => {
                self.typed(Type::BOOL, ExprKind::Not(id))
            }
            _ => self.undefined("!", operand, span),
        }
    }

    #[cold]
    pub(super) fn undefined(&mut self, operator: &str, operand: Operand, span: Span) -> Operand {
        let ty = self.type_of(operand);
        let name = match operand {
            Operand::Error => return operand,
            Operand::Nil => "nil".to_owned(),
            _ => self.type_name(ty),
        };
        self.error(2004, span, format!("operator {operator} is not defined on {name}"));
        match ty.kind() {
            Kind::Slice | Kind::Quat | Kind::Curve | Kind::Struct(_)
                if matches!(operator, "==" | "!=") =>
            {
                self.report.note(
                    "slices, Quat and Curve cannot be compared, nor can structs that hold them",
                );
            }
            Kind::Float if operator == "%" => self.report.note("% takes ints only"),
            _ if ty.is_enum() => {
                self.report.note("enums have only == and !=; convert with int(…) for the rest")
            }
            _ => {}
        }
        Operand::Error
    }

    pub(super) fn chain(&mut self, first: ast::ExprId, links: &[(Tok, ast::ExprId)]) -> Operand {
        let mut left = (self.value(first), self.span(first));
        for &(token, right) in links {
            let right = (self.value(right), self.span(right));
            left = (self.link(token, left, right), left.1.to(right.1));
        }
        self.join_constant_strings(left.0, left.1)
    }

    fn link(&mut self, token: Tok, left: Side, right: Side) -> Operand {
        match BinOp::of(token) {
            _ if matches!(left.0, Operand::Error) || matches!(right.0, Operand::Error) => {
                Operand::Error
            }
            Some(op) if is_untyped(left.0) && is_untyped(right.0) => {
                self.untyped_binary(op, left, right)
            }
            Some(op) => self.typed_binary(op, left, right).unwrap_or(Operand::Error),
            None if token == Tok::BadOperator => Operand::Error,
            None => self.logical(token == Tok::And, left, right).unwrap_or(Operand::Error),
        }
    }

    fn untyped_binary(&mut self, op: BinOp, left: Side, right: Side) -> Operand {
        let span = left.1.to(right.1);
        let as_float = |operand| match operand {
            Operand::Int(value) => aego_vm::num::int_to_float(value),
            Operand::Float(value, _) => value,
            _ => 0.0,
        };
        let (a, b) = match (left.0, right.0) {
            (Operand::Int(a), Operand::Int(b)) => (Const::Int(a), Const::Int(b)),
            _ if op == BinOp::Rem => return self.undefined("%", Operand::Float(0.0, None), span),
            _ => (Const::Float(as_float(left.0)), Const::Float(as_float(right.0))),
        };
        match self.fold(op, &a, &b, span) {
            Some(Const::Int(value)) => Operand::Int(value),
            Some(Const::Float(value)) if value.is_finite() => {
                Operand::Float(value, fold::whole(value.into()))
            }
            Some(Const::Float(_)) => self.error(2012, span, "constant arithmetic overflows float"),
            Some(truth) => self.constant(Type::BOOL, truth),
            None => Operand::Error,
        }
    }

    fn fold(&mut self, op: BinOp, left: &Const, right: &Const, span: Span) -> Option<Const> {
        if let (Const::String(a), Const::String(b)) = (left, right)
            && !self.afford_folding(a.len().min(b.len()), span)
        {
            return None;
        }
        match fold::binary(op, left, right) {
            Ok(value) => return Some(value),
            Err(Unfoldable::DivisionByZero) => self.error(2011, span, "division by zero"),
            Err(Unfoldable::Overflow) => {
                let name = if matches!(left, Const::Int(_)) { "int" } else { "float" };
                self.error(2012, span, format!("constant arithmetic overflows {name}"))
            }
        };
        None
    }

    /// Gives both operands one type.
    fn unify(&mut self, operator: &str, left: Side, right: Side) -> Option<(ExprId, ExprId)> {
        let span = left.1.to(right.1);
        let (ty, other) = match (left.0, right.0) {
            (Operand::Nil, Operand::Nil) => {
                self.undefined(operator, Operand::Nil, span);
                return None;
            }
            (Operand::Typed(id), _) => (self.body[id].ty, right),
            (_, Operand::Typed(id)) => (self.body[id].ty, left),
            (Operand::Nil, _) => (self.type_of(right.0), left),
            _ => (self.type_of(left.0), right),
        };
        let both = self.fit(left.0, ty).zip(self.fit(right.0, ty));
        if both.is_none() {
            self.mismatched_operands(operator, ty, other, span);
        }
        both
    }

    #[cold]
    fn mismatched_operands(
        &mut self,
        operator: &str,
        ty: Type,
        (other, other_span): Side,
        span: Span,
    ) {
        let Operand::Typed(id) = other else {
            self.coerce(other, ty, other_span, Use::In("this operation"));
            return;
        };
        let (left, right) = (self.type_name(ty), self.type_name(self.body[id].ty));
        self.error(
            2003,
            span,
            format!("operator {operator} needs operands of one type, not {left} and {right}"),
        );
        let wider = self.body[id].ty;
        if wider == Type::STRING || wider == Type::FLOAT && ty == Type::INT {
            let stand_in = self.typed(ty, ExprKind::Node);
            self.advise_conversion(stand_in, wider);
        } else {
            self.advise_conversion(other, ty);
        }
    }

    /// Checks that `left op right` is defined, and gives its typed operands and the result's type.
    pub(super) fn operands(
        &mut self,
        op: BinOp,
        left: Side,
        right: Side,
    ) -> Option<(ExprId, ExprId, Type)> {
        if !op.is_comparison()
            && (self.type_of(left.0).is_vector() || self.type_of(right.0).is_vector())
        {
            return self.vector_operands(op, left, right);
        }
        let (a, b) = self.unify(op.symbol(), left, right)?;
        let ty = self.body[a].ty;
        let is_number = ty == Type::INT || ty == Type::FLOAT;
        let defined = match op {
            BinOp::Eq | BinOp::Ne => self.program.is_comparable(ty),
            BinOp::Sub | BinOp::Mul | BinOp::Div => is_number,
            BinOp::Rem => ty == Type::INT,
            _ => is_number || ty == Type::STRING,
        };
        if !defined {
            self.undefined(op.symbol(), Operand::Typed(a), left.1.to(right.1));
            return None;
        }
        let divides_by_zero = matches!(
            (op, &self.body[b].kind),
            (BinOp::Div | BinOp::Rem, ExprKind::Const(Const::Int(0)))
        );
        if divides_by_zero && !matches!(self.body[a].kind, ExprKind::Const(_)) {
            self.error(2011, right.1, "division by zero");
            return None;
        }
        Some((a, b, if op.is_comparison() { Type::BOOL } else { ty }))
    }

    fn vector_operands(
        &mut self,
        op: BinOp,
        left: Side,
        right: Side,
    ) -> Option<(ExprId, ExprId, Type)> {
        let (a, b) = (self.type_of(left.0), self.type_of(right.0));
        let wanted = match op {
            BinOp::Add | BinOp::Sub if a.is_vector() => Some((a, a, a)),
            BinOp::Mul | BinOp::Div if a.is_vector() => Some((a, Type::FLOAT, a)),
            BinOp::Mul => Some((Type::FLOAT, b, b)),
            _ => None,
        };
        let fitted = wanted
            .and_then(|(a, b, result)| Some((self.fit(left.0, a)?, self.fit(right.0, b)?, result)));
        if fitted.is_none() {
            let (a, b) = (self.describe(left.0), self.describe(right.0));
            let message = format!("operator {} is not defined between {a} and {b}", op.symbol());
            let note = "vectors have v + w, v - w, v * s, s * v and v / s, where s is a float";
            self.error_with_note(2004, left.1.to(right.1), message, note);
        }
        fitted
    }

    fn typed_binary(&mut self, op: BinOp, left: Side, right: Side) -> Option<Operand> {
        let (a, b, ty) = self.operands(op, left, right)?;
        if ty == Type::STRING {
            let extended = self.extend(a, b, |kind| {
                if let ExprKind::Concat(parts) = kind { Some(parts) } else { None }
            });
            return Some(extended.unwrap_or_else(|| self.typed(ty, ExprKind::Concat(vec![a, b]))));
        }
        if let (Some(a), Some(b)) =
            (self.constant_of(Operand::Typed(a)), self.constant_of(Operand::Typed(b)))
        {
            let value = self.fold(op, &a, &b, left.1.to(right.1))?;
            return Some(self.constant(ty, value));
        }
        let (link, so_far) = (Link { op, right: b, ty }, &mut self.body.exprs[a.index()]);
        let ExprKind::Chain(_, links) = &mut so_far.kind else {
            return Some(self.typed(ty, ExprKind::Chain(a, vec![link])));
        };
        links.push(link);
        so_far.ty = ty;
        Some(Operand::Typed(a))
    }

    /// Adds `right` to the operands of `left`, if `list` finds that it has a list of them.
    fn extend(
        &mut self,
        left: ExprId,
        right: ExprId,
        list: impl Fn(&mut ExprKind) -> Option<&mut Vec<ExprId>>,
    ) -> Option<Operand> {
        list(&mut self.body.exprs[left.index()].kind)?.push(right);
        Some(Operand::Typed(left))
    }

    fn logical(&mut self, is_and: bool, left: Side, right: Side) -> Option<Operand> {
        let operator = if is_and { "&&" } else { "||" };
        let (a, b) = self.unify(operator, left, right)?;
        if self.body[a].ty != Type::BOOL {
            return Some(self.undefined(operator, Operand::Typed(a), left.1.to(right.1)));
        }
        if let (Some(Const::Bool(a)), Some(Const::Bool(b))) =
            (self.constant_of(left.0), self.constant_of(right.0))
        {
            return Some(
                self.constant(Type::BOOL, Const::Bool(if is_and { a && b } else { a || b })),
            );
        }
        let extended = self.extend(a, b, |kind| match (kind, is_and) {
            (ExprKind::And(parts), true) | (ExprKind::Or(parts), false) => Some(parts),
            _ => None,
        });
        let kind = if is_and { ExprKind::And } else { ExprKind::Or };
        Some(extended.unwrap_or_else(|| self.typed(Type::BOOL, kind(vec![a, b]))))
    }

    /// Joins each run of constants in a concatenation. Doing so once, at its end, keeps long chains linear.
    fn join_constant_strings(&mut self, operand: Operand, span: Span) -> Operand {
        let Operand::Typed(id) = operand else { return operand };
        let ExprKind::Concat(parts) = &mut self.body.exprs[id.index()].kind else { return operand };
        let (parts, mut joined) = (std::mem::take(parts), Vec::new());
        let text = |body: &Body, part: ExprId| match &body[part].kind {
            ExprKind::Const(Const::String(text)) => Some(text.clone()),
            _ => None,
        };
        let mut rest = &parts[..];
        while let Some(&first) = rest.first() {
            let run: Vec<Name> = rest.iter().map_while(|&part| text(&self.body, part)).collect();
            if run.len() > 1 {
                if !self.afford_folding(
                    run.iter().fold(0, |sum, text| text.len().saturating_add(sum)),
                    span,
                ) {
                    return Operand::Error;
                }
                self.body.exprs[first.index()].kind =
                    ExprKind::Const(Const::String(run.concat().into()));
            }
            joined.push(first);
            rest = &rest[run.len().max(1)..];
        }
        if let [only] = joined[..] {
            return Operand::Typed(only);
        }
        self.body.exprs[id.index()].kind = ExprKind::Concat(joined);
        operand
    }
}
