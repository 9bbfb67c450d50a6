//! Instances and memory, for the host and its bindings alike.
#![allow(unsafe_code)]

use core::marker::PhantomData;

use super::{Settings, State};
use crate::NodeRef;
use crate::bind::{NewSlice, NewText, Put, Slice, Value};
use crate::bundle::{Bundle, Script};
use crate::fault::Fail;
use crate::heap::{PLAIN, padded};
use crate::machine::{Machine, Step};
use crate::memory::{Capacities, pack_key, unpack_key};

/// A script of the loaded bundle, by its index there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ScriptId(pub u32);

/// An instance of a script: the same 64 bits as a `ScriptRef` to it. It never names another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Instance(pub u64);

/// How much has been used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Usage {
    /// High-water marks. `heap` and `objects` include garbage; `depth` is the limit, unless
    /// `Vm::measure_depth` was called.
    pub peak: Capacities,
    /// Bytes that the heap holds now, garbage included.
    pub heap: u32,
    pub collections: u64,
}

/// The part of a [`Vm`](super::Vm) that may be used at any time, also inside a binding.
///
/// It has no size, so a binding cannot move it out from under the scripts that are running.
#[repr(C)]
pub struct Runtime<H> {
    pub(crate) machine: Machine,
    host: PhantomData<fn(&mut H) -> &mut H>,
    unsized_tail: [()],
}

impl<H> Runtime<H> {
    pub(super) fn from_raw(machine: *mut Machine) -> *mut Self {
        core::ptr::slice_from_raw_parts_mut(machine.cast::<()>(), 0) as *mut Self
    }

    /// # Safety
    /// The machine was linked for `H`.
    #[inline(always)]
    pub(crate) unsafe fn wrap(machine: &mut Machine) -> &mut Self {
        // SAFETY: the machine is all of a `Runtime`'s bytes.
        unsafe { &mut *Self::from_raw(machine) }
    }

