//! The second half of a reload, which cannot fail: coroutines, connections, instances and rosters go
//! over to the new code.

use super::Reload;
use super::scratch::Key;
use crate::bundle::{Function, NONE, Script};
use crate::instances::{Instances, Roster, State, Turn};
use crate::memory::some;
use crate::signals::{CONNECTED, SCRIPT_OWNER};

impl Reload<'_> {
    pub(super) fn commit(&mut self) {
        self.copy_texts();
        self.carry_coroutines();
        self.rebind_connections();
        self.migrate_stores();
        let newcomers = self.line_up();
        self.migrate_instances(newcomers);
        let machine = &mut *self.machine;
        machine.heap.end_visit(&self.bundles.new);
        machine.instances.sweep();
        machine.instances.refresh(&machine.heap);
    }

    fn carry_coroutines(&mut self) {
        for slot in 0..self.machine.sched.slots.count() {
            let coroutine = *self.machine.sched.slots.at(slot);
            if !coroutine.is_asleep() {
                continue;
            }
            let unchanged = self.instance_plan(coroutine.owner).filter(|owner| owner.changed == 0);
            let plan = unchanged.and_then(|_| self.planned(Key::Frame(coroutine.resume)));
            if let Some(plan) = plan.map(|at| self.plan_at(at)).filter(|plan| plan.new != NONE) {
                self.migrate(&plan, coroutine.object, 1);
                self.machine.sched.slots.at_mut(slot).resume = plan.new;
            } else {
                self.machine.end_coroutine(slot);
                self.report.cancelled += 1;
            }
        }
    }

    fn rebind_connections(&mut self) {
        for slot in 0..self.machine.signals.connections.count() {
            let connection = *self.machine.signals.connections.at(slot);
            if connection.until != CONNECTED {
                continue;
            }
            let source = self.machine.signals.sources.at(connection.source);
            let has_signal = source.owner != SCRIPT_OWNER
                || self.planned(Key::Signal(source.signal)).and_then(some).is_some();
            let handler = match connection.listener {
                NONE => Some(connection.handler),
                _ => self.planned(Key::Handler(connection.handler)).and_then(some),
            };
            if let Some(handler) = handler.filter(|_| has_signal) {
                self.machine.signals.connections.at_mut(slot).handler = handler;
            } else {
                self.machine.disconnect(slot);
                self.report.disconnected += 1;
            }
        }
        for slot in 0..self.machine.signals.sources.count() {
            let source = self.machine.signals.sources.at(slot);
            if source.owner == SCRIPT_OWNER {
                let signal = self.planned(Key::Signal(source.signal)).unwrap_or(NONE);
                self.machine.signals.sources.at_mut(slot).signal = signal;
            }
        }
    }

    /// Puts every instance on the `Update` roster, oldest first, and empties the others. Gives how many
    /// still wait for their `Ready`: they are the youngest.
    fn line_up(&mut self) -> u32 {
        let instances = &mut self.machine.instances;
        let newcomers = instances.rosters[Roster::Ready as usize].count();
        instances.rosters.iter_mut().for_each(|roster| roster.set_count(0));
        let Instances { rosters: [.., all], slots, births, .. } = instances;
        for (instance, slot) in slots.iter().enumerate().filter(|(_, slot)| slot.object != 0) {
            all.push(Turn { instance: instance as u32, code: slot.age(*births) });
        }
        crate::memory::sort_by_key(all, |turn| !turn.code);
        newcomers
    }

    /// Leaves on the `Ready` roster the `Reloaded` calls, and then the newcomers.
    fn migrate_instances(&mut self, newcomers: u32) {
        const UPDATE: usize = Roster::Update as usize;
        let count = self.machine.instances.rosters[UPDATE].count();
        let (mut updates, mut known) = (0, (NONE, [NONE; 3]));
        for index in 0..count {
            let slot = self.machine.instances.rosters[UPDATE].at(index).instance;
            let Some((script, changed)) = self.migrate_instance(slot) else { continue };
            if known.0 != script {
                let (new, record) = (self.bundles.new, self.bundles.new.get::<Script>(script));
                let code = |function| some(function).map_or(NONE, |f| new.get::<Function>(f).code);
                known = (script, [record.reloaded, record.fixed_update, record.update].map(code));
            }
            let [ready, fixed_update, update] = &mut self.machine.instances.rosters;
            let [reloaded, fixed_turn, update_turn] =
                known.1.map(|code| some(code).map(|code| Turn { instance: slot, code }));
            if count - index <= newcomers {
                ready.push(Turn { instance: slot, code: 0 });
                continue;
            }
            _ = reloaded.filter(|_| changed).map(|turn| ready.push(turn));
            _ = fixed_turn.map(|turn| fixed_update.push(turn));
            if let Some(turn) = update_turn {
                *update.at_mut(updates) = turn;
                updates += 1;
            }
        }
        self.machine.instances.rosters[UPDATE].set_count(updates);
    }

    /// Gives its new script and whether that changed, unless the script is gone.
    fn migrate_instance(&mut self, slot: u32) -> Option<(u32, bool)> {
        let instance = *self.machine.instances.slots.at(slot);
        let at = self.planned(Key::Script(instance.script))?;
        let plan = self.plan_at(at);
        if plan.new == NONE {
            self.machine.stop_instance(slot, State::Removed);
            self.plan_mut(at).noted = 1;
            self.report.stopped += 1;
            return None;
        }
        self.migrate(&plan, instance.object, 1);
        self.machine.instances.slots.at_mut(slot).script = plan.new;
        let changed = plan.changed != 0;
        self.report.migrated += u32::from(changed);
        if changed && instance.state() == State::Faulted {
            self.machine.instances.set_state(slot, State::Running);
            self.plan_mut(at).noted = 1;
            self.report.revived += 1;
        }
        Some((plan.new, changed))
    }
}
