//! Statements and blocks.

use crate::constants::int_literal;
use crate::scope::{Callable, Generator, Kind, SAFE_LENGTH, Variable};
use crate::tree::{Node, holes};
use crate::types::*;

impl Generator {
    /// Up to `most` statements, then `print`s of some of their variables, all in the current scope.
    pub fn statements(&mut self, most: usize, depth: u32) -> Vec<Node> {
        let outer = self.body.variables.len();
        let mut lines = Vec::new();
        for _ in 0..self.rng.usize(most.div_ceil(3)..=most) {
            self.spend(1);
            lines.extend((0..4).find_map(|_| self.statement(depth)));
        }
        let mut shown = self.body.variables[outer..].to_vec();
        shown.retain(|_| self.chance(70));
        lines.extend(shown.iter().map(|variable| self.print(variable)));
        lines
    }

    fn block(&mut self, depth: u32) -> Node {
        let outer = self.body.variables.len();
        let lines = self.statements(4, depth - 1);
        self.body.variables.truncate(outer);
        Node::lines(lines)
    }

    pub fn print(&mut self, Variable { name, ty, .. }: &Variable) -> Node {
        self.spend(self.types.size(*ty));
        Node::other(format!("log.Info(\"{name} \" + {})", self.types.show(*ty, name)), [])
    }

    /// Most values are overwritten or absorbed before anything prints them; this one is not.
    fn print_value(&mut self) -> Node {
        let ty = self.pick(&[BOOL, BOOL, INT, FLOAT]);
        Node::other("log.Info(string($))", [self.expression(ty, 2)])
    }

    fn operand(&mut self, ty: Type) -> Node {
        let depth = self.pick(&[0, 1, 1, 2, 2, 3]);
        self.expression(ty, depth)
    }

    fn statement(&mut self, depth: u32) -> Option<Node> {
        if self.body.is_coroutine && self.chance(20) {
            return Some(self.pause());
        }
        if self.can_afford(30) && self.chance(7) {
            let crowds = [Self::stir, Self::stir, Self::stir, Self::ties, Self::constant_ties];
            return Some(self.pick(&crowds)(self));
        }
        match self.rng.u32(..if depth == 0 { 72 } else { 100 }) {
            0..15 => Some(self.local()),
            15..33 => self.assignment(),
            33..36 => self.overwrite(),
            36..39 => self.guarded(),
            39..42 => self.limit(),
            42..46 => self.growth(),
            46..50 => Some(self.print_value()),
            50..52 => self.variable(|_, _| true).map(|variable| self.print(&variable)),
            52..62 => {
                self.callable(|_| true).map(|callee| Node::other("$", [self.call(&callee, 1)]))
            }
            62..67 => self.effect(),
            67..72 => Some(self.early_exit()),
            72..83 => Some(self.branch(depth)),
            83..96 => self.can_afford(20).then(|| self.repeat(depth)),
            _ => Some(self.switch(depth)),
        }
    }

    fn local(&mut self) -> Node {
        let ty = self.any_type();
        let zeroed = self.chance(15) && self.types.zero_is_safe(ty) || self.risky();
        let value = (!zeroed).then(|| self.operand(ty));
        let name = self.declare("v", ty, false);
        match value {
            Some(value) => Node::other(format!("{name} := $"), [value]),
            None => Node::other(format!("var {name} {}", self.types[ty].name), []),
        }
    }

    fn assignment(&mut self) -> Option<Node> {
        let ty = self.any_type();
        let target = self.place(ty, true, 2)?;
        let ops: &[&str] = match (ty, self.types[ty].shape) {
            (INT, _) => &["=", "=", "+=", "+=", "-=", "*=", "/=", "%=", "++", "--"],
            (FLOAT, _) => &["=", "=", "+=", "+=", "-=", "*=", "/=", "++"],
            (STRING, _) => &["=", "+="],
            (_, Shape::Vector) => &["=", "=", "+=", "-=", "*=", "/="],
            _ => &["="],
        };
        let op = self.pick(ops);
        let value = match (op, ty) {
            ("++" | "--", _) => return Some(Node::other(format!("${op}"), [target])),
            ("/=" | "%=", INT) => self.divisor(1),
            ("*=", INT) => self.operand(INT),
            ("*=" | "/=", _) => self.operand(FLOAT),
            ("+=", STRING) => Node::expr(STRING, "clip($)", [self.operand(STRING)]),
            _ => self.operand(ty),
        };
        Some(Node::other(format!("$ {op} $"), [target, value]))
    }

