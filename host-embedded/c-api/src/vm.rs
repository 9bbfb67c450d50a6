//! Loading a VM into lent memory, and running its frames.

use core::cell::{Cell, RefCell, UnsafeCell};
use core::ffi::c_void;

use aego_vm::bind::Bindings;
use aego_vm::bundle::Bundle;
use aego_vm::memory::{Block, Table};
use aego_vm::world::Random;
use aego_vm::{Code, Fail, Settings, Vm};

use crate::bindings::{AegoBinding, Parsed, declare};
use crate::config::{AegoCapacities, AegoConfig};
use crate::engine::{Engine, Texts};
use crate::error::*;
use crate::guard::{AegoVm, Guard, Machine, inside, outside};
use crate::pointers::{array, buffer, give, given, overlap, span};

/// Runs `link` with the table's declarations. A malformed line is the error, before any that it causes.
pub(crate) fn with_bindings<T>(
    table: &[AegoBinding],
    keep: &dyn Fn(Parsed),
    link: impl FnOnce(Bindings<'_, Engine>) -> Outcome<T>,
) -> Outcome<T> {
    let declared = Cell::new(Ok(()));
    let linked = link(&|registry| declared.set(declare(registry, table, &mut |line| keep(line))));
    declared.get().and(linked)
}

/// The parts of the lent memory.
struct Layout {
    owner: *mut AegoVm,
    parsed: Table<'static, Parsed>,
    texts: &'static mut [u8],
    block: &'static mut [u8],
    bundle: Bundle<'static>,
    needed: u64,
}

impl Layout {
    fn new(
        memory: &'static mut [u8],
        config: &AegoConfig,
        bundle: Bundle<'static>,
    ) -> Outcome<Self> {
        const { assert!(align_of::<AegoVm>() <= 8) };
        let mut rest = Block::new(memory);
        Ok(Self {
            owner: rest.bytes(size_of::<AegoVm>() as u64).as_mut_ptr().cast(),
            parsed: rest.table(config.bindings()?.len().try_into().unwrap_or(u32::MAX)),
            texts: rest.bytes(config.capacities.text.into()),
            block: rest.bytes(config.capacities.of_vm().block_size(&bundle)),
            bundle,
            needed: rest.needed(),
        })
    }
}

/// The bytes that `aego_load` needs, at any address. `error` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aego_memory_size(
    config: *const AegoConfig,
    bundle: *const c_void,
    bundle_size: usize,
    size: *mut usize,
    error: *mut AegoError,
) -> AegoStatus {
    let measure = || unsafe {
        let bundle = Bundle::parse(array(bundle.cast(), bundle_size)?).map_err(Fail::from)?;
        give(size, needed(given(config)?, bundle)?)
    };
    unsafe { report(measure(), error) }
}

fn needed(config: &AegoConfig, bundle: Bundle<'static>) -> Outcome<usize> {
    let too_much = |_| AegoError::misuse("these capacities need more memory than can exist");
    Layout::new(&mut [], config, bundle)?.needed.try_into().map_err(too_much)
}

/// Verifies a bundle, links it to the bindings, and makes a VM in `memory`. The bundle runs in place, so
/// both must last until `aego_unload`. Neither need be aligned. `error` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aego_load(
    config: *const AegoConfig,
    bundle: *const c_void,
    bundle_size: usize,
    memory: *mut c_void,
    memory_size: usize,
    vm: *mut *mut AegoVm,
    error: *mut AegoError,
) -> AegoStatus {
    let loaded = || unsafe {
        give(vm, core::ptr::null_mut())?;
        let (config, bytes) = (*given(config)?, array(bundle.cast(), bundle_size)?);
        let parsed = Bundle::parse(bytes).map_err(Fail::from)?;
        let needed = needed(&config, parsed)?;
        if span(memory.cast::<u8>(), memory_size)?.len() < needed {
            let fail =
                Fail::coded(Code::Exhausted, "the memory is too small: these capacities need ");
            return Err(fail.int(needed as i64).text(" bytes").into());
        }
        let used = span(memory.cast::<u8>(), needed)?;
        let kept =
            [span(bytes.as_ptr(), bytes.len())?, span(config.bindings, config.binding_count)?];
        if kept.iter().any(|kept| overlap(kept, &used)) {
            return Err(AegoError::misuse("the memory overlaps the bundle or the bindings"));
        }
        let layout = Layout::new(buffer(memory.cast(), needed)?, &config, parsed)?;
        give(vm, load(layout, &config, Guard::new(used))?)
    };
    unsafe { report(loaded(), error) }
}

