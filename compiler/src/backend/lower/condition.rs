//! Comparisons, and conditions as jumps.

use aego_vm::isa::Op;

use super::flow::Label;
use super::{Exit, Lowering};
use crate::backend::ir::{Effect, Inst, Value, Values};
use crate::hir::*;

/// Whether one instruction gives `==` on this type as a value.
fn has_equal_op(ty: Type) -> bool {
    ty != Type::FLOAT && !ty.is_vector() && !crate::backend::layout::is_record(ty)
}

impl Lowering<'_, '_> {
    /// Jumps to `yes` if the expression is true, else to `no`.
    pub fn branch(&mut self, id: ExprId, yes: Label, no: Label) {
        let body = self.frame.body;
        self.nesting += 1;
        match &body[id].kind {
            ExprKind::Not(inner) => self.branch(*inner, no, yes),
            kind @ (ExprKind::And(all) | ExprKind::Or(all)) => {
                for &operand in &all[..all.len() - 1] {
                    let next = self.label();
                    let is_and = matches!(kind, ExprKind::And(_));
                    let (yes, no) = if is_and { (next, no) } else { (yes, next) };
                    self.branch(operand, yes, no);
                    self.bind(next);
                }
                self.branch(all[all.len() - 1], yes, no);
            }
            ExprKind::Chain(first, links) if links.len() == 1 && is_equality(links[0].op) => {
                let (a, b) = (self.expr(*first), self.expr(links[0].right));
                let (yes, no) = if links[0].op == BinOp::Eq { (yes, no) } else { (no, yes) };
                self.branch_equal(body[*first].ty, &a, &b, yes, no);
            }
            ExprKind::Call(..) | ExprKind::RefCall(..) => {
                if let Some(result) = self.script_call(id, Some(Exit::Branch(yes, no))) {
                    self.jump_if(result[0], yes, no);
                }
            }
            _ => {
                let condition = self.expr(id)[0];
                self.jump_if(condition, yes, no);
            }
        }
        self.nesting -= 1;
    }

    /// The bool that says which of two labels `test` jumps to.
    pub fn outcome(&mut self, test: impl FnOnce(&mut Self, Label, Label)) -> Values {
        self.joined(Type::BOOL, |this, result, end| {
            let yes = this.label();
            test(this, yes, end);
            this.bind(yes);
            this.variables.set(result, this.func.bits(Type::BOOL, 1));
        })
    }

    /// `a && b` or `a || b` as a value. The last operand is the result, without a jump.
    pub fn logic(&mut self, operands: &[ExprId], is_and: bool) -> Values {
        self.joined(Type::BOOL, |this, result, end| {
            this.variables.set(result, this.func.bits(Type::BOOL, i64::from(!is_and)));
            for &operand in &operands[..operands.len() - 1] {
                let next = this.label();
                let (yes, no) = if is_and { (next, end) } else { (end, next) };
                this.branch(operand, yes, no);
                this.bind(next);
            }
            let last = this.expr(operands[operands.len() - 1])[0];
            this.variables.set(result, last);
        })
    }

    pub fn branch_equal(&mut self, ty: Type, a: &[Value], b: &[Value], yes: Label, no: Label) {
        if has_equal_op(ty) {
            let equal = self.equal(ty, a[0], b[0]);
            return self.jump_if(equal, yes, no);
        }
        if ty == Type::FLOAT {
            return self.finish(Inst::op(Op::JumpFEq, Type::VOID, &[a[0], b[0]]), &[yes, no]);
        }
        let layout = self.layouts.of(ty);
        for piece in if layout.split { &layout.leaves } else { &layout.parts } {
            if !self.layouts.of(piece.ty).leaves.is_empty() {
                let [a, b] = [a, b].map(|whole| match layout.split {
                    true => self.extract(ty, whole, *piece),
                    false => {
                        let part = self.part(whole[0], *piece);
                        self.unpack(part, piece.ty)
                    }
                });
                let next = self.label();
                self.branch_equal(piece.ty, &a, &b, next, no);
                self.bind(next);
            }
        }
        self.jump(yes);
    }

    fn equal(&mut self, ty: Type, a: Value, b: Value) -> Value {
        match ty.kind() {
            Kind::Bool => self.op(Op::BoolEq, Type::BOOL, &[a, b]),
            Kind::String => self.compare_text(Op::TextEq, a, b),
            _ => self.op(Op::Eq, Type::BOOL, &[a, b]),
        }
    }

    /// Long strings cost budget to compare.
    fn compare_text(&mut self, op: Op, a: Value, b: Value) -> Value {
        let is_empty = |text| self.func.known_bits(text) == Some(0);
        if op == Op::TextEq && (is_empty(a) || is_empty(b)) {
            let lengths = [a, b].map(|text| self.op(Op::Len, Type::INT, &[text]));
            return self.op(Op::Eq, Type::BOOL, &lengths);
        }
        self.emit(Inst::op(op, Type::BOOL, &[a, b]).with(Effect::Checks))
    }

    pub fn compare(&mut self, op: BinOp, ty: Type, a: &[Value], b: &[Value]) -> Value {
        if is_equality(op) {
            let equal = match has_equal_op(ty) {
                true => self.equal(ty, a[0], b[0]),
                false => self.outcome(|this, yes, no| this.branch_equal(ty, a, b, yes, no))[0],
            };
            return if op == BinOp::Eq { equal } else { self.op(Op::Not, Type::BOOL, &[equal]) };
        }
        let [a, b] = if matches!(op, BinOp::Lt | BinOp::Le) { [a[0], b[0]] } else { [b[0], a[0]] };
        let op = match (ty.kind(), matches!(op, BinOp::Lt | BinOp::Gt)) {
            (Kind::String, true) => return self.compare_text(Op::TextLt, a, b),
            (Kind::String, false) => {
                let greater = self.compare_text(Op::TextLt, b, a);
                return self.op(Op::Not, Type::BOOL, &[greater]);
            }
            (Kind::Float, true) => Op::FLt,
            (Kind::Float, false) => Op::FLe,
            (_, true) => Op::Lt,
            (_, false) => Op::Le,
        };
        self.op(op, Type::BOOL, &[a, b])
    }
}

fn is_equality(op: BinOp) -> bool {
    matches!(op, BinOp::Eq | BinOp::Ne)
}
