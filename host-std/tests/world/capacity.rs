//! Full tables, flat memory, and assets that cannot be trusted.

use aego::project::AssetsWriter;
use aego::vm::bundle::{Bundle, Section};
use aego::vm::world::{Random, Space};
use aego::vm::{Code, NodeRef};
use aego::{Console, Memory, RunOptions, Session, Standard};

use crate::{Play, build_folder, bundle};

fn churn() -> Vec<u8> {
    build_folder::<()>("tests/world/churn").into_bundle().unwrap()
}

/// CI runs the same project for 10,000 frames, in a release build.
#[test]
fn spawning_and_destroying_keeps_memory_flat() {
    let mut play = <Play>::start(churn(), "").unwrap();
    let mut after = |frames| {
        assert_eq!(play.frames(frames), "");
        let vm = play.session.vm.usage().peak;
        ((play.session.host.world.peak(), vm.instances, vm.coroutines, vm.connections), vm.heap)
    };
    let ((early, early_heap), (late, late_heap)) = (after(6), after(18));
    assert_eq!(late, early);
    // The heap's peak also depends on when collections fall.
    assert!(late_heap < 2 * early_heap);
    assert!(early.0.nodes > 2000 && early.0.tweens >= 1000 && early.0.names < 10);
}

#[test]
fn each_full_table_is_named_and_leaves_no_half_made_copy() {
    let bundle = churn();
    for name in ["nodes", "names", "name_bytes", "tags", "sprites", "healths", "tweens", "timers"] {
        let room = if name == "name_bytes" { 30 } else { 5 };
        let flags = format!("--{} {room}", name.replace('_', "-"));
        let mut play = <Play>::start(bundle.clone(), &flags).unwrap();
        let log = play.frames(1);
        assert!(
            log.starts_with(&format!("!out of memory: raise the capacity `{name}`")),
            "{name}: {log}"
        );
        let world = &play.session.host.world;
        for spark in world.children(world.find(NodeRef::NIL, "Main")) {
            let glow = world.find(spark, "Glow");
            assert!(
                world.has_tag(spark, "Effect.Spark") && world.sprites.get(glow).is_some(),
                "{name}"
            );
        }
    }
}

#[test]
fn names_that_nothing_uses_make_room() {
    let mut play = <Play>::start(bundle::<()>(&[]), "--names 8 --name-bytes 64").unwrap();
    let world = &mut play.session.host.world;
    let node = world.add_node(NodeRef::NIL, "Keeper", Space::Flat).unwrap();
    for round in 0..200 {
        assert_eq!(world.add_tag(node, &format!("Round.N{round}")), Ok(true));
        assert_eq!(world.remove_tag(node, &format!("Round.N{}", round - 1)), round > 0);
    }
    assert!(world.has_tag(node, "Round.N199") && world.name(node) == "Keeper");
    assert_eq!(world.add_tag(node, &"x".repeat(60)), Err(&aego::vm::Reason::Full("name_bytes")));
}

#[test]
fn damaged_assets_never_panic() {
    let game = build_folder::<()>("../examples/siege").into_bundle().unwrap();
    let section = Bundle::parse(&game).unwrap().section(Section::Assets);
    let flags = "--nodes 64 --nodes-3d 8 --names 64 --name-bytes 999 --tags 64 --sprites 64 --healths 64 \
                 --tweens 64 --timers 64 --heap 65536 --objects 999 --stack 9999 --instances 64";
    let options = RunOptions::from_flags(flags.split_whitespace()).unwrap();
    let (mut random, mut refused) = (Random::new(3), 0);
    for _ in 0..400 {
        let mut damaged = section.to_vec();
        for _ in 0..3 {
            let word = [random.int(0, 30), -1, random.int(0, 400), random.draw() as i64]
                [random.int(0, 4) as usize];
            let at = random.int(0, section.len() as i64 / 4) as usize;
            damaged.as_chunks_mut().0[at] = (word as u32).to_le_bytes();
        }
        let bytes = AssetsWriter::attach(&game, &damaged).unwrap();
        let ((console, heard), mut memory) =
            (Console::new(aego::console::Recording::default()), Memory::default());
        match Session::<Standard>::start(&mut memory, &bytes, &options, &console) {
            Ok(mut session) => session.run_frames(40),
            Err(_) => refused += 1,
        }
        assert!(heard.borrow().faults.iter().all(|fault| fault.code != Code::Panic));
    }
    assert!((20..380).contains(&refused), "{refused}");
}
