//! A bare VM on a small host of its own, without the world.

use std::sync::Arc;

use aego_compiler::manifest::Manifest;
use aego_compiler::{BuildOptions, Workspace};
use aego_vm::bind::{AssetKind, Component};
use aego_vm::bundle::Bundle;
use aego_vm::*;

handle!(pub Job = "game/jobs.Job");

#[derive(Default)]
pub struct Lamp {
    pub level: i64,
}

impl Component for Lamp {
    const NAME: &'static str = "game.Lamp";
}

pub struct Sound;

impl AssetKind for Sound {
    const NAME: &'static str = "Sound";
}

#[derive(Default)]
pub struct Engine {
    /// Logged lines, faults, warnings and the host's own handlers, in order.
    pub lines: Vec<String>,
    pub lamp: Lamp,
    pub finished: Vec<u64>,
}

impl Host for Engine {
    fn fault(&mut self, fault: &Fault<'_>) {
        self.lines.push(fault.code().to_string());
    }

    fn signal(&mut self, _: &mut Runtime<Self>, handler: u32, _: SignalArgs) {
        self.lines.push(format!("host handler {handler}"));
    }

    fn reload_warning(&mut self, warning: ReloadWarning<'_>) {
        self.lines.push(warning.to_string());
    }
}

impl LiveState for Engine {
    fn visit(&mut self, state: &mut StateVisitor<'_>) {
        state.part("lamp");
        state.value(&mut self.lamp.level);
        state.part("jobs");
        let count = state.count(self.finished.len(), 100);
        self.finished.resize(count, 0);
        self.finished.iter_mut().for_each(|job| state.value(job));
    }

    fn is_sound(&self, _: &Bundle<'_>) -> bool {
        self.lamp.level >= 0
    }
}

pub fn bindings(registry: &mut Registry<'_, Engine>) {
    registry.asset_kind::<Sound>();
    registry
        .module("aego/log")
        .func("Info", |e: &mut Engine, text: &str| e.lines.push(text.into()));
    registry
        .module("game/jobs")
        .pure("Node", |key: u64| NodeRef(key))
        .pure("Start", |key: u64| Job(key))
        .pure("Number", |job: Job| job.0)
        .pure("Sound", |key: u64| AssetRef::<Sound>::new(key))
        .pure("Curve", |key: u64| Curve(key))
        .pure("CurveNumber", |curve: Curve| curve.0)
        .vm_func("Destroy", |_: &mut Engine, vm: &mut Runtime<Engine>, node: NodeRef| {
            vm.remove_node(node)
        });
    registry.handle::<Job>().awaitable(|e: &mut Engine, job: Job| e.finished.contains(&job.0));
    registry
        .component(|e: &mut Engine, _| Some(&mut e.lamp))
        .field("Level", |lamp| &mut lamp.level);
}

/// Each text is a package's name, a colon and its declarations. Imports are added.
pub fn compile(packages: &[&str]) -> Arc<[u8]> {
    let mut workspace = Workspace::new(&Manifest::of(&bindings).unwrap()).unwrap();
    let packages: Vec<_> = packages.iter().map(|text| text.split_once(':').unwrap()).collect();
    for (name, body) in &packages {
        let others =
            packages.iter().filter(|other| other.0 != *name).map(|other| ("game", other.0));
        let imports = others
            .chain([("aego", "log"), ("game", "jobs")])
            .filter(|(_, short)| body.contains(&format!("{short}.")))
            .map(|(module, short)| format!("import \"{module}/{short}\"\n"));
        let text = format!("package {name}\n{}{body}\n", String::from_iter(imports));
        workspace.set_file(&format!("scripts/{name}/{name}.aes"), text.as_bytes());
    }
    let built = workspace.build(BuildOptions::default());
    built.bundle.unwrap_or_else(|| panic!("{}", built.checked.diagnostics[0])).into()
}

pub const ROOMY: Capacities = Capacities {
    instances: 16,
    coroutines: 32,
    connections: 32,
    heap: 32 << 10,
    objects: 256,
    stack: 2048,
    depth: 32,
    imports: 32,
};

pub struct Rig {
    pub vm: Vm<'static, Engine>,
    pub engine: Engine,
}

impl Rig {
    /// Without instances. The block is dirty and lies at an odd address.
    pub fn empty(code: &[u8], capacities: &Capacities) -> Self {
        let bundle = Bundle::parse(code.to_vec().leak()).unwrap();
        let block = &mut vec![0xa5; capacities.block_size(&bundle) as usize + 1].leak()[1..];
        Self {
            vm: Vm::new(block, bundle, capacities, &bindings).unwrap(),
            engine: Engine::default(),
        }
    }

    /// Puts the scripts on the nodes 1, 2, … and runs one frame.
    pub fn start(code: &[u8], capacities: &Capacities) -> Self {
        let mut rig = Self::empty(code, capacities);
        for script in rig.vm.scripts() {
            rig.vm.attach(NodeRef(u64::from(script.0) + 1), script).unwrap();
        }
        rig.step(1);
        rig
    }

    pub fn new(packages: &[&str]) -> Self {
        Self::start(&compile(packages), &ROOMY)
    }

    pub fn attach(&mut self, node: u64, script: &str) -> Instance {
        let script = self.vm.script(script).unwrap();
        self.vm.attach(NodeRef(node), script).unwrap()
    }

