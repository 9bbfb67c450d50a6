//! Loading a VM into lent memory, running its frames, and the guard that every function goes through.

use core::cell::{Cell, UnsafeCell};
use core::ffi::{c_char, c_void};
use core::mem::MaybeUninit;

use aego_vm::bind::Bindings;
use aego_vm::bundle::Bundle;
use aego_vm::memory::{Block, Table};
use aego_vm::world::Random;
use aego_vm::{Code, Fail, Runtime, Settings, Vm};

use crate::bindings::{AegoBinding, Parsed, declare};
use crate::config::{AegoCapacities, AegoConfig};
use crate::engine::{Engine, Texts};
use crate::error::*;

pub(crate) type Machine = Vm<'static, Engine>;

/// What a function may use just now.
#[derive(Clone, Copy)]
enum Access {
    Everything,
    /// A binding's callback is running, and these are what the VM lent it.
    Binding(*mut Engine, *mut Runtime<Engine>),
    /// A function is running, so a callback that cannot use the VM is asking.
    Nothing,
}

/// A loaded bundle with all its state. It lies in the memory that was lent, which must not move.
pub struct AegoVm {
    /// Its own address, until it is unloaded.
    address: Cell<usize>,
    access: Cell<Access>,
    error: Cell<AegoError>,
    engine: UnsafeCell<Engine>,
    vm: UnsafeCell<MaybeUninit<Machine>>,
}

impl AegoVm {
    unsafe fn at<'a>(vm: *const Self) -> Option<&'a Self> {
        unsafe { vm.as_ref() }.filter(|found| found.address.get() == vm.addr())
    }

    /// Runs a binding's callback, which may use the VM meanwhile.
    pub(crate) fn call_out(
        engine: &mut Engine,
        vm: &mut Runtime<Engine>,
        callback: impl FnOnce() -> AegoStatus,
    ) -> Outcome {
        // SAFETY: the engine lies inside it.
        let owner = unsafe { &*engine.owner };
        let outer = owner.access.replace(Access::Binding(engine, vm));
        let status = callback();
        owner.access.set(outer);
        owner.outcome_of(status)
    }

    /// What a callback's status means. Its message is that of the last error, if that has this status.
    pub(crate) fn outcome_of(&self, status: AegoStatus) -> Outcome {
        match status {
            AEGO_OK => Ok(()),
            _ if self.error.get().status == status => Err(self.error.replace(AegoError::NONE)),
            _ => Err(AegoError::new(status, &["the binding failed"])),
        }
    }
}

unsafe fn guarded(vm: *mut AegoVm, work: impl FnOnce(&AegoVm, Access) -> Outcome) -> AegoStatus {
    let Some(owner) = (unsafe { AegoVm::at(vm) }) else { return AEGO_MISUSE };
    let access = owner.access.replace(Access::Nothing);
    let outcome = work(owner, access);
    owner.access.set(access);
    outcome.map_or_else(
        |error| {
            owner.error.set(error);
            error.status
        },
        |()| AEGO_OK,
    )
}

fn busy() -> Outcome {
    Err(AegoError::new(AEGO_BUSY, &["this function cannot be used inside this callback"]))
}

/// The body of a function that no callback may use.
pub(crate) unsafe fn outside(
    vm: *mut AegoVm,
    work: impl FnOnce(&mut Engine, &mut Machine) -> Outcome,
) -> AegoStatus {
    // SAFETY: nothing else is using them, and `aego_load` filled them.
    unsafe {
        guarded(vm, |owner, access| match access {
            Access::Everything => {
                work(&mut *owner.engine.get(), (*owner.vm.get()).assume_init_mut())
            }
            _ => busy(),
        })
    }
}

