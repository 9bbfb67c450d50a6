use aego::compiler::{BuildOptions, Manifest, Workspace};
use aego::vm::bind::{Arg, PutList};
use aego::vm::bundle::Bundle;
use aego::vm::*;
use aego_native_embedding::{Probe, bindings};

include!(concat!(env!("OUT_DIR"), "/probe.rs"));

struct Rig {
    vm: Vm<'static, Probe>,
    probe: Probe,
}

impl Rig {
    fn load(bundle: &'static [u8], settings: Settings) -> Self {
        let capacities =
            Capacities { depth: 100_000, heap: 1 << 20, objects: 1000, ..Capacities::DESKTOP };
        let bundle = Bundle::parse(bundle).unwrap();
        let block = vec![0; capacities.block_size(&bundle) as usize].leak();
        let mut vm = Vm::new(block, bundle, &capacities, &bindings).unwrap();
        vm.configure(settings);
        Self { vm, probe: Probe::default() }
    }

    fn native(native_stack: u32) -> Self {
        let mut rig = Self::load(NATIVE.bytes(), Settings { native_stack, ..Settings::default() });
        assert!(rig.vm.use_native(&NATIVE));
        rig
    }

    fn call<R: Arg>(&mut self, name: &str, args: impl PutList) -> Result<R::Of<'_>, Code> {
        let named =
            |(_, record): &(_, bundle::Function)| self.vm.bundle().name(record.name) == name;
        let (function, _) = self.vm.functions().find(named).unwrap();
        self.vm.call::<_, R>(&mut self.probe, None, function, args).map_err(|fail| fail.code())
    }

    /// Bytes of native stack that a recursion of that depth spans.
    fn span(&mut self, depth: i64) -> usize {
        self.probe.marks.clear();
        assert_eq!(self.call::<i64>("Sum", (depth,)), Ok(100 + depth * (depth + 1) / 2));
        self.probe.marks.iter().max().unwrap() - self.probe.marks.iter().min().unwrap()
    }
}

fn version_two() -> &'static [u8] {
    let source = include_str!("../probe.aes").replacen("return 1\n", "return 2\n", 1);
    let mut workspace = Workspace::new(&Manifest::of(&bindings).unwrap()).unwrap();
    workspace.set_lone_file(true);
    workspace.set_file("probe.aes", source.as_bytes());
    workspace.build(BuildOptions::default()).bundle.unwrap().leak()
}

#[test]
fn arguments_and_results_of_every_size_cross() {
    for mut rig in [Rig::native(1 << 20), Rig::native(0)] {
        assert_eq!(rig.call::<&str>("Greet", ("é", 2i64, true)), Ok("\"; } /* \\xéé!"));
        let (a, b) = (Vec3 { x: 1.0, y: 2.0, z: 3.0 }, Vec2 { x: 10.0, y: 20.0 });
        assert_eq!(
            rig.call::<Vec3>("Blend", (a, 2.0f32, b)),
            Ok(Vec3 { x: 12.0, y: 24.0, z: 8.0 })
        );
        let before = Transform2D { position: b, rotation: 0.5, scale: b };
        let after = Transform2D { position: Vec2 { x: 13.0, ..b }, ..before };
        assert_eq!(rig.call::<Transform2D>("Moved", (before, 3.0f32)), Ok(after));
    }
}

#[test]
fn faults_and_collections_see_the_same_stack_wherever_the_interpreter_takes_over() {
    let calls = [
        ("Keep", 30, Ok(30)),
        ("Reenter", 9, Ok(9)),
        ("FailDeep", 40, Err(Code::DivideByZero)),
        ("FailInside", 7, Err(Code::DivideByZero)),
        ("Endless", 0, Err(Code::Depth)),
        ("Refused", 12, Err(Code::HostFailure)),
        ("Refused", 13, Err(Code::Panic)),
        ("Keep", 3, Ok(3)),
    ];
    let reports = |mut rig: Rig| {
        for (name, n, result) in calls {
            assert_eq!(rig.call::<i64>(name, (n as i64,)), result, "{name}");
        }
        rig.probe.reports
    };
    let interpreted = reports(Rig::load(NATIVE.bytes(), Settings::default()));
    assert_eq!(interpreted[0].matches(" FailDeep:").count(), 41);
    for native_stack in [0, 500, 2000, 8000, 1 << 20] {
        assert_eq!(reports(Rig::native(native_stack)), interpreted, "{native_stack}");
    }
}

#[test]
fn native_stack_is_bounded() {
    let mut rig = Rig::native(32 << 10);
    assert!(rig.span(8) > rig.span(4), "shallow calls are native");
    assert_eq!(rig.span(50_000), rig.span(10_000));
}

#[test]
fn another_bundle_is_interpreted() {
    let mut rig = Rig::load(version_two(), Settings::default());
    assert!(!rig.vm.use_native(&NATIVE));
    assert_eq!(rig.call::<i64>("Version", (0i64,)), Ok(2));
}

#[test]
fn a_reload_leaves_native_code_and_can_come_back() {
    let mut rig = Rig::native(1 << 20);
    let mut reload = |bytes| {
        let mut next = Generation::borrowed(bytes).unwrap();
        rig.vm.reload(&mut rig.probe, &mut next, &bindings).unwrap();
        let version = rig.call::<i64>("Version", (0i64,)).unwrap();
        (
            version,
            rig.vm.is_native(),
            rig.span(8) > rig.span(4),
            std::mem::take(&mut rig.probe.reports),
        )
    };
    assert_eq!(
        reload(version_two()),
        (2, false, false, vec![ReloadWarning::Interpreted.to_string()])
    );
    assert_eq!(reload(NATIVE.bytes().to_vec().leak()), (1, true, true, vec![]));
}