    pub fn instance(&self, node: u64) -> Instance {
        self.vm.instances_on(NodeRef(node)).next().unwrap()
    }

    pub fn step(&mut self, frames: u32) {
        (0..frames).for_each(|_| self.vm.step(&mut self.engine, 1.0 / 60.0));
    }

    pub fn finish(&mut self, job: u64) {
        self.engine.finished.push(job);
        self.vm.complete(Job(job));
    }

    /// What was printed since the last time.
    pub fn lines(&mut self) -> Vec<String> {
        std::mem::take(&mut self.engine.lines)
    }

    /// What the next frames print.
    pub fn run(&mut self, frames: u32) -> Vec<String> {
        self.lines();
        self.step(frames);
        self.lines()
    }

    pub fn hash(&mut self) -> u64 {
        self.vm.state_hash(&mut self.engine).unwrap()
    }

    pub fn swap(&mut self, code: &Arc<[u8]>) -> Result<ReloadReport, Fail> {
        let mut next = Generation::shared(code.clone()).unwrap();
        self.vm.reload(&mut self.engine, &mut next, &bindings)
    }

    /// Forgets earlier lines, and checks that the VM's tables come out whole.
    pub fn reload(&mut self, packages: &[&str]) -> ReloadReport {
        self.lines();
        let report = self.swap(&compile(packages)).unwrap();
        let bytes = self.export();
        self.import(&bytes).unwrap();
        self.vm.collect();
        report
    }

    pub fn export(&mut self) -> Vec<u8> {
        let mut buffer = vec![0; self.vm.snapshot_size(&mut self.engine)];
        let mut snapshot = Snapshot::new(&mut buffer);
        self.vm.snapshot(&mut self.engine, &mut snapshot).unwrap();
        snapshot.export().to_vec()
    }

    pub fn import(&mut self, bytes: &[u8]) -> Result<(), SnapshotError> {
        let mut undo = vec![0; self.vm.snapshot_size(&mut self.engine)];
        self.vm.import(&mut self.engine, bytes, &mut Snapshot::new(&mut undo))
    }
}

/// A game that keeps every table of the VM busy. `tag` changes the package `yard` alone.
pub fn busy_game(tag: &str, item_fields: &str) -> Arc<[u8]> {
    let yard = format!(
        r#"yard:
        type Item struct {{ {item_fields}Name string; Parts []Item }}
        script Yard {{
            signal Turned(n int)
            var n int
            var label string = "{tag}"
            var items []Item
            var alias []Item
            func Ready() {{ start churn() }}
            func Reloaded() {{ start churn() }}
            func churn() coroutine {{
                for {{
                    n++
                    if len(items) > 5 {{ items = []Item{{}} }}
                    items = append(items, Item{{Name: label + string(n), Parts: alias}})
                    items = append(items, Item{{Name: "{tag}"}})
                    alias = []Item{{Item{{Name: "part"}}}}
                    Turned.Emit(n)
                    log.Info(items[0].Name + " " + string(len(items)))
                    yield frames(2)
                }}
            }}
        }}"#
    );
    let crew = r#"crew:
        script Crew {
            signal Called(who string)
            var heard int
            var link Connection
            var nap Coroutine
            func Ready() {
                Called.Connect(answer)
                link = Called.Connect(count)
                Called.Connect(count).Disconnect()
                start clock(0.05, "soon")
                start clock(30.0, "late")
                start steps()
                nap = start sleep()
                start watch()
                start watch()
                start job()
            }
            func answer(who string) { log.Info("answer " + who) }
            func count(who string) { heard++ }
            func clock(seconds float, word string) coroutine {
                said := []string{"first"}
                for {
                    yield wait(seconds)
                    Called.Emit(word + said[0])
                    said[0] = string(heard)
                }
            }
            func steps() coroutine {
                for at := (Vec3{1, 2, 3}); ; at = at * 1.5 {
                    yield fixed(3)
                    log.Info(string(at.Z))
                }
            }
            func sleep() coroutine { yield frames(9) }
            func watch() coroutine {
                yield nap
                log.Info("woke")
            }
            func job() coroutine {
                yield jobs.Start(7)
                log.Info("job done")
            }
            func FixedUpdate(dt float) { node.Get<Lamp>().Level += 1 }
        }
        script Mayfly {
            var age int
            func Update(dt float) {
                age++
                if age == 2 { jobs.Destroy(node) }
            }
        }"#;
    compile(&[crew, &yard])
}

/// Every way to change one word of a snapshot a little, with its checksum put right.
pub fn forgeries(bytes: &[u8]) -> impl Iterator<Item = Vec<u8>> {
    (16..bytes.len() - 3).step_by(4).flat_map(move |at| {
        let word = u32::from_ne_bytes(bytes[at..][..4].try_into().unwrap());
        let others = [
            word.wrapping_add(1),
            word.wrapping_sub(1),
            word.wrapping_add(8),
            word ^ 2,
            0,
            u32::MAX,
        ];
        others.into_iter().filter(move |&other| other != word).map(move |other| {
            let mut forged = bytes.to_vec();
            forged[at..][..4].copy_from_slice(&other.to_ne_bytes());
            Snapshot::seal(&mut forged);
            forged
        })
    })
}