    /// Two stores to one place, and between them something that may or may not see the first.
    fn overwrite(&mut self) -> Option<Node> {
        let ty = self.any_type();
        let target = self.place(ty, true, 0)?;
        let [first, second] = [0, 1].map(|depth| self.expression(ty, depth));
        let slice = self.variable(|t, v| matches!(t[v.ty].shape, Shape::Slice(_)));
        let between = match slice.filter(|_| (0..20).any(|_| self.risky())) {
            Some(slice) => Node::other(format!("_ := {}[{SAFE_LENGTH}]", slice.name), []),
            None => self.assignment()?,
        };
        Some(Node::other("$ = $\n$\n$ = $", [target.clone(), first, between, target, second]))
    }

    /// An operation that would fault but for the test before it.
    fn guarded(&mut self) -> Option<Node> {
        let n = self.variable(|_, v| v.ty == INT)?.name;
        let slice = self.variable(|t, v| matches!(t[v.ty].shape, Shape::Slice(_)));
        let (test, ty, value) = match slice.map(|slice| (self.types[slice.ty].shape, slice.name)) {
            Some((Shape::Slice(element), s)) if self.chance(60) => {
                (format!("{n} >= 0 && {n} < len({s})"), element, format!("{s}[{n}]"))
            }
            _ => (format!("{n} != 0"), INT, format!("100 {} {n}", self.pick(&["/", "%"]))),
        };
        let print = self.print(&Variable { name: "safe".into(), ty, frozen: true });
        Some(Node::other(format!("if {test} {{\nsafe := {value}\n$\n}}"), [print]))
    }

    /// A minimum, maximum or clamp written with branches, or something that only looks like one.
    fn limit(&mut self) -> Option<Node> {
        let ty = self.pick(&[INT, INT, FLOAT]);
        let x = self.variable(|_, v| v.ty == ty && !v.frozen)?.name;
        let arm = |this: &mut Self| {
            let bound = this.expression(ty, 0);
            let value = if this.chance(85) { bound.clone() } else { this.expression(ty, 0) };
            let op = this.pick(&["<", "<=", ">", ">="]);
            Node::other(format!("if {x} {op} ($) {{\n{x} = $\n}}"), [bound, value])
        };
        Some(match self.pick(&["", "$ else $", "$\n$"]) {
            "" => arm(self),
            template => Node::other(template, [arm(self), arm(self)]),
        })
    }

    fn growth(&mut self) -> Option<Node> {
        let slice = self.variable(|t, v| !v.frozen && matches!(t[v.ty].shape, Shape::Slice(_)))?;
        let (name, Shape::Slice(element)) = (slice.name, self.types[slice.ty].shape) else {
            return None;
        };
        let count = self.rng.usize(1..3);
        let values = self.expressions(&vec![element; count], 1);
        let append = Node::other(format!("{name} = append({name}, {})", holes(count)), values);
        Some(Node::other(format!("if len({name}) < 8 {{\n$}}"), [Node::lines(vec![append])]))
    }

