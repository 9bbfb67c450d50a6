//! The work of `boundary.c`, through the Rust API.

use std::cell::RefCell;
use std::hint::black_box;

use aego_vm::bundle::Bundle;
use aego_vm::{Capacities, Fault, Field, Host, Instance, Method, NodeRef, Registry, ScriptId, Vm};

struct Game;

impl Host for Game {
    fn fault(&mut self, fault: &Fault<'_>) {
        panic!("{fault}");
    }
}

struct Twin {
    vm: Vm<'static, Game>,
    instance: Instance,
    calls: Method,
    echo: Method,
    level: Field,
}

thread_local!(static TWIN: RefCell<Option<Twin>> = const { RefCell::new(None) });

impl Twin {
    fn call(&mut self, method: Method, n: i64) -> i64 {
        self.vm.call::<_, i64>(&mut Game, self.instance, method, (n,)).unwrap()
    }

    fn level(&mut self) -> i64 {
        self.vm.get::<i64>(self.instance, self.level).unwrap()
    }
}

fn with_twin(work: impl FnOnce(&mut Twin) -> i64) -> i64 {
    TWIN.with_borrow_mut(|twin| work(twin.as_mut().unwrap()))
}

fn bindings(registry: &mut Registry<'_, Game>) {
    registry.module("bench/host").func("Mix", |_: &mut Game, a: i64, b: i64| a ^ b);
}

/// # Safety
/// The bytes last for ever.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn twin_load(bundle: *const u8, size: usize) {
    let bundle = Bundle::parse(unsafe { std::slice::from_raw_parts(bundle, size) }).unwrap();
    let block = vec![0; Capacities::DESKTOP.block_size(&bundle) as usize].leak();
    let mut vm = Vm::new(block, bundle, &Capacities::DESKTOP, &bindings).unwrap();
    let script = ScriptId(0);
    TWIN.set(Some(Twin {
        instance: vm.attach(NodeRef(1), script).unwrap(),
        calls: vm.method(script, "Calls").unwrap(),
        echo: vm.method(script, "Echo").unwrap(),
        level: vm.field(script, "level").unwrap(),
        vm,
    }));
}

#[unsafe(no_mangle)]
pub extern "C" fn twin_bound_calls(passes: i64) -> i64 {
    with_twin(|twin| twin.call(twin.calls, passes))
}

#[unsafe(no_mangle)]
pub extern "C" fn twin_script_calls(passes: i64) -> i64 {
    with_twin(|twin| (0..passes).map(|n| twin.call(twin.echo, n)).sum())
}

#[unsafe(no_mangle)]
pub extern "C" fn twin_reads(passes: i64) -> i64 {
    with_twin(|twin| (0..passes).map(|_| black_box(&mut *twin).level()).sum())
}

#[unsafe(no_mangle)]
pub extern "C" fn twin_writes(passes: i64) -> i64 {
    with_twin(|twin| {
        for n in 0..passes {
            let twin = black_box(&mut *twin);
            twin.vm.set(twin.instance, twin.level, n).unwrap();
        }
        twin.level()
    })
}
