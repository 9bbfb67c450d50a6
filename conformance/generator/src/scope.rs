//! The generator's state: what is in scope, and how much work the code being written may still do.

use fastrand::Rng;

use crate::tree::{Node, holes};
use crate::types::{INT, Shape, Type, Types};

/// Every slice starts at least this long and none can shrink, so smaller indices never fault.
pub const SAFE_LENGTH: usize = 3;

/// Statements that one function may run, its callees included.
const WORK: usize = 400;

#[derive(Clone)]
pub struct Variable {
    pub name: String,
    pub ty: Type,
    /// Loop counters and the like, on which termination rests.
    pub frozen: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Function,
    /// Its first parameter is how deep it recurses.
    Recursive,
    Coroutine,
    Signal,
}

/// Code calls only what was declared before it, so nothing recurses by accident.
#[derive(Clone)]
pub struct Callable {
    pub name: String,
    pub kind: Kind,
    pub script: Option<usize>,
    pub params: Vec<Type>,
    pub result: Option<Type>,
    pub work: usize,
    /// For a signal: the script and name of each method that may handle it.
    pub handlers: Vec<(usize, String)>,
}

/// The function being written.
#[derive(Default)]
pub struct Body {
    pub script: Option<usize>,
    pub variables: Vec<Variable>,
    pub result: Option<Type>,
    pub is_coroutine: bool,
    pub in_loop: bool,
    /// How often the current statement runs in one call.
    pub passes: usize,
    pub work: usize,
    pub echoes: Vec<Echo>,
}

/// An expression to write again later, since an optimiser's mistakes are mostly about repeats.
#[derive(Clone)]
pub struct Echo {
    node: Node,
    writable: bool,
    /// It is valid while this variable, the newest at its making, is in scope.
    newest: String,
}

pub struct Generator {
    pub rng: Rng,
    pub types: Types,
    /// The types that declarations draw from. Repeats make a type likelier.
    pub favoured: Vec<Type>,
    /// Each script's `ScriptRef` type.
    pub scripts: Vec<Type>,
    pub callables: Vec<Callable>,
    /// In a thousand operations that could fault, how many are left unguarded.
    pub risk: u32,
    /// In a hundred literals, how many are extreme.
    pub wildness: u32,
    /// In a hundred literals, how many are zero or next to it. They make ties, NaNs and negative zeros.
    pub plainness: u32,
    pub body: Body,
    pub names: usize,
}

impl Generator {
    pub fn chance(&mut self, percent: u32) -> bool {
        self.rng.u32(..100) < percent
    }

    pub fn risky(&mut self) -> bool {
        self.rng.u32(..1000) < self.risk
    }

    pub fn pick<T: Clone>(&mut self, from: &[T]) -> T {
        from[self.rng.usize(..from.len())].clone()
    }

    pub fn any_type(&mut self) -> Type {
        self.favoured[self.rng.usize(..self.favoured.len())]
    }

