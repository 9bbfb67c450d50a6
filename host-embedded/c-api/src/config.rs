//! What a VM is made from.

use core::ffi::c_void;

use aego_vm::{Capacities, Settings};

use crate::bindings::AegoBinding;
use crate::error::Outcome;
use crate::faults::{AegoFault, AegoLevel};
use crate::live::AegoState;
use crate::pointers::array;
use crate::value::AegoText;

/// How much a VM can hold. Passing one is the fault AES6011, which names it.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct AegoCapacities {
    pub instances: u32,
    pub coroutines: u32,
    pub connections: u32,
    /// Bytes for strings, slices, fields and sleeping coroutines.
    pub heap: u32,
    /// How many of those things can exist at once.
    pub objects: u32,
    /// Bytes for the registers of the calls in progress.
    pub stack: u32,
    /// Calls in progress.
    pub depth: u32,
    /// How many bindings a reloaded bundle may use. The first has room for its own.
    pub imports: u32,
    /// Bytes for the strings that C is holding: arguments of callbacks in progress, and one result.
    pub text: u32,
}

macro_rules! conversions {
    ($($field:ident),*) => {
        impl AegoCapacities {
            pub(crate) fn of(Capacities { $($field),* }: Capacities, text: u32) -> Self {
                Self { $($field,)* text }
            }

            pub(crate) fn of_vm(self) -> Capacities {
                Capacities { $($field: self.$field),* }
            }
        }
    };
}
conversions!(instances, coroutines, connections, heap, objects, stack, depth, imports);

/// Begin with `aego_default_config`. Callbacks may be null, and must return: no exception or `longjmp`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct AegoConfig {
    pub capacities: AegoCapacities,
    /// It, its strings and its constants must last as long as the VM, unchanged.
    pub bindings: *const AegoBinding,
    pub binding_count: usize,
    /// The work that one call into a script may do, in loop passes and calls.
    pub budget: u64,
    /// Bytes of the thread's stack that native scripts may nest in. Deeper calls are interpreted.
    pub native_stack: u32,
    /// Of aego/rand.
    pub seed: u64,
    /// Given to every callback.
    pub user: *mut c_void,
    /// Takes aego/log's lines, and a reload's warnings.
    pub log: Option<unsafe extern "C" fn(user: *mut c_void, level: AegoLevel, message: AegoText)>,
    /// A script has faulted, and its instance is about to stop.
    pub fault: Option<unsafe extern "C" fn(user: *mut c_void, fault: *const AegoFault)>,
    /// Shows the engine's own game state to snapshots and the hash, always in the same order.
    pub state: Option<unsafe extern "C" fn(user: *mut c_void, state: *mut AegoState)>,
}

impl AegoConfig {
    pub(crate) fn bindings(&self) -> Outcome<&'static [AegoBinding]> {
        // SAFETY: see the crate's note.
        unsafe { array(self.bindings, self.binding_count) }
    }
}

/// Room for a thousand instances and a heap of 1 MiB, with no bindings or callbacks.
#[unsafe(no_mangle)]
pub extern "C" fn aego_default_config() -> AegoConfig {
    AegoConfig {
        capacities: AegoCapacities {
            instances: 1000,
            coroutines: 1000,
            connections: 1000,
            heap: 1 << 20,
            objects: 16 << 10,
            stack: 64 << 10,
            depth: Capacities::DESKTOP.depth,
            imports: 256,
            text: 16 << 10,
        },
        bindings: core::ptr::null(),
        binding_count: 0,
        budget: Settings::default().budget,
        native_stack: Settings::default().native_stack,
        seed: 1,
        user: core::ptr::null_mut(),
        log: None,
        fault: None,
        state: None,
    }
}
