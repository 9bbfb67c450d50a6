//! Bindings declared as constant tables link as those declared one by one do.

use aego::vm::bind::Binding;
use aego::vm::{Code, Fail, NodeRef, Reason, Refusal, Registry, declare};

use crate::game::{Game, bindings};
use crate::rig::load;

const ADDS: &str = "script Main { func Ready() { host.Add(2); host.Add(-1) } }";

#[test]
fn a_row_replaces_an_earlier_binding_and_can_refuse() {
    fn add_twice(game: &mut Game, amount: i64) -> Result<(), Refusal> {
        game.total += 2 * amount;
        if amount < 0 { Err(&Reason::Full("debts")) } else { Ok(()) }
    }
    let mut vm = load(ADDS, &|registry| {
        bindings(registry);
        declare!(registry.module("test/host"), [Binding::func("Add", add_twice)]);
    })
    .unwrap();
    let (mut game, script) = (Game::default(), vm.script("Main").unwrap());
    vm.attach(NodeRef(1), script).unwrap();
    vm.step(&mut game, 0.25);
    let fault = &game.faults[0];
    assert_eq!(
        (game.total, fault.code, &*fault.message),
        (2, Code::Exhausted, "out of memory: raise the capacity `debts`")
    );
}

#[test]
fn a_row_links_only_by_its_owner_name_kind_and_shape() {
    let problem = |bindings: fn(&mut Registry<'_, Game>)| {
        load(ADDS, &bindings).err().unwrap().message().to_owned()
    };
    fn add(_: &mut Game, _: i64) {}
    let missing = "binding test/host.Add is missing from this host";
    assert_eq!(problem(|it| declare!(it.module("test/net"), [Binding::func("Add", add)])), missing);
    assert_eq!(
        problem(|it| declare!(it.module("test/host"), [Binding::func("Sum", add)])),
        missing
    );
    let as_method = |it: &mut Registry<'_, Game>| {
        let mut scope = it.scope(aego::vm::bind::ScopeKind::Handle, "test/host");
        declare!(scope, [Binding::func("Add", add)]);
    };
    assert_eq!(problem(as_method), missing);
    let of_a_float = |it: &mut Registry<'_, Game>| {
        declare!(it.module("test/host"), [Binding::func("Add", |_: &mut Game, _: f32| ())]);
    };
    assert_eq!(
        problem(of_a_float),
        "binding test/host.Add differs from the one that the bundle was built for"
    );
}

#[test]
fn quoted_text_shows_what_cannot_be_seen() {
    let fail = Fail::quoting("no ", "é\"\\\n\r\t\0\x7f'", " here");
    assert_eq!(fail.message(), r#"no "é\"\\\n\r\t\x00\x7f'" here"#);
}
