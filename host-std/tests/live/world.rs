//! The world in snapshots, the hash and reloads, and the determinism check.

use std::collections::HashSet;
use std::sync::atomic::{AtomicI64, Ordering};

use aego::console::Recording;
use aego::{Compiler, Console, Game, Memory, Native, RunOptions, Standard, determinism, manifest};
use aego_vm::{Generation, Registry, StateVisitor};

use crate::project::{Played, Project, build, node, script};
use crate::rig::forgeries;

const BUSY: &str = r#"package main
import ("aego/curve"; "aego/log"; "aego/rand"; "aego/save"; "aego/scene"; "aego/timer"; "aego/tween")

script Main {
    @export var Spark AssetRef<Prefab>
    var glow Vec3
    var sparks []NodeRef

    func Ready() {
        tween.ToVec3(node, "script/Main.glow", Vec3{1, 2, 3}, 0.1, curve.Linear).PingPong(-1)
        timer.Start(0.03).Repeat(-1).Fired.Connect(spawn)
        sparks = []NodeRef{nil, nil, nil, nil}
    }

    func spawn(count int) {
        spark := scene.Instantiate(Spark, node)
        spark.AddTag("Fx.Spark")
        tween.Position(spark, Vec2{rand.Float(), 1}, 0.2, curve.OutBack)
        spark.Get<Health>().Damage(1, node)
        if scene.WithTag("Fx", sparks) > 2 { sparks[0].Destroy() }
        save.SetGlobalString("last", spark.Name())
        log.Info(spark.Name() + " " + string(glow.Z) + " " + string(sparks[0] == nil))
    }
}

script Spark {}
"#;

fn busy_project() -> Project {
    let (project, id) = (Project::with_main(BUSY), "000000000000000000000000000000f2");
    project.write_scene(&node(1, "Main", &script("Main", &format!("Spark=asset(\"{id}\")"))));
    let parts = "component \"gameplay.Health\" version=1 {}\ncomponent \"engine.SpriteRenderer\" version=1 {}\n";
    let spark = node(1, "Spark", &format!("{parts}{}", script("Spark", "")));
    project.write_asset("prefabs/spark.aeprefab", id, &format!("prefab version=1 {{ {spark} }}"));
    project
}

fn small() -> RunOptions {
    RunOptions::from_flags("--coroutines 2 --heap 4K --names 8 --nodes 6".split(' ')).unwrap()
}

#[test]
fn a_game_plays_on_from_any_frame_with_any_heap() {
    let (bundle, [here, there]) = (build(busy_project().root()), &mut <[Memory; 2]>::default());
    let mut straight = Played::start(here, &bundle, &small());
    let mut options = small();
    options.capacities.heap = 1 << 20;
    let mut other = Played::start(there, &bundle, &options);
    for _ in 0..40 {
        other.import(&straight.export()).unwrap();
        let lines = straight.run(3);
        assert!(
            !lines.is_empty() && lines.iter().all(|line| line.starts_with("Spark")),
            "{lines:?}"
        );
        assert_eq!(other.run(3), lines);
        assert_eq!(other.session.state_hash().unwrap(), straight.session.state_hash().unwrap());
        other.run(2);
    }
}

#[test]
fn the_example_game_hashes_alike_at_any_heap_size() {
    let bundle = build(concat!(env!("CARGO_MANIFEST_DIR"), "/../examples/siege"));
    let runs =
        ["--heap 64M", "--heap 4K", "--heap 64K --collect-always", "--seed 2"].map(|flags| {
            let (mut memory, options) =
                (Memory::default(), RunOptions::from_flags(flags.split(' ')).unwrap());
            let mut played = Played::start(&mut memory, &bundle, &options);
            (played.run(600), played.session.state_hash().unwrap())
        });
    assert!(runs[0] == runs[1] && runs[0] == runs[2] && runs[0].1 != runs[3].1, "{runs:?}");
}

