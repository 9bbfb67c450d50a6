//! Expressions of a wanted type.

use crate::constants::int_literal;
use crate::scope::{Generator, Kind, SAFE_LENGTH};
use crate::tree::{Node, holes};
use crate::types::*;

/// A result type, a template and the types of its holes.
type Form = (Type, &'static str, &'static [Type]);

const FORMS: &[Form] = &[
    (BOOL, "(!$)", &[BOOL]),
    (BOOL, "($ && $)", &[BOOL, BOOL]),
    (BOOL, "($ || $)", &[BOOL, BOOL]),
    (BOOL, "($ % 2 == 0)", &[INT]),
    (BOOL, "(!($ < $))", &[FLOAT, FLOAT]),
    (BOOL, "(!($ >= $))", &[FLOAT, FLOAT]),
    (BOOL, "rand.Bool()", &[]),
    (INT, "int($)", &[FLOAT]),
    (INT, "int($)", &[MODE]),
    (INT, "len($)", &[STRING]),
    (INT, "math.AbsInt($)", &[INT]),
    (INT, "math.MinInt($, $)", &[INT, INT]),
    (INT, "math.MaxInt($, $)", &[INT, INT]),
    (INT, "math.ClampInt($, $, $)", &[INT, INT, INT]),
    (INT, "rand.Int(0, 9)", &[]),
    (INT, "time.Frame()", &[]),
    (FLOAT, "float($)", &[INT]),
    (FLOAT, "(-$)", &[FLOAT]),
    (FLOAT, "math.Abs($)", &[FLOAT]),
    (FLOAT, "math.Sqrt(math.Abs($))", &[FLOAT]),
    (FLOAT, "math.Sqrt($)", &[FLOAT]),
    (FLOAT, "math.Floor($)", &[FLOAT]),
    (FLOAT, "math.Sin($)", &[FLOAT]),
    (FLOAT, "math.Min($, $)", &[FLOAT, FLOAT]),
    (FLOAT, "math.Max($, $)", &[FLOAT, FLOAT]),
    (FLOAT, "math.Clamp($, $, $)", &[FLOAT, FLOAT, FLOAT]),
    (FLOAT, "math.Lerp($, $, $)", &[FLOAT, FLOAT, FLOAT]),
    (FLOAT, "math.Length($)", &[VEC2]),
    (FLOAT, "math.Dist($, $)", &[VEC2, VEC2]),
    (FLOAT, "math.Dot($, $)", &[VEC2, VEC2]),
    (FLOAT, "math.Length3($)", &[VEC3]),
    (FLOAT, "math.Dot3($, $)", &[VEC3, VEC3]),
    (STRING, "string($)", &[BOOL]),
    (STRING, "string($)", &[INT]),
    (STRING, "string($)", &[FLOAT]),
    (STRING, "($ + string($))", &[STRING, INT]),
    (STRING, "clip($ + $)", &[STRING, STRING]),
    (STRING, "clip($ + $ + $)", &[STRING, STRING, STRING]),
    (MODE, "Mode($ % 6)", &[INT]),
    (VEC2, "math.Normalize($)", &[VEC2]),
    (VEC3, "math.Cross3($, $)", &[VEC3, VEC3]),
    (QUAT, "math.QuatMul($, $)", &[QUAT, QUAT]),
];

const METHOD_FORMS: &[Form] = &[
    (BOOL, "$.Running()", &[COROUTINE]),
    (BOOL, "$.Connected()", &[CONNECTION]),
    (FLOAT, "node.Rotation()", &[]),
    (STRING, "$.Name()", &[NODE]),
    (VEC2, "$.Position()", &[NODE]),
    (TRANSFORM2D, "$.Transform2D()", &[NODE]),
    (SPRITE, "$.Get<SpriteRenderer>()", &[NODE]),
];

