use aego::vm::bundle::MemberFlags;
use aego::vm::types::TypeKind;
use aego::vm::{Code, FieldHints, NodeRef, State, Vec2};

use crate::game::{HEARS_SCORE, ON_HIT, PANICS};
use crate::rig::Rig;

const TICKER: &str = r#"script Ticker {
    var ticks int
    func Ready() { host.Say("ready"); start pulse() }
    func Update(dt float) { ticks++; host.Say(string(node.Id()) + ":" + string(ticks)) }
    func pulse() coroutine { for { yield frames(3); host.Say("pulse") } }
}"#;

#[test]
fn attach_disable_enable_and_remove() {
    let mut rig = Rig::new(TICKER);
    let (script, first) = (rig.vm.script("game.demo.Ticker").unwrap(), rig.on(1));
    assert!(rig.vm.attach(NodeRef(1), script).is_err());
    assert_eq!(rig.frame(), "ready|1:1");
    let second = rig.vm.attach(NodeRef(7), script).unwrap();
    assert_eq!(rig.vm.whereabouts(second), Some((NodeRef(7), script)));
    rig.vm.set_enabled(first, false);
    assert_eq!((rig.frame(), rig.vm.state(first)), ("ready|7:1".into(), State::Disabled));
    rig.vm.set_enabled(first, true);
    assert_eq!(rig.frame(), "1:2|7:2");
    rig.vm.remove(second);
    assert_eq!([rig.frame(), rig.frame()], ["1:3", "1:4"], "both coroutines have ended");
    let third = rig.vm.attach(NodeRef(7), script).unwrap();
    rig.vm.remove(second);
    assert_eq!([second, third].map(|each| rig.vm.state(each)), [State::Removed, State::Running]);
    rig.vm.remove_node(NodeRef(1));
    assert_eq!(rig.frame(), "ready|7:1");
}

const TURRET: &str = r#"
enum Aim { Near; Far }
func Twice(text string) string { return text + text }
script Turret {
    @export(min=0, max=12.5, step=0.5, unit="m", display="Reach", tip="How far", category="Combat")
    var Range float = 4
    @export @former("Style") var Mode Aim = Aim.Far
    @persist var name string = "old"
    var offset Vec2
    signal Scored(points int, why string)
    func Describe(prefix string, n int) string { return prefix + name + string(n) }
    func Ratio(n int) int { return 10 / n }
    func Score() { Scored.Emit(5, name + "!"); host.Say("emitted") }
    func OnHit(damage int, with string) { host.Say(with + string(damage)) }
}
script Plain {}"#;

#[test]
fn an_inspector_lists_fields_with_their_hints() {
    let rig = Rig::new(TURRET);
    let (script, bundle) = (rig.vm.script("Turret").unwrap(), rig.vm.bundle());
    let fields = Vec::from_iter(rig.vm.fields(script));
    let listed = fields.iter().map(|f| (f.name(&bundle), f.ty(&bundle).kind, f.flags(&bundle)));
    let expected = [
        ("Range", TypeKind::Float, MemberFlags::EXPORT),
        ("Mode", TypeKind::Enum, MemberFlags::EXPORT),
        ("name", TypeKind::String, MemberFlags::PERSIST),
        ("offset", TypeKind::Vec2, MemberFlags::empty()),
    ];
    assert_eq!(Vec::from_iter(listed), expected);
    let (min, max, step) = (Some(0.0), Some(12.5), Some(0.5));
    let (unit, display, tip, category) = ("m", "Reach", "How far", "Combat");
    assert_eq!(
        fields[0].hints(&bundle),
        FieldHints { min, max, step, unit, display, tip, category }
    );
    assert_eq!(Vec::from_iter(fields[1].choices(&bundle)), [("Near", 0), ("Far", 1)]);
    assert_eq!(rig.vm.field(script, "Style"), Some(fields[1]));
}

