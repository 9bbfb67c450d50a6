//! Moving values to their new layouts, in room that the survey has found. Handles stay the same, so
//! whatever was shared stays shared.

use super::Reload;
use super::plan::{Action, Plan, Step};
use super::scratch::{Entry, Key};
use crate::bundle::{NONE, Section};
use crate::memory::{pack_key, unpack_key};
use crate::types::CONSTANT_TEXT;

impl Reload<'_> {
    /// Copies the constants that outlive their bundle to the heap.
    pub(super) fn copy_texts(&mut self) {
        let text = self.bundles.old.section(Section::Text);
        while self.texts != 0 {
            let at = self.texts;
            let Entry { key, extra: next, .. } = self.machine.heap.row(at);
            let (start, len) = unpack_key(key);
            let copy =
                self.machine.store_text(&text[(start & !CONSTANT_TEXT) as usize..][..len as usize]);
            self.machine.heap.row_mut::<Entry>(at).value = copy as u32;
            self.texts = next;
        }
    }

    pub(super) fn migrate_stores(&mut self) {
        for handle in 1..self.machine.heap.objects.count() {
            if self.machine.heap.is_visited(handle)
                && let Some((plan, count)) = self.store_plan(handle)
            {
                self.migrate(&plan, handle, count);
                self.machine.heap.objects.at_mut(handle).element = plan.new;
            }
        }
    }

    /// Carries out a plan on an object that holds `count` values.
    pub(super) fn migrate(&mut self, plan: &Plan, handle: u32, count: u32) {
        let (heap, moves) = (&mut self.machine.heap, plan.moves != 0);
        let from = heap.offset(handle);
        let to = if moves { heap.top } else { from };
        let defaults = self.bundles.new.section(Section::Data).get(plan.defaults as usize..);
        let defaults = defaults.filter(|_| plan.defaults != NONE);
        if moves {
            heap.move_to_top(handle, count * plan.new_size);
            let fresh = heap.arena.slice_mut(to, count * plan.new_size);
            match defaults {
                Some(defaults) => fresh.copy_from_slice(&defaults[..fresh.len()]),
                None => fresh.fill(0),
            }
        }
        let mut next = plan.first;
        while next != 0 {
            let step = self.machine.heap.row::<Step>(next);
            let places = (0..count).map(|index| {
                (from + index * plan.old_size + step.from, to + index * plan.new_size + step.to)
            });
            let mut resets = 0;
            match step.action() {
                Action::Copy | Action::Slice if !moves => {}
                action @ (Action::Copy | Action::Slice) => {
                    let bytes = if action == Action::Copy { step.detail } else { 8 };
                    places.for_each(|(from, to)| {
                        self.machine.heap.arena.copy_within(from, to, bytes)
                    });
                }
                Action::Text => places.for_each(|(from, to)| self.migrate_text(from, to)),
                Action::Enum => {
                    let default =
                        defaults.and_then(|bytes| bytes.get(step.to as usize..)?.first_chunk());
                    let default = default.map_or(0, |bytes| i64::from_le_bytes(*bytes));
                    for (from, to) in places {
                        let value =
                            self.renumber(step.detail, self.machine.heap.arena.value(from) as i64);
                        resets += u32::from(value.is_none());
                        self.machine.heap.arena.set_value(to, value.unwrap_or(default) as u64);
                    }
                }
                Action::Reset => resets = count,
            }
            if resets != 0 {
                self.machine.heap.row_mut::<Step>(next).resets = step.resets.saturating_add(resets);
                self.report.reset = self.report.reset.saturating_add(resets);
            }
            next = step.next;
        }
    }

    fn migrate_text(&mut self, from: u32, to: u32) {
        let mut value = self.machine.heap.arena.value(from);
        let (handle, len) = unpack_key(value);
        if handle & CONSTANT_TEXT != 0 {
            value = self.planned(Key::Text(value)).map_or(0, |copy| pack_key(copy, len));
        }
        self.machine.heap.arena.set_value(to, value);
    }

    /// `None` if the member is gone. A number that named no member stays.
    fn renumber(&self, map: u32, value: i64) -> Option<i64> {
        let changed = self.machine.heap.entry(map, value as u64);
        changed
            .map_or(Some(value), |entry| (entry.extra == 0).then_some((entry.value as i32).into()))
    }
}
