//! Whole programs: their types, functions and scripts.

use fastrand::Rng;

use crate::crowds::POKE;
use crate::scope::{Body, Callable, Generator, Kind, Variable};
use crate::tree::{Node, PROLOGUE, holes};
use crate::types::*;

/// How many frames a program is meant to run.
pub const FRAMES: u32 = 4;

const IMPORTS: &str = "package generated\n
import (\n\"aego/log\"\n\"aego/math\"\n\"aego/rand\"\n\"aego/time\"\n)\n";

/// Keeps strings that feed on themselves from doubling.
const CLIP: &str =
    "func clip(s string) string {\nif len(s) > 24 {\nreturn string(len(s))\n}\nreturn s\n}";

#[derive(Clone, Debug)]
pub struct Program {
    pub(crate) root: Node,
}

impl Program {
    /// The same seed always gives the same program.
    pub fn generate(seed: u64) -> Program {
        let mut rng = Rng::with_seed(seed);
        let generator = Generator {
            risk: rng.choice([0, 0, 0, 5, 20, 60]).unwrap_or_default(),
            wildness: rng.choice([0, 10, 30]).unwrap_or_default(),
            plainness: rng.choice([0, 20, 70]).unwrap_or_default(),
            rng,
            types: Types::new(),
            favoured: vec![INT; 3],
            scripts: Vec::new(),
            callables: Vec::new(),
            body: Body::default(),
            names: 0,
        };
        Program { root: generator.program() }
    }

    /// A lone file, to be run for [`FRAMES`] frames.
    pub fn source(&self) -> String {
        self.text(false)
    }

    /// The same program, line for line, with nothing left for the checker to fold.
    pub fn source_without_constants(&self) -> String {
        self.text(true)
    }

    fn text(&self, opaque: bool) -> String {
        let mut flat = format!("// args: --frames {FRAMES}\n{IMPORTS}");
        self.root.render(opaque, &mut flat);
        let mut text = String::new();
        let mut level = 0;
        for line in flat.lines().filter(|line| !line.is_empty()) {
            let outdented = line.starts_with(['}', ')']) || line.ends_with(':');
            text.extend(std::iter::repeat_n("    ", level - usize::from(outdented)));
            text.extend([line, "\n"]);
            level = level + line.matches(['{', '(']).count() - line.matches(['}', ')']).count();
        }
        text
    }
}

impl Generator {
    fn program(mut self) -> Node {
        let mut top = vec![Node::other(format!("enum Mode {{ {} }}", MODE_MEMBERS.join("; ")), [])];
        top.extend([CLIP, POKE].map(|function| Node::other(function, [])));
        self.choose_types(&mut top);
        for _ in 0..self.rng.usize(1..5) {
            let kind =
                self.pick(&[Kind::Function, Kind::Function, Kind::Function, Kind::Recursive]);
            top.push(self.callee(kind, None));
        }
        let members = self.members();
        for (script, members) in members.into_iter().enumerate() {
            top.push(Node::other(format!("script S{script} {{\n$}}"), [Node::lines(members)]));
        }
        // Each printer calls only those of earlier types, so one backward pass finds all that are used.
        let mut text = String::new();
        top.iter().for_each(|declaration| declaration.render(false, &mut text));
        for ty in (0..self.types.0.len()).rev() {
            if let Some(printer) =
                self.types.printer(ty).filter(|_| text.contains(&format!("show{ty}(")))
            {
                text += &printer;
                top.push(Node::other(printer, []));
            }
        }
        Node::lines(top)
    }

    /// Each program favours a few types, so that their operations meet.
    fn choose_types(&mut self, top: &mut Vec<Node>) {
        for _ in 0..self.rng.usize(1..6) {
            let rare = self.rng.usize(..=TRANSFORM3D);
            let ty = self.pick(&[BOOL, FLOAT, FLOAT, STRING, STRING, VEC2, rare, rare, rare]);
            self.favoured.push(ty);
        }
        for _ in 0..self.rng.usize(..5) {
            let ty = if self.chance(55) {
                let element = self.small_type();
                self.types.add(
                    &format!("[]{}", self.types[element].name),
                    Shape::Slice(element),
                    Vec::new(),
                )
            } else {
                let fields: Vec<_> = (0..self.rng.usize(1..5))
                    .map(|n| (format!("M{n}"), self.small_type()))
                    .collect();
                let name = self.name("T");
                top.push(Node::other(
                    format!("type {name} struct {{ {} }}", self.typed(&fields, "; ")),
                    [],
                ));
                self.types.add(&name, Shape::Struct, fields)
            };
            self.favoured.push(ty);
        }
    }

    fn small_type(&mut self) -> Type {
        Some(self.any_type()).filter(|&ty| self.types.size(ty) <= 6).unwrap_or(INT)
    }

    fn typed(&self, names: &[(String, Type)], separator: &str) -> String {
        let typed = names.iter().map(|(name, ty)| format!("{name} {}", self.types[*ty].name));
        typed.collect::<Vec<_>>().join(separator)
    }

    fn some_types(&mut self, most: usize) -> Vec<Type> {
        (0..self.rng.usize(..=most)).map(|_| self.any_type()).collect()
    }

    /// The members of every script.
    fn members(&mut self) -> Vec<Vec<Node>> {
        let count = self.pick(&[1, 1, 2, 2, 3]);
        for script in 0..count {
            let types = [vec![INT], self.some_types(4)].concat();
            let fields = types.into_iter().map(|ty| (self.name("f"), ty)).collect();
            let ty = self.types.add(&format!("ScriptRef<S{script}>"), Shape::Reference, fields);
            self.scripts.push(ty);
        }
        let any_script = self.pick(&self.scripts.clone());
        let reference =
            self.pick(&[INT, INT, NODE, SPRITE, COROUTINE, CONNECTION, any_script, any_script]);
        self.favoured.push(reference);

        let mut members = vec![Vec::new(); count];
        for _ in 0..self.rng.usize(1..6) {
            let script = self.rng.usize(..count);
            match self.pick(&[Kind::Function, Kind::Function, Kind::Coroutine, Kind::Signal]) {
                Kind::Signal => self.signal(script, &mut members),
                kind => members[script].push(self.callee(kind, Some(script))),
            }
        }
        for (script, members) in members.iter_mut().enumerate() {
            for Variable { name, ty, .. } in self.fields(script) {
                members.push(Node::other(format!("var {name} {}", self.types[ty].name), []));
            }
            members.extend([self.ready(script), self.update(script)]);
        }
        members
    }

    fn fields(&self, script: usize) -> Vec<Variable> {
        let peers = self.scripts.iter().enumerate();
        let peers = peers.map(|(n, &ty)| Variable { name: format!("peer{n}"), ty, frozen: true });
        let handles = [("job".into(), COROUTINE), ("link".into(), CONNECTION)];
        let data = handles.into_iter().chain(self.types[self.scripts[script]].fields.clone());
        peers.chain(data.map(|(name, ty)| Variable { name, ty, frozen: false })).collect()
    }

    fn enter(&mut self, script: Option<usize>) {
        let variables = script.map(|script| self.fields(script)).unwrap_or_default();
        self.body = Body { script, variables, passes: 1, work: 1, ..Body::default() };
    }

    fn callee(&mut self, kind: Kind, script: Option<usize>) -> Node {
        let fuel = (kind == Kind::Recursive).then_some(INT);
        let params = fuel.into_iter().chain(self.some_types(3)).collect();
        let result = (kind != Kind::Coroutine && self.chance(80)).then(|| self.any_type());
        self.function(kind, script, params, result)
    }

    fn function(
        &mut self,
        kind: Kind,
        script: Option<usize>,
        params: Vec<Type>,
        result: Option<Type>,
    ) -> Node {
        self.enter(script);
        self.body.result = result;
        self.body.is_coroutine = kind == Kind::Coroutine;
        let name = self.name("call");
        let recursive = kind == Kind::Recursive;
        let named = params
            .iter()
            .enumerate()
            .map(|(n, &ty)| (self.declare("p", ty, recursive && n == 0), ty));
        let named: Vec<_> = named.collect();
        let mut lines = Vec::new();
        if recursive {
            let args = self.expressions(&params[1..], 1);
            let rest =
                if args.is_empty() { String::new() } else { format!(", {}", holes(args.len())) };
            let (fuel, keyword) = (&named[0].0, if result.is_some() { "return " } else { "" });
            lines.push(Node::other(
                format!("if {fuel} > 0 {{\n{keyword}{name}({fuel} - 1{rest})\n}}"),
                args,
            ));
        }
        // Many are small enough to inline.
        let (most, depth) = if self.body.is_coroutine {
            (7, 2)
        } else {
            self.pick(&[(0, 0), (2, 0), (3, 1), (7, 2)])
        };
        lines.extend(self.statements(most, depth));
        lines.extend(result.map(|ty| Node::other("return $", [self.expression(ty, 2)])));

        let ending = match result {
            Some(ty) => format!("{} ", self.types[ty].name),
            None => if self.body.is_coroutine { "coroutine " } else { "" }.into(),
        };
        let header = format!("{name}({}) {ending}", self.typed(&named, ", "));
        let work = self.body.work * if recursive { 3 } else { 1 };
        let result = if self.body.is_coroutine { Some(COROUTINE) } else { result };
        self.callables.push(Callable {
            name,
            kind,
            script,
            params,
            result,
            work,
            handlers: Vec::new(),
        });
        declaration(&header, lines)
    }

    fn signal(&mut self, script: usize, members: &mut [Vec<Node>]) {
        let params = self.some_types(3);
        let (mut handlers, mut work) = (Vec::new(), 1);
        for _ in 0..self.rng.usize(1..3) {
            let owner = self.rng.usize(..members.len());
            members[owner].push(self.function(Kind::Function, Some(owner), params.clone(), None));
            handlers.extend(self.callables.last().map(|handler| (owner, handler.name.clone())));
            work += self.body.work;
        }
        let name = self.name("Signal");
        let named: Vec<_> = params.iter().map(|&ty| (self.name("p"), ty)).collect();
        members[script]
            .push(Node::other(format!("signal {name}({})", self.typed(&named, ", ")), []));
        let script = Some(script);
        self.callables.push(Callable {
            name,
            kind: Kind::Signal,
            script,
            params,
            result: None,
            work,
            handlers,
        });
    }

    /// Makes every field safe to use. It reads no field, since other scripts are not ready yet.
    fn ready(&mut self, script: usize) -> Node {
        self.enter(None);
        let peer = |n| format!("peer{n} = node.Find(\"/S{n}\").GetScript<S{n}>()");
        let mut lines: Vec<_> = (0..self.scripts.len()).map(|n| Node::other(peer(n), [])).collect();
        for (name, ty) in self.types[self.scripts[script]].fields.clone() {
            lines.push(Node::other(format!("{name} = $"), [self.fresh(ty, 0)]));
        }
        self.body.script = Some(script);
        for signal in self.callables.clone() {
            for handler in signal.handlers.iter().filter(|(owner, _)| *owner == script) {
                lines.push(Node::other(format!("link = {}", self.connect(&signal, handler)), []));
            }
        }
        declaration("Ready() ", lines)
    }

    /// Prints the fields, and uses each of the script's callables at least once.
    fn update(&mut self, script: usize) -> Node {
        self.enter(Some(script));
        let fields = self.fields(script).split_off(self.scripts.len());
        let mut lines: Vec<_> = fields.iter().map(|field| self.print(field)).collect();
        for callee in self.callables.clone() {
            if callee.script.unwrap_or(0) == script {
                self.body.work = 0;
                let call = self.call(&callee, 1);
                let Some(ty) = callee.result else {
                    lines.push(call);
                    continue;
                };
                let name = self.declare("v", ty, false);
                lines.push(Node::other(format!("{name} := $"), [call]));
                lines.push(self.print(&Variable { name, ty, frozen: false }));
            }
        }
        self.body.work = 0;
        lines.extend(self.statements(7, 3));
        declaration("Update(dt float) ", lines)
    }
}

fn declaration(header: &str, lines: Vec<Node>) -> Node {
    Node::other(format!("func {header}{{{PROLOGUE}\n$}}"), [Node::lines(lines)])
}
