//! Moves, fields, slices and strings.

use super::*;
use crate::interp::cpu::{Offset, Place, View, ViewSlot, cold};
use crate::machine::{Machine, Step, Trap, Wide};
use crate::memory::unpack_key;

macro_rules! copies {
    ($($name:ident, $name_n:ident($c:ident, $($operand:ident: $kind:ident $(<$n:ident>)?),*): $to:expr => $from:expr;)*) => {$(
        #[inline(always)]
        pub fn $name<const N: usize>($c: &mut Cpu, $($operand: $kind $(<$n>)?),*) -> Flow {
            $to.copy_from($from);
            Flow::Next
        }

        #[inline(always)]
        pub fn $name_n($c: &mut Cpu, $($operand: $kind $(<{ copies!(@none $n) }>)?,)* bytes: u32) -> Flow {
            $to.copy_bytes_from($from, bytes);
            Flow::Next
        }
    )*};
    (@none $n:ident) => { 0 };
}

copies! {
    copy, copy_n(c, dst: Reg<N>, a: Reg<N>): c.reg(dst) => c.reg(a);
    load_field, load_field_n(c, dst: Reg<N>, field: Offset<N>): c.reg(dst) => c.field(field);
    store_field, store_field_n(c, field: Offset<N>, a: Reg<N>): c.field(field) => c.reg(a);
    load, load_n(c, dst: Reg<N>, place: Place, offset: Offset<N>): c.reg(dst) => c.at(place, offset);
    store, store_n(c, place: Place, offset: Offset<N>, a: Reg<N>): c.at(place, offset) => c.reg(a);
}