    /// Something done to the world, a coroutine or a connection.
    fn effect(&mut self) -> Option<Node> {
        let here = self.body.script?;
        if self.risky() {
            return Some(Node::other("$.Destroy()", [self.expression(NODE, 0)]));
        }
        let (template, operands): (_, &[Type]) = match self.rng.u32(..7) {
            0 => ("$.SetPosition($)", &[NODE, VEC2]),
            1 => ("node.SetTransform2D($)", &[TRANSFORM2D]),
            2 => ("$.Stop()", &[COROUTINE]),
            3 => ("$.Disconnect()", &[CONNECTION]),
            4 => {
                let callee = self.callable(|callee| callee.kind == Kind::Coroutine)?;
                return Some(Node::other("job = $", [self.call(&callee, 1)]));
            }
            _ => {
                let signal = self.callable(|c| c.kind == Kind::Signal && c.script == Some(here))?;
                let handler = self.pick(&signal.handlers);
                let connect = self.connect(&signal, &handler);
                return Some(Node::other(format!("link.Disconnect()\nlink = {connect}"), []));
            }
        };
        Some(Node::other(template, self.expressions(operands, 1)))
    }

    pub fn connect(&mut self, signal: &Callable, (owner, handler): &(usize, String)) -> String {
        let source = self.member(signal.script.expect("signals belong to scripts"), &signal.name);
        format!("{source}.Connect({})", self.member(*owner, handler))
    }

    fn pause(&mut self) -> Node {
        match self.rng.u32(..8) {
            0 => Node::other("yield frames($ % 3)", [self.expression(INT, 1)]),
            1 => Node::other("yield wait(math.Min($, 0.03))", [self.expression(FLOAT, 1)]),
            2 => Node::other("yield fixed(1)", []),
            3 => Node::other("yield $", [self.expression(COROUTINE, 1)]),
            _ => Node::other("yield", []),
        }
    }

    fn early_exit(&mut self) -> Node {
        let jumps = self.body.in_loop && self.chance(80);
        let exit = match self.body.result {
            _ if jumps => Node::other(self.pick(&["break", "continue"]), []),
            Some(ty) => Node::other("return $", [self.operand(ty)]),
            None => Node::other("return", []),
        };
        let condition = Node::expr(BOOL, "($ && $)", self.expressions(&[BOOL, BOOL], 1));
        Node::other("if $ {\n$}", [condition, Node::lines(vec![exit])])
    }

    fn branch(&mut self, depth: u32) -> Node {
        let (condition, then) = (self.expression(BOOL, 2), self.block(depth));
        match self.rng.u32(..5) {
            0 => Node::other("if ($) {\n$} else $", [condition, then, self.branch(depth)]),
            1 | 2 => Node::other("if ($) {\n$} else {\n$}", [condition, then, self.block(depth)]),
            _ => Node::other("if ($) {\n$}", [condition, then]),
        }
    }

    /// A loop of few passes. Only counters that are safe as any slice's index are named `i…`.
    fn repeat(&mut self, depth: u32) -> Node {
        let (variables, passes, in_loop) =
            (self.body.variables.clone(), self.body.passes, self.body.in_loop);
        let slice = self.variable(|t, v| matches!(t[v.ty].shape, Shape::Slice(_)));
        let (shape, count) = (self.rng.u32(..12), self.rng.usize(..10));
        let mut operands = Vec::new();
        self.body.passes *= if shape < 2 { SAFE_LENGTH } else { 6 };
        if shape == 2 {
            operands.push(self.expression(INT, 1));
        }
        let i = self.declare(if shape < 2 { "i" } else { "k" }, INT, true);
        let header = match (shape, slice) {
            (0, _) => format!("for {i} := 0; {i} < {SAFE_LENGTH}; {i}++ {{"),
            (1, _) => format!("for {i} := {}; {i} >= 0; {i}-- {{", SAFE_LENGTH - 1),
            (2, _) => format!("for {i} := 0; {i} < ($) % 7; {i}++ {{"),
            (3..6, Some(Variable { name, ty, .. })) => {
                // Shortening the slice in mid-loop faults, which a removed bounds check would miss.
                let frozen = !(0..10).any(|_| self.risky());
                self.body
                    .variables
                    .iter_mut()
                    .filter(|v| v.name == name)
                    .for_each(|v| v.frozen |= frozen);
                if let Shape::Slice(ty) = self.types[ty].shape {
                    let element = Variable { name: format!("{name}[{i}]"), ty, frozen: false };
                    self.body.variables.extend([element.clone(), element]);
                }
                let cap =
                    if name.starts_with('f') { format!(" && {i} < 8") } else { String::new() };
                format!("for {i} := 0; {i} < len({name}){cap}; {i}++ {{")
            }
            (9 | 10, Some(slice)) => self.search(&i, slice, &mut operands),
            (11, _) => {
                operands.push(self.expression(BOOL, 1));
                format!("for {i} := 0; {i} < {count}; {i}++ {{\nif ($) {{\n{i} += 2\n}}")
            }
            (6, _) => format!("{i} := 0\nfor {{\n{i}++\nif {i} > {count} {{\nbreak\n}}"),
            (7, _) => format!("{i} := {count}\nfor {i} > 0 {{\n{i} -= 2"),
            _ => {
                let step = self.pick(&[1, 1, 2, 3, -1, -2]);
                let first = self.int_value().clamp(i64::MIN + 30, i64::MAX - 30);
                let last = first + step * count.min(6) as i64;
                let op = self.pick(&if step > 0 { ["<", "<=", "!="] } else { [">", ">=", "!="] });
                operands = [first, last, step].map(int_literal).into();
                format!("for {i} := $; {i} {op} $; {i} += $ {{")
            }
        };
        self.body.in_loop = true;
        operands.push(self.block(depth));
        (self.body.variables, self.body.passes, self.body.in_loop) = (variables, passes, in_loop);
        Node::other(header + "\n$}", operands)
    }

