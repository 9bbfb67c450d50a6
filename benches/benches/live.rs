//! Hot reload, snapshots and the state hash, on the standard engine.

use std::fmt::Write;
use std::hint::black_box;
use std::sync::Arc;
use std::time::{Duration, Instant};

use aego::console::Recording;
use aego::vm::{Generation, Snapshot};
use aego::{Compiler, Console, Memory, RunOptions, Session, Standard, Watcher, manifest};
use criterion::{BatchSize, Criterion, criterion_group, criterion_main};

/// Each instance has a sleeping coroutine, a connection, a string and a slice of structs.
fn guard(edit: &str, more: &str) -> Arc<[u8]> {
    let text = format!(
        r#"package demo
        enum Mood {{ Calm; Alert }}
        type Stop struct {{ {more} At Vec2; Name string }}
        script Guard {{
            signal Arrived(n int)
            {edit}
            var speed float = 2
            var mood Mood
            var title string = "guard"
            var label string
            var route []Stop
            var laps int
            func Ready() {{
                label = node.Name()
                route = []Stop{{Stop{{At: Vec2{{1, 2}}, Name: "gate"}}, Stop{{At: Vec2{{3, 4}}, Name: label}}}}
                Arrived.Connect(count)
                start patrol()
            }}
            func Reloaded() {{ start patrol() }}
            func Update(dt float) {{ node.SetPosition(node.Position() + route[laps % 2].At * speed * dt) }}
            func count(n int) {{ laps += n }}
            func patrol() coroutine {{
                for step := 1; ; step++ {{
                    yield wait(0.5)
                    Arrived.Emit(step)
                }}
            }}
        }}"#
    );
    aego::compile_text(&text, &manifest::of::<Standard>().unwrap()).unwrap().into()
}

