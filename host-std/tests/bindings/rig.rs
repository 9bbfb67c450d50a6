use aego::compiler::{BuildOptions, Built, Manifest, Workspace};
use aego::vm::bind::Bindings;
use aego::vm::bundle::Bundle;
use aego::vm::{Capacities, Code, Fail, Instance, NodeRef, Settings, Vm};

use crate::game::{Game, bindings};

pub fn build(manifest: &Manifest, body: &str) -> Built {
    let imports = ["host", "net"].iter().filter(|name| body.contains(&format!("{name}.")));
    let imports: String = imports.map(|name| format!("import \"test/{name}\";")).collect();
    let mut workspace = Workspace::new(manifest).unwrap();
    workspace.set_lone_file(true);
    workspace.set_file("demo.aes", format!("package demo; {imports}{body}").as_bytes());
    workspace.build(BuildOptions::default())
}

pub fn manifest() -> Manifest {
    Manifest::of(&bindings).unwrap()
}

/// The codes that compiling reports.
pub fn errors(body: &str) -> Vec<u16> {
    let diagnostics = build(&manifest(), body).checked.diagnostics;
    diagnostics.iter().filter(|each| each.is_error()).map(|each| each.code.0).collect()
}

pub fn load(body: &str, bindings: Bindings<'_, Game>) -> Result<Vm<'static, Game>, Fail> {
    let built = build(&manifest(), body);
    let messages = Vec::from_iter(built.checked.diagnostics.iter().map(|each| each.render(false)));
    let bytes = built.bundle.unwrap_or_else(|| panic!("{}", messages.concat())).leak();
    let (bundle, capacities) = (Bundle::parse(bytes)?, Capacities::DESKTOP);
    let block = vec![0; capacities.block_size(&bundle) as usize].leak();
    Vm::new(block, bundle, &capacities, bindings)
}

pub struct Rig {
    pub vm: Vm<'static, Game>,
    pub game: Game,
}

impl Rig {
    /// The scripts of `body` on the nodes 1, 2 and so on. The heap is collected at every allocation, so
    /// a string that a binding wrongly kept would be gone.
    pub fn new(body: &str) -> Self {
        let mut vm = load(body, &bindings).unwrap();
        vm.configure(Settings { min_garbage: 0, ..Settings::default() });
        for (node, script) in (1..).map(NodeRef).zip(vm.scripts()) {
            vm.attach(node, script).unwrap();
        }
        Self { vm, game: Game::default() }
    }

    /// One script whose `Ready` is `statements`.
    pub fn ready(statements: &str) -> Self {
        Self::new(&format!("script Main {{ func Ready() {{\n{statements}\n}} }}"))
    }

    pub fn on(&self, node: u64) -> Instance {
        self.vm.instances_on(NodeRef(node)).next().unwrap()
    }

    /// Runs a frame, and takes what was said since the last time, with `|` between lines.
    pub fn frame(&mut self) -> String {
        self.vm.step(&mut self.game, 0.25);
        self.said()
    }

    /// A fault that the test did not take first fails it.
    pub fn said(&mut self) -> String {
        assert_eq!(self.game.faults, []);
        std::mem::take(&mut self.game.log).join("|")
    }

    /// Runs a frame, and takes its one fault.
    pub fn faulting_frame(&mut self) -> (Code, String) {
        self.vm.step(&mut self.game, 0.25);
        assert_eq!(self.game.faults.len(), 1, "{:#?}", self.game.faults);
        let fault = self.game.faults.remove(0);
        (fault.code, fault.message)
    }
}
