//! The migration table, row by row.

use aego_vm::ReloadReport;

use crate::rig::Rig;

/// Runs `before`, reloads to `after`, and gives the warnings and what `Reloaded` printed.
fn migrate(before: &str, after: &str) -> (Vec<String>, ReloadReport) {
    let mut rig = Rig::new(&[&format!("main:{before}")]);
    assert_eq!(rig.lines(), [""; 0]);
    let report = rig.reload(&[&format!("main:{after}")]);
    (rig.lines(), report)
}

#[test]
fn the_same_type_keeps_its_value_wherever_it_moves() {
    let (lines, report) = migrate(
        r#"script S {
            var b bool; var i int; var f float; var s string; var v Vec3; var c Color; var t Transform2D
            func Ready() { b = true; i = 7; f = 1.5; s = "a" + string(i); v = Vec3{1, 2, 3}; c.A = 4; t.Rotation = 5 }
        }"#,
        r#"script S {
            var t Transform2D; var c Color; var v Vec3; var s string = "x"; var f float = 9; var i int = 9; var b bool
            func Reloaded() { log.Info(string(b) + string(i) + " " + string(f) + s + string(v.Z) + string(c.A) + string(t.Rotation)) }
        }"#,
    );
    assert_eq!(lines, ["true7 1.5a7345"]);
    assert_eq!(
        report.to_string(),
        "Hot reload 1 → 2: 1 migrated, 0 reset, 0 coroutines canceled, 0 handlers disconnected"
    );
}

#[test]
fn a_new_field_gets_its_default_and_a_removed_one_is_dropped() {
    let (lines, report) = migrate(
        r#"script S { var gone string = "old"; var kept int = 1; func Ready() { kept = 2 } }"#,
        r#"script S {
            var fresh string = "new"; var kept int
            func Reloaded() { log.Info(fresh + string(kept)) }
        }"#,
    );
    assert_eq!((lines, report.reset), (vec!["new2".into()], 0));
}

#[test]
fn a_new_field_in_old_padding_gets_its_default() {
    let (lines, _) = migrate(
        "script S { var a float; var b int }",
        "script S { var a float; var x float = 3; var b int; func Reloaded() { log.Info(string(x)) } }",
    );
    assert_eq!(lines, ["3"]);
}

#[test]
fn swapped_and_renamed_fields_follow_their_names() {
    let (lines, _) = migrate(
        "script S { var a int; var b int; var side int; func Ready() { a = 1; b = 2; side = 3 } }",
        r#"script S {
            var b int; var a int
            @former("party", "side") var team int
            func Reloaded() { log.Info(string(a) + string(b) + string(team)) }
        }"#,
    );
    assert_eq!(lines, ["123"]);
}

#[test]
fn a_retyped_field_is_reset_with_a_warning() {
    let (lines, report) = migrate(
        "script S { var x float = 2.5; var n int = 3 }",
        r#"script S { var x string = "d"; var n float = 1; func Reloaded() { log.Info(x + string(n)) } }"#,
    );
    let warning =
        |field| format!("game.main.S.{field} changed its type: 1 value reset to the default");
    assert_eq!(lines, [warning("x"), warning("n"), "d1".into()]);
    assert_eq!(report.reset, 2);
}

#[test]
fn enums_follow_their_members_in_fields_structs_and_slices() {
    let (lines, report) = migrate(
        "enum E { A\n B\n C }
        type Box struct { Of E }
        script S {
            var kept E; var lost E; var odd E; var box Box; var all []E
            func Ready() { kept = E.C; lost = E.B; odd = E(99); box.Of = E.A; all = []E{E.C, E.B, E.A} }
        }",
        "enum E { First\n C\n Last\n A }
        type Box struct { Of E }
        script S {
            var kept E; var lost E = E.Last; var odd E; var box Box; var all []E
            func Reloaded() {
                log.Info(string(kept == E.C && lost == E.Last && int(odd) == 99 && box.Of == E.A))
                log.Info(string(all[0] == E.C && all[1] == E.First && all[2] == E.A))
            }
        }",
    );
    let gone = "held an enum member that is gone: 1 value reset to the default";
    let expected = [
        format!("game.main.S.lost {gone}"),
        format!("game/main.E {gone}"),
        "true".into(),
        "true".into(),
    ];
    assert_eq!((lines, report.reset), (expected.into(), 2));
}

#[test]
fn a_large_enum_is_renumbered_once_for_all_its_fields() {
    let code = |first: &str, check: &str| {
        let members = String::from_iter((0..300).map(|n| format!("M{n}\n")));
        let fields = String::from_iter((0..50).map(|n| format!("var F{n} E\n")));
        format!(
            "enum E {{ {first}{members} }}
            script S {{
                {fields} var all []E
                func Ready() {{ for i := 0; i < 300; i++ {{ all = append(all, E(i)) }} }}
                {check}
            }}"
        )
    };
    let check = "func Reloaded() {
        moved := 0
        for i := 0; i < len(all); i++ { if int(all[i]) == i + 1 { moved++ } }
        log.Info(string(moved) + string(all[7] == E.M7 && F49 == E.M0))
    }";
    let (lines, report) = migrate(&code("", ""), &code("New\n", check));
    assert_eq!((lines, report.reset), (vec!["300true".into()], 0));
}