/// # Safety
/// The layout's memory was large enough.
unsafe fn load(layout: Layout, config: &AegoConfig, guard: Guard) -> Outcome<*mut AegoVm> {
    let Layout { owner, parsed, texts, block, bundle, .. } = layout;
    let (bindings, parsed) = (config.bindings()?, RefCell::new(parsed));
    // SAFETY: the layout has aligned room for it. Its fields are written one by one, where they lie.
    let (guard, place) = unsafe {
        (&raw mut (*owner).guard).write(guard);
        (&(*owner).guard, &mut *UnsafeCell::raw_get(&raw const (*owner).vm))
    };
    let vm = with_bindings(bindings, &|line| _ = parsed.borrow_mut().push(line), |bindings| {
        Ok(Vm::new_in(place, block, bundle, &config.capacities.of_vm(), bindings)?)
    })?;
    let AegoConfig { budget, native_stack, seed, .. } = *config;
    vm.configure(Settings { budget, native_stack, ..Settings::default() });
    let mut engine = Engine {
        owner,
        guard,
        config: *config,
        bindings,
        parsed: parsed.into_inner(),
        texts: Texts::new(texts),
        random: Random::new(seed),
        checksum: bundle.checksum(),
    };
    crate::native::offer(&mut engine, vm);
    // SAFETY: likewise.
    unsafe { (&raw mut (*owner).engine).write(UnsafeCell::new(engine)) };
    guard.begin(owner);
    Ok(owner)
}

/// Ends a VM. Its memory and its bundle are the caller's again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aego_unload(vm: *mut AegoVm) -> AegoStatus {
    // It owns nothing but what was lent, so there is nothing to drop.
    unsafe { frame_part(vm, |engine, _| engine.guard.end()) }
}

/// One frame of `dt` seconds with one fixed step. Faults go to the fault callback and are no error here.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aego_step(vm: *mut AegoVm, dt: f32) -> AegoStatus {
    unsafe { frame_part(vm, |engine, vm| vm.step(engine, dt)) }
}

unsafe fn frame_part(vm: *mut AegoVm, part: impl FnOnce(&mut Engine, &mut Machine)) -> AegoStatus {
    unsafe {
        outside(vm, |engine, vm| {
            part(engine, vm);
            Ok(())
        })
    }
}

pub(crate) fn run_ready(engine: &mut Engine, vm: &mut Machine) {
    _ = (0..Machine::READY_ROUNDS).all(|_| vm.ready(engine));
}

/// A pass, after the `Ready`s of instances attached since the last one.
unsafe fn pass(vm: *mut AegoVm, dt: f32, pass: fn(&mut Machine, &mut Engine, f32)) -> AegoStatus {
    unsafe {
        frame_part(vm, |engine, vm| {
            run_ready(engine, vm);
            pass(vm, engine, dt);
        })
    }
}

/// In place of `aego_step`: this, `aego_fixed_update` for each fixed step, `aego_update`, `aego_resume`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aego_begin_frame(vm: *mut AegoVm) -> AegoStatus {
    unsafe { frame_part(vm, |_, vm| vm.begin_frame()) }
}

/// Runs every `FixedUpdate`, then the coroutines whose `fixed` wait is over.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aego_fixed_update(vm: *mut AegoVm, dt: f32) -> AegoStatus {
    unsafe { pass(vm, dt, Machine::fixed_update) }
}

/// Runs every `Update`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aego_update(vm: *mut AegoVm, dt: f32) -> AegoStatus {
    unsafe { pass(vm, dt, Machine::update) }
}

/// Moves the coroutines' clock on, and resumes those that are due.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aego_resume(vm: *mut AegoVm, dt: f32) -> AegoStatus {
    unsafe { pass(vm, dt, Machine::resume) }
}

/// Collects garbage now, which puts the next automatic collection off.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aego_collect(vm: *mut AegoVm) -> AegoStatus {
    unsafe { frame_part(vm, |_, vm| vm.collect()) }
}

/// The most that has been used of each capacity. `heap` and `objects` include garbage.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aego_usage(vm: *mut AegoVm, peak: *mut AegoCapacities) -> AegoStatus {
    unsafe {
        inside(vm, |engine, vm| {
            give(peak, AegoCapacities::of(vm.usage().peak, engine.texts.peak as u32))
        })
    }
}