meanings! {
    pub fn zero_n(c: &mut Cpu, dst: Span, bytes: u32) -> Flow {
        // SAFETY: the register has that many bytes (V2).
        unsafe { c.reg(dst).0.write_bytes(0, bytes as usize) };
        Flow::Next
    }

    pub fn field_add_i(c: &mut Cpu, field: Offset<2>, k: i64) -> Flow {
        c.field(field).set_int(c.field(field).int().wrapping_add(k));
        Flow::Next
    }

    pub fn field_add(c: &mut Cpu, field: Offset<2>, a: Pair) -> Flow {
        field_add_i(c, field, c.int(a))
    }

    pub fn field_fadd(c: &mut Cpu, field: Offset<1>, a: Word) -> Flow {
        c.field(field).set_lanes(|lane| c.field(field).lane(lane) + c.float(a));
        Flow::Next
    }

    pub fn field_fsub(c: &mut Cpu, field: Offset<1>, a: Word) -> Flow {
        c.field(field).set_lanes(|lane| c.field(field).lane(lane) - c.float(a));
        Flow::Next
    }

    /// The one check of a slice's handle: after it, the view is inside the arena.
    fn resolve(c: &mut Cpu, view: View, slice: Cell<2>, stride: u32) -> Flow {
        let (handle, len) = unpack_key(slice.int() as u64);
        let bytes = u64::from(len) * u64::from(stride);
        let heap = &c.machine().heap;
        match heap.objects.get(handle as usize) {
            Some(object) if bytes <= object.used.into() => {
                let start = Wide::new(heap.arena.pointer(object.offset));
                *c.view(view) = ViewSlot { start, bytes: Wide::new(bytes as usize) };
                Flow::Next
            }
            _ => c.trap(Trap::BadHandle),
        }
    }

    pub fn view(c: &mut Cpu, view: View, slice: Pair, stride: u32) -> Flow {
        resolve(c, view, c.reg(slice), stride)
    }

    pub fn field_view(c: &mut Cpu, view: View, field: Offset<2>, stride: u32) -> Flow {
        resolve(c, view, c.field(field), stride)
    }

    fn out_of_range(c: &mut Cpu, index: i64, bytes: usize, stride: u32) -> Flow {
        c.trap(Trap::Index { index, bytes: bytes as u32, stride })
    }

    fn with_element<const N: usize>(c: &mut Cpu, view: View, index: Pair, work: impl FnOnce(&Cpu, Cell<N>)) -> Flow {
        let (ViewSlot { start, bytes }, index) = (*c.view(view), c.int(index));
        let len = bytes.get() / (4 * N);
        if index as u64 >= len as u64 {
            return out_of_range(c, index, len, 1);
        }
        work(c, Cell(start.get().wrapping_add(index as usize * 4 * N)));
        Flow::Next
    }

    pub fn load_elem<const N: usize>(c: &mut Cpu, dst: Reg<N>, view: View, index: Pair) -> Flow {
        with_element(c, view, index, |c, element| c.reg(dst).copy_from(element))
    }

    pub fn store_elem<const N: usize>(c: &mut Cpu, view: View, index: Pair, a: Reg<N>) -> Flow {
        with_element(c, view, index, |c, element| element.copy_from(c.reg(a)))
    }

    pub fn elem_place(c: &mut Cpu, place: Place, view: View, index: Pair, stride: u32) -> Flow {
        let (ViewSlot { start, bytes }, index) = (*c.view(view), c.int(index));
        let offset = (index as u64).wrapping_mul(stride.into());
        // An index that passes the first test is too small for the product to wrap.
        if index as u64 >= bytes.get() as u64 || offset >= bytes.get() as u64 {
            return out_of_range(c, index, bytes.get(), stride);
        }
        *c.place(place) = Wide::new(start.get().wrapping_add(offset as usize));
        Flow::Next
    }

    /// The fields of the running instance that a `ScriptRef` names. A forged generation of `NONE`
    /// would reach a stopped one's, which are inside the arena too.
    pub(super) fn fields_of(c: &mut Cpu, target: Pair) -> Option<*mut u8> {
        let (slot, generation) = unpack_key(c.key(target));
        let m = c.machine();
        let live = m.instances.live.get(slot as usize).filter(|live| live.generation == generation)?;
        Some(m.heap.arena.pointer(live.fields))
    }

    pub fn deref(c: &mut Cpu, place: Place, target: Pair) -> Flow {
        let Some(fields) = fields_of(c, target) else { return c.trap(Trap::DeadInstance) };
        *c.place(place) = Wide::new(fields);
        Flow::Next
    }

    pub fn new_slice(c: &mut Cpu, dst: Pair, items: Span, bytes: u32, element: u32) -> Flow {
        let items = c.stack_offset(items);
        let slice = c.outside(|m| m.new_slice(items, bytes, element));
        c.give_key(dst, slice)
    }

    /// Takes the next `size` bytes of the store, if the slice sees all of it and it has room.
    fn claim(c: &mut Cpu, slice: u64, size: u32) -> Option<*mut u8> {
        let (handle, len) = unpack_key(slice);
        let heap = &mut c.machine().heap;
        let object = heap.objects.get_mut(handle as usize)?;
        let used = object.used;
        if u64::from(len) * u64::from(size) != used.into() || size > object.capacity - used {
            return None;
        }
        object.used = used + size;
        Some(heap.arena.pointer(object.offset + used))
    }

    fn append_with(c: &mut Cpu, dst: Pair, slice: Pair, size: u32, element: u32, write: impl FnOnce(&Cpu, *mut u8)) -> Flow {
        let mut slice = c.key(slice);
        let end = loop {
            if let Some(end) = claim(c, slice, size) {
                break end;
            }
            cold();
            let Ok(prepared) = c.outside(|m| m.prepare_append(slice, size, element)) else { return Flow::Trap };
            slice = prepared;
        };
        write(c, end);
        c.give_int(dst, slice.wrapping_add(1 << 32) as i64)
    }

    pub fn append<const N: usize>(c: &mut Cpu, dst: Pair, slice: Pair, a: Reg<N>, element: u32) -> Flow {
        if cfg!(target_os = "none") {
            return append_n(c, dst, slice, Reg(a.0), 4 * N as u32, element);
        }
        append_with(c, dst, slice, 4 * N as u32, element, |c, end| Cell(end).copy_from(c.reg(a)))
    }

    pub fn concat(c: &mut Cpu, dst: Pair, parts: Span, bytes: u32, sorts: u32) -> Flow {
        concat_with(c, dst, parts, |m, parts| m.concat(parts, bytes.div_ceil(8), sorts))
    }

    pub fn concat_with(c: &mut Cpu, dst: Pair, parts: Span, join: impl FnOnce(&mut Machine, u32) -> Step<u64>) -> Flow {
        let parts = c.stack_offset(parts);
        let text = c.outside(|m| join(m, parts));
        c.give_key(dst, text)
    }
}

/// In firmware, one copy serves every size.
#[cfg_attr(target_os = "none", inline(never))]
#[cfg_attr(not(target_os = "none"), inline(always))]
pub fn append_n(c: &mut Cpu, dst: Pair, slice: Pair, a: Span, bytes: u32, element: u32) -> Flow {
    append_with(c, dst, slice, bytes, element, |c, end| Cell(end).copy_bytes_from(c.reg(a), bytes))
}
