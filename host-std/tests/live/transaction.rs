//! A reload happens whole or not at all, and leaves nothing behind.

use std::collections::BTreeSet;
use std::sync::Arc;

use aego_vm::bundle::{Bundle, BundleError, Function, Section, seal};
use aego_vm::isa::Prologue;
use aego_vm::{Capacities, Code, Generation, Registry};

use crate::rig::{Engine, ROOMY, Rig, bindings, busy_game, compile};

fn generations() -> [Arc<[u8]>; 2] {
    [busy_game("old", ""), busy_game("new", "Weight Vec3; ")]
}

/// Whether the reload succeeded; if not, the game must go on as if nothing had been tried.
fn attempt(capacities: &Capacities, [old, new]: &[Arc<[u8]>; 2]) -> Result<(), String> {
    let [mut rig, mut straight] = [0; 2].map(|_| Rig::start(old, capacities));
    assert_eq!(rig.run(4), straight.run(4));
    let hash = rig.hash();
    let Err(fail) = rig.swap(new) else { return Ok(()) };
    assert_eq!(fail.code(), Code::Exhausted);
    assert_eq!(rig.hash(), hash);
    assert_eq!(rig.run(12), straight.run(12));
    assert_eq!(rig.hash(), straight.hash());
    Err(fail.message().into())
}

#[test]
fn each_reservation_can_fail_and_change_nothing() {
    let code = generations();
    // Every reservation is a multiple of 8 bytes, so each of them is the one to fail at some size.
    let heaps = (640..).step_by(8).map(|heap| attempt(&Capacities { heap, ..ROOMY }, &code));
    let failures: Vec<_> = heaps.map_while(Result::err).collect();
    assert!(failures.len() > 100 && failures.iter().all(|message| message.contains("`heap`")));
    let objects = (18..).map(|objects| attempt(&Capacities { objects, ..ROOMY }, &code));
    let failures: BTreeSet<_> = objects.map_while(Result::err).collect();
    assert_eq!(Vec::from_iter(failures), ["out of memory: raise the capacity `objects`"]);
}

