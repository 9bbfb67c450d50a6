//! The first half of a reload: it finds everything that survives and counts the room that this
//! needs. It is the only half that can fail, and it changes nothing that a script can see.

use super::Reload;
use super::plan::{Action, Plan, Step};
use super::scratch::Key;
use crate::bundle::{NONE, Section};
use crate::fault::Fail;
use crate::heap::padded;
use crate::machine::ENTRY_SIZE;
use crate::memory::unpack_key;
use crate::signals::{CONNECTED, SCRIPT_OWNER};
use crate::types::CONSTANT_TEXT;

/// What the new objects take.
#[derive(Default)]
struct Needs {
    bytes: u64,
    objects: u32,
}

impl Reload<'_> {
    pub(super) fn survey(&mut self) -> Result<(), Fail> {
        let mut needs = Needs::default();
        self.machine.visit_roots();
        for slot in 0..self.machine.instances.slots.count() {
            let instance = *self.machine.instances.slots.at(slot);
            if instance.object != 0 {
                let plan = self.script_plan(instance.script)?;
                self.survey_records(&mut needs, self.plan_at(plan), instance.object, 1)?;
            }
        }
        for slot in 0..self.machine.sched.slots.count() {
            self.survey_coroutine(&mut needs, slot)?;
        }
        while let Some(handle) = self.machine.heap.next_visited() {
            if let Some((plan, count)) = self.store_plan(handle) {
                self.survey_records(&mut needs, plan, handle, count)?;
            }
        }
        self.survey_connections()?;
        // A search that was cut short has given a wrong answer.
        self.bundles.effort.check()?;
        self.check_room(&needs)
    }

    fn check_room(&self, needs: &Needs) -> Result<(), Fail> {
        let heap = &self.machine.heap;
        let limit = heap.arena.len().checked_sub(self.bundles.new.largest_record().max(8));
        let end = limit.map(|limit| (limit & !7).min(heap.limit).min(self.scratch.low));
        if end.is_none_or(|end| u64::from(heap.top) + needs.bytes > end.into()) {
            return Err(Fail::full("heap"));
        }
        if heap.has_objects(needs.objects) { Ok(()) } else { Err(Fail::full("objects")) }
    }

    /// The plan for a store that the survey has met, and how many elements it holds.
    pub(super) fn store_plan(&self, handle: u32) -> Option<(Plan, u32)> {
        let store = self.machine.heap.objects.at(handle);
        let plan = self.plan_at(self.planned(Key::Type(store.element))?);
        Some((plan, store.used / plan.old_size))
    }

    /// The plan for the script that an instance had before the reload.
    pub(super) fn instance_plan(&self, slot: u32) -> Option<Plan> {
        let script = self.machine.instances.slots.get(slot as usize)?.script;
        self.planned(Key::Script(script)).map(|at| self.plan_at(at)).filter(|plan| plan.new != NONE)
    }

    fn survey_coroutine(&mut self, needs: &mut Needs, slot: u32) -> Result<(), Fail> {
        let coroutine = *self.machine.sched.slots.at(slot);
        let owner = coroutine.is_asleep().then(|| self.instance_plan(coroutine.owner)).flatten();
        let Some(owner) = owner.filter(|owner| owner.changed == 0) else { return Ok(()) };
        let known = self.planned(Key::Frame(coroutine.resume)).is_some();
        let plan = self.frame_plan(coroutine.resume, owner.new)?;
        let plan = self.plan_at(plan);
        // Resuming checks nothing.
        if !known && let Some(point) = self.bundles.new.resume_point(plan.new) {
            let end = ENTRY_SIZE + u32::from(point.prologue.frame);
            self.machine.need_stack(end).map_err(|_| Fail::full("stack"))?;
        }
        self.survey_records(needs, plan, coroutine.object, 1)
    }

    /// Follows the strings and slices in an object that holds `count` values.
    fn survey_records(
        &mut self,
        needs: &mut Needs,
        plan: Plan,
        handle: u32,
        count: u32,
    ) -> Result<(), Fail> {
        if plan.new == NONE {
            return Ok(());
        }
        if plan.moves != 0 {
            needs.bytes += (u64::from(count) * u64::from(plan.new_size)).max(1).next_multiple_of(8);
        }
        let (start, mut next) = (self.machine.heap.offset(handle), plan.first);
        while next != 0 {
            let step = self.machine.heap.row::<Step>(next);
            next = step.next;
            // This pays for the commit's pass too.
            let bytes = if step.action() == Action::Copy { step.detail } else { 0 };
            self.bundles.effort.spend(bytes as usize, count.max(1))?;
            let places = (0..count).map(|index| start + index * plan.old_size + step.from);
            match step.action() {
                Action::Text => {
                    places.into_iter().try_for_each(|at| self.survey_text(needs, at))?
                }
                Action::Slice => {
                    let element = self.plan_at(step.detail).old;
                    let heap = &mut self.machine.heap;
                    places.for_each(|at| _ = heap.visit(heap.arena.value(at) as u32, element));
                }
                Action::Copy | Action::Enum | Action::Reset => {}
            }
        }
        Ok(())
    }

    /// Each constant is copied once, however many hold it. Its entry links to the one before.
    fn survey_text(&mut self, needs: &mut Needs, at: u32) -> Result<(), Fail> {
        let value = self.machine.heap.arena.value(at);
        let (handle, len) = unpack_key(value);
        let text = self.bundles.old.section(Section::Text).len() as u64;
        let constant = handle & CONSTANT_TEXT != 0
            && len != 0
            && u64::from(handle & !CONSTANT_TEXT) + u64::from(len) <= text;
        if constant && self.planned(Key::Text(value)).is_none() {
            self.texts = self.remember(Key::Text(value), 0, self.texts)?;
            needs.bytes += u64::from(padded(len));
            needs.objects += 1;
        }
        Ok(())
    }

    fn survey_connections(&mut self) -> Result<(), Fail> {
        for slot in 0..self.machine.signals.connections.count() {
            let connection = *self.machine.signals.connections.at(slot);
            if connection.until != CONNECTED {
                continue;
            }
            let key = Key::Handler(connection.handler);
            if connection.listener != NONE && self.planned(key).is_none() {
                let function = self.bundles.old.function_at(connection.handler);
                let listener = self.instance_plan(connection.listener);
                let handler = listener.and_then(|plan| self.bundles.function(function, plan.new));
                self.remember(key, handler.map_or(NONE, |new| new.code), 0)?;
            }
            let source = *self.machine.signals.sources.at(connection.source);
            let key = Key::Signal(source.signal);
            if source.owner == SCRIPT_OWNER && self.planned(key).is_none() {
                let emitter =
                    self.instance_plan(self.machine.signals.by_key.key(connection.source) as u32);
                let signal = emitter.and_then(|plan| self.bundles.signal(source.signal, plan.new));
                self.remember(key, signal.unwrap_or(NONE), 0)?;
            }
        }
        Ok(())
    }
}
