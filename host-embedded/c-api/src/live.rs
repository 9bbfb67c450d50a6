//! Hot reload, snapshots and the state hash.

use core::ffi::c_void;
use core::fmt::Write;

use aego_vm::{Code, Fail, Generation, LiveState, Snapshot, SnapshotError, StateVisitor};

use crate::engine::Engine;
use crate::error::*;
use crate::vm::{AegoVm, outside, with_bindings};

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
/// `report` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aego_reload(
    vm: *mut AegoVm,
    bundle: *const c_void,
    bundle_size: usize,
    report: *mut AegoReload,
) -> AegoStatus {
    unsafe {
        outside(vm, |engine, vm| {
            let bytes = array(bundle.cast(), bundle_size)?;
            let mut next = Generation::borrowed(bytes).map_err(Fail::from)?;
            let done = with_bindings(engine.bindings, &|_| {}, |bindings| {
                Ok(vm.reload(engine, &mut next, bindings)?)
            })?;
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
    /// A pointer to this is one to a `StateVisitor`.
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
            // SAFETY: see the crate's note.
            unsafe { visit(self.config.user, core::ptr::from_mut(state).cast()) };
        }
    }
}

unsafe fn show<T: ?Sized>(
    state: *mut AegoState,
    value: Option<&mut T>,
    show: fn(&mut StateVisitor<'static>, &mut T),
) -> AegoStatus {
    let both = unsafe { state.cast::<StateVisitor<'_>>().as_mut() }.zip(value);
    both.map(|(state, value)| show(state, value)).map_or(AEGO_MISUSE, |()| AEGO_OK)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn aego_state_int(state: *mut AegoState, value: *mut i64) -> AegoStatus {
    unsafe { show(state, value.as_mut(), StateVisitor::value) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn aego_state_float(state: *mut AegoState, value: *mut f32) -> AegoStatus {
    unsafe { show(state, value.as_mut(), StateVisitor::value) }
}

/// A fixed number of bytes. They are hashed as they lie, so byte order and padding show in the hash.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aego_state_bytes(
    state: *mut AegoState,
    bytes: *mut c_void,
    size: usize,
) -> AegoStatus {
    unsafe { show(state, buffer(bytes.cast(), size).ok(), StateVisitor::bytes) }
}

/// A hash of everything that decides what happens next. It is the same on every target.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aego_state_hash(vm: *mut AegoVm, hash: *mut u64) -> AegoStatus {
    unsafe { outside(vm, |engine, vm| give(hash, vm.state_hash(engine))) }
}

/// One moment of a game, in lent memory. It can be filled any number of times.
pub struct AegoSnapshot(Snapshot<'static>);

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

unsafe fn held<'a>(snapshot: *mut AegoSnapshot) -> Outcome<&'a mut Snapshot<'static>> {
    unsafe { given(snapshot).map(|_| ()).map(|()| &mut (*snapshot).0) }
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
    let memory = unsafe { buffer(memory.cast(), size) }.unwrap_or_default();
    let Some((head, rest)) = memory.split_at_mut_checked(SNAPSHOT_OVERHEAD) else {
        return AEGO_MISUSE;
    };
    let head = head.as_mut_ptr();
    unsafe {
        let place = head.add(head.align_offset(align_of::<AegoSnapshot>())).cast::<AegoSnapshot>();
        place.write(AegoSnapshot(Snapshot::new(rest)));
        give(snapshot, place).map_or(AEGO_MISUSE, |()| AEGO_OK)
    }
}

/// Copies the VM, its random generator and what the state callback shows.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aego_snapshot_take(
    vm: *mut AegoVm,
    into: *mut AegoSnapshot,
) -> AegoStatus {
    unsafe { outside(vm, |engine, vm| Ok(vm.snapshot(engine, held(into)?)?)) }
}

/// Goes back to a snapshot of this VM, or of another with the same bundle and capacities.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aego_snapshot_restore(
    vm: *mut AegoVm,
    from: *const AegoSnapshot,
) -> AegoStatus {
    unsafe { outside(vm, |engine, vm| Ok(vm.restore(engine, &given(from)?.0)?)) }
}

/// A snapshot's bytes with a checksum, to store or send. They last until it is filled again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aego_snapshot_export(
    snapshot: *mut AegoSnapshot,
    bytes: *mut *const c_void,
    size: *mut usize,
) -> AegoStatus {
    let export = || unsafe {
        let exported = held(snapshot)?.export();
        give(bytes, exported.as_ptr().cast())?;
        give(size, exported.len())
    };
    report(export(), core::ptr::null_mut())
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
            let undo = held(undo)?;
            if !undo.is_empty() && undo.export().as_ptr() == bytes.cast() {
                return Err(AegoError::misuse("the bytes to import lie in the undo snapshot"));
            }
            Ok(vm.import(engine, array(bytes.cast(), size)?, undo)?)
        })
    }
}
