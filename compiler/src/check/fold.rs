//! Operators and conversions on constants, with the VM's own arithmetic. Unlike the VM, ints here must not wrap.

use std::cmp::Ordering;

use aego_vm::num;

use crate::hir::{BinOp, Const, Kind, Type};

pub(super) enum Unfoldable {
    Overflow,
    DivisionByZero,
}

/// The int that a float is exactly equal to.
pub(super) fn whole(value: f64) -> Option<i64> {
    const LIMIT: f64 = -(i64::MIN as f64);
    (value.fract() == 0.0 && (-LIMIT..LIMIT).contains(&value)).then_some(value as i64)
}

/// `left op right` on operands of one type, for which the operator is defined. Strings are joined elsewhere.
pub(super) fn binary(op: BinOp, left: &Const, right: &Const) -> Result<Const, Unfoldable> {
    let order = match (left, right) {
        (&Const::Int(a), &Const::Int(b)) if !op.is_comparison() => {
            return int(op, a, b).map(Const::Int);
        }
        (&Const::Float(a), &Const::Float(b)) if !op.is_comparison() => {
            return float(op, a, b).map(Const::Float);
        }
        (Const::Int(a), Const::Int(b)) => a.partial_cmp(b),
        (Const::Float(a), Const::Float(b)) => a.partial_cmp(b),
        (Const::Bool(a), Const::Bool(b)) => a.partial_cmp(b),
        (Const::String(a), Const::String(b)) => a.partial_cmp(b),
        _ => None,
    };
    Ok(Const::Bool(match op {
        BinOp::Ne => !order.is_some_and(Ordering::is_eq),
        BinOp::Lt => order.is_some_and(Ordering::is_lt),
        BinOp::Le => order.is_some_and(Ordering::is_le),
        BinOp::Gt => order.is_some_and(Ordering::is_gt),
        BinOp::Ge => order.is_some_and(Ordering::is_ge),
        _ => order.is_some_and(Ordering::is_eq),
    }))
}

fn int(op: BinOp, a: i64, b: i64) -> Result<i64, Unfoldable> {
    match op {
        BinOp::Div if (a, b) == (i64::MIN, -1) => Err(Unfoldable::Overflow),
        BinOp::Div => num::div(a, b).ok_or(Unfoldable::DivisionByZero),
        BinOp::Rem => num::rem(a, b).ok_or(Unfoldable::DivisionByZero),
        BinOp::Add => a.checked_add(b).ok_or(Unfoldable::Overflow),
        BinOp::Sub => a.checked_sub(b).ok_or(Unfoldable::Overflow),
        _ => a.checked_mul(b).ok_or(Unfoldable::Overflow),
    }
}

fn float(op: BinOp, a: f32, b: f32) -> Result<f32, Unfoldable> {
    let result = match op {
        BinOp::Div if b == 0.0 => return Err(Unfoldable::DivisionByZero),
        BinOp::Div => a / b,
        BinOp::Add => a + b,
        BinOp::Sub => a - b,
        _ => a * b,
    };
    // A host constant may be infinite to begin with.
    if result.is_finite() || !a.is_finite() || !b.is_finite() {
        Ok(result)
    } else {
        Err(Unfoldable::Overflow)
    }
}

/// An allowed conversion of a constant. `None` for a float that an int cannot hold: the VM saturates it.
pub(super) fn convert(value: Const, to: Type) -> Option<Const> {
    Some(match (value, to.kind()) {
        (Const::Int(value), Kind::Float) => Const::Float(num::int_to_float(value)),
        (Const::Float(value), Kind::Int) => {
            Const::Int(whole(value.trunc().into()).map(|_| num::float_to_int(value))?)
        }
        (Const::Int(value), Kind::String) => Const::String(num::int_text(value).as_str().into()),
        (Const::Float(value), Kind::String) => {
            Const::String(num::float_text(value).as_str().into())
        }
        (Const::Bool(value), Kind::String) => Const::String(num::bool_text(value).into()),
        (same, _) => same,
    })
}