fn with_guards(bundle: &[u8], copies: u32, work: impl FnOnce(&mut Session<'_, Standard>)) {
    let (mut memory, options) = (Memory::default(), RunOptions { copies, ..RunOptions::default() });
    let console = Console::default();
    let mut session = Session::start(&mut memory, bundle, &options, &console).unwrap();
    session.run_frames(40);
    work(&mut session);
    assert_eq!(console.faults(), 0);
}

/// The whole swap: migration, cancelling, rebinding and every `Reloaded`.
fn reload(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("reload 10,000 instances");
    for (name, edit, more) in [
        ("a method changed", "func unused() {}", ""),
        ("every layout changed", "var fresh int", "Pause float;"),
    ] {
        let code = [guard("", ""), guard(edit, more)];
        with_guards(&code[0], 10_000, |session| {
            let mut turns = code.iter().cycle().skip(1);
            group.bench_function(name, |bencher| {
                bencher.iter_batched(
                    || Generation::shared(turns.next().unwrap().clone()).unwrap(),
                    |next| assert_eq!(session.reload(next).unwrap().migrated, 10_000),
                    BatchSize::PerIteration,
                );
            });
        });
    }
}

fn snapshots(criterion: &mut Criterion) {
    with_guards(&guard("", ""), 1000, |Session { vm, host, .. }| {
        let size = vm.snapshot_size(host);
        let mut group = criterion.benchmark_group(format!("1,000 instances in {size} bytes"));
        let [mut buffer, mut spare, mut source] = [0, 1, 2].map(|byte| vec![byte; size]);
        let (mut snapshot, mut undo) = (Snapshot::new(&mut buffer), Snapshot::new(&mut spare));
        vm.snapshot(host, &mut snapshot).unwrap();
        let exported = snapshot.export().to_vec();
        group.bench_function("copy the bytes", |b| {
            b.iter(|| black_box(&mut source).copy_from_slice(&exported))
        });
        group.bench_function("snapshot", |b| b.iter(|| vm.snapshot(host, &mut snapshot).unwrap()));
        group.bench_function("restore", |b| b.iter(|| vm.restore(host, &snapshot).unwrap()));
        group.bench_function("import", |b| {
            b.iter(|| vm.import(host, &exported, &mut undo).unwrap())
        });
        group.bench_function("hash", |b| b.iter(|| vm.state_hash(host).unwrap()));
    });
}

const PACKAGES: usize = 40;
const LINES_EACH: usize = 500;

/// Each package calls the one before it, and the last has the script that the scene runs.
fn package(index: usize, version: u64) -> String {
    let mut text = format!("package p{index}\nimport \"aego/log\"\n");
    let before = index.checked_sub(1).map(|before| format!("p{before}"));
    before.iter().for_each(|before| _ = writeln!(text, "import \"game/{before}\""));
    let inherited = before.map_or(String::new(), |before| format!(" + {before}.Version()"));
    _ = writeln!(text, "func Version() int {{\n    return {version}{inherited}\n}}");
    _ = writeln!(
        text,
        "script Probe {{\n    func Update(dt float) {{\n        log.Info(string(Version()))\n    }}\n}}"
    );
    for n in 0.. {
        if text.lines().count() >= LINES_EACH {
            break;
        }
        _ = writeln!(
            text,
            "script Unit{n} {{\n    var hp int = {n}\n    var path []Vec2\n    var at Vec2\n    \
             func Update(dt float) {{\n        for i := 0; i < len(path); i++ {{\n            \
             if path[i].X > at.X && hp % 3 != 0 {{\n                at += (path[i] - at) * dt\n            \
             }} else {{\n                hp -= i * {n}\n            }}\n        }}\n    }}\n    \
             func Hurt(amount int) coroutine {{\n        for hp > amount {{\n            hp -= amount\n            \
             log.Info(\"hp \" + string(hp))\n            yield wait(0.25)\n        }}\n    }}\n}}"
        );
    }
    text
}

/// From writing a file until a frame at 60 a second has run the new code.
fn save_to_running(criterion: &mut Criterion) {
    let folder = tempfile::Builder::new().prefix("aego").tempdir().unwrap();
    let write = |name: &str, text: &str| {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap())
            .and_then(|()| std::fs::write(path, text))
            .unwrap();
    };
    let write_package =
        |index, version| write(&format!("scripts/p{index}/p{index}.aes"), &package(index, version));
    (0..PACKAGES).for_each(|index| write_package(index, 0));
    write("project.aego", "project version=1 { module=\"game\" }");

    let (manifest, build) = (manifest::of::<Standard>().unwrap(), Default::default());
    let bundle = Compiler::open(folder.path(), manifest.clone())
        .unwrap()
        .build(build)
        .unwrap()
        .into_bundle()
        .unwrap();
    let (mut memory, (console, output)) = (Memory::default(), Console::new(Recording::default()));
    let mut session =
        Session::<Standard>::start(&mut memory, &bundle, &RunOptions::default(), &console).unwrap();
    let probe = session.vm.script(&format!("game.p{}.Probe", PACKAGES - 1)).unwrap();
    session.vm.attach(aego::vm::NodeRef(1), probe).unwrap();
    let watcher = Watcher::start(folder.path(), manifest, build, &bundle).unwrap();

    let mut group = criterion.benchmark_group("save one file of 20,000 lines until it runs");
    group.sample_size(10).sampling_mode(criterion::SamplingMode::Flat);
    let mut versions = [0; PACKAGES];
    for (name, index) in [("nothing imports it", PACKAGES - 1), ("everything depends on it", 0)] {
        let mut save = || {
            versions[index] += 1;
            let (wanted, text) =
                (format!("{}\n", versions.iter().sum::<u64>()), package(index, versions[index]));
            let begun = Instant::now();
            write(&format!("scripts/p{index}/p{index}.aes"), &text);
            while output.take().stdout != wanted {
                assert!(begun.elapsed() < Duration::from_secs(60));
                std::thread::sleep(Duration::from_secs_f64(aego::FRAME_SECONDS));
                let next = watcher.poll().and_then(|update| update.generation);
                next.into_iter().for_each(|next| _ = session.reload(next).unwrap());
                session.run_frames(1);
            }
        };
        group.bench_function(name, |bencher| bencher.iter(&mut save));
    }
}

criterion_group!(benches, reload, snapshots, save_to_running);
criterion_main!(benches);