impl Generator {
    pub fn expression(&mut self, ty: Type, depth: u32) -> Node {
        if let Some(again) = (depth > 1).then(|| self.echo(ty, false)).flatten() {
            return again;
        }
        let work = self.body.work;
        let found = match if depth == 0 { 0 } else { self.rng.u32(..100) } {
            0..20 => self.chance(75).then(|| self.place(ty, false, depth)).flatten(),
            20..65 => self.operation(ty, depth - 1),
            65..78 => self.form(ty, depth - 1),
            78..93 => self.result_of_call(ty, depth - 1),
            _ => Some(self.fresh(ty, depth - 1)),
        };
        found.iter().for_each(|node| self.remember(node, false, work));
        let found = found.or_else(|| (depth > 0).then(|| self.place(ty, false, depth)).flatten());
        found.unwrap_or_else(|| self.fresh(ty, depth.saturating_sub(1)))
    }

    /// A number that is not constant, so that overflow and zero divisors are left to run time.
    pub fn varying(&mut self, ty: Type, depth: u32) -> Node {
        let value = self.expression(ty, depth);
        if !value.may_be_constant() {
            return value;
        }
        let template =
            if ty == INT { "math.MinInt($, 9223372036854775807)" } else { "math.Min($, 3e38)" };
        Node::expr(ty, template, [value])
    }

    pub fn divisor(&mut self, depth: u32) -> Node {
        if self.risky() {
            Node::expr(INT, "($ % 4)", [self.varying(INT, depth)])
        } else if self.chance(30) {
            Node::expr(INT, "($ % 4 * 2 - 1)", [self.varying(INT, depth)])
        } else {
            int_literal(Some(self.int_value()).filter(|&value| value != 0).unwrap_or(2))
        }
    }

    fn operation(&mut self, ty: Type, depth: u32) -> Option<Node> {
        let (template, operands) = match (ty, self.types[ty].shape) {
            (INT, _) if self.chance(25) => {
                let op = self.pick(&["/", "%"]);
                (format!("($ {op} $)"), vec![self.varying(INT, depth), self.divisor(depth)])
            }
            (INT, _) if self.chance(15) => {
                let slice = self.variable(|types, v| matches!(types[v.ty].shape, Shape::Slice(_)));
                match slice.filter(|_| self.chance(60)) {
                    Some(slice) => ("len($)".into(), vec![self.expression(slice.ty, depth)]),
                    None => ("(-$)".into(), vec![self.varying(INT, depth)]),
                }
            }
            (INT | FLOAT, _) => {
                let op =
                    self.pick(&["+", "+", "-", "*", "*", "/"][..if ty == INT { 4 } else { 6 }]);
                let mut operands = vec![self.varying(ty, depth), self.expression(ty, depth)];
                self.rng.shuffle(&mut operands);
                (format!("($ {op} $)"), operands)
            }
            (BOOL, _) => {
                let any = self.any_type();
                let of = self.pick(&[INT, INT, FLOAT, any, any]);
                let of = if self.types.is_comparable(of) { of } else { INT };
                let count = if matches!(of, INT | FLOAT | STRING) { 6 } else { 2 };
                let op = self.pick(&["==", "!=", "<", "<=", ">", ">="][..count]);
                let left = self.expression(of, depth);
                let right = if self.chance(10) { left.clone() } else { self.expression(of, depth) };
                (format!("($ {op} $)"), vec![left, right])
            }
            (_, Shape::Vector) => {
                let forms = [
                    ("($ + $)", &[ty, ty][..]),
                    ("($ - $)", &[ty, ty]),
                    ("($ + $ * $)", &[ty, ty, FLOAT]),
                    ("($ * $)", &[ty, FLOAT]),
                    ("($ * $)", &[FLOAT, ty]),
                    ("($ / $)", &[ty, FLOAT]),
                    ("(-$)", &[ty]),
                ];
                let (template, operands) = self.pick(&forms);
                (template.into(), self.expressions(operands, depth))
            }
            (_, Shape::Slice(element)) if self.chance(40) => {
                ("append($, $)".into(), self.expressions(&[ty, element], depth))
            }
            _ => return self.form(ty, depth),
        };
        Some(Node::expr(ty, template, operands))
    }