#[test]
fn no_forged_word_makes_the_world_panic_or_hang() {
    let (bundle, mut memory) = (build(busy_project().root()), Memory::default());
    let mut played = Played::start(&mut memory, &bundle, &small());
    played.run(12);
    let (bytes, mut refused) = (played.export(), 0);
    for forged in forgeries(&bytes) {
        match played.import(&forged) {
            Ok(()) => {
                played.session.state_hash().unwrap();
                played.run(5);
                played.session.vm.collect();
                let later = played.export();
                let at = bytes.iter().zip(&forged).skip(16).position(|(old, new)| old != new);
                assert_eq!(played.import(&later), Ok(()), "forged at 16 + {at:?}");
                played.import(&bytes).unwrap();
            }
            Err(error) => refused += usize::from(error.to_string().contains("host state")),
        }
    }
    assert!(refused > 1000, "{refused}");
}

#[test]
fn a_component_of_a_node_that_is_not_alive_is_refused() {
    let manifest = aego::manifest::of::<aego::Standard>().unwrap();
    let bundle = aego::compile_text("package a\nscript S {}", &manifest).unwrap();
    let mut memory = Memory::default();
    let mut played = Played::start(&mut memory, &bundle, &RunOptions { copies: 3, ..small() });
    let mut bytes = played.export();
    // The sprites' owners: their number, then the slot and generation of each.
    let owners = [3u32, 0, 1, 1, 1, 2, 1].map(u32::to_ne_bytes).concat();
    let at = bytes.windows(owners.len()).rposition(|window| window == owners).unwrap();
    bytes[at + 8..][..4].copy_from_slice(&2u32.to_ne_bytes());
    aego_vm::Snapshot::seal(&mut bytes);
    assert!(played.import(&bytes).unwrap_err().to_string().contains("host state"));
}

/// Counters of 64 bits are two words, so forging one word at a time never fills them.
#[test]
fn no_forged_counter_overflows() {
    let (bundle, mut memory) = (build(busy_project().root()), Memory::default());
    let mut played = Played::start(&mut memory, &bundle, &small());
    played.run(12);
    let (bytes, mut accepted) = (played.export(), 0);
    for (at, most) in (16..bytes.len() - 7).step_by(4).flat_map(|at| [(at, !0), (at, !0u64 >> 1)]) {
        let mut forged = bytes.clone();
        forged[at..][..8].copy_from_slice(&most.to_ne_bytes());
        aego_vm::Snapshot::seal(&mut forged);
        if played.import(&forged).is_ok() {
            accepted += 1;
            played.run(3);
        }
    }
    assert!(accepted > 100, "{accepted}");
}

#[test]
fn a_snapshot_with_more_copies_than_nodes_is_refused() {
    let manifest = aego::manifest::of::<aego::Standard>().unwrap();
    let bundle = aego::compile_text("package a\nconst None = 0", &manifest).unwrap();
    let mut memory = Memory::default();
    let mut played =
        Played::start(&mut memory, &bundle, &aego::RunOptions { copies: 7, ..small() });
    let mut bytes = played.export();
    played.import(&bytes).unwrap();
    let copies = bytes.windows(8).position(|word| word == 7u64.to_ne_bytes()).unwrap();
    bytes[copies..][..8].copy_from_slice(&u64::from(u32::MAX).to_ne_bytes());
    aego_vm::Snapshot::seal(&mut bytes);
    assert!(played.import(&bytes).unwrap_err().to_string().contains("host state"));
}

#[test]
fn a_tween_follows_its_field_across_a_reload() {
    let project = busy_project();
    let (bundle, [here, there]) = (build(project.root()), &mut <[Memory; 2]>::default());
    let mut runs = [here, there].map(|memory| Played::start(memory, &bundle, &small()));
    let renamed = BUSY
        .replace("var glow Vec3", "var pad Color\n@former(\"glow\") var shine Vec3")
        .replace("glow.Z", "shine.Z");
    project.write("scripts/main/main.aes", &renamed);
    assert_eq!(runs[0].run(5), runs[1].run(5));
    runs[0].session.reload(Generation::shared(build(project.root()).into()).unwrap()).unwrap();
    assert_eq!(runs[0].run(30), runs[1].run(30));
}

