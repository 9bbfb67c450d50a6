//! Literals, and constant expressions that are known not to overflow or divide by zero.

use crate::scope::Generator;
use crate::tree::Node;
use crate::types::{FLOAT, INT, Type};

const WILD_FLOATS: [f32; 10] =
    [0.0, -0.0, 0.1, 1e-40, 1.1754944e-38, 16777216.0, 2147483648.0, 9.223372e18, 1e20, 3e38];

/// Brackets keep a minus sign from joining the operator before it.
fn number(ty: Type, text: String) -> Node {
    Node::literal(ty, if text.starts_with('-') { format!("({text})") } else { text })
}

pub fn int_literal(value: i64) -> Node {
    number(INT, value.to_string())
}

impl Generator {
    /// The wild ones lie next to a power of two, where operand encodings and shortcuts change.
    pub fn int_value(&mut self) -> i64 {
        if self.chance(self.plainness) {
            return self.rng.i64(-1..3);
        }
        if !self.chance(self.wildness) {
            return self.rng.i64(-3..12);
        }
        let any = self.rng.u32(..64);
        let power = 1i64 << self.pick(&[7, 8, 15, 16, 31, 32, 62, 63, any, any]);
        power.wrapping_add(self.rng.i64(-1..=1)).wrapping_mul(self.pick(&[1, 1, -1]))
    }

    pub fn int_constant(&mut self, depth: u32) -> (Node, i64) {
        if depth > 0 && self.chance(20) {
            let ((left, a), (right, b)) =
                (self.int_constant(depth - 1), self.int_constant(depth - 1));
            let results = [
                ("+", a.checked_add(b)),
                ("-", a.checked_sub(b)),
                ("*", a.checked_mul(b)),
                ("/", a.checked_div(b)),
                ("%", a.checked_rem(b)),
            ];
            if let (op, Some(value)) = self.pick(&results) {
                return (Node::expr(INT, format!("($ {op} $)"), [left, right]), value);
            }
        }
        let value = self.int_value();
        (int_literal(value), value)
    }

    pub fn float_constant(&mut self, depth: u32) -> (Node, f32) {
        if depth > 0 && self.chance(20) {
            let (left, a) = self.float_constant(depth - 1);
            let (right, b) = self.float_constant(depth - 1);
            let (op, value) = self.pick(&[("+", a + b), ("-", a - b), ("*", a * b), ("/", a / b)]);
            if value.is_finite() {
                return (Node::expr(FLOAT, format!("($ {op} $)"), [left, right]), value);
            }
        }
        let value = if self.chance(self.plainness) {
            self.pick(&[0.0, -0.0, 0.0, -0.0, 1.0, -1.0])
        } else if self.chance(self.wildness) {
            self.pick(&WILD_FLOATS) * self.pick(&[1.0, -1.0])
        } else {
            self.rng.i16(-8..20) as f32 / self.pick(&[1.0, 1.0, 4.0, 10.0])
        };
        (number(FLOAT, format!("{value:?}")), value)
    }
}
