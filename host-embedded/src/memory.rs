//! Static memory for a VM.

use core::mem::MaybeUninit;

use aego_vm::bind::Bindings;
use aego_vm::bundle::Bundle;
use aego_vm::{Capacities, Fail, Host, Vm};

/// All the RAM of one VM: its registers, and a block of `BLOCK` bytes. In a `static` it takes no flash.
///
/// `aego size` says how large a block given capacities need.
// The VM comes first, where short offsets reach it.
#[repr(C)]
pub struct Memory<H, const BLOCK: usize> {
    vm: MaybeUninit<Vm<'static, H>>,
    block: [u8; BLOCK],
}

impl<H: Host, const BLOCK: usize> Memory<H, BLOCK> {
    pub const fn new() -> Self {
        Self { vm: MaybeUninit::uninit(), block: [0; BLOCK] }
    }

    /// Verifies and links `bundle`, which runs where it lies.
    ///
    /// # Errors
    /// As [`Vm::new`]. The memory can then be used for another bundle.
    #[allow(unsafe_code)]
    pub fn load<'m>(
        &'m mut self,
        bundle: &'m [u8],
        capacities: &Capacities,
        bindings: Bindings<'_, H>,
    ) -> Result<&'m mut Vm<'m, H>, Fail> {
        // SAFETY: the types differ only in a lifetime, and the field is never read or dropped.
        let place = unsafe { &mut *core::ptr::from_mut(&mut self.vm).cast() };
        Vm::new_in(place, &mut self.block, Bundle::parse(bundle)?, capacities, bindings)
    }
}

impl<H: Host, const BLOCK: usize> Default for Memory<H, BLOCK> {
    fn default() -> Self {
        Self::new()
    }
}
