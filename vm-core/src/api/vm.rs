//! Loading a bundle, and the passes of a frame.
#![allow(unsafe_code)]

use core::marker::PhantomData;
use core::mem::MaybeUninit;
use core::ops::{Deref, DerefMut};

use bytemuck::Zeroable;

use super::{Host, Runtime, Settings};
use crate::bind::{Bindings, Registry};
use crate::bundle::{Bundle, BundleError, Import};
use crate::fault::{Code, Fail};
use crate::instances::Roster;
use crate::machine::{EntryKind, Hooks, Link, Linker, Machine};
use crate::memory::{Block, Capacities, NONE};
use crate::num::int_text;
use crate::reload::Owner;
use crate::sched::Clock;

/// A bundle, linked to a host of type `H`, with all its state in a block lent for `'m`.
///
/// A frame is [`begin_frame`](Self::begin_frame); for each fixed step, [`fixed_update`](Self::fixed_update);
/// then [`update`](Self::update) and [`resume`](Self::resume); with [`ready`](Self::ready) before each
/// of those. [`step`](Self::step) is all of that, with one fixed step.
pub struct Vm<'m, H> {
    pub(crate) machine: Machine,
    pub(crate) code: LoadedCode<'m>,
    lent: PhantomData<(&'m mut [u8], *mut H)>,
}

/// What reloads and snapshots know about the bundle that runs.
pub(crate) struct LoadedCode<'m> {
    pub owner: Owner<'m>,
    pub reloads: u32,
    /// Set by the first snapshot.
    pub identity: usize,
}

// SAFETY: its pointers are into the block, which it borrows exclusively, and the bundle, which is
// shared. The host's is used only during the call that lent it.
unsafe impl<H> Send for Vm<'_, H> {}

impl From<BundleError> for Fail {
    fn from(error: BundleError) -> Self {
        let fail = |text| Fail::coded(Code::BadBundle, text);
        match error {
            BundleError::NotABundle => fail("the file is not an Aego bundle"),
            BundleError::Version(_) => {
                fail("the bundle was built for another version of the VM; build it again")
            }
            BundleError::Checksum => {
                fail("the bundle is damaged or cut short: its checksum differs")
            }
            BundleError::Malformed(what, at) => {
                let parts = ["the bundle is malformed: bad ", what, " at ", &int_text(at.into())];
                Fail::joined(Code::BadBundle, &parts)
            }
        }
    }
}

impl Capacities {
    /// Bytes of the block that a VM with these capacities needs for `bundle`, on any target.
    #[inline(never)]
    pub fn block_size(&self, bundle: &Bundle<'_>) -> u64 {
        let mut block = Block::new(&mut []);
        let capacities = Self { imports: self.imports.max(bundle.count::<Import>()), ..*self };
        Machine::new(&mut block, Bundle::EMPTY, &capacities, Hooks::NONE);
        block.needed()
    }
}

impl Hooks {
    const NONE: Self = Self { fault: |_| {}, signal: |_, _, _| true };
}

/// Fills `links` for the imports of `bundle`.
#[inline(never)]
pub(crate) fn link<H>(
    bundle: Bundle<'_>,
    links: &mut [Link],
    bindings: Bindings<'_, H>,
) -> Result<(), Fail> {
    links.fill(Link::zeroed());
    let mut registry = Registry::linking(Linker { bundle, links });
    bindings(&mut registry);
    registry.linker.map_or(Ok(()), Linker::finish)
}

impl<'m, H: Host> Vm<'m, H> {
    /// Verifies `bundle` and links it to `bindings`. Neither it nor `block` need be aligned, and the
    /// block may hold anything.
    ///
    /// # Errors
    /// AES6100 for a damaged bundle, AES6009 for a binding that is missing or differs, and AES6011 for
    /// a block smaller than [`Capacities::block_size`].
    pub fn new(
        block: &'m mut [u8],
        bundle: Bundle<'m>,
        capacities: &Capacities,
        bindings: Bindings<'_, H>,
    ) -> Result<Self, Fail> {
        let mut place = MaybeUninit::uninit();
        Self::new_in(&mut place, block, bundle, capacities, bindings)?;
        // SAFETY: `new_in` has filled it.
        Ok(unsafe { place.assume_init() })
    }

