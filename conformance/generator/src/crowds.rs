//! Statements that crowd a few operations onto a few values, where the other statements seldom make them meet.

use crate::scope::Generator;
use crate::tree::{Node, holes};
use crate::types::{FLOAT, INT};

/// Stores in mid-expression, and is small enough to inline.
pub const POKE: &str = "func poke(s []int, i int, value int) int {\ns[i] = value\nreturn value\n}";

/// The names that one crowd of loads and stores works on.
struct Cells {
    /// They often share a store.
    slices: [String; 2],
    /// Variables that stay in range, the innermost loop's counter last.
    indices: Vec<String>,
    /// Two ways to name a field, and another instance's.
    fields: Vec<String>,
    sum: String,
}

impl Generator {
    /// Bounds written with branches, for every order of the value and its bounds, ties included.
    pub fn ties(&mut self) -> Node {
        let ty = self.pick(&[INT, INT, INT, FLOAT]);
        let [all, k, x, low, high] = ["t"; 5].map(|stem| self.name(stem));
        let value = |digit: String| match ty {
            INT => format!("{digit} % 3"),
            // Zero, and minus zero, and one.
            _ => format!("float({digit} % 3 / 2) * float(1 - {digit} % 3 % 2 * 2)"),
        };
        let [first, second, third] = [k.clone(), format!("{k} / 3"), format!("{k} / 9")].map(value);
        let mut arm = |bound: &str, usual: [&str; 2]| {
            let op = self.pick(&[usual, usual, ["<", ">"], ["<=", ">="]].concat());
            let mirrored = op.replace('<', "#").replace('>', "<").replace('#', ">");
            let test = self.pick(&[format!("{x} {op} {bound}"), format!("{bound} {mirrored} {x}")]);
            format!("if {test} {{\n{x} = {bound}\n}}")
        };
        let mut arms = [arm(&low, ["<", "<="]), arm(&high, [">", ">="])];
        if self.chance(30) {
            arms.reverse();
        }
        let bounds = arms.join(self.pick(&[" else ", " else ", "\n"]));
        self.spend(27);
        let text = format!(
            "{all} := \"\"\nfor {k} := 0; {k} < 27; {k}++ {{\n\
             {x} := {first}\n{low} := {second}\n{high} := {third}\n{bounds}\n{all} += string({x})\n}}\n\
             log.Info({all})"
        );
        Node::other(text, [])
    }

    /// The library's bounds on constants that often tie, which the optimiser works out itself.
    pub fn constant_ties(&mut self) -> Node {
        const INTS: [&str; 3] = ["0", "1", "2"];
        const FLOATS: [&str; 4] = ["0.0", "(-0.0)", "1.0", "math.Sqrt(-1.0)"];
        let calls = [(); 4].map(|()| {
            let (name, count) = self.pick(&[("Clamp", 3), ("Clamp", 3), ("Min", 2), ("Max", 2)]);
            let (suffix, ty, values) = self.pick(&[("Int", INT, &INTS[..]), ("", FLOAT, &FLOATS)]);
            let args = Vec::from_iter((0..count).map(|_| Node::literal(ty, self.pick(values))));
            Node::expr(ty, format!("math.{name}{suffix}({})", holes(count)), args)
        });
        Node::other("log.Info(string($) + string($) + string($) + string($))", calls)
    }