    pub fn expressions(&mut self, types: &[Type], depth: u32) -> Vec<Node> {
        types.iter().map(|&ty| self.expression(ty, depth)).collect()
    }

    fn form(&mut self, ty: Type, depth: u32) -> Option<Node> {
        let in_methods = if self.body.script.is_some() { METHOD_FORMS } else { &[] };
        let forms: Vec<_> = FORMS.iter().chain(in_methods).filter(|form| form.0 == ty).collect();
        let (_, template, operands) = self.rng.choice(forms)?;
        Some(Node::expr(ty, *template, self.expressions(operands, depth)))
    }

    /// A call's result, or a part of it.
    fn result_of_call(&mut self, ty: Type, depth: u32) -> Option<Node> {
        let sources: Vec<_> =
            (0..self.types.0.len()).map(|of| self.types.reaches(of, ty)).collect();
        let callee = self.callable(|callee| callee.result.is_some_and(|result| sources[result]))?;
        let call = self.call(&callee, depth);
        if callee.kind == Kind::Coroutine {
            return Some(Node::expr(ty, "($)", [call]));
        }
        Some(self.descend(call, callee.result?, ty, depth))
    }

    /// A literal, or the nearest thing to one that the type has.
    pub fn fresh(&mut self, ty: Type, depth: u32) -> Node {
        let Info { name, shape, mut fields } = self.types[ty].clone();
        match (ty, shape) {
            (BOOL, _) => Node::literal(ty, self.rng.bool().to_string()),
            (INT, _) => self.int_constant(2).0,
            (FLOAT, _) if self.chance(self.plainness / 5) => Node::expr(ty, "math.Sqrt(-1.0)", []),
            (FLOAT, _) => self.float_constant(2).0,
            (STRING, _) => {
                Node::literal(ty, format!("{:?}", self.pick(&["", "a", "ab", "b", "é", "10"])))
            }
            (MODE, _) => Node::literal(ty, format!("Mode.{}", self.pick(&MODE_MEMBERS))),
            (NODE, _) if self.chance(60) => Node::expr(ty, "node", []),
            (NODE, _) => {
                let script = self.rng.usize(..self.scripts.len());
                Node::expr(ty, format!("node.Find(\"/S{script}\")"), [])
            }
            (SPRITE, _) => Node::expr(ty, "node.Get<SpriteRenderer>()", []),
            (COROUTINE, _) => Node::expr(ty, "job", []),
            (CONNECTION, _) => Node::expr(ty, "link", []),
            (_, Shape::Reference | Shape::Scalar) => {
                let script = self.scripts.iter().position(|&script| script == ty);
                Node::expr(
                    ty,
                    format!("peer{}", script.expect("only script references are left")),
                    [],
                )
            }
            (_, Shape::Slice(element)) => {
                let count = if self.risky() { 1 } else { SAFE_LENGTH + self.rng.usize(..2) };
                let elements = self.expressions(&vec![element; count], depth.saturating_sub(1));
                Node::expr(ty, format!("{name}{{{}}}", holes(count)), elements)
            }
            (_, Shape::Vector | Shape::Struct) => {
                let mut template = holes(fields.len());
                if self.chance(30) {
                    fields.retain(|field| !self.types.zero_is_safe(field.1) || self.rng.bool());
                    self.rng.shuffle(&mut fields);
                    let keyed: Vec<_> =
                        fields.iter().map(|(name, _)| format!("{name}: $")).collect();
                    template = keyed.join(", ");
                }
                let parts: Vec<_> =
                    fields.iter().map(|field| self.expression(field.1, depth)).collect();
                Node::expr(ty, format!("{name}{{{template}}}"), parts)
            }
        }
    }
}