#[test]
fn structs_go_field_by_field_at_any_depth() {
    let (lines, report) = migrate(
        r#"type In struct { A int; Gone bool; Text string; Odd int }
        type Out struct { N float; Inner In }
        script S { var o Out; func Ready() { o = Out{1.5, In{2, true, "t", 4}} } }"#,
        r#"type In struct { Odd bool; Text string; New int; A int }
        type Out struct { Inner In; N float }
        script S {
            var o Out
            func Reloaded() { log.Info(string(o.N) + o.Inner.Text + string(o.Inner.A) + string(o.Inner.New) + string(o.Inner.Odd)) }
        }"#,
    );
    assert_eq!(
        lines,
        ["game/main.In.Odd changed its type: 1 value reset to the default", "1.5t20false"]
    );
    assert_eq!(report.reset, 1);
}

#[test]
fn a_renamed_struct_keeps_its_values_and_another_struct_does_not() {
    let (lines, _) = migrate(
        "type Old struct { N int }\n type A struct { N int }\n type B struct { N int }
        script S { var x []Old; var a A; var b B; func Ready() { x = []Old{Old{1}}; a.N = 2; b.N = 3 } }",
        "type New struct { N int }\n type A struct { N int }\n type B struct { N int }
        script S {
            var x []New; var a B; var b A
            func Reloaded() { log.Info(string(x[0].N) + string(a.N) + string(b.N)) }
        }",
    );
    assert_eq!(lines[2..], ["100"]);
}

#[test]
fn slices_go_element_by_element_and_stay_shared() {
    let (lines, _) = migrate(
        r#"type Item struct { Name string }
        script S {
            var a []Item; var b []Item; var short []Item; var grid [][]Item
            func Ready() {
                short = []Item{Item{"one"}}
                a = append(short, Item{"t" + string(2)})
                b = a
                grid = [][]Item{a, []Item{}}
            }
        }"#,
        r#"type Item struct { Count int; Name string }
        script S {
            var b []Item; var a []Item; var short []Item; var grid [][]Item
            func Reloaded() {
                a[1].Count = 5
                short[0].Count = 6
                log.Info(b[0].Name + b[1].Name + string(b[1].Count) + string(grid[0][0].Count))
                short = append(short, Item{7, "own"})
                log.Info(a[1].Name + string(len(grid[1])))
            }
        }"#,
    );
    assert_eq!(lines, ["onet256", "t20"]);
}

#[test]
fn another_element_type_resets_the_slice() {
    let (lines, report) = migrate(
        "script S { var a []int; var b [][]int; func Ready() { a = []int{1}; b = [][]int{a} } }",
        "script S { var a []string; var b [][]float; func Reloaded() { log.Info(string(len(a) + len(b))) } }",
    );
    assert_eq!((&lines[2], report.reset), (&"0".into(), 2));
}

#[test]
fn cycles_end() {
    let (lines, _) = migrate(
        r#"type Cell struct { Name string; Next []Cell }
        script S { var c []Cell; func Ready() { c = []Cell{Cell{Name: "a"}}; c[0].Next = []Cell{Cell{"b", c}} } }"#,
        r#"type Cell struct { Next []Cell; N int; Name string }
        script S {
            var c []Cell
            func Reloaded() { c[0].N = 4; back := c[0].Next[0].Next[0]; log.Info(c[0].Next[0].Name + back.Name + string(back.N)) }
        }"#,
    );
    assert_eq!(lines, ["ba4"]);
}

#[test]
fn references_and_host_values_are_kept() {
    let fields = "var n NodeRef; var a AssetRef<Sound>; var c ComponentRef<Lamp>; var j jobs.Job; var v Curve";
    let (lines, report) = migrate(
        &format!(
            "script Other {{ var N int = 8 }}
            script S {{
                {fields}; var o ScriptRef<Other>
                func Ready() {{
                    n = jobs.Node(1); a = jobs.Sound(3); c = node.Get<Lamp>(); j = jobs.Start(4); v = jobs.Curve(5)
                    o = n.GetScript<Other>()
                }}
            }}"
        ),
        &format!(
            r#"script S {{
                var o ScriptRef<Another>; {fields}
                func Reloaded() {{
                    log.Info(string(n == jobs.Node(1) && a == jobs.Sound(3) && c == node.Get<Lamp>()))
                    log.Info(string(jobs.Number(j)) + string(jobs.CurveNumber(v)) + string(o.Twice()))
                    log.Info(string(o == n.GetScript<Another>()))
                }}
            }}
            @former("Other")
            script Another {{ var Pad Vec3; var N int; func Twice() int {{ return 2 * N }} }}"#
        ),
    );
    assert_eq!(lines, ["true", "4516", "true"]);
    assert_eq!((report.migrated, report.reset, report.stopped), (2, 0, 0));
}

#[test]
fn a_reference_to_another_script_is_reset() {
    let (lines, _) = migrate(
        "script A {}\n script S { var r ScriptRef<A>; func Ready() { r = jobs.Node(1).GetScript<A>() } }",
        "script A {}\n script S { var r ScriptRef<S>; func Reloaded() { log.Info(string(r == nil)) } }",
    );
    assert_eq!(lines[1], "true");
}

#[test]
fn coroutine_and_connection_values_are_kept() {
    let fields = "signal Rang(); var c Coroutine; var k Connection; func hear() {}";
    let (lines, _) = migrate(
        &format!(
            "script S {{ {fields}
            func run() coroutine {{ yield wait(9) }}
            func Ready() {{ c = start run(); k = Rang.Connect(hear) }} }}"
        ),
        &format!(
            "script S {{ var pad int; {fields}
            func run() coroutine {{ yield wait(9) }}
            func Reloaded() {{
                fresh := start run()
                c.Stop()
                log.Info(string(c == nil) + string(c.Running()) + string(fresh.Running()) + string(k.Connected()))
            }} }}"
        ),
    );
    assert_eq!(lines, ["falsefalsetruetrue"]);
}
