//! What safe code in a host can get wrong, none of which may become undefined behaviour.

use std::panic::{AssertUnwindSafe, catch_unwind};

use aego::vm::bind::{HostSignal, Ty, Value};
use aego::vm::bundle::{self, Bundle, Script, Section, Type};
use aego::vm::types::TypeKind;
use aego::vm::{Capacities, Code, Field, NodeRef, Registry, Runtime, ScriptId, Vm};

use crate::game::{Game, Request, bindings};
use crate::rig::{Rig, build, manifest};

/// An int that panics on its way to a script.
#[derive(Clone, Copy)]
struct Dud;

impl Value for Dud {
    const TYPE: Ty<'static> = Ty::of(TypeKind::Int);

    fn load(_: &[u8]) -> Self {
        Self
    }

    fn store(self, _: &mut [u8]) {
        panic!("a dud");
    }
}

#[test]
fn a_vm_that_a_panic_unwound_through_takes_no_more_calls() {
    let Rig { mut vm, mut game } = Rig::new("func F(n int) {}");
    let method = vm.functions().next().unwrap().0;
    let first =
        catch_unwind(AssertUnwindSafe(|| vm.call::<_, ()>(&mut game, None, method, (Dud,))));
    assert!(first.is_err());
    let second = catch_unwind(AssertUnwindSafe(|| vm.call::<_, ()>(&mut game, None, method, (1,))));
    assert_eq!(second.unwrap_err().downcast_ref(), Some(&"a panic unwound through the VM"));
}

#[test]
fn a_host_that_was_lent_for_a_call_that_panics_is_not_used_afterwards() {
    fn lend_another(_: &mut Game, vm: &mut Runtime<Game>, _: i64) {
        const DUD: HostSignal<Request, (Dud,)> = HostSignal::new("Dud");
        vm.connect_host(&DUD, Request(1), 0).unwrap();
        _ = vm.emit(Box::leak(Box::default()), &DUD, Request(1), (Dud,));
    }
    let replaced = |registry: &mut Registry<'_, Game>| {
        bindings(registry);
        registry.module("test/host").vm_func("Lend", lend_another);
    };
    let source = "package demo; import \"test/host\"; script A { func Ready() { host.Lend(1) } }";
    let bytes = aego::compile_text(source, &aego::compiler::Manifest::of(&replaced).unwrap());
    let (bytes, mut memory, mut game) = (bytes.unwrap(), aego::Reserve::default(), Game::default());
    let mut vm = memory.load(Bundle::parse(&bytes).unwrap(), &Capacities::TINY, &replaced).unwrap();
    vm.attach(NodeRef(1), ScriptId(0)).unwrap();
    vm.step(&mut game, 0.25);
    assert_eq!(Vec::from_iter(game.faults.iter().map(|fault| fault.code)), [Code::Panic]);
}

/// The verifier sees no members in a range that wraps round, so it has not checked their offsets.
#[test]
fn a_forged_range_of_members_names_no_field() {
    let mut bytes = build(&manifest(), "script A { var a int; var b int }").bundle.unwrap();
    let bundle = Bundle::parse(&bytes).unwrap();
    let (fields, field) = (bundle.get::<Script>(0).fields, bundle.fields(ScriptId(0)).next());
    let table = bundle.section(Section::Types).as_ptr().addr() - bytes.as_ptr().addr();
    let at = table + fields as usize * size_of::<Type>() + std::mem::offset_of!(Type, first);
    bytes[at..][..4].fill(0xff);
    bundle::seal(&mut bytes);

    let (bundle, mut block) = (Bundle::parse(&bytes).unwrap(), [0; 4096]);
    let mut vm = Vm::new(&mut block, bundle, &Capacities::TINY, &bindings).unwrap();
    let instance = vm.attach(NodeRef(1), ScriptId(0)).unwrap();
    let field = Field { bundle: bundle.checksum() as u32, ..field.unwrap() };
    assert_eq!(field.member, 0);
    assert_eq!(vm.set(instance, field, 7).unwrap_err().code(), Code::Unresolved);
}
