//! The machine's state between calls. Every link in it is an index, so a copy is all it takes.
//!
//! The patterns name every field, so that a new one cannot be forgotten.

use super::StateVisitor;
use crate::heap::Heap;
use crate::instances::Instances;
use crate::machine::Machine;
use crate::sched::{Due, Scheduler, WaitQueue};
use crate::signals::Signals;

impl Machine {
    pub(super) fn copy_state(&mut self, state: &mut StateVisitor<'_>) {
        self.heap.copy_state(state);
        self.instances.copy_state(state);
        self.sched.copy_state(state);
        self.signals.copy_state(state);
    }
}

impl Heap {
    fn copy_state(&mut self, state: &mut StateVisitor<'_>) {
        #[rustfmt::skip]
        let Self {
            arena, objects, order, free, free_count, top, limit, threshold,
            // Empty between calls, and statistics.
            gray: _, collections: _, peak,
            #[cfg(feature = "observe")] reclaimed: _,
        } = self;
        *peak = (*peak).max(*top);
        *top = state.copy_count(*top, *limit);
        state.copy_bytes(arena.slice_mut(0, *top));
        state.copy_table(objects);
        state.copy_table(order);
        [free, free_count, &mut *threshold].into_iter().for_each(|word| state.copy(word));
        *threshold = (*threshold).min(*limit);
    }
}

impl Instances {
    fn copy_state(&mut self, state: &mut StateVisitor<'_>) {
        let Self { live, slots, by_node, rosters, free, untidy, births } = self;
        state.copy_table(live);
        state.copy_table(slots);
        state.copy_index(by_node);
        rosters.iter_mut().for_each(|roster| state.copy_table(roster));
        [free, births].into_iter().for_each(|word| state.copy(word));
        state.copy_flag(untidy);
    }
}

impl Scheduler {
    fn copy_state(&mut self, state: &mut StateVisitor<'_>) {
        // Nobody is due or late outside a phase.
        let Self {
            slots,
            waiting,
            of_owner,
            on_handle,
            queues,
            due,
            late: _,
            free,
            phase: _,
            phase_begun,
        } = self;
        let Due { ranked, bits, summary, cursor: _, vacant } = due;
        state.copy_table(slots);
        state.copy_lists(waiting);
        state.copy_lists(of_owner);
        state.copy_index(on_handle);
        for WaitQueue { clock, now, tick, wheel, far } in queues {
            state.copy(now);
            *tick = clock.tick(*now);
            state.copy_table(wheel);
            state.copy_table(far);
        }
        [ranked, bits, summary].into_iter().for_each(|table| state.copy_table(table));
        [free, vacant].into_iter().for_each(|word| state.copy(word));
        state.copy_flag(phase_begun);
    }
}

impl Signals {
    fn copy_state(&mut self, state: &mut StateVisitor<'_>) {
        let Self {
            sources,
            by_key,
            connections,
            of_source,
            of_listener,
            free_source,
            free_connection,
            emits,
        } = self;
        state.copy_table(sources);
        state.copy_index(by_key);
        state.copy_table(connections);
        state.copy_lists(of_source);
        state.copy_lists(of_listener);
        [free_source, free_connection].into_iter().for_each(|word| state.copy(word));
        state.copy(emits);
    }
}
