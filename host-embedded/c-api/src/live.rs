//! Hot reload, snapshots and the state hash.

use core::cell::{Cell, UnsafeCell};
use core::ffi::c_void;
use core::fmt::Write;
use core::ops::Range;

use aego_vm::bundle::Bundle;
use aego_vm::{Code, Fail, Generation, LiveState, Snapshot, SnapshotError, StateVisitor};

use crate::engine::Engine;
use crate::error::*;
use crate::guard::{Access, AegoVm, guarded, outside};
use crate::pointers::{array, buffer, check, give, given, overlap, span};
use crate::vm::with_bindings;

/// What a reload did.
#[repr(C)]
pub struct AegoReload {
    /// The number of the code that runs now. The first bundle is 1.
    pub generation: u32,
    /// Instances of scripts that changed.
    pub migrated: u32,
    /// Values that went back to their defaults.
    pub reset: u32,
    /// Coroutines.
    pub cancelled: u32,
    pub disconnected: u32,
    /// Faulted instances that run again.
    pub revived: u32,
    /// Instances of scripts that are gone.
    pub stopped: u32,
}

/// Swaps in a new bundle between frames, and moves every instance to it. On success the old bundle's
/// bytes are free, and scripts, fields and methods must be found again. On failure nothing has changed.
/// `report` may be null. A bundle that was read over the running one ends the VM.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aego_reload(
    vm: *mut AegoVm,
    bundle: *const c_void,
    bundle_size: usize,
    report: *mut AegoReload,
) -> AegoStatus {
    unsafe {
        outside(vm, |engine, vm| {
            let (bytes, running) = (array(bundle.cast(), bundle_size)?, vm.bundle().bytes());
            let place = span(bytes.as_ptr(), bytes.len())?;
            if overlap(&place, &span(running.as_ptr(), running.len())?)
                && Bundle::parse(running).ok().map(|it| it.checksum()) != Some(engine.checksum)
            {
                // What runs would no longer be what was verified.
                engine.guard.end();
                return Err(AegoError::misuse("the running bundle was overwritten"));
            }
            engine.guard.require_apart("the bundle", &place)?;
            let mut next = Generation::borrowed(bytes).map_err(Fail::from)?;
            let done = with_bindings(engine.bindings, &|_| {}, |bindings| {
                Ok(vm.reload(engine, &mut next, bindings)?)
            })?;
            engine.checksum = vm.bundle().checksum();
            let done = AegoReload {
                generation: done.generation,
                migrated: done.migrated,
                reset: done.reset,
                cancelled: done.cancelled,
                disconnected: done.disconnected,
                revived: done.revived,
                stopped: done.stopped,
            };
            _ = give(report, done);
            Ok(())
        })
    }
}

/// What the state callback shows its values to. Each is saved, restored or hashed, as the job needs.
pub struct AegoState {
    /// A pointer to this is one to the VM, which knows whether the callback is running.
    _opaque: (),
}

impl LiveState for Engine {
    fn visit(&mut self, state: &mut StateVisitor<'_>) {
        state.part("random");
        bytemuck::cast_mut::<_, [u64; 2]>(&mut self.random)
            .iter_mut()
            .for_each(|it| state.value(it));
        if let Some(visit) = self.config.state {
            state.part("engine");
            let access = Access::State(core::ptr::from_mut(state).cast());
            // SAFETY: see the crate's note.
            self.guard.granting(access, || unsafe { visit(self.config.user, self.owner.cast()) });
        }
    }
}