    /// Runs `work` with `host` as the one that bindings and hooks get.
    #[inline(always)]
    pub(crate) fn lend<T>(&mut self, host: &mut H, work: impl FnOnce(&mut Machine) -> T) -> T {
        /// Takes the host back even after a panic, which a binding further out may survive.
        struct Loan<'a>(&'a mut Machine, (*mut (), u32));
        impl Drop for Loan<'_> {
            #[inline(always)]
            fn drop(&mut self) {
                (self.0.host, self.0.inlined) = self.1;
            }
        }
        let machine = &mut self.machine;
        let outer = (
            core::mem::replace(&mut machine.host, core::ptr::from_mut(host).cast()),
            machine.inlined,
        );
        work(Loan(machine, outer).0)
    }

    /// Turns a trap into an error for the host.
    #[inline(always)]
    pub(crate) fn checked<T>(&mut self, step: Step<T>) -> Result<T, Fail> {
        match step {
            Ok(value) => Ok(value),
            Err(_) => Err(self.machine.failure()),
        }
    }

    pub fn bundle(&self) -> Bundle<'_> {
        self.machine.bundle
    }

    /// Lends the bundle beside the VM, to pass its texts to methods that change the VM.
    pub fn with_bundle<T>(&mut self, work: impl FnOnce(&mut Self, Bundle<'_>) -> T) -> T {
        // Only a reload replaces it, and that needs the whole `Vm`.
        let bundle = self.machine.bundle;
        work(self, bundle)
    }

    pub fn settings(&self) -> Settings {
        self.machine.settings
    }

    /// Every script, by package path and then as declared.
    pub fn scripts(&self) -> impl ExactSizeIterator<Item = ScriptId> + use<H> {
        (0..self.bundle().count::<Script>()).map(ScriptId)
    }

    /// Its full name, such as `game.enemy.Patrol`.
    pub fn script_name(&self, script: ScriptId) -> &str {
        self.bundle().name(self.bundle().get::<Script>(script.0).name)
    }

    /// The script of that full name, or else the only one of that short name.
    pub fn script(&self, name: &str) -> Option<ScriptId> {
        let (mut short, mut count) = (None, 0);
        for script in self.scripts() {
            if self.script_name(script) == name {
                return Some(script);
            }
            if self.bundle().short_script_name(script.0) == name {
                (short, count) = (Some(script), count + 1);
            }
        }
        short.filter(|_| count == 1)
    }

    /// Gives `node` an instance of `script`, with default fields. Its `Ready` runs at the next
    /// [`Vm::ready`](super::Vm::ready).
    ///
    /// # Errors
    /// If the node has one already, or a capacity is full.
    pub fn attach(&mut self, node: NodeRef, script: ScriptId) -> Result<Instance, Fail> {
        let slot = self.machine.attach(node, script.0);
        let instance = slot.map(|slot| self.machine.instances.id(slot).unwrap_or(Instance(0)));
        self.checked(instance)
    }

    /// Stops an instance at once and frees it once no script is running. Nothing, if it is gone.
    pub fn remove(&mut self, instance: Instance) {
        if let Some(slot) = self.machine.instances.present(instance.0) {
            self.machine.stop_instance(slot, State::Removed);
        }
    }

    /// [`remove`](Self::remove)s every instance of a node.
    pub fn remove_node(&mut self, node: NodeRef) {
        while let Some(slot) = { self.machine.instances.by_node.find(node.0).next() } {
            self.machine.stop_instance(slot, State::Removed);
        }
    }

    /// Disabling stops an instance as a fault would: its coroutines and connections end, and it keeps
    /// its fields. Enabling makes a disabled or faulted one run again, without another `Ready`.
    pub fn set_enabled(&mut self, instance: Instance, enabled: bool) {
        match self.machine.instances.present(instance.0) {
            Some(slot) if enabled => self.machine.instances.set_state(slot, State::Running),
            Some(slot) => self.machine.stop_instance(slot, State::Disabled),
            None => {}
        }
    }

    pub fn state(&self, instance: Instance) -> State {
        let instances = &self.machine.instances;
        instances
            .present(instance.0)
            .map_or(State::Removed, |slot| instances.slots.at(slot).state())
    }

    /// Its node and script, unless it is removed.
    pub fn whereabouts(&self, instance: Instance) -> Option<(NodeRef, ScriptId)> {
        let instances = &self.machine.instances;
        instances
            .present(instance.0)
            .map(|slot| (instances.node(slot), ScriptId(instances.slots.at(slot).script)))
    }

    /// A node's instance of a script, running or not.
    pub fn instance(&self, node: NodeRef, script: ScriptId) -> Option<Instance> {
        self.machine.instances.id(self.machine.instances.on_node(node, script.0)?)
    }

    /// A node's instances, as they were attached.
    pub fn instances_on(&self, node: NodeRef) -> impl Iterator<Item = Instance> + use<'_, H> {
        self.machine
            .instances
            .by_node
            .find(node.0)
            .filter_map(|slot| self.machine.instances.id(slot))
    }

    /// The next instance that is not removed, or the first for `None`. The order is the same on every
    /// run, and the VM is free to use between steps.
    pub fn instance_after(&self, previous: Option<Instance>) -> Option<Instance> {
        let instances = &self.machine.instances;
        let from = previous.map_or(0, |instance| unpack_key(instance.0).0.saturating_add(1));
        instances.id((from..instances.slots.count())
            .find(|&slot| instances.slots.at(slot).state() != State::Removed)?)
    }

    /// Inside a binding, the instance whose method called it.
    pub fn caller(&self) -> Option<Instance> {
        let machine = &self.machine;
        let (key, this) = (machine.own_key(), machine.heap.arena.offset(machine.regs.this));
        let live = machine.instances.live.get(unpack_key(key).0 as usize)?;
        (!machine.is_idle() && live.fields == this && machine.current_instance().is_some())
            .then_some(Instance(key))
    }

    /// A string for a binding to return.
    pub fn new_text(&mut self, text: &str) -> Result<NewText, Fail> {
        let (bytes, count) = text.needs();
        let room = self.machine.make_room(bytes, count);
        let text = room.map(|()| NewText(self.machine.store_text(text.as_bytes())));
        self.checked(text)
    }

    /// Makes sure that the heap can take all these strings, so that storing them cannot fail halfway.
    pub fn reserve_texts<'t>(&mut self, texts: impl Iterator<Item = &'t str>) -> Result<(), Fail> {
        let (bytes, count) = texts.fold((0u32, 0u32), |(bytes, count), text| {
            (bytes.saturating_add(text.needs().0), count.saturating_add(1))
        });
        let room = if count == 0 { Ok(()) } else { self.machine.make_room(bytes, count) };
        self.checked(room)
    }

    /// A slice for a binding to return.
    pub fn new_slice<T: Value>(&mut self, items: &[T]) -> Result<NewSlice<T>, Fail> {
        let (value, store) = self.new_slice_dynamic(items.len(), T::TYPE.size())?;
        let store = store.chunks_exact_mut(T::TYPE.size());
        items.iter().zip(store).for_each(|(item, bytes)| item.store(bytes));
        Ok(NewSlice(value, PhantomData))
    }

    /// [`new_slice`](Self::new_slice) for a plain type known only at run time. Gives the slice's value,
    /// and its items' bytes to fill.
    #[inline]
    pub fn new_slice_dynamic(
        &mut self,
        count: usize,
        item_size: usize,
    ) -> Result<(u64, &mut [u8]), Fail> {
        let bytes = u32::try_from(count.saturating_mul(item_size)).unwrap_or(u32::MAX);
        let room = self.machine.make_room(padded(bytes), 1);
        self.checked(room)?;
        let heap = &mut self.machine.heap;
        let handle = heap.allocate(bytes, padded(bytes), PLAIN);
        Ok((pack_key(handle, count as u32), heap.arena.slice_mut(heap.offset(handle), bytes)))
    }

    /// The items of a slice's value, of a plain type known only at run time. `None` if it is forged.
    pub fn items_dynamic(&mut self, slice: u64, item_size: usize) -> Option<&mut [u8]> {
        let ((handle, count), heap) = (unpack_key(slice), &mut self.machine.heap);
        let bytes = count.checked_mul(item_size.try_into().ok()?)?;
        heap.bytes(handle, bytes)?;
        Some(heap.arena.slice_mut(heap.offset(handle), bytes))
    }

    /// Where an element is in the arena.
    fn element<T: Value>(&self, slice: Slice<'_, T>, index: usize) -> Option<u32> {
        let (handle, size) = (unpack_key(slice.value).0, T::TYPE.size() as u32);
        let start = u32::try_from(index).ok().filter(|_| index < slice.len())?.checked_mul(size)?;
        self.machine.heap.bytes(handle, start.checked_add(size)?)?;
        Some(self.machine.heap.offset(handle) + start)
    }

    /// `None` past the slice's end.
    pub fn item<T: Value>(&self, slice: Slice<'_, T>, index: usize) -> Option<T> {
        self.element(slice, index)
            .map(|at| T::load(self.machine.heap.arena.slice(at, T::TYPE.size() as u32)))
    }

    /// False past the slice's end.
    pub fn set_item<T: Value>(&mut self, slice: Slice<'_, T>, index: usize, value: T) -> bool {
        let at = self.element(slice, index);
        at.map(|at| value.store(self.machine.heap.arena.slice_mut(at, T::TYPE.size() as u32)))
            .is_some()
    }

    /// Collects garbage now, which puts the next automatic collection off. The time it takes follows
    /// the live data and the garbage, not the capacity.
    pub fn collect(&mut self) {
        if self.machine.is_idle() {
            self.machine.instances.sweep();
        }
        self.machine.collect(false);
    }

    pub fn usage(&self) -> Usage {
        let machine = &self.machine;
        let heap = &machine.heap;
        let peak = Capacities {
            instances: machine.instances.slots.count(),
            coroutines: machine.sched.slots.count(),
            connections: machine.signals.connections.count(),
            heap: heap.peak.max(heap.top) + (heap.arena.len() - heap.limit).max(8),
            objects: heap.objects.count() - 1,
            stack: machine.stack.offset(machine.stack_limit),
            depth: machine.capacities.depth - machine.calls.withheld,
            imports: machine.links.count(),
        };
        Usage { peak, heap: heap.top, collections: heap.collections }
    }
}

impl Machine {
    #[cold]
    #[inline(never)]
    pub(super) fn failure(&mut self) -> Fail {
        self.word_trap();
        self.fail.clone()
    }
}
