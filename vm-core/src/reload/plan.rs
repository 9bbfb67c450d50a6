//! Plans: for each old layout that is in use, the flat list of steps that turns it into the new one.
//!
//! Names are compared once here, so moving an instance or an element is only a few copies. Nested
//! structs and element types wait on lists in the scratch memory, never on the native stack.

use bytemuck::{Pod, Zeroable};

use super::Reload;
use super::scratch::Key;
use crate::bundle::{NONE, Script, Type, Yield};
use crate::fault::Fail;
use crate::types::{FIRST_FIELD, TypeKind};

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Plan {
    /// A type's or script's index, or a resume point: in the old bundle, and in the new or `NONE`.
    pub old: u32,
    pub new: u32,
    pub old_size: u32,
    pub new_size: u32,
    /// The offset of a script's default values, or `NONE` for zeros.
    pub defaults: u32,
    /// The rows of its first and last `Step`, or 0.
    pub first: u32,
    last: u32,
    /// The row of the plan that was made after it, or 0.
    pub next: u32,
    /// Not 0 when values must be rebuilt elsewhere.
    pub moves: u8,
    /// Not 0 for a script whose code changed.
    pub changed: u8,
    /// Not 0 for a script that lost instances, or had some revived.
    pub noted: u8,
    /// Not 0 for a type whose steps are not worked out yet.
    waiting: u8,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Action {
    /// `detail` bytes stay as they are.
    Copy,
    /// A string, which may point into the old bundle.
    Text,
    /// A slice, whose elements follow the plan at `detail`.
    Slice,
    /// An enum that was renumbered. `detail` maps old values to new ones, with an extra of 1 for
    /// a member that is gone.
    Enum,
    /// The types do not agree, so the default stays.
    Reset,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Step {
    action: u32,
    pub from: u32,
    pub to: u32,
    pub detail: u32,
    pub next: u32,
    /// Names in the new bundle, and how many values were reset, for the warning.
    pub owner: u32,
    pub field: u32,
    pub resets: u32,
}

impl Step {
    pub fn action(&self) -> Action {
        use Action::*;
        [Copy, Text, Slice, Enum].get(self.action as usize).copied().unwrap_or(Reset)
    }
}

/// A value in the old layout and its place in the new.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Pair {
    old_type: u32,
    new_type: u32,
    from: u32,
    to: u32,
    owner: u32,
    field: u32,
    /// For a struct that waits to be taken apart, the next that does.
    next: u32,
}

impl Reload<'_> {
    pub(super) fn plan_at(&self, at: u32) -> Plan {
        self.machine.heap.row(at)
    }

    pub(super) fn plan_mut(&mut self, at: u32) -> &mut Plan {
        self.machine.heap.row_mut(at)
    }

    /// The row of a plan that has been made.
    pub(super) fn planned(&self, key: Key) -> Option<u32> {
        self.machine.heap.entry(self.known, key.bits()).map(|entry| entry.value)
    }

    /// Gives the row of the entry.
    pub(super) fn remember(&mut self, key: Key, value: u32, extra: u32) -> Result<u32, Fail> {
        self.scratch.insert(&mut self.machine.heap, &mut self.known, key.bits(), (value, extra))
    }

    fn new_plan(&mut self, key: Key, old: u32, new: u32, sizes: (u32, u32)) -> Result<u32, Fail> {
        let plan = Plan {
            old,
            new,
            old_size: sizes.0,
            new_size: sizes.1,
            defaults: NONE,
            moves: (sizes.0 != sizes.1).into(),
            waiting: matches!(key, Key::Type(_)).into(),
            ..Plan::zeroed()
        };
        let at = self.scratch.add(&mut self.machine.heap, plan)?;
        self.remember(key, at, 0)?;
        match core::mem::replace(&mut self.last_plan, at) {
            0 => self.first_plan = at,
            last => self.plan_mut(last).next = at,
        }
        Ok(at)
    }

    /// The plan for the fields of an old script.
    pub(super) fn script_plan(&mut self, script: u32) -> Result<u32, Fail> {
        let key = Key::Script(script);
        if let Some(at) = self.planned(key) {
            return Ok(at);
        }
        let (old, new) = (self.bundles.old, self.bundles.new);
        let Some(successor) = self.bundles.successor(script) else {
            return self.new_plan(key, script, NONE, (0, 0));
        };
        let record = new.get::<Script>(successor);
        let (old_type, new_type) = (old.get::<Script>(script).fields, record.fields);
        let sizes = (old.get::<Type>(old_type).size, new.get::<Type>(new_type).size);
        let at = self.new_plan(key, script, successor, sizes)?;
        let changed = self.bundles.script_changed(script, successor);
        (self.plan_mut(at).defaults, self.plan_mut(at).changed) = (record.defaults, changed.into());
        let whole = Pair { old_type, new_type, owner: record.name, ..Pair::zeroed() };
        self.add_step(at, Action::Copy, &whole, FIRST_FIELD as u32)?;
        self.plan_structs(at, whole)?;
        self.plan_waiting(at).map(|()| at)
    }

    /// The plan for a coroutine of an unchanged `script` that sleeps at `resume`. It has no successor
    /// unless the new code has the same yield, keeping the same values in the same registers.
    pub(super) fn frame_plan(&mut self, resume: u32, script: u32) -> Result<u32, Fail> {
        let key = Key::Frame(resume);
        if let Some(at) = self.planned(key) {
            return Ok(at);
        }
        let Some((saved, before, after)) = self.same_yield(resume, script) else {
            return self.new_plan(key, resume, NONE, (0, 0));
        };
        let (old, new) = (self.bundles.old, self.bundles.new);
        let at = self.new_plan(key, resume, after.end, (saved, saved))?;
        let (mut before, mut after) = (old.kept_values(&before), new.kept_values(&after));
        let mut alike = true;
        while let Some(((from, old_type), (to, new_type))) = before.next().zip(after.next()) {
            self.bundles.effort.spend(0, 1)?;
            let size = old.get::<Type>(old_type).size.max(new.get::<Type>(new_type).size);
            alike &= from.max(to) + size <= saved;
            if alike {
                self.plan_whole(at, Pair { old_type, new_type, from, to, ..Pair::zeroed() })?;
            }
        }
        if !alike || self.plan_at(at).moves != 0 {
            self.plan_mut(at).new = NONE;
        }
        self.plan_waiting(at).map(|()| at)
    }

    /// The bytes that a yield keeps, and its records in both bundles.
    fn same_yield(&self, resume: u32, script: u32) -> Option<(u32, Yield, Yield)> {
        let (old, new) = (self.bundles.old, self.bundles.new);
        let (point, index) = (old.resume_point(resume)?, old.search::<Yield>(resume)?);
        let function = self.bundles.function(point.prologue.function, script)?;
        let yields_before = |bundle: &crate::bundle::Bundle<'_>, code| {
            bundle.search::<Yield>(code).map_or(0, |last| last + 1)
        };
        let ordinal = index.checked_sub(yields_before(&old, point.code))?;
        let before = old.get::<Yield>(index);
        let after = new.get::<Yield>(yields_before(&new, function.code).checked_add(ordinal)?);
        let found = new.resume_point(after.end)?;
        let same = before.end == resume
            && (found.code, found.saved) == (function.code, point.saved)
            && old.list(before.values).len() == new.list(after.values).len()
            && u32::from(found.prologue.depth) <= self.machine.capacities.depth;
        same.then_some((point.saved, before, after))
    }

    /// Works out the element types that were met since the plan at `from` was made.
    fn plan_waiting(&mut self, mut from: u32) -> Result<(), Fail> {
        while from != 0 {
            if core::mem::take(&mut self.plan_mut(from).waiting) != 0 {
                let Plan { old, new, .. } = self.plan_at(from);
                let owner = self.bundles.new.get::<Type>(new).name;
                self.plan_whole(
                    from,
                    Pair { old_type: old, new_type: new, owner, ..Pair::zeroed() },
                )?;
            }
            from = self.plan_at(from).next;
        }
        Ok(())
    }

    fn plan_whole(&mut self, plan: u32, pair: Pair) -> Result<(), Fail> {
        self.plan_value(plan, pair)?.map_or(Ok(()), |nested| self.plan_structs(plan, nested))
    }

    /// Adds the steps for a struct's fields, and for those of the structs inside it.
    fn plan_structs(&mut self, plan: u32, mut whole: Pair) -> Result<(), Fail> {
        let (old, new) = (self.bundles.old, self.bundles.new);
        loop {
            let (before, mut waiting) = (old.get::<Type>(whole.old_type), whole.next);
            for (near, (_, member)) in new.members(&new.get(whole.new_type)).enumerate() {
                self.bundles.effort.spend(0, 1)?;
                let Some(source) = self.bundles.field_before(&before, &member, near as u32) else {
                    self.plan_mut(plan).moves = 1;
                    continue;
                };
                let pair = Pair {
                    old_type: source.ty,
                    new_type: member.ty,
                    from: whole.from + source.offset,
                    to: whole.to + member.offset,
                    field: member.name,
                    next: waiting,
                    ..whole
                };
                if let Some(nested) = self.plan_value(plan, pair)? {
                    waiting = self.scratch.add(&mut self.machine.heap, nested)?;
                }
            }
            if waiting == 0 {
                return Ok(());
            }
            whole = self.machine.heap.row(waiting);
        }
    }

    /// Adds the step for one value, or gives it back if it is a struct.
    fn plan_value(&mut self, plan: u32, pair: Pair) -> Result<Option<Pair>, Fail> {
        let old = self.bundles.old.get::<Type>(pair.old_type);
        let new = self.bundles.new.get::<Type>(pair.new_type);
        let (action, detail) = match old.kind() {
            _ if !self.bundles.compatible(pair.old_type, pair.new_type) => (Action::Reset, 0),
            TypeKind::Struct => return Ok(Some(Pair { owner: new.name, ..pair })),
            TypeKind::String => (Action::Text, 0),
            TypeKind::Slice => match self.element_plan(old.first, new.first)? {
                Some(element) => (Action::Slice, element),
                None => (Action::Reset, 0),
            },
            TypeKind::Enum => match self.renumberings(pair.old_type, pair.new_type)? {
                0 => (Action::Copy, old.size),
                map => (Action::Enum, map),
            },
            _ => (Action::Copy, old.size),
        };
        self.add_step(plan, action, &pair, detail).map(|()| None)
    }

    /// `None` if the old type has become another already: a store can be rebuilt only one way.
    fn element_plan(&mut self, old: u32, new: u32) -> Result<Option<u32>, Fail> {
        if let Some(at) = self.planned(Key::Type(old)) {
            return Ok(Some(at).filter(|&at| self.plan_at(at).new == new));
        }
        let sizes =
            (self.bundles.old.get::<Type>(old).size, self.bundles.new.get::<Type>(new).size);
        if sizes.0 == 0 || sizes.1 == 0 {
            return Ok(None);
        }
        self.new_plan(Key::Type(old), old, new, sizes).map(Some)
    }

    /// The map of an enum's members whose values changed, or 0.
    fn renumberings(&mut self, old_type: u32, new_type: u32) -> Result<u32, Fail> {
        let known = self.machine.heap.entry(self.known, Key::Enum(old_type).bits());
        if let Some(known) = known.filter(|known| known.extra == new_type) {
            return Ok(known.value);
        }
        let (old, new, mut map) = (self.bundles.old, self.bundles.new.get(new_type), 0);
        for (near, (_, member)) in old.members(&old.get(old_type)).enumerate() {
            self.bundles.effort.spend(0, 1)?;
            let after =
                self.bundles.member_after(&member, &new, near as u32).map(|after| after.offset);
            if after != Some(member.offset) {
                let key = i64::from(member.offset as i32) as u64;
                let value = (after.unwrap_or(0), after.is_none().into());
                self.scratch.insert(&mut self.machine.heap, &mut map, key, value)?;
            }
        }
        self.remember(Key::Enum(old_type), map, new_type).map(|_| map)
    }

    fn add_step(
        &mut self,
        plan: u32,
        action: Action,
        pair: &Pair,
        detail: u32,
    ) -> Result<(), Fail> {
        let Pair { from, to, owner, field, .. } = *pair;
        // A warning may quote both.
        let [owner_name, field_name] = [owner, field].map(|name| self.bundles.new.name_bytes(name));
        self.bundles.effort.spend(owner_name.len() + field_name.len(), 1)?;
        self.plan_mut(plan).moves |= u8::from(from != to || action == Action::Reset);
        let last = self.plan_at(plan).last;
        if last != 0 && action == Action::Copy {
            let step = self.machine.heap.row_mut::<Step>(last);
            if step.action() == action
                && (step.from + step.detail, step.to + step.detail) == (from, to)
            {
                step.detail += detail;
                return Ok(());
            }
        }
        let step =
            Step { action: action as u32, from, to, detail, next: 0, owner, field, resets: 0 };
        let at = self.scratch.add(&mut self.machine.heap, step)?;
        match last {
            0 => self.plan_mut(plan).first = at,
            last => self.machine.heap.row_mut::<Step>(last).next = at,
        }
        self.plan_mut(plan).last = at;
        Ok(())
    }
}
