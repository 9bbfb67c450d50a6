//! Snapshots of a bare VM: rewinding, and what is refused.

use aego_vm::{Capacities, Snapshot, SnapshotError};

use crate::rig::{ROOMY, Rig, busy_game, forgeries};

/// Plays on, with an input on the way, and gives the output and the final hash.
fn play(rig: &mut Rig) -> (Vec<String>, u64) {
    let mut lines = rig.run(5);
    rig.finish(7);
    rig.attach(9, "Crew");
    lines.extend(rig.run(15));
    (lines, rig.hash())
}

#[test]
fn rewinding_replays_the_same_game_here_or_in_another_block() {
    let code = busy_game("a", "");
    for frame in 0..12 {
        let mut rig = Rig::start(&code, &ROOMY);
        rig.step(frame);
        let mut buffer = vec![0; 16 << 10];
        let mut snapshot = Snapshot::new(&mut buffer[1..]);
        rig.vm.snapshot(&mut rig.engine, &mut snapshot).unwrap();
        let straight = play(&mut rig);
        assert!(straight.0.contains(&"job done".into()));

        let mut other = Rig::empty(&code, &Capacities { heap: 8 << 10, objects: 200, ..ROOMY });
        for rig in [&mut rig, &mut other] {
            rig.vm.restore(&mut rig.engine, &snapshot).unwrap();
            assert_eq!(play(rig), straight);
        }
        let mut imported = Rig::empty(&code, &ROOMY);
        imported.import(snapshot.export()).unwrap();
        assert_eq!(play(&mut imported), straight);
    }
}

#[test]
fn the_size_follows_what_is_in_use() {
    let code = busy_game("a", "");
    let sizes = [Capacities { coroutines: 256, ..ROOMY }, Capacities::DESKTOP].map(|capacities| {
        let bundle = aego_vm::bundle::Bundle::parse(&code).unwrap();
        let mut block = vec![0; capacities.block_size(&bundle) as usize];
        let mut vm =
            aego_vm::Vm::new(&mut block, bundle, &capacities, &crate::rig::bindings).unwrap();
        let mut engine = crate::rig::Engine::default();
        vm.attach(aego_vm::NodeRef(1), aego_vm::ScriptId(0)).unwrap();
        vm.step(&mut engine, 0.1);
        vm.snapshot_size(&mut engine)
    });
    assert_eq!(sizes[0], sizes[1]);
}

#[test]
fn what_does_not_suit_is_refused_and_changes_nothing() {
    let code = busy_game("a", "");
    let mut rig = Rig::start(&code, &ROOMY);
    let (bytes, hash) = (rig.export(), rig.hash());

    let mut short = vec![0; bytes.len() - 1];
    let mut snapshot = Snapshot::new(&mut short);
    assert_eq!(
        rig.vm.snapshot(&mut rig.engine, &mut snapshot),
        Err(SnapshotError::BufferTooSmall(bytes.len()))
    );
    assert_eq!(rig.vm.restore(&mut rig.engine, &snapshot), Err(SnapshotError::NotASnapshot));
    assert_eq!(rig.import(&code), Err(SnapshotError::NotASnapshot));
    for len in 0..bytes.len() {
        assert!(rig.import(&bytes[..len]).is_err());
    }
    let mut swapped = bytes.clone();
    swapped[..4].reverse();
    assert_eq!(rig.import(&swapped), Err(SnapshotError::Version));
    assert_eq!(rig.hash(), hash);

    assert_eq!(
        Rig::start(&busy_game("b", ""), &ROOMY).import(&bytes),
        Err(SnapshotError::OtherCode)
    );
    for capacities in [Capacities { coroutines: 16, ..ROOMY }, Capacities { heap: 256, ..ROOMY }] {
        assert_eq!(Rig::empty(&code, &capacities).import(&bytes), Err(SnapshotError::Capacities));
    }
}