unsafe fn show<T>(
    state: *mut AegoState,
    (start, count): (*mut T, usize),
    show: fn(&mut StateVisitor<'static>, &mut [u8]),
) -> AegoStatus {
    unsafe {
        guarded(state.cast(), |owner, access| {
            let Access::State(state) = access else {
                return Err(AegoError::misuse("a state lasts only for its callback"));
            };
            let place = span(start, count)?;
            owner.guard.require_apart("the state", &place)?;
            show(&mut *state, buffer(start.cast(), place.len())?);
            Ok(())
        })
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn aego_state_int(state: *mut AegoState, value: *mut i64) -> AegoStatus {
    unsafe { show(state, (value, 1), |state, it| state.value::<i64>(bytemuck::from_bytes_mut(it))) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn aego_state_float(state: *mut AegoState, value: *mut f32) -> AegoStatus {
    unsafe { show(state, (value, 1), |state, it| state.value::<f32>(bytemuck::from_bytes_mut(it))) }
}

/// A fixed number of bytes. They are hashed as they lie, so byte order and padding show in the hash.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aego_state_bytes(
    state: *mut AegoState,
    bytes: *mut c_void,
    size: usize,
) -> AegoStatus {
    unsafe { show(state, (bytes.cast::<u8>(), size), StateVisitor::bytes) }
}

/// A hash of everything that decides what happens next. It is the same on every target.
/// It is AES6001 if the scripts' values come to far more than the heap that holds them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aego_state_hash(vm: *mut AegoVm, hash: *mut u64) -> AegoStatus {
    unsafe { outside(vm, |engine, vm| give(hash, vm.state_hash(engine).map_err(Fail::from)?)) }
}

/// One moment of a game, in lent memory, which must not move. It can be filled any number of times.
pub struct AegoSnapshot {
    /// Its own address, while no function is using it.
    address: Cell<usize>,
    memory: Range<usize>,
    snapshot: UnsafeCell<Snapshot<'static>>,
}

const SNAPSHOT_OVERHEAD: usize = size_of::<AegoSnapshot>() + align_of::<AegoSnapshot>() - 1;

impl From<SnapshotError> for AegoError {
    fn from(error: SnapshotError) -> Self {
        let (status, error) = match error {
            SnapshotError::BufferTooSmall(size) => {
                (Code::Exhausted as _, SnapshotError::BufferTooSmall(size + SNAPSHOT_OVERHEAD))
            }
            _ => (AEGO_BAD_STATE, error),
        };
        let mut text = heapless::String::<128>::new();
        _ = write!(text, "{error}");
        Self::new(status, &[&text])
    }
}

/// Lends `work` a snapshot, and the addresses of its memory.
unsafe fn holding(
    snapshot: *const AegoSnapshot,
    work: impl FnOnce(&mut Snapshot<'static>, &Range<usize>) -> Outcome,
) -> Outcome {
    let held = unsafe { given(snapshot) }?;
    if held.address.get() != snapshot.addr() {
        return Err(AegoError::misuse("the snapshot was moved, or is in use"));
    }
    held.address.set(0);
    // SAFETY: `aego_snapshot_init` made it, and the address keeps callbacks out meanwhile.
    let outcome = work(unsafe { &mut *held.snapshot.get() }, &held.memory);
    held.address.set(snapshot.addr());
    outcome
}

/// The memory that a snapshot would need now. It follows what is in use, not the capacities.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aego_snapshot_size(vm: *mut AegoVm, size: *mut usize) -> AegoStatus {
    unsafe { outside(vm, |engine, vm| give(size, vm.snapshot_size(engine) + SNAPSHOT_OVERHEAD)) }
}

/// Makes an empty snapshot in `memory`, which need not be aligned. It needs no ending.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aego_snapshot_init(
    memory: *mut c_void,
    size: usize,
    snapshot: *mut *mut AegoSnapshot,
) -> AegoStatus {
    let init = || unsafe {
        check(snapshot)?;
        let (lent, memory) = (buffer(memory.cast(), size)?, span(memory.cast::<u8>(), size)?);
        let parts = lent.split_at_mut_checked(SNAPSHOT_OVERHEAD);
        let (head, rest) = parts.ok_or_else(|| AegoError::misuse("the memory is too small"))?;
        let skip = memory.start.wrapping_neg() % align_of::<AegoSnapshot>();
        let place = head[skip..].as_mut_ptr().cast::<AegoSnapshot>();
        let (address, held) = (Cell::new(place.addr()), UnsafeCell::new(Snapshot::new(rest)));
        give(place, AegoSnapshot { address, memory, snapshot: held })?;
        give(snapshot, place)
    };
    unsafe { report(init(), core::ptr::null_mut()) }
}

/// Copies the VM, its random generator and what the state callback shows.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aego_snapshot_take(
    vm: *mut AegoVm,
    into: *mut AegoSnapshot,
) -> AegoStatus {
    unsafe {
        outside(vm, |engine, vm| {
            holding(into, |into, memory| {
                engine.guard.require_apart("the snapshot", memory)?;
                Ok(vm.snapshot(engine, into)?)
            })
        })
    }
}

/// Goes back to a snapshot of this VM, or of another with the same bundle and capacities.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aego_snapshot_restore(
    vm: *mut AegoVm,
    from: *const AegoSnapshot,
) -> AegoStatus {
    unsafe { outside(vm, |engine, vm| holding(from, |from, _| Ok(vm.restore(engine, from)?))) }
}

/// A snapshot's bytes with a checksum, to store or send. They last until it is filled again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aego_snapshot_export(
    snapshot: *mut AegoSnapshot,
    bytes: *mut *const c_void,
    size: *mut usize,
) -> AegoStatus {
    unsafe {
        let outcome = holding(snapshot, |snapshot, _| {
            let exported = snapshot.export();
            give(bytes, exported.as_ptr().cast())?;
            give(size, exported.len())
        });
        report(outcome, core::ptr::null_mut())
    }
}

/// Restores exported bytes that may be damaged or forged, after checking them. The present state is kept
/// in `undo` meanwhile, which must not be the snapshot that holds `bytes`, and is put back on any error.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aego_snapshot_import(
    vm: *mut AegoVm,
    bytes: *const c_void,
    size: usize,
    undo: *mut AegoSnapshot,
) -> AegoStatus {
    unsafe {
        outside(vm, |engine, vm| {
            holding(undo, |undo, memory| {
                let place = span(bytes.cast::<u8>(), size)?;
                engine.guard.require_apart("the snapshot", memory)?;
                engine.guard.require_apart("the import", &place)?;
                if overlap(&place, memory) {
                    return Err(AegoError::misuse("the bytes to import lie in the undo snapshot"));
                }
                Ok(vm.import(engine, array(bytes.cast(), size)?, undo)?)
            })
        })
    }
}