/// The body of a function that bindings may use too.
pub(crate) unsafe fn inside(
    vm: *mut AegoVm,
    work: impl FnOnce(&mut Engine, &mut Runtime<Engine>) -> Outcome,
) -> AegoStatus {
    // SAFETY: as in `outside`; or `call_out` is waiting, and has lent them.
    unsafe {
        guarded(vm, |owner, access| {
            let (engine, vm): (_, *mut Runtime<Engine>) = match access {
                Access::Everything => {
                    (owner.engine.get(), &mut **(*owner.vm.get()).assume_init_mut())
                }
                Access::Binding(engine, vm) => (engine, vm),
                Access::Nothing => return busy(),
            };
            work(&mut *engine, &mut *vm)
        })
    }
}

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
    fn new(memory: &'static mut [u8], config: &AegoConfig, bundle: &'static [u8]) -> Outcome<Self> {
        const { assert!(align_of::<AegoVm>() <= 8) };
        let bundle = Bundle::parse(bundle).map_err(Fail::from)?;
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
        let needed =
            Layout::new(&mut [], given(config)?, array(bundle.cast(), bundle_size)?)?.needed;
        let too_much = |_| AegoError::misuse("these capacities need more memory than can exist");
        give(size, needed.try_into().map_err(too_much)?)
    };
    report(measure(), error)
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
        let (config, bundle) = (given(config)?, array(bundle.cast(), bundle_size)?);
        let layout = Layout::new(buffer(memory.cast(), memory_size)?, config, bundle)?;
        if (memory_size as u64) < layout.needed {
            let fail =
                Fail::coded(Code::Exhausted, "the memory is too small: these capacities need ");
            return Err(fail.int(layout.needed as i64).text(" bytes").into());
        }
        give(vm, load(layout, config)?)
    };
    report(loaded(), error)
}

fn load(layout: Layout, config: &AegoConfig) -> Outcome<*mut AegoVm> {
    let Layout { owner, parsed, texts, block, bundle, .. } = layout;
    // SAFETY: the layout has aligned room for it. Its fields are written one by one, where they lie.
    unsafe {
        (&raw mut (*owner).address).write(Cell::new(0));
        let (bindings, parsed) = (config.bindings()?, core::cell::RefCell::new(parsed));
        let place = &mut *UnsafeCell::raw_get(&raw const (*owner).vm);
        let vm = with_bindings(bindings, &|line| _ = parsed.borrow_mut().push(line), |bindings| {
            Ok(Vm::new_in(place, block, bundle, &config.capacities.of_vm(), bindings)?)
        })?;
        vm.configure(Settings { budget: config.budget, ..Settings::default() });
        (&raw mut (*owner).engine).write(UnsafeCell::new(Engine {
            owner,
            config: *config,
            bindings,
            parsed: parsed.into_inner(),
            texts: Texts::new(texts),
            random: Random::new(config.seed),
        }));
        (&raw mut (*owner).access).write(Cell::new(Access::Everything));
        (&raw mut (*owner).error).write(Cell::new(AegoError::NONE));
        (*owner).address.set(owner.addr());
    }
    Ok(owner)
}

/// Ends a VM. Its memory and its bundle are the caller's again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aego_unload(vm: *mut AegoVm) -> AegoStatus {
    unsafe {
        outside(vm, |_, machine| {
            (*vm).address.set(0);
            core::ptr::drop_in_place(machine);
            Ok(())
        })
    }
}

/// The message of the last function that failed on this VM. Never null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aego_error(vm: *const AegoVm) -> *const c_char {
    match unsafe { AegoVm::at(vm) } {
        Some(owner) => unsafe { (&raw const (*owner.error.as_ptr()).message).cast() },
        None => c"the VM is null, moved or unloaded".as_ptr(),
    }
}

/// For a binding to return: the fault AES6010, with this message.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aego_fail(vm: *mut AegoVm, message: *const c_char) -> AegoStatus {
    unsafe { guarded(vm, |_, _| Err(AegoError::new(Code::HostFailure as _, &[text(message)?]))) }
}

/// For a binding to return: the fault AES6004, for a key that is nil or names something that is gone.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aego_fail_dead(vm: *mut AegoVm, message: *const c_char) -> AegoStatus {
    unsafe { guarded(vm, |_, _| Err(AegoError::new(Code::DeadReference as _, &[text(message)?]))) }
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

/// A pass, after the `Ready`s of instances attached since the last one.
unsafe fn pass(vm: *mut AegoVm, dt: f32, pass: fn(&mut Machine, &mut Engine, f32)) -> AegoStatus {
    unsafe {
        frame_part(vm, |engine, vm| {
            _ = (0..Machine::READY_ROUNDS).all(|_| vm.ready(engine));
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
