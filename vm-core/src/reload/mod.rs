//! Hot reload: one transaction that moves all live state to a new bundle.
//!
//! A *survey* matches the bundles by name, makes a plan for each layout in use and counts the room
//! needed. Only then does the *commit* change anything. Both work in the heap's free space, so a
//! reload needs no allocator and no memory of its own.
#![allow(unsafe_code)]

mod commit;
mod generation;
mod matching;
mod migrate;
mod plan;
mod report;
mod scratch;
mod survey;

pub use generation::Generation;
pub(crate) use generation::Owner;
use matching::Bundles;
use plan::{Action, Step};
pub use report::{ReloadReport, ReloadWarning};
use scratch::Scratch;

use crate::bind::Bindings;
use crate::bundle::{Bundle, Import, NONE, Script};
use crate::effort::Effort;
use crate::fault::Fail;
use crate::instances::Roster;
use crate::machine::{Link, Machine};
use crate::{Host, Vm};

struct Reload<'a> {
    machine: &'a mut Machine,
    bundles: Bundles<'a>,
    scratch: Scratch,
    /// The map of `Key`s.
    known: u32,
    /// Rows, or 0: the ends of the list of plans, and the last constant string that must be copied.
    first_plan: u32,
    last_plan: u32,
    texts: u32,
    report: ReloadReport,
}

impl<'m, H: Host> Vm<'m, H> {
    /// Swaps in new code and moves every instance to it, as `docs/live-state.md` describes. Call it at
    /// the start of a frame.
    ///
    /// On success `next` holds the *previous* bundle, to free or reuse, and every [`ScriptId`],
    /// [`Field`](crate::Field) and [`Method`](crate::Method) is stale. [`Host::reload_warning`],
    /// [`Host::code_changed`] and the scripts' `Reloaded` have run, in that order.
    ///
    /// # Errors
    /// AES6009 for a binding that is missing or differs, AES6011 when a capacity is too small, and
    /// AES6001 when matching the bundles would take too long. Nothing has changed then.
    ///
    /// [`ScriptId`]: crate::ScriptId
    pub fn reload(
        &mut self,
        host: &mut H,
        next: &mut Generation<'m>,
        bindings: Bindings<'_, H>,
    ) -> Result<ReloadReport, Fail> {
        self.machine.assert_idle();
        let (old, new) = (self.machine.bundle, next.bundle());
        let mut reload = Reload::begin(&mut self.machine, old, new)?;
        let links = reload.link(&|links| crate::api::link(new, links, bindings))?;
        reload.run(links)?;
        let (first_plan, mut report) = (reload.first_plan, reload.report);

        #[cfg(feature = "native")]
        let was_native = self.is_native();
        // SAFETY: `self.code` keeps the bytes valid for as long as the machine runs them.
        self.machine.adopt(unsafe { core::mem::transmute::<Bundle<'_>, Bundle<'static>>(new) });
        core::mem::swap(&mut self.code.owner, &mut next.owner);
        next.bundle.write(old);
        self.code.reloads = self.code.reloads.wrapping_add(1);
        self.code.identity = 0;
        report.generation = self.code.reloads.wrapping_add(1);

        self.machine.warn(first_plan, &old, &mut |warning| host.reload_warning(warning));
        #[cfg(feature = "native")]
        if was_native && !self.is_native() {
            host.reload_warning(ReloadWarning::Interpreted);
        }
        host.code_changed(self, next.bundle());
        self.lend(host, Machine::run_reloaded);
        Ok(report)
    }
}

impl<'a> Reload<'a> {
    fn begin(machine: &'a mut Machine, old: Bundle<'a>, new: Bundle<'a>) -> Result<Self, Fail> {
        if new.count::<Import>() > machine.links.capacity() {
            return Err(Fail::full("imports"));
        }
        machine.instances.sweep();
        machine.collect(true);
        let bundles = Bundles { old, new, effort: Effort::reloading(machine.heap.top) };
        let scratch = Scratch::new(&machine.heap);
        let report = ReloadReport::default();
        Ok(Self {
            machine,
            bundles,
            scratch,
            known: 0,
            first_plan: 0,
            last_plan: 0,
            texts: 0,
            report,
        })
    }

    fn links_at(&mut self, at: u32) -> (&mut [Link], &mut crate::memory::Table<'static, Link>) {
        let bytes = self.bundles.new.count::<Import>() * size_of::<Link>() as u32;
        (
            bytemuck::cast_slice_mut(self.machine.heap.arena.slice_mut(at, bytes)),
            &mut self.machine.links,
        )
    }

    /// Links the new bundle in the scratch memory, and gives the row where.
    fn link(&mut self, link: &dyn Fn(&mut [Link]) -> Result<(), Fail>) -> Result<u32, Fail> {
        let bytes = self.bundles.new.count::<Import>().saturating_mul(size_of::<Link>() as u32);
        let at = self.scratch.reserve(&self.machine.heap, bytes)?;
        let links = self.links_at(at).0;
        link(links).inspect_err(|_| bytemuck::fill_zeroes(links)).map(|()| at)
    }

    fn run(&mut self, links: u32) -> Result<(), Fail> {
        let surveyed = self.survey();
        let (new, running) = self.links_at(links);
        if surveyed.is_ok() {
            running.set_count(new.len() as u32);
            running.copy_from_slice(new);
        }
        // The heap goes into snapshots, which should not give away the host's addresses.
        bytemuck::fill_zeroes(new);
        match surveyed {
            Ok(()) => self.commit(),
            Err(_) => self.machine.heap.end_visit(&self.bundles.old),
        }
        surveyed
    }
}

impl Machine {
    /// Reads the plans, which are still in the heap's free space.
    fn warn(&self, mut next_plan: u32, old: &Bundle<'_>, warn: &mut dyn FnMut(ReloadWarning<'_>)) {
        let new = &self.bundle;
        while next_plan != 0 {
            let plan = self.heap.row::<plan::Plan>(next_plan);
            if plan.noted != 0 {
                warn(match plan.new {
                    NONE => ReloadWarning::ScriptRemoved {
                        script: old.name(old.get::<Script>(plan.old).name),
                    },
                    script => {
                        ReloadWarning::Revived { script: new.name(new.get::<Script>(script).name) }
                    }
                });
            }
            let mut next_step = plan.first;
            while next_step != 0 {
                let step = self.heap.row::<Step>(next_step);
                if step.resets != 0 {
                    let (owner, field, values) =
                        (new.name(step.owner), new.name(step.field), step.resets);
                    warn(match step.action() {
                        Action::Enum => ReloadWarning::MemberRemoved { owner, field, values },
                        _ => ReloadWarning::Retyped { owner, field, values },
                    });
                }
                next_step = step.next;
            }
            next_plan = plan.next;
        }
    }

    /// The commit left those calls at the front of the `Ready` roster.
    fn run_reloaded(&mut self) {
        self.instances.sweep();
        let roster = &self.instances.rosters[Roster::Ready as usize];
        self.run_ready_turns(roster.iter().take_while(|turn| turn.code != 0).count() as u32);
    }
}