#[test]
fn more_bindings_than_there_is_room_for_change_nothing() {
    let code = [
        compile(&["main:script S {}"]),
        compile(&[r#"main:script S { func Ready() { log.Info("") } }"#]),
    ];
    let refused = attempt(&Capacities { imports: 0, ..ROOMY }, &code);
    assert_eq!(refused.unwrap_err(), "out of memory: raise the capacity `imports`");
}

/// Another compiler may give an unchanged coroutine a larger frame, and resuming it checks nothing.
#[test]
fn a_sleeper_whose_new_frame_does_not_fit_the_stack_changes_nothing() {
    let old = compile(&[r#"main:script S {
        func Ready() { start run() }
        func run() coroutine { for { yield; log.Info("awake") } }
    }"#]);
    let (bundle, mut new) = (Bundle::parse(&old).unwrap(), old.to_vec());
    let (_, run) = bundle.all::<Function>().find(|(_, it)| bundle.name(it.name) == "run").unwrap();
    let larger = Prologue { frame: 1024, ..bundle.prologue(run.code).unwrap() };
    let at =
        bundle.section(Section::Code).as_ptr().addr() - old.as_ptr().addr() + run.code as usize;
    new[at - Prologue::SIZE..at].copy_from_slice(&larger.to_bytes());
    seal(&mut new);
    let code = [old, new.into()];

    let stacks = (1000..).step_by(8).map(|stack| attempt(&Capacities { stack, ..ROOMY }, &code));
    let failures: Vec<_> = stacks.map_while(Result::err).collect();
    assert!(failures.len() > 3);
    assert!(failures.iter().all(|message| message == "out of memory: raise the capacity `stack`"));
    let stack = 1000 + 8 * failures.len() as u32;
    let mut rig = Rig::start(&code[0], &Capacities { stack, ..ROOMY });
    assert_eq!(rig.swap(&code[1]).unwrap().cancelled, 0);
    assert_eq!(rig.run(2), ["awake"; 2]);
}

#[test]
fn a_reloaded_that_does_not_fit_the_stack_stops_only_its_instance() {
    let other = r#"other:script T { func Update(dt float) { log.Info("on") } }"#;
    let old = compile(&["main:script S {}", other]);
    let mut rig = Rig::start(&old, &Capacities { stack: 128, ..ROOMY });
    let deep = "main:script S {
        func Reloaded() { log.Info(string(sum(20))) }
        func sum(n int) int { if n == 0 { return 0 }; return sum(n - 1) / 2 + n }
    }";
    rig.reload(&[deep, other]);
    assert_eq!([rig.lines(), rig.run(1)], [["AES6011"], ["on"]]);
}

#[test]
fn a_missing_binding_changes_nothing() {
    let [old, new] = generations();
    let mut rig = Rig::start(&old, &ROOMY);
    let hash = rig.hash();
    let mut next = Generation::borrowed(new.to_vec().leak()).unwrap();
    let refused = rig.vm.reload(&mut rig.engine, &mut next, &|_: &mut Registry<'_, Engine>| {});
    assert_eq!(refused.unwrap_err().code(), Code::Unresolved);
    assert_eq!((rig.hash(), next.bundle().bytes()), (hash, &new[..]));
    assert_eq!(rig.run(12), Rig::start(&old, &ROOMY).run(12));
}

/// Each new name is compared with every old one.
#[test]
fn a_reload_that_would_take_too_long_to_match_changes_nothing() {
    let code = |fields: u32, tag: &str| {
        let long = "x".repeat(1000);
        let fields = (0..fields).map(|n| format!("var F{long}{n:04}{tag} bool\n"));
        compile(&[&format!("main:script S {{ {} }}", String::from_iter(fields))])
    };
    let capacities = Capacities { heap: 1 << 20, ..ROOMY };
    let mut rig = Rig::start(&code(1500, "a"), &capacities);
    let hash = rig.hash();
    assert_eq!(rig.swap(&code(1500, "b")).unwrap_err().code(), Code::Budget);
    assert_eq!(rig.hash(), hash);
    assert_eq!(rig.swap(&code(1501, "a")).unwrap().migrated, 1);
    assert_eq!(rig.swap(&code(500, "b")).unwrap().migrated, 1);
}

#[test]
fn a_thousand_reloads_leak_nothing() {
    let code = generations();
    let mut rig = Rig::start(&code[0], &ROOMY);
    let mut most = [(0, 0); 2];
    for round in 0..1000 {
        rig.swap(&code[(round + 1) % 2]).unwrap();
        assert_eq!(code.each_ref().map(Arc::strong_count).iter().sum::<usize>(), 3);
        rig.step(1);
        rig.vm.collect();
        let (usage, most) = (rig.vm.usage(), &mut most[usize::from(round >= 100)]);
        *most = (most.0.max(usage.heap), most.1.max(usage.peak.objects + usage.peak.coroutines));
    }
    // Counters print with more digits as they rise.
    assert!(most[1].0 <= most[0].0 + 64 && most[1].1 <= most[0].1, "{most:?}");
    assert!(!rig.lines().iter().any(|line| line.starts_with("AES")));
}

#[test]
fn two_buffers_serve_every_reload_and_the_old_one_may_be_overwritten() {
    let code = generations();
    let mut rig = Rig::start(&code[0], &ROOMY);
    let mut twin = Rig::start(&code[0], &ROOMY);
    let mut spare: Vec<&mut [u8]> = vec![vec![0; 16 << 10].leak(), vec![0; 16 << 10].leak()];
    for round in 1..6 {
        let (buffer, bytes) = (spare.pop().unwrap(), &code[round % 2]);
        buffer[..bytes.len()].copy_from_slice(bytes);
        let (error, buffer) = Generation::in_buffer(buffer, bytes.len() - 1).err().unwrap();
        assert_eq!(error, BundleError::Checksum);
        let mut next = Generation::in_buffer(buffer, bytes.len()).ok().unwrap();
        rig.vm.reload(&mut rig.engine, &mut next, &bindings).unwrap();
        spare.extend(next.into_buffer());
        spare.iter_mut().for_each(|buffer| buffer.fill(b'#'));
        twin.swap(bytes).unwrap();
        assert_eq!(rig.run(5), twin.run(5));
    }
}

#[test]
fn deep_data_reloads_and_hashes_on_a_small_stack() {
    let code = |extra: &str| {
        compile(&[&format!(
            r#"main:type Cell struct {{ {extra}Next []Cell }}
            script S {{
                var head []Cell
                func Ready() {{ for i := 0; i < 100000; i++ {{ head = []Cell{{Cell{{Next: head}}}} }} }}
                func Reloaded() {{
                    n := 0
                    for at := head; len(at) > 0; at = at[0].Next {{ n++ }}
                    log.Info(string(n))
                }}
            }}"#
        )])
    };
    let (mut rig, new) = (
        Rig::start(&code(""), &Capacities { heap: 4 << 20, objects: 100_100, ..ROOMY }),
        code("N int; "),
    );
    let work = move || {
        let hash = rig.hash();
        rig.swap(&new).unwrap();
        (rig.hash() != hash, rig.lines())
    };
    let outcome = std::thread::Builder::new().stack_size(128 << 10).spawn(work).unwrap().join();
    assert_eq!(outcome.unwrap(), (true, vec!["100000".to_owned()]));
}

/// Only the code is verified, so the tables that a reload and the hash read can say anything.
#[test]
fn a_forged_bundle_that_verifies_cannot_crash_a_reload() {
    let [old, new] = generations();
    let code_end = Bundle::parse(&new).unwrap().section(Section::Starts).as_ptr_range().end;
    let mut reloads = 0;
    for at in (code_end.addr() - new.as_ptr().addr()..new.len()).step_by(2) {
        let mut forged = new.to_vec();
        forged[at] = [forged[at].wrapping_add(4), forged[at] ^ 1, 0xf8][at / 4 % 3];
        seal(&mut forged);
        if Generation::borrowed(&forged).is_ok() {
            let mut rig = Rig::start(&old, &Capacities { heap: 8 << 10, ..ROOMY });
            reloads += usize::from(rig.swap(&forged.into()).is_ok());
            rig.step(3);
            rig.hash();
            _ = rig.swap(&old);
            rig.step(3);
        }
    }
    assert!(reloads > 200, "{reloads}");
}
