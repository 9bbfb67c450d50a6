//! What a reload does to coroutines, connections and instances.

use aego_vm::{NodeRef, State};

use crate::rig::Rig;

#[test]
fn suspended_old_code_is_cancelled_then_reloaded_runs_and_ready_does_not() {
    let code = |word: &str| {
        format!(
            r#"main:script S {{
                func beat() coroutine {{ for {{ yield; log.Info("{word}") }} }}
                func Ready() {{ log.Info("ready"); start beat() }}
                func Reloaded() {{ log.Info("reloaded"); start beat() }}
            }}"#
        )
    };
    let mut rig = Rig::new(&[&code("old")]);
    assert_eq!(rig.reload(&[&code("new")]).cancelled, 1);
    assert_eq!(rig.lines(), ["reloaded"]);
    assert_eq!(rig.run(3), ["new", "new"]);
}

const BYSTANDER: &str = r#"main:script Bystander {
    func Reloaded() { log.Info("not for an unchanged script") }
    func Ready() { start run("constant") }
    func run(word string) coroutine {
        made := word + string(len(word))
        list := []string{"in", "list"}
        yield frames(2)
        log.Info(word + made + list[1] + aaa.Word())
        yield frames(2)
        log.Info(word + aaa.Word())
    }
}"#;

#[test]
fn a_bystander_sleeps_on_and_its_calls_reach_the_new_code() {
    let mut rig = Rig::new(&[r#"aaa:func Word() string { return " old" }"#, BYSTANDER]);
    let report = rig.reload(&[
        r#"aaa:func Word() string { if len("moves the code and the text") > 0 { return " new" + string(1) }; return "" }"#,
        BYSTANDER,
    ]);
    assert_eq!((report.migrated, report.cancelled, rig.lines().len()), (0, 0, 0));
    assert_eq!(rig.run(2), ["constantconstant8list new1"]);
    rig.reload(&[r#"aaa:func Word() string { return "!" }"#, BYSTANDER]);
    assert_eq!(rig.run(2), ["constant!"]);
}

#[test]
fn a_changed_interface_changes_those_that_import_it() {
    let mut rig = Rig::new(&[r#"aaa:func Word() string { return "" }"#, BYSTANDER]);
    let report = rig.reload(&["aaa:func Word() string { return \"\" }\nfunc More() {}", BYSTANDER]);
    assert_eq!((report.migrated, report.cancelled), (1, 1));
}

#[test]
fn a_struct_from_two_packages_away_is_never_misread() {
    let middle = "mid:func Make() deep.Pair { return deep.Pair{A: 1, B: 2} }";
    let main = r#"main:script S {
        func Ready() { start run() }
        func Reloaded() { start run() }
        func run() coroutine { p := mid.Make(); yield frames(2); log.Info(string(p.A) + string(p.B)) }
    }"#;
    let mut rig = Rig::new(&["deep:type Pair struct { A int; B int }", middle, main]);
    rig.reload(&["deep:type Pair struct { B int; A int }", middle, main]);
    assert_eq!(rig.run(4), ["12"]);
}

#[test]
fn whoever_awaits_a_cancelled_coroutine_wakes_once() {
    let worker = |n| {
        format!(
            "aaa:script Worker {{ var Task Coroutine; func Ready() {{ Task = start run() }}\nfunc run() coroutine {{ yield frames({n}) }} }}"
        )
    };
    let waiter = r#"main:script Waiter {
        func Ready() { start run() }
        func run() coroutine { yield jobs.Node(1).GetScript<aaa.Worker>().Task; log.Info("woke") }
    }"#;
    let mut rig = Rig::new(&[&worker(100), waiter]);
    assert_eq!(rig.reload(&[&worker(200), waiter]).cancelled, 1);
    assert_eq!(rig.run(1), ["woke"]);
    assert_eq!(rig.run(300), [""; 0]);
}

#[test]
fn connections_are_rebound_by_name_and_types_in_order() {
    let mut rig = Rig::new(&[r#"main:script S {
        signal Hit(n int); signal Gone(); signal Retyped(n int)
        var k []Connection
        func Ready() {
            k = []Connection{Hit.Connect(b), Hit.Connect(renamed), Hit.Connect(a), Hit.Connect(other),
                Gone.Connect(none), Retyped.Connect(a)}
        }
        func a(n int) {}; func b(n int) {}; func renamed(n int) {}; func other(n int) {}; func none() {}
    }"#]);
    let instance = rig.instance(1);
    let hosts =
        ["Hit", "Retyped"].map(|signal| rig.vm.connect::<(i64,)>(instance, signal, 5).unwrap());
    let report = rig.reload(&[r#"main:script S {
        signal Retyped(x float); signal Added(); signal Hit(amount int)
        var k []Connection
        func none() {}; func other(x float) {}; func fresh(n int) {}
        func b(n int) { log.Info("b" + string(n)) }
        func a(n int) { log.Info("a" + string(n)) }
        func Reloaded() {
            held := ""
            for i := 0; i < len(k); i++ { if k[i].Connected() { held += string(i) } }
            log.Info(held)
            Hit.Emit(7); Retyped.Emit(1); Added.Emit()
        }
    }"#]);
    assert_eq!(rig.lines(), ["02", "b7", "a7", "host handler 5"]);
    assert_eq!(hosts.map(|connection| rig.vm.is_connected(connection)), [true, false]);
    assert_eq!(report.disconnected, 5);
}

#[test]
fn a_faulted_instance_of_a_changed_script_is_revived_and_the_author_is_told() {
    let code = |divisor| {
        format!(
            r#"main:script S {{ var n int; func Update(dt float) {{ log.Info(string(6 / (n + {divisor}))) }} }}"#
        )
    };
    let broken = "aaa:script Broken { var n int; func Ready() { n = 1 / n } }";
    let mut rig = Rig::new(&[broken, &code(0)]);
    let disabled = rig.attach(3, "S");
    rig.vm.set_enabled(disabled, false);
    assert_eq!(rig.run(1), [""; 0]);
    assert_eq!(rig.reload(&[broken, &code(2)]).revived, 1);
    let [warning] = &rig.lines()[..] else { panic!() };
    assert!(warning.starts_with("game.main.S runs again") && warning.contains("connections"));
    assert_eq!(rig.run(1), ["3"]);
    assert_eq!(
        [rig.instance(1), disabled].map(|i| rig.vm.state(i)),
        [State::Faulted, State::Disabled]
    );
}

#[test]
fn instances_of_a_removed_script_stop() {
    let mut rig = Rig::new(&[r#"main:script Gone {
            signal Rang()
            func Ready() { start run() }
            func run() coroutine { for { yield; log.Info("gone") } }
        }
        script S { func Ready() { jobs.Node(1).GetScript<Gone>().Rang.Connect(hear) }; func hear() {} }"#]);
    let (gone, kept) = (rig.instance(1), rig.instance(2));
    let report = rig.reload(&["main:script S { func hear() {} }"]);
    assert_eq!(rig.lines(), ["game.main.Gone is gone: its instances stopped"]);
    assert_eq!((report.stopped, report.cancelled, report.disconnected), (1, 1, 1));
    assert_eq!([gone, kept].map(|i| rig.vm.state(i)), [State::Removed, State::Running]);
    assert_eq!(rig.run(2), [""; 0]);
}

#[test]
fn new_lifecycle_methods_run_in_creation_order_and_newcomers_get_only_ready() {
    let say = |name: &str, params| {
        format!(r#"func {name}({params}) {{ log.Info("{name}" + string(id)) }}"#)
    };
    let ready =
        "var id int; func Ready() { node.Get<Lamp>().Level += 1; id = node.Get<Lamp>().Level }";
    let mut rig =
        Rig::new(&[&format!("main:script S {{ {ready}; {} }}", say("FixedUpdate", "dt float"))]);
    rig.attach(2, "S");
    rig.vm.remove_node(NodeRef(1));
    rig.step(1);
    // This one takes the first slot.
    rig.attach(3, "S");
    rig.step(1);
    rig.attach(4, "S");
    rig.reload(&[&format!(
        "main:script S {{ {ready}; {}; {} }}",
        say("Update", "dt float"),
        say("Reloaded", "")
    )]);
    assert_eq!(rig.lines(), ["Reloaded2", "Reloaded3"]);
    assert_eq!(rig.run(1), ["Update2", "Update3", "Update4"]);
}

#[test]
fn a_fault_in_reloaded_stops_only_its_instance() {
    let mut rig = Rig::new(&["main:script A {}\nscript B {}"]);
    rig.reload(&[r#"main:script A { var n int; func Reloaded() { n = 1 / n } }
        script B { func Reloaded() { log.Info("b") } }"#]);
    assert_eq!(rig.lines(), ["AES6006", "b"]);
}
