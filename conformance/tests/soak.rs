//! A game that runs for a very long time: memory stays flat, and waits stay exact.

use aego::compiler::BuildOptions;
use aego::console::Recording;
use aego::vm::Generation;
use aego::{Compiler, Console, Memory, RunOptions, Session, Standard};

/// A debug build takes a shorter soak.
const FRAMES: u64 = if cfg!(debug_assertions) { 20_000 } else { 1_000_000 };
const RELOAD_EVERY: u64 = 500;

const SCRIPTS: &str = r#"package life
import ("aego/scene"; "aego/time")
script Nest {
    @export var Egg AssetRef<Prefab>
    signal Hatched(name string)
    var names []string
    func Update(dt float) {
        name := "chick " + string(time.Frame() % 1000 + 1000)
        if len(names) == 50 { names = []string{} }
        names = append(names, name)
        scene.Instantiate(Egg, node)
        Hatched.Emit(name)
    }
}
script Chick {
    EXTRA
    var heard []string
    var age int
    func Ready() { node.Parent().GetScript<Nest>().Hatched.Connect(hear); start doze() }
    func hear(name string) { heard = append(heard, name + "!") }
    func doze() coroutine { for { yield wait(0.03); yield wait(100) } }
    func Update(dt float) { age++; if age == 5 { node.Destroy() } }
}"#;

fn game(extra: &str) -> Vec<u8> {
    let id = |last: u32| format!("\"{last:032x}\"");
    let node = |script: &str| {
        format!(
            r#"node {} {{ component "engine.Script" {{ script "soak.life.{script} }} }}"#,
            id(9)
        )
    };
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in [
        ("project.aego", format!(r#"project {{ module="soak" mainScene=asset({}) }}"#, id(1))),
        (
            "scenes/main.aescene",
            format!("scene {{ {} }}", node(&format!("Nest\" {{ Egg=asset({}) }}", id(2)))),
        ),
        ("scenes/main.aescene.meta", format!("meta {{ id={} }}", id(1))),
        ("prefabs/egg.aeprefab", format!("prefab {{ {} }}", node("Chick\" {}"))),
        ("prefabs/egg.aeprefab.meta", format!("meta {{ id={} }}", id(2))),
        ("scripts/life/life.aes", SCRIPTS.replace("EXTRA", extra)),
    ] {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    let mut compiler =
        Compiler::open(folder.path(), aego::manifest::of::<Standard>().unwrap()).unwrap();
    compiler.build(BuildOptions::default()).unwrap().into_bundle().unwrap()
}

#[test]
fn spawning_garbage_and_reloads_hold_memory_flat() {
    let versions = [game(""), game("var feathers []int")];
    let (mut memory, (console, recording)) =
        (Memory::default(), Console::new(Recording::default()));
    let mut session =
        Session::<Standard>::start(&mut memory, &versions[0], &RunOptions::default(), &console)
            .unwrap();
    let mut marks = Vec::new();
    for _ in 0..FRAMES / (2 * RELOAD_EVERY) {
        for version in versions.iter().rev() {
            session.run_frames(RELOAD_EVERY);
            session.reload(Generation::borrowed(version).unwrap()).unwrap();
        }
        session.vm.collect();
        marks.push((session.vm.usage().heap, session.stats()));
    }
    assert_eq!(console.faults(), 0, "{:?}", recording.borrow().faults.first());
    assert!(marks[0].1.vm.instances >= 6, "nothing was spawned");
    assert_eq!(marks[4], marks[marks.len() - 1]);
}

#[test]
fn waits_are_exact_after_thirty_days() {
    let script = r#"package late
        import ("aego/log"; "aego/time")
        script Main {
            func Ready() { start run() }
            func run() coroutine {
                yield wait(30 * 86400)
                yield
                for i := 0; i < 4; i++ {
                    began := time.Frame()
                    yield wait([]float{0.1, 0.25, 1, 10}[i])
                    log.Info(string(time.Frame() - began))
                }
            }
        }"#;
    let bundle = aego::compile_text(script, &aego::manifest::of::<Standard>().unwrap()).unwrap();
    let (mut memory, (console, recording)) =
        (Memory::default(), Console::new(Recording::default()));
    let mut session =
        Session::<Standard>::start(&mut memory, &bundle, &RunOptions::default(), &console).unwrap();
    session.run_frames(1);
    (0..30).for_each(|_| session.vm.resume(&mut session.host, 86400.0));
    session.run_frames(700);
    assert_eq!(recording.borrow().stdout, "6\n15\n60\n600\n");
}