#[test]
fn a_reload_makes_a_snapshot_stale_until_its_code_is_back() {
    let code = busy_game("a", "");
    let mut rig = Rig::start(&code, &ROOMY);
    let (mut buffer, hash) = (vec![0; 16 << 10], rig.hash());
    let mut snapshot = Snapshot::new(&mut buffer);
    rig.vm.snapshot(&mut rig.engine, &mut snapshot).unwrap();
    rig.swap(&busy_game("b", "")).unwrap();
    assert_eq!(rig.vm.restore(&mut rig.engine, &snapshot), Err(SnapshotError::OtherCode));
    rig.swap(&code).unwrap();
    rig.vm.restore(&mut rig.engine, &snapshot).unwrap();
    assert_eq!(rig.hash(), hash);
}

#[test]
fn a_host_can_refuse_its_own_part() {
    let mut rig = Rig::start(&busy_game("a", ""), &ROOMY);
    rig.engine.lamp.level = -1;
    let bytes = rig.export();
    rig.engine.lamp.level = 4;
    rig.step(3);
    let hash = rig.hash();
    assert_eq!(rig.import(&bytes), Err(SnapshotError::Unsound("host state")));
    assert_eq!(rig.hash(), hash);
}

/// Every word of a snapshot is forged in turn. Either it is refused and nothing changes, or the game
/// runs on with its tables whole.
#[test]
fn no_forged_word_gets_past_validation_and_does_harm() {
    let (code, next) = (busy_game("a", ""), busy_game("b", "N int; "));
    let mut rig = Rig::start(&code, &Capacities { heap: 8 << 10, ..ROOMY });
    rig.step(2);
    let (bytes, hash) = (rig.export(), rig.hash());
    let mut reasons = std::collections::BTreeSet::new();
    for forged in forgeries(&bytes) {
        if let Err(error) = rig.import(&forged) {
            assert_eq!(rig.hash(), hash, "{error}");
            reasons.insert(error.to_string());
        } else {
            rig.hash();
            rig.step(3);
            rig.swap(&next).and_then(|_| rig.swap(&code)).unwrap();
            rig.run(1);
            rig.vm.collect();
            let later = rig.export();
            rig.import(&later).unwrap();
            rig.import(&bytes).unwrap();
        }
    }
    for part in
        ["heap", "instances", "fields", "coroutines", "resume points", "connections", "functions"]
    {
        assert!(reasons.contains(&format!("the snapshot is malformed: bad {part}")), "{part}");
    }
}

/// The words of a snapshot, and where its objects and its instances' slots begin among them.
fn words_and_tables(bytes: &[u8]) -> (Vec<u32>, usize, usize) {
    let words = Vec::from_iter(bytes.as_chunks().0.iter().map(|word| u32::from_ne_bytes(*word)));
    let after = |table: usize, row_bytes: usize| table + 1 + words[table] as usize * row_bytes / 4;
    let objects = after(16, 1);
    let live = after(after(objects, 24), 4) + 3;
    let slots = after(live, 8);
    (words, objects + 1, slots + 1)
}

fn import_words(rig: &mut Rig, words: &[u32]) -> Result<(), SnapshotError> {
    let mut bytes = Vec::from_iter(words.iter().flat_map(|word| word.to_ne_bytes()));
    Snapshot::seal(&mut bytes);
    rig.import(&bytes)
}

/// Adding to such a string would put the object back in use while it is still on the free list.
#[test]
fn a_free_object_cannot_pose_as_a_string() {
    let mut rig = Rig::start(&busy_game("a", ""), &ROOMY);
    rig.step(4);
    rig.vm.collect();
    let (mut words, objects, _) = words_and_tables(&rig.export());
    let mut rows = (1..words[objects - 1] as usize).map(|handle| objects + 6 * handle);
    let free = rows.find(|row| words[row + 4] == u32::MAX).unwrap();
    assert_eq!(import_words(&mut rig, &words), Ok(()));
    words[free + 3] = u32::MAX - 1;
    assert_eq!(import_words(&mut rig, &words), Err(SnapshotError::Unsound("heap")));
}

/// A reload would shrink the object for one, and write past its end for the other.
#[test]
fn two_instances_cannot_share_their_fields() {
    let mut rig = Rig::new(&["main:script A { var a int }; script B { var b int }"]);
    let (mut words, _, slots) = words_and_tables(&rig.export());
    assert_eq!(import_words(&mut rig, &words), Ok(()));
    words[slots + 6 + 3] = words[slots + 3];
    assert_eq!(import_words(&mut rig, &words), Err(SnapshotError::Unsound("heap")));
}