    /// Loads and stores of four elements and a few fields, through names that may or may not alias.
    pub fn stir(&mut self) -> Node {
        let [s, t, i, j, sum] = ["t"; 5].map(|stem| self.name(stem));
        let other = self.pick(&[
            s.clone(),
            s.clone(),
            format!("append({s}, 5)"),
            "[]int{4, 3, 2, 1}".into(),
        ]);
        let mut fields = Vec::new();
        if let Some(here) = self.body.script {
            let there = self.rng.usize(..self.scripts.len());
            let first_field = |script: usize| &self.types[self.scripts[script]].fields[0].0;
            let through = |script| format!("peer{script}.{}", first_field(script));
            fields = vec![first_field(here).clone(), through(here), through(there)];
        }
        let text = format!(
            "{s} := []int{{$, 2, 3, $}}\n{t} := {other}\n{i} := math.AbsInt($ % 4)\n{j} := {}\n{sum} := 0\n$\
             log.Info(string({sum}) + \" \" + string({s}[0] + 7 * {s}[1] + 49 * {s}[2] + 343 * {s}[3]))",
            self.rng.usize(..4)
        );
        let mut parts = self.expressions(&[INT; 3], 1);
        let mut cells = Cells { slices: [s, t], indices: vec![i, j], fields, sum };
        parts.push(self.stirs(&mut cells, 2));
        Node::other(text, parts)
    }

    fn index_of(&mut self, cells: &Cells) -> String {
        match cells.indices.last().filter(|_| self.chance(65)) {
            Some(innermost) => innermost.clone(),
            None if self.chance(60) => self.pick(&cells.indices),
            None => self.rng.usize(..4).to_string(),
        }
    }

    fn cell(&mut self, cells: &Cells) -> String {
        if !cells.fields.is_empty() && self.chance(20) {
            return self.pick(&cells.fields);
        }
        format!("{}[{}]", cells.slices[usize::from(self.chance(25))], self.index_of(cells))
    }

    fn stirred_value(&mut self, cells: &Cells) -> String {
        let small = self.rng.u32(5..40);
        match self.rng.u32(..6) {
            0 => format!("{} + {small}", self.cell(cells)),
            1 => format!("{} + {small}", cells.sum),
            2 | 3 => {
                format!("poke({}, {}, {small})", self.pick(&cells.slices), self.index_of(cells))
            }
            _ => small.to_string(),
        }
    }

    fn stirred_test(&mut self, cells: &Cells) -> String {
        let op = self.pick(&["<", "!=", "!=", ">"]);
        format!("{} {op} {}", self.cell(cells), self.stirred_value(cells))
    }

    fn stirs(&mut self, cells: &mut Cells, depth: u32) -> Node {
        let count = self.rng.usize(2..5);
        Node::lines((0..count).map(|_| self.one_stir(cells, depth)).collect())
    }

    fn one_stir(&mut self, cells: &mut Cells, depth: u32) -> Node {
        self.spend(1);
        let (sum, cell) = (cells.sum.clone(), self.cell(cells));
        let text = match self.rng.u32(..if depth > 0 && self.can_afford(20) { 17 } else { 11 }) {
            0..4 => format!("{sum} = {sum} * 31 + {cell}"),
            4..8 => format!("{cell} = {}", self.stirred_value(cells)),
            8 => format!("{0} = ({0} + 1) % 4", self.pick(&cells.indices[..2])),
            9 | 10 => {
                // Only the fault that may come between them shows the first store.
                let target = self.rng.choice(&cells.fields).unwrap_or(&cell).clone();
                let past = if (0..15).any(|_| self.risky()) { " + 4" } else { "" };
                let (slice, index) = (self.pick(&cells.slices), self.index_of(cells));
                let first = self.rng.u32(50..90);
                format!("{target} = {first}\n{sum} += {slice}[{index}{past}]\n{target} = {sum}")
            }
            11 | 12 => {
                let test = self.stirred_test(cells);
                let arms = [(); 2].map(|()| self.stirs(cells, depth - 1));
                return Node::other(format!("if {test} {{\n$}} else {{\n$}}"), arms);
            }
            _ => {
                let k = self.name("t");
                cells.indices.push(k.clone());
                let mut tests = [format!("{k} < 3"), self.stirred_test(cells)];
                self.rng.shuffle(&mut tests);
                self.body.passes *= 3;
                let body = self.stirs(cells, depth - 1);
                self.body.passes /= 3;
                cells.indices.pop();
                let test = tests.join(" && ");
                return Node::other(format!("for {k} := 0; {test}; {k}++ {{\n$}}"), [body]);
            }
        };
        Node::other(text, [])
    }
}