    /// [`new`](Self::new), in a place that the host chose, so that no `Vm` is on the native stack.
    pub fn new_in<'p>(
        place: &'p mut MaybeUninit<Self>,
        block: &'m mut [u8],
        bundle: Bundle<'m>,
        capacities: &Capacities,
        bindings: Bindings<'_, H>,
    ) -> Result<&'p mut Self, Fail> {
        bundle.verify()?;
        let size = block.len() as u64;
        // SAFETY: the `Vm` holds both borrows for `'m`, and lends nothing from them for longer.
        let (block, bundle) = unsafe {
            (
                &mut *core::ptr::from_mut(block),
                core::mem::transmute::<Bundle<'m>, Bundle<'static>>(bundle),
            )
        };
        let mut block = Block::new(block);
        let vm = Self::lay_out(place, &mut block, bundle, capacities);
        let machine = &mut vm.machine;
        if size < block.needed() {
            let why = "the memory block is too small: these capacities need ";
            return Err(Fail::joined(
                Code::Exhausted,
                &[why, &int_text(block.needed() as i64), " bytes"],
            ));
        }
        if machine.heap.arena.len() < bundle.largest_record().max(8) {
            return Err(Fail::full("heap"));
        }
        machine.links.set_count(bundle.count::<Import>());
        link(bundle, &mut machine.links, bindings)?;
        machine.adopt(bundle);
        Ok(vm)
    }

    /// Apart, so that what it holds on the native stack is gone before linking.
    #[inline(never)]
    fn lay_out<'p>(
        place: &'p mut MaybeUninit<Self>,
        block: &mut Block<'static>,
        bundle: Bundle<'static>,
        capacities: &Capacities,
    ) -> &'p mut Self {
        let machine = Machine::new(block, bundle, capacities, Hooks::of::<H>());
        let code = LoadedCode { owner: Owner::Host, reloads: 0, identity: 0 };
        place.write(Self { machine, code, lent: PhantomData })
    }

    pub fn configure(&mut self, settings: Settings) {
        self.machine.configure(settings);
    }

    /// Makes [`Usage`](super::Usage) give the depth that is reached from now on. Only a call that is
    /// deeper than any before takes longer.
    #[cfg(feature = "std")]
    pub fn measure_depth(&mut self) {
        self.machine.assert_idle();
        self.machine.calls.withheld = self.machine.capacities.depth;
        self.machine.rest();
    }

    /// Marks a frame's start, which decides when a completed handle's waiters resume.
    pub fn begin_frame(&mut self) {
        self.machine.sched.phase_begun = false;
    }

    /// Runs the `Ready` of each instance attached since the last time, in order; from then on they
    /// take part in passes. False if there were none. Those attached meanwhile wait for the next call.
    pub fn ready(&mut self, host: &mut H) -> bool {
        let any = !self.machine.instances.rosters[Roster::Ready as usize].is_empty();
        if any {
            self.lend(host, Machine::run_ready);
        }
        any
    }

    /// Runs every `FixedUpdate`, then the coroutines whose `fixed` wait is over.
    pub fn fixed_update(&mut self, host: &mut H, dt: f32) {
        self.lend(host, |machine| {
            machine.run_pass(Roster::FixedUpdate, dt);
            machine.run_phase(Clock::Fixed, 0.0);
        });
    }

    /// Runs every `Update`.
    pub fn update(&mut self, host: &mut H, dt: f32) {
        self.lend(host, |machine| machine.run_pass(Roster::Update, dt));
    }

    /// Moves the coroutines' clock on by `dt` seconds, and resumes those that are due.
    pub fn resume(&mut self, host: &mut H, dt: f32) {
        self.lend(host, |machine| machine.run_phase(Clock::Frames, dt));
    }

    /// One whole frame of `dt` seconds with one fixed step, for a host that needs no more.
    pub fn step(&mut self, host: &mut H, dt: f32) {
        self.begin_frame();
        for pass in [Self::fixed_update, Self::update, Self::resume] {
            _ = (0..Self::READY_ROUNDS).all(|_| self.ready(host));
            pass(self, host, dt);
        }
    }

    /// How many times in a row to call [`ready`](Self::ready) before a pass, while `Ready`s attach more.
    pub const READY_ROUNDS: u32 = 8;
}

impl Machine {
    fn run_ready(&mut self) {
        self.instances.sweep();
        self.enrol();
        self.run_ready_turns(self.instances.rosters[Roster::Ready as usize].count());
    }

    /// Runs the first `turns` of the `Ready` roster, and takes them off it.
    pub(crate) fn run_ready_turns(&mut self, turns: u32) {
        self.run_first_turns(Roster::Ready, turns, 0.0);
        let roster = &mut self.instances.rosters[Roster::Ready as usize];
        roster.copy_within(turns as usize.., 0);
        roster.set_count(roster.count() - turns);
    }

    fn run_pass(&mut self, roster: Roster, dt: f32) {
        self.instances.sweep();
        self.run_first_turns(roster, self.instances.rosters[roster as usize].count(), dt);
    }

    fn run_first_turns(&mut self, roster: Roster, turns: u32, dt: f32) {
        if turns != 0 && self.begin_outermost(EntryKind::Pass) {
            let entry = self.entry_at_mut(0);
            (entry.subject, entry.last, entry.value) = (roster as u32, turns, dt.to_bits().into());
            self.run_turns(EntryKind::Pass.op());
        }
    }

    fn run_phase(&mut self, clock: Clock, seconds: f32) {
        if self.begin_outermost(EntryKind::Phase) {
            self.sched.begin_phase(clock, seconds);
            self.run_turns(EntryKind::Phase.op());
        }
    }

    /// False, after a fault, only if the stack cannot hold even one entry.
    fn begin_outermost(&mut self, kind: EntryKind) -> bool {
        self.assert_idle();
        let begun = self.push_entry(kind, 0, 8, 0).is_ok();
        if !begun {
            self.report(NONE);
        }
        begun
    }
}

impl<H> Deref for Vm<'_, H> {
    type Target = Runtime<H>;

    fn deref(&self) -> &Runtime<H> {
        // SAFETY: the machine was linked for `H`.
        unsafe { &*Runtime::from_raw(core::ptr::from_ref(&self.machine).cast_mut()) }
    }
}

impl<H> DerefMut for Vm<'_, H> {
    fn deref_mut(&mut self) -> &mut Runtime<H> {
        // SAFETY: the machine was linked for `H`.
        unsafe { Runtime::wrap(&mut self.machine) }
    }
}
