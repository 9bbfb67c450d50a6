//! What the state hash sees, and what it must not.

use aego_vm::{Capacities, Code, Fail, NodeRef, PartKind, Settings};

use crate::rig::{ROOMY, Rig, busy_game, compile};

#[test]
fn it_does_not_depend_on_capacities_or_collections() {
    let code = busy_game("a", "");
    let tight = Capacities { heap: 1024, objects: 40, coroutines: 9, instances: 4, ..ROOMY };
    let mut rigs = [ROOMY, tight, ROOMY].map(|capacities| Rig::start(&code, &capacities));
    rigs[2].vm.configure(Settings { min_garbage: 0, ..Settings::default() });
    for frame in 0..60 {
        let hashes = rigs.each_mut().map(|rig| {
            rig.step(1);
            (rig.hash(), rig.lines())
        });
        assert!(hashes.iter().all(|hash| *hash == hashes[0]), "frame {frame}: {hashes:?}");
    }
}

#[test]
fn hashing_changes_nothing() {
    let code = busy_game("a", "");
    let [mut hashed, mut left_alone] = [0; 2].map(|_| Rig::start(&code, &ROOMY));
    for _ in 0..30 {
        assert_eq!(hashed.hash(), hashed.hash());
        assert_eq!(hashed.run(1), left_alone.run(1));
    }
    assert_eq!(hashed.hash(), left_alone.hash());
}

#[test]
fn it_does_not_depend_on_which_slots_instances_took() {
    let code = compile(&[
        "main:script S { var me ScriptRef<S>; func Ready() { me = node.GetScript<S>() } }",
    ]);
    let hashes = [false, true].map(|sweep_early| {
        let mut rig = Rig::start(&code, &ROOMY);
        rig.attach(2, "S");
        rig.vm.remove_node(NodeRef(1));
        if sweep_early {
            rig.vm.collect();
        }
        let slot = rig.attach(3, "S").0 as u32;
        rig.step(1);
        (slot, rig.hash())
    });
    assert!(hashes[0].0 != hashes[1].0 && hashes[0].1 == hashes[1].1, "{hashes:?}");
}

/// The hashes after `Ready` has run `first`, and after it has run `second`, in the same bundle.
fn two_ways(fields: &str, first: &str, second: &str) -> [Rig; 2] {
    let code = compile(&[&format!(
        "main:type In struct {{ F float; N int }}
        type Out struct {{ B bool; Inner In; Last float }}
        script S {{
            signal Rang()
            {fields}
            func a() {{}}; func b() {{}}
            func nap(n int, seconds float) coroutine {{ yield wait(seconds); log.Info(string(n)) }}
            func follow(job jobs.Job) coroutine {{ yield job }}
            func Ready() {{ if node.Get<Lamp>().Level == 0 {{ {first} }} else {{ node.Get<Lamp>().Level = 0; {second} }} }}
        }}"
    )]);
    [0, 1].map(|level| {
        let mut rig = Rig::empty(&code, &ROOMY);
        rig.engine.lamp.level = level;
        rig.attach(1, "S");
        rig.step(1);
        rig
    })
}

#[test]
fn equal_values_hash_alike_however_they_were_made() {
    for (fields, first, second) in [
        (
            "var s string; var t string",
            r#"s = "ab"; t = s"#,
            r#"s = "a"; s += "b"; t = "a" + string(true); t = "ab""#,
        ),
        (
            "var s string",
            r#"s = "x1"; s += string(len(s)); t := s + "tail"; log.Info(t)"#,
            r#"s = "x12""#,
        ),
        ("var x float; var z float", "x = z / z", "x = -(z / z)"),
        (
            "var v Vec3; var z float",
            "v = Vec3{1, 2, 3} / z; v.X = 0; v.Y = 0; v.Z = 0",
            "v = Vec3{}",
        ),
        ("var l []int", "l = []int{1, 2}", "l = append(l, 1); l = append(l, 2)"),
        ("var l []int; var m []int", "l = []int{}; m = l", ""),
    ] {
        let [first_hash, second_hash] = two_ways(fields, first, second).map(|mut rig| rig.hash());
        assert_eq!(first_hash, second_hash, "{first}");
    }
}

#[test]
fn each_kind_of_state_changes_it_and_is_named() {
    use PartKind::*;
    for (fields, first, second, part) in [
        ("var x int", "x = 1", "x = 2", (Field, "x")),
        ("var x float", "x = 0", "x = -x", (Field, "x")),
        ("var x string", r#"x = "ab""#, r#"x = "ac""#, (Field, "x")),
        ("var x Vec3", "x.Z = 1", "", (Field, "x")),
        ("var x Transform3D", "x.Scale.Z = 7", "", (Field, "x")),
        ("var x Out", "x.Inner.N = 1", "", (Field, "x")),
        ("var x Out", "x.Last = 1", "", (Field, "x")),
        (
            "var x [][]Out",
            "x = [][]Out{[]Out{Out{}, Out{B: true}}}",
            "x = [][]Out{[]Out{Out{}, Out{}}}",
            (Field, "x"),
        ),
        (
            "var w []int; var x []int",
            "w = []int{1}; x = w",
            "w = []int{1}; x = []int{1}",
            (Field, "x"),
        ),
        ("var x ScriptRef<S>", "x = node.GetScript<S>()", "", (Field, "x")),
        ("var x Connection", "x = Rang.Connect(a)", "Rang.Connect(a)", (Field, "x")),
        ("var x int", "x = 1 / x", "", (Instance, "")),
        ("", "start nap(1, 5)", "start nap(2, 5)", (Coroutine, "nap")),
        ("", "start nap(1, 5)", "start nap(1, 6)", (Coroutine, "nap")),
        ("", "start follow(jobs.Start(1))", "start follow(jobs.Start(2))", (Coroutine, "follow")),
        (
            "",
            "Rang.Connect(a); Rang.Connect(b)",
            "Rang.Connect(b); Rang.Connect(a)",
            (Connections, "Rang"),
        ),
        ("", "node.Get<Lamp>().Level = 3", "", (Host, "lamp")),
    ] {
        let [(first_hash, first_parts), (second_hash, second_parts)] =
            two_ways(fields, first, second).map(|mut rig| {
                let mut parts = Vec::new();
                let hash = rig.vm.state_hash_by_parts(&mut rig.engine, &mut |part| {
                    parts.push((part.kind, part.name.to_owned(), part.hash));
                });
                (hash.unwrap(), parts)
            });
        assert_ne!(first_hash, second_hash, "{first}");
        let (found, _) = first_parts.iter().zip(&second_parts).find(|(a, b)| a != b).unwrap();
        assert_eq!((found.0, &*found.1), part, "{first}");
    }
}

#[test]
fn a_huge_string_in_many_places_is_refused_and_nothing_is_lost() {
    let code = compile(&[r#"main:script S {
        var all []string
        func Ready() { start hold() }
        func hold() coroutine {
            s := "x"
            for i := 0; i < 20; i++ { s += s }
            for i := 0; i < 50000; i++ { all = append(all, s) }
            yield wait(0.1)
            log.Info(string(len(all) * len(all[0])))
            all = []string{all[0]}
        }
    }"#]);
    let mut rig = Rig::start(&code, &Capacities { heap: 8 << 20, ..ROOMY });
    let refusal = Fail::from(rig.vm.state_hash(&mut rig.engine).unwrap_err());
    assert_eq!(refusal.code(), Code::Budget);
    rig.vm.collect();
    assert_eq!(rig.run(10), ["52428800000"]);
    assert_eq!(rig.hash(), rig.hash());
}