#[test]
fn each_kind_of_the_worlds_state_changes_the_hash() {
    let changes = [
        "",
        "rand.Float()",
        "time.SetScale(2)",
        "time.SetPaused(true)",
        "node.SetPosition(Vec2{0, 1})",
        "node.SetEnabled(false)",
        "node.AddTag(\"A\")",
        "node.AddTag(\"B\")",
        "node.AddTag(\"B\"); other.AddTag(\"B\")",
        "other.AddTag(\"B\"); node.AddTag(\"B\")",
        "other.Destroy()",
        "node.Get<SpriteRenderer>().Order = 1",
        "node.Get<Health>().SetInvulnerable(5)",
        "tween.Position(node, Vec2{}, 9, curve.Linear)",
        "tween.Position(node, Vec2{}, 9, curve.InQuad)",
        "timer.Start(9)",
        "timer.Start(8)",
        "save.SetGlobalInt(\"a\", 1)",
        "save.SetGlobalInt(\"a\", 2)",
        "save.Autosave(9)",
    ];
    let cases = (0..).zip(changes).map(|(number, change)| format!("case {number}: {change}\n"));
    let project = Project::with_main(&format!(
        r#"package main
        import ("aego/curve"; "aego/rand"; "aego/save"; "aego/time"; "aego/timer"; "aego/tween")
        script Main {{ func Change(number int) {{ other := node.Find("/Other"); switch number {{ {} }} }} }}"#,
        String::from_iter(cases)
    ));
    let parts = "component \"gameplay.Health\" version=1 {}\ncomponent \"engine.SpriteRenderer\" version=1 {}\n";
    project.write_scene(
        &(node(1, "Main", &format!("{parts}{}", script("Main", ""))) + &node(2, "Other", "")),
    );
    let (bundle, mut memory) = (build(project.root()), Memory::default());
    let mut played = Played::start(&mut memory, &bundle, &small());
    played.run(1);
    let (start, mut hashes) = (played.export(), HashSet::new());
    for (number, change) in (0i64..).zip(changes) {
        played.import(&start).unwrap();
        let aego::Session { vm, host, .. } = &mut played.session;
        let (instance, method) =
            (vm.instance_after(None), vm.method(vm.script("Main").unwrap(), "Change"));
        vm.call::<_, ()>(host, instance, method.unwrap(), (number,)).unwrap();
        assert!(hashes.insert(played.session.state_hash().unwrap()), "{change}");
    }
    played.import(&start).unwrap();
    played.session.host.world.set_pointer([1.0, 0.0].into());
    assert!(hashes.insert(played.session.state_hash().unwrap()));
}

/// Reads a counter that lives outside the game, as a wall clock does.
#[derive(Default)]
struct Leaky {
    own: i64,
}

impl Native for Leaky {
    fn bindings(registry: &mut Registry<'_, Game<'_, Self>>) {
        static OUTSIDE: AtomicI64 = AtomicI64::new(0);
        registry
            .module("game/leak")
            .func("Read", |_: &mut Game<'_, Self>| OUTSIDE.fetch_add(1, Ordering::Relaxed))
            .func("Keep", |game: &mut Game<'_, Self>, value: i64| game.native.own = value);
    }

    fn visit(&mut self, state: &mut StateVisitor<'_>) {
        state.part("kept number");
        state.value(&mut self.own);
    }
}

#[test]
fn the_check_names_the_first_checkpoint_and_the_first_place_that_differ() {
    for (leak, place) in [
        ("second = leak.Read(); third = second", "the field second of game.main.Main on /Main"),
        ("start hold(leak.Read())", "the coroutine hold of game.main.Main on /Main"),
        ("node.SetPosition(Vec2{float(leak.Read()), 0})", "the host's transforms on /Main"),
        ("leak.Keep(leak.Read())", "the host's kept number"),
    ] {
        let project = Project::with_main(&format!(
            r#"package main
            import ("aego/time"; "game/leak")
            script Main {{
                var first int; var second int; var third int
                func hold(n int) coroutine {{ yield wait(99); first = n }}
                func Update(dt float) {{ if time.Frame() == 25 {{ {leak} }} }}
            }}"#
        ));
        let mut compiler =
            Compiler::open(project.root(), manifest::of::<Standard<Leaky>>().unwrap()).unwrap();
        let bundle = compiler.build(Default::default()).unwrap().into_bundle().unwrap();
        let console = Console::new(Recording::default()).0;
        let verdict =
            determinism::check::<Standard<Leaky>>(&bundle, &RunOptions::default(), 10, &console);
        let expected =
            format!("determinism: the runs diverge by frame 30 of 600\n  first in {place}");
        assert_eq!(verdict.unwrap().to_string(), expected);
    }
}
