//! Bindings that the manifest lets instructions stand in for. These give the same bits as the call.

use aego_vm::isa::Op;

use super::Lowering;
use super::call::Argument;
use crate::backend::ir::{Value, Values};
use crate::bindings::HostFn;
use crate::hir::{BinOp, Kind, Type};

#[derive(Clone, Copy)]
enum Recipe {
    One(Op),
    /// Of a vector, or of the difference of two.
    Length,
    Normalize,
    Cross,
    Lerp,
}

/// An intrinsic's parameters, its result, and how it is made.
fn describe(name: &str) -> Option<(&'static [Kind], Kind, Recipe)> {
    use Kind::{Float, Int, Vec2, Vec3};
    use Recipe::*;
    Some(match name {
        "sqrt" => (&[Float], Float, One(Op::Sqrt)),
        "floor" => (&[Float], Float, One(Op::Floor)),
        "abs" => (&[Float], Float, One(Op::Abs)),
        "min" => (&[Float; 2], Float, One(Op::Min)),
        "max" => (&[Float; 2], Float, One(Op::Max)),
        "clamp" => (&[Float; 3], Float, One(Op::Clamp)),
        "abs_int" => (&[Int], Int, One(Op::AbsInt)),
        "min_int" => (&[Int; 2], Int, One(Op::MinInt)),
        "max_int" => (&[Int; 2], Int, One(Op::MaxInt)),
        "clamp_int" => (&[Int; 3], Int, One(Op::ClampInt)),
        "dot2" => (&[Vec2; 2], Float, One(Op::Dot2)),
        "dot3" => (&[Vec3; 2], Float, One(Op::Dot3)),
        "length2" => (&[Vec2], Float, Length),
        "length3" => (&[Vec3], Float, Length),
        "dist2" => (&[Vec2; 2], Float, Length),
        "dist3" => (&[Vec3; 2], Float, Length),
        "normalize2" => (&[Vec2], Vec2, Normalize),
        "normalize3" => (&[Vec3], Vec3, Normalize),
        "cross2" => (&[Vec2; 2], Float, Cross),
        "lerp" => (&[Float; 3], Float, Lerp),
        "lerp2" => (&[Vec2, Vec2, Float], Vec2, Lerp),
        "lerp3" => (&[Vec3, Vec3, Float], Vec3, Lerp),
        _ => return None,
    })
}

impl Lowering<'_, '_> {
    /// `None` unless the binding has the name and the types of an intrinsic.
    pub fn intrinsic(&mut self, function: &HostFn, args: &[Argument]) -> Option<Value> {
        let (kinds, result, recipe) = describe(function.call.intrinsic.as_deref()?)?;
        let ty = function.result;
        if ty.kind() != result || !args.iter().map(|(ty, _)| ty.kind()).eq(kinds.iter().copied()) {
            return None;
        }
        let (operand, values) = (args[0].0, args.iter().map(|arg| arg.1[0]).collect::<Values>());
        let (a, b) = (values[0], values[values.len().min(2) - 1]);
        Some(match recipe {
            Recipe::One(op) => self.op(op, ty, &values),
            Recipe::Length if values.len() == 1 => self.length(operand, a),
            Recipe::Length => {
                let difference = self.arithmetic(BinOp::Sub, operand, a, b);
                self.length(operand, difference)
            }
            Recipe::Normalize => self.normalize(ty, a),
            Recipe::Cross => {
                let [x, y] = [0, 1].map(|lane| self.follow(operand, [lane]));
                let [left, right] = [(x, y), (y, x)].map(|(first, second)| {
                    let lanes = [self.part(a, first), self.part(b, second)];
                    self.op(Op::FMul, ty, &lanes)
                });
                self.op(Op::FSub, ty, &[left, right])
            }
            Recipe::Lerp => {
                let span = self.arithmetic(BinOp::Sub, ty, b, a);
                let step = self.arithmetic(BinOp::Mul, ty, span, values[2]);
                self.arithmetic(BinOp::Add, ty, a, step)
            }
        })
    }

    fn length(&mut self, ty: Type, vector: Value) -> Value {
        let dot = if ty.kind() == Kind::Vec2 { Op::Dot2 } else { Op::Dot3 };
        let square = self.op(dot, Type::FLOAT, &[vector; 2]);
        self.op(Op::Sqrt, Type::FLOAT, &[square])
    }

    /// A `Vec2` is divided by its length, and a `Vec3` multiplied by the reciprocal. Zero stays zero.
    fn normalize(&mut self, ty: Type, vector: Value) -> Value {
        let length = self.length(ty, vector);
        self.joined(ty, |this, result, end| {
            let [zero, one] = [0.0, 1.0].map(|number| this.func.lanes(Type::FLOAT, [number; 4]));
            // A length is never negative, and one comparison with a constant is one instruction.
            let (is_zero, scale) = (this.op(Op::FLe, Type::BOOL, &[length, zero]), this.label());
            this.jump_if(is_zero, end, scale);
            this.bind(scale);
            let unit = if ty.kind() == Kind::Vec2 {
                this.arithmetic(BinOp::Div, ty, vector, length)
            } else {
                let reciprocal = this.op(Op::FDiv, Type::FLOAT, &[one, length]);
                this.arithmetic(BinOp::Mul, ty, vector, reciprocal)
            };
            this.variables.set(result, unit);
        })[0]
    }
}
