use aego::vm::{Code, Color, ComponentRef, NodeRef, Vec2};

use crate::game::{DRAINED, HEARS_DRAIN, Mood, Tank};
use crate::rig::{Rig, errors};

fn with_tank(mut rig: Rig) -> Rig {
    let route = vec![Vec2::new(1.0, 2.0), Vec2::new(3.0, 4.0)];
    let tank = Tank { level: 2.0, label: "aft".into(), route, ..Tank::default() };
    rig.game.tanks.insert(NodeRef(1), tank);
    rig
}

#[test]
fn fields_and_methods() {
    let mut rig = with_tank(Rig::ready(
        r#"tank := node.Get<Tank>()
        tank.Level += 1
        tank.Tint.G = 0.5
        tank.Mood = host.Usual
        tank.Label += " tank"
        host.Say(string(tank.Fill(4)) + " " + string(tank.Refills) + " " + tank.Label)
        host.Say(string(len(tank.Route)) + " " + string(tank.Route[1].Y))
        other := host.Node(2)
        host.Say(string(node.Has<game.Tank>()) + " " + string(other.Has<Tank>()))
        host.Say(string(other.Get<Tank>() == nil))"#,
    ));
    assert_eq!(rig.frame(), "7 1 aft tank|2 4|true false|true");
    let tank = &rig.game.tanks[&NodeRef(1)];
    assert_eq!((tank.tint, tank.mood), (Color::new(0.0, 0.5, 0.0, 0.0), Some(Mood::Angry)));
}

#[test]
fn a_read_only_field_is_not_assignable_and_a_setter_can_refuse() {
    assert_eq!(errors("func f(t ComponentRef<Tank>) { t.Refills = 1 }"), [2007]);
    let mut rig = with_tank(Rig::ready(r#"t := node.Get<Tank>(); t.Label = """#));
    let (code, message) = rig.faulting_frame();
    assert!(code == Code::HostFailure && message.contains("a label cannot be empty"), "{message}");
}

#[test]
fn every_access_sees_that_the_component_was_removed() {
    let accesses = ["level = t.Level", "t.Level = 1", "t.Fill(1)", "host.Say(t.Label)"];
    for access in accesses.into_iter().chain(["t.Drained.Connect(heard)", "t.Label = \"x\""]) {
        let mut rig = with_tank(Rig::new(&format!(
            "script A {{
                var t ComponentRef<Tank>
                var level float
                func Ready() {{ t = node.Get<Tank>() }}
                func Update(dt float) {{ {access} }}
                func heard(litres float, from NodeRef) {{}}
            }}"
        )));
        rig.frame();
        rig.game.tanks.clear();
        assert_eq!(rig.faulting_frame().0, Code::DeadReference, "{access}");
    }
}

#[test]
fn a_signal_reaches_scripts_and_the_host_until_it_is_ended() {
    let mut rig = with_tank(Rig::new(
        r#"script A {
            var link Connection
            func Ready() { link = node.Get<Tank>().Drained.Connect(heard) }
            func Update(dt float) { node.Get<Tank>().Drain(); host.Say(string(link.Connected())) }
            func heard(litres float, from NodeRef) { host.Say(string(litres) + " " + string(from == node)) }
        }"#,
    ));
    assert_eq!(rig.frame(), "2 true|true");
    let tank = ComponentRef::new(1);
    let link = rig.vm.connect_host(&DRAINED, tank, HEARS_DRAIN).unwrap();
    rig.vm.emit(&mut rig.game, &DRAINED, tank, (0.5, NodeRef(8))).unwrap();
    rig.vm.emit(&mut rig.game, &DRAINED, ComponentRef::new(2), (9.0, NodeRef(2))).unwrap();
    assert_eq!(rig.said(), "0.5 false|host (0.5, NodeRef(8))");
    rig.vm.end_signals(tank);
    assert_eq!((rig.frame(), rig.vm.is_connected(link)), ("false".into(), false));
}