    pub fn name(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}{}", self.names)
    }

    pub fn declare(&mut self, stem: &str, ty: Type, frozen: bool) -> String {
        let name = self.name(stem);
        self.body.variables.push(Variable { name: name.clone(), ty, frozen });
        name
    }

    pub fn can_afford(&self, work: usize) -> bool {
        self.body.work + self.body.passes * work <= WORK
    }

    pub fn spend(&mut self, work: usize) {
        self.body.work += self.body.passes * work;
    }

    /// Prefers recent variables, so that values flow from one statement into the next.
    pub fn variable(&mut self, fits: impl Fn(&Types, &Variable) -> bool) -> Option<Variable> {
        let found: Vec<_> = self.body.variables.iter().filter(|v| fits(&self.types, v)).collect();
        let mut draw = || self.rng.usize(..found.len().max(1));
        found.get(draw().max(draw())).copied().cloned()
    }

    /// A variable, or a path of fields and indices into one.
    pub fn place(&mut self, want: Type, writable: bool, depth: u32) -> Option<Node> {
        if let Some(place) = self.echo(want, true) {
            return Some(place);
        }
        let (direct, work) = (self.chance(50), self.body.work);
        let usable = |v: &Variable| !(writable && v.frozen && v.ty == want);
        let root = self.variable(|_, v| direct && usable(v) && v.ty == want);
        let root = root.or_else(|| self.variable(|t, v| usable(v) && t.reaches(v.ty, want)))?;
        let writable = !root.frozen || root.ty != want;
        let place = self.descend(Node::expr(root.ty, root.name, []), root.ty, want, depth);
        self.remember(&place, writable, work);
        Some(place)
    }

    /// Keeps `node` unless it calls something, that is unless work was spent since `work`.
    pub fn remember(&mut self, node: &Node, writable: bool, work: usize) {
        let worthwhile = work == self.body.work && !node.children.is_empty();
        if let Some(newest) = self.body.variables.last().filter(|_| worthwhile) {
            self.body.echoes.push(Echo {
                node: node.clone(),
                writable,
                newest: newest.name.clone(),
            });
        }
    }

    /// Sometimes, one of the last few expressions of this type.
    pub fn echo(&mut self, ty: Type, writable: bool) -> Option<Node> {
        let skip = Some(self.rng.usize(..10)).filter(|&skip| skip < 3)?;
        let in_scope = |echo: &&Echo| self.body.variables.iter().any(|v| v.name == echo.newest);
        let fits = |echo: &&Echo| echo.node.ty() == Some(ty) && (echo.writable || !writable);
        self.body
            .echoes
            .iter()
            .rev()
            .filter(fits)
            .filter(in_scope)
            .nth(skip)
            .map(|echo| echo.node.clone())
    }

    pub fn descend(&mut self, from: Node, ty: Type, want: Type, depth: u32) -> Node {
        if ty == want {
            return from;
        }
        let (step, next) = if let Shape::Slice(element) = self.types[ty].shape {
            (Node::expr(element, "$[$]", [from, self.index(depth)]), element)
        } else {
            let mut fields = self.types[ty].fields.clone();
            fields.retain(|&(_, field)| self.types.reaches(field, want));
            let (name, field) = self.pick(&fields);
            (Node::expr(field, format!("$.{name}"), [from]), field)
        };
        self.descend(step, next, want, depth)
    }

    fn index(&mut self, depth: u32) -> Node {
        let counter = self.variable(|_, v| v.name.starts_with('i')).filter(|_| self.chance(60));
        if self.risky() {
            self.varying(INT, depth.min(1))
        } else if let Some(counter) = counter {
            Node::expr(INT, counter.name, [])
        } else if depth > 0 && self.chance(25) {
            Node::expr(
                INT,
                format!("math.AbsInt($ % {SAFE_LENGTH})"),
                [self.expression(INT, depth - 1)],
            )
        } else {
            Node::literal(INT, self.rng.usize(..SAFE_LENGTH).to_string())
        }
    }

    /// One that the current function may use and has work left for.
    pub fn callable(&mut self, fits: impl Fn(&Callable) -> bool) -> Option<Callable> {
        let here = self.body.script;
        let visible = |c: &Callable| match c.kind {
            Kind::Coroutine | Kind::Signal => c.script == here,
            Kind::Function | Kind::Recursive => c.script.is_none() || here.is_some(),
        };
        let found = self.callables.iter().filter(|c| visible(c) && fits(c));
        let found: Vec<_> = found.filter(|c| self.can_afford(c.work)).collect();
        self.rng.choice(found).cloned()
    }

    /// How the current function names a member of `script`: bare, or through a `ScriptRef`.
    pub fn member(&mut self, script: usize, name: &str) -> String {
        if self.body.script == Some(script) && self.chance(70) {
            name.into()
        } else {
            format!("peer{script}.{name}")
        }
    }

    pub fn call(&mut self, callee: &Callable, depth: u32) -> Node {
        self.spend(callee.work);
        let mut args: Vec<_> = callee.params.iter().map(|&ty| self.expression(ty, depth)).collect();
        let name = &callee.name;
        let head = match (callee.kind, callee.script) {
            (Kind::Coroutine, _) => format!("start {name}"),
            (Kind::Signal, _) => format!("{name}.Emit"),
            (_, Some(script)) => self.member(script, name),
            (_, None) => name.clone(),
        };
        if callee.kind == Kind::Recursive {
            let near_the_limit = callee.work < 40 && (0..5).any(|_| self.risky());
            let levels = if near_the_limit { self.rng.u32(248..257) } else { self.rng.u32(..3) };
            args[0] = Node::literal(INT, levels.to_string());
        }
        let template = format!("{head}({})", holes(args.len()));
        match callee.result {
            Some(ty) => Node::expr(ty, template, args),
            None => Node::other(template, args),
        }
    }
}