#[test]
fn fields_are_read_and_set_with_their_types_checked() {
    let mut rig = Rig::new(TURRET);
    let (turret, plain, script) = (rig.on(1), rig.on(2), rig.vm.script("Turret").unwrap());
    let vm = &mut rig.vm;
    let [range, mode, name, offset] = Vec::from_iter(vm.fields(script))[..] else { panic!() };
    vm.set(turret, name, "новый").unwrap();
    vm.set(turret, offset, Vec2::new(1.0, 2.0)).unwrap();
    vm.collect();
    assert_eq!(vm.get::<f32>(turret, range), Ok(4.0));
    assert_eq!(vm.get::<i64>(turret, mode), Ok(1));
    assert_eq!(vm.get::<&str>(turret, name), Ok("новый"));
    assert_eq!(vm.get::<Vec2>(turret, offset), Ok(Vec2::new(1.0, 2.0)));
    assert_eq!(vm.set(turret, name, 1).unwrap_err().code(), Code::Unresolved);
    assert_eq!(vm.set(plain, range, 1.0_f32).unwrap_err().code(), Code::Unresolved);
    vm.remove(turret);
    assert_eq!(vm.get::<f32>(turret, range).unwrap_err().code(), Code::DeadReference);
}

#[test]
fn the_host_calls_methods_and_functions() {
    let mut rig = Rig::new(TURRET);
    let (turret, plain, script) = (rig.on(1), rig.on(2), rig.vm.script("Turret").unwrap());
    let Rig { vm, game } = &mut rig;
    let [describe, ratio] = ["Describe", "Ratio"].map(|name| vm.method(script, name).unwrap());
    assert_eq!(vm.call::<_, &str>(game, turret, describe, ("an ", 1)), Ok("an old1"));
    let twice = vm.function("game/demo", "Twice").unwrap();
    assert_eq!(vm.call::<_, &str>(game, None, twice, ("ab",)), Ok("abab"));
    assert_eq!(vm.call::<_, f32>(game, turret, ratio, (2,)).unwrap_err().code(), Code::Unresolved);
    assert_eq!(vm.call::<_, i64>(game, plain, ratio, (2,)).unwrap_err().code(), Code::Unresolved);
    assert_eq!(vm.call::<_, i64>(game, turret, ratio, (2,)), Ok(5));
    assert_eq!(game.faults, []);

    assert_eq!(
        vm.call::<_, i64>(game, turret, ratio, (0,)).unwrap_err().code(),
        Code::DivideByZero
    );
    assert_eq!((&*game.faults[0].script, &*game.faults[0].node), ("game.demo.Turret", "1"));
    assert_eq!(
        vm.call::<_, i64>(game, turret, ratio, (2,)).unwrap_err().code(),
        Code::DeadReference
    );
}

#[test]
fn an_event_reaches_the_running_scripts_that_declare_it() {
    let mut rig = Rig::new(TURRET);
    let (turret, plain) = (rig.on(1), rig.vm.script("Plain").unwrap());
    rig.vm.attach(NodeRef(1), plain).unwrap();
    let with = String::from("stone");
    for node in [1, 2, 3] {
        rig.vm.send(&mut rig.game, NodeRef(node), &ON_HIT, (3, &with[..])).unwrap();
    }
    rig.vm.set_enabled(turret, false);
    rig.vm.send(&mut rig.game, NodeRef(1), &ON_HIT, (4, "stick")).unwrap();
    assert_eq!(rig.said(), "stone3");
}

#[test]
fn the_host_hears_a_scripts_signal() {
    let mut rig = Rig::new(TURRET);
    let turret = rig.on(1);
    let Rig { vm, game } = &mut rig;
    let score = vm.method(vm.script("Turret").unwrap(), "Score").unwrap();
    assert_eq!(vm.connect::<(f32,)>(turret, "Scored", 0).unwrap_err().code(), Code::Unresolved);
    let link = vm.connect::<(i64, &str)>(turret, "Scored", HEARS_SCORE).unwrap();
    vm.call::<_, ()>(game, turret, score, ()).unwrap();
    vm.disconnect(link);
    vm.connect::<(i64, &str)>(turret, "Scored", PANICS).unwrap();
    vm.call::<_, ()>(game, turret, score, ()).unwrap();
    assert_eq!(game.faults.pop().map(|fault| fault.code), Some(Code::Panic));
    assert_eq!(rig.said(), "host (5, \"old!\")|emitted|emitted");
}
