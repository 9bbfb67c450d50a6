//! Slices that bindings take and return. The heap moves, so their items are copied, and a slice is named
//! by its place among the arguments.

use core::ffi::c_void;

use aego_vm::bind::Value;
use aego_vm::types::TypeKind;
use aego_vm::{Code, Fail};

use crate::engine::{AegoCall, Lent};
use crate::error::{AEGO_MISUSE, AegoError, AegoStatus, Outcome};
use crate::guard::{guarded, lent};
use crate::pointers::{array, buffer, given};
use crate::value::AegoKind;

/// A type of item, and its size in C's array.
#[derive(Clone, Copy)]
struct Items {
    kind: TypeKind,
    c_size: usize,
}

impl Items {
    fn new(kind: Option<TypeKind>, c_size: usize, what: &str) -> Outcome<Self> {
        let kind = kind.ok_or_else(|| AegoError::new(AEGO_MISUSE, &[what, " is not a slice"]))?;
        let fits = match kind {
            TypeKind::Bool => c_size == 1,
            TypeKind::Vec3 => c_size == 12 || c_size == 16,
            _ => c_size == kind.size(),
        };
        let other = || AegoError::misuse("the size of an item is not that of the declared type");
        fits.then_some(Self { kind, c_size }).ok_or_else(other)
    }

    /// Copies `count` items from C's form to the VM's, or back. Each side holds exactly that many.
    fn convert(self, count: usize, from: &[u8], to: &mut [u8]) {
        if from.len() == to.len() {
            to.copy_from_slice(from);
        } else {
            to.fill(0);
            let (from_size, to_size) = (from.len() / count, to.len() / count);
            for (from, to) in from.chunks(from_size).zip(to.chunks_mut(to_size)) {
                match self.kind {
                    TypeKind::Bool => to[0] = from.iter().any(|&byte| byte != 0).into(),
                    _ => to[..12].copy_from_slice(&from[..12]),
                }
            }
        }
        if cfg!(target_endian = "big") && self.kind != TypeKind::Bool {
            let wide = matches!(AegoKind::of(self.kind), AegoKind::AegoInt | AegoKind::AegoKey);
            to.chunks_mut(if wide { 8 } else { 4 }).for_each(<[u8]>::reverse);
        }
    }
}

impl Lent<'_> {
    /// The VM's bytes of `count` items from `first`, of the argument at `arg`.
    fn items(
        &mut self,
        arg: usize,
        (first, count): (usize, usize),
        c_size: usize,
    ) -> Outcome<(Items, &mut [u8])> {
        let items = Items::new(self.kinds.items_of_param(arg), c_size, "that argument")?;
        let (at, size) = (self.kinds.offset_of_param(arg), items.kind.size());
        let slice = u64::load(self.vm.arg_bytes(self.args).get(at..).unwrap_or_default());
        let forged = || Fail::coded(Code::BadHandle, "invalid slice handle");
        let all = self.vm.items_dynamic(slice, size).ok_or_else(forged)?;
        let wanted = all.get_mut(first.saturating_mul(size)..);
        let wanted = wanted.and_then(|rest| rest.get_mut(..count.saturating_mul(size)));
        Ok((items, wanted.ok_or_else(|| AegoError::misuse("the items pass the slice's end"))?))
    }
}

unsafe fn in_call(
    call: *const AegoCall,
    work: impl FnOnce(&mut Lent<'_>) -> Outcome,
) -> AegoStatus {
    let Ok(&AegoCall { vm, .. }) = (unsafe { given(call) }) else { return AEGO_MISUSE };
    unsafe {
        guarded(vm, |_, access| match lent(access)? {
            lent if lent.call == call => work(lent),
            _ => Err(AegoError::misuse("the call is not the innermost in progress")),
        })
    }
}

/// Copies `count` items, from the one at `first`, out of the slice `call->args[arg]`. `item_size` is the
/// `sizeof` one of `items`, and is checked.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aego_slice_read(
    call: *const AegoCall,
    arg: usize,
    first: usize,
    items: *mut c_void,
    count: usize,
    item_size: usize,
) -> AegoStatus {
    unsafe {
        in_call(call, |lent| {
            let (form, from) = lent.items(arg, (first, count), item_size)?;
            form.convert(count, from, buffer(items.cast(), count * form.c_size)?);
            Ok(())
        })
    }
}

/// Copies items into the slice, where the script sees them. It cannot grow.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aego_slice_write(
    call: *const AegoCall,
    arg: usize,
    first: usize,
    items: *const c_void,
    count: usize,
    item_size: usize,
) -> AegoStatus {
    unsafe {
        in_call(call, |lent| {
            let (form, to) = lent.items(arg, (first, count), item_size)?;
            form.convert(count, array(items.cast(), count * form.c_size)?, to);
            Ok(())
        })
    }
}

/// Makes a copy of `items` the binding's result. It must be the binding's last use of the VM.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aego_return_slice(
    call: *mut AegoCall,
    items: *const c_void,
    count: usize,
    item_size: usize,
) -> AegoStatus {
    unsafe {
        in_call(call, |lent| {
            let form = Items::new(lent.kinds.items_of_result(), item_size, "the result")?;
            let from = array(items.cast(), count.saturating_mul(form.c_size))?;
            let (slice, to) = lent.vm.new_slice_dynamic(count, form.kind.size())?;
            form.convert(count, from, to);
            lent.slice = Some(slice);
            Ok(())
        })
    }
}