    /// The header of a loop that reads an element in its test, and again in its body, as a search or a sort does.
    fn search(&mut self, i: &str, slice: Variable, operands: &mut Vec<Node>) -> String {
        let Shape::Slice(ty) = self.types[slice.ty].shape else { unreachable!("it is a slice") };
        let (s, last) = (slice.name, SAFE_LENGTH - 1);
        // Between the test's read and the body's, a call may store to the element.
        let writer = self.callable(|c| c.result == Some(ty) && c.kind == Kind::Function);
        let test = if self.types.is_comparable(ty) {
            operands.push(match writer {
                Some(writer) => self.call(&writer, 0),
                None => self.expression(ty, 0),
            });
            format!("{s}[{i}] != ($) && ")
        } else {
            String::new()
        };
        let element = Variable { name: format!("{s}[{i}]"), ty, frozen: false };
        let next = Variable { name: format!("{s}[{i} + 1]"), ..element.clone() };
        self.body.variables.extend([next, element.clone(), element]);
        format!("for {i} := 0; {test}{i} < {last}; {i}++ {{")
    }

    fn switch(&mut self, depth: u32) -> Node {
        let ty = self.pick(&[INT, INT, MODE, STRING]);
        let mut tag = self.expression(ty, 1);
        let mut labels: Vec<Node> = match ty {
            MODE => MODE_MEMBERS.map(|member| Node::literal(ty, format!("Mode.{member}"))).into(),
            STRING => {
                ["", "a", "ab", "10"].map(|text| Node::literal(ty, format!("{text:?}"))).into()
            }
            _ => {
                let first = self.int_value();
                tag = Node::expr(INT, "$ % 8 + $", [self.varying(INT, 1), int_literal(first)]);
                let stride = self.pick(&[1, 1, 1, 2, 1000]);
                (-2..7).map(|n| int_literal(first.wrapping_add(n * stride))).collect()
            }
        };
        self.rng.shuffle(&mut labels);
        labels.truncate(self.rng.usize(1..=labels.len()));
        let mut clauses = Vec::new();
        for group in labels.chunks(self.rng.usize(2..4)) {
            let parts = [group, &[self.block(1)]].concat();
            clauses.push(Node::other(format!("case {}:\n$", holes(group.len())), parts));
        }
        if ty == MODE || self.chance(60) {
            clauses.push(Node::other("default:\n$", [self.block(depth)]));
        }
        self.rng.shuffle(&mut clauses);
        Node::other("switch ($) {\n$}", [tag, Node::lines(clauses)])
    }
}
