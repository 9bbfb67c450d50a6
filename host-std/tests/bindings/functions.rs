use aego::vm::{Code, Settings, State};

use crate::rig::{Rig, errors};

#[test]
fn every_kind_of_value_crosses_both_ways() {
    let mut rig = Rig::ready(
        r#"q := host.Mix(true, 1.5, 3, Vec3{0, 0, 2}, 0.25, Vec2{0, 7}, Color{0, 0, 0, 1}, Rect{0, 0, 0, 9})
        host.Say(string(q.X) + " " + string(q.Y) + " " + string(q.Z) + " " + string(q.W))
        var solid Transform3D
        var flat Transform2D
        solid.Scale.Z = 4
        flat.Rotation = 2
        flat.Scale.Y = 3
        solid = host.Lift(solid, flat)
        host.Say(string(solid.Position.Y) + " " + string(solid.Scale.Z))
        host.Say(string(host.Narrow(257, -2)) + " " + string(node.Id()))
        host.Say(host.Upper("тан" + string(1)) + " " + host.Fixed() + host.Upper(""))"#,
    );
    assert_eq!(rig.frame(), "1.75 6 8 9|6 4|-1 1|ТАН1 borrowed for ever");
}

#[test]
fn constants_and_enums() {
    let mut rig = Rig::ready(
        r#"host.Say(string(host.Lives * 2) + " " + string(host.Gravity) + " " + host.Title)
        host.Say(string(host.Shipping) + " " + string(host.Provoke(host.Mood.Calm) == host.Usual))
        host.Say(string(int(host.Provoke(host.Mood.Angry))))
        host.Say(string(int(host.Provoke(host.Mood(77)))))"#,
    );
    assert_eq!(rig.frame(), "6 9.8 Танк \"1\"|true true|-1|5");
}

#[test]
fn slices_are_read_written_and_made() {
    let mut rig = Rig::ready(
        r#"items := host.Range(4)
        host.Say(string(host.Double(items)) + " " + string(len(items)) + " " + string(items[3]))
        items = append(items, 1)
        host.Say(string(len(items)) + " " + string(len(host.Range(0))))"#,
    );
    assert_eq!(rig.frame(), "true 4 6|5 0");
}

#[test]
fn the_compiler_checks_calls() {
    assert_eq!(errors("func f() { host.Say(1) }"), [2003]);
    assert_eq!(errors("func f() { host.Shout() }"), [5001]);
    assert_eq!(errors("script A { func OnHit(damage float) {} }"), [2060]);
}

#[test]
fn a_failure_or_a_panic_stops_only_the_caller() {
    for (call, code, text) in [
        ("Refuse(7)", Code::HostFailure, "7 is not zero"),
        ("Explode(9)", Code::Panic, "the index is 9"),
    ] {
        let mut rig = Rig::new(&format!(
            r#"script A {{ func Update(dt float) {{ if host.{call} {{ host.Say("after") }} }} }}
            script B {{ func Update(dt float) {{ host.Say(string(host.Refuse(0))) }} }}"#
        ));
        let fault = rig.faulting_frame();
        assert!(fault.0 == code && fault.1.contains(text), "{fault:?}");
        assert_eq!(rig.frame(), "true|true");
        assert_eq!(rig.vm.state(rig.on(1)), State::Faulted);
    }
}

#[test]
fn a_binding_can_run_scripts_and_keep_its_arguments() {
    let mut rig = Rig::new(
        r#"script A { func Ready() {
            mine := "rock" + string(node.Id())
            host.Hit(host.Node(2), mine + "!")
            host.Say(mine)
        } }
        script B { func OnHit(damage int, with string) {
            for i := 0; i < 9; i++ { with += "." }
            host.Say(with)
        } }"#,
    );
    assert_eq!(rig.frame(), "rock1!.........|hit with rock1!|rock1");
}

#[test]
fn a_fault_in_a_nested_script_spares_the_binding_and_its_caller() {
    let mut rig = Rig::new(
        r#"script A { func Ready() { host.Hit(host.Node(2), "x"); host.Say("on") } }
        script B { func OnHit(damage int, with string) { host.Add(1 / (damage - 1)) } }"#,
    );
    assert_eq!(rig.faulting_frame().0, Code::DivideByZero);
    assert_eq!(rig.said(), "hit with x|on");
}

#[test]
fn re_entry_is_bounded() {
    let mut rig = Rig::new(
        r#"script A {
            func Ready() { host.Hit(node, "") }
            func OnHit(damage int, with string) { host.Add(1); host.Hit(node, with) }
        }
        script B { func Update(dt float) { host.Say("alive") } }"#,
    );
    rig.vm.configure(Settings { nesting: 5, ..Settings::default() });
    assert_eq!(rig.faulting_frame().0, Code::Depth);
    assert!((4..=5).contains(&rig.game.total), "{}", rig.game.total);
    assert!(rig.said().ends_with("alive"));
}

#[test]
fn re_entry_cannot_escape_the_budget() {
    let mut rig = Rig::new(
        r#"script A {
            var depth int
            func Ready() { host.Hit(node, "") }
            func OnHit(damage int, with string) {
                depth++
                for i := 0; i < 50 && depth < 10; i++ { host.Hit(node, with) }
                depth--
            }
        }"#,
    );
    rig.vm.configure(Settings { budget: 1000, budgets_per_outer_call: 10, ..Settings::default() });
    assert_eq!(rig.faulting_frame().0, Code::Budget);
}

#[test]
fn a_binding_can_remove_its_caller() {
    let mut rig = Rig::new(
        r#"script A {
            var word string = "still "
            func Update(dt float) { host.Vanish(); host.Say(word + "here") }
        }"#,
    );
    let instance = rig.on(1);
    assert_eq!((rig.frame(), rig.frame()), ("still here".into(), "".into()));
    assert_eq!(rig.vm.state(instance), State::Removed);
}
