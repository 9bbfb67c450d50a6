//! Which part of the new bundle succeeds which part of the old. Everything is matched by name.

use crate::ScriptId;
use crate::bundle::{Bundle, Function, FunctionFlags, Member, Record, Script, Signal, Type};
use crate::effort::Effort;
use crate::types::TypeKind;

/// A whole table, as a range of records.
const ALL: (u32, u32) = (0, u32::MAX);

/// A script's package, with the dot, and its own name.
fn split_name(name: &[u8]) -> (&[u8], &[u8]) {
    name.split_at(name.iter().rposition(|&byte| byte == b'.').map_or(0, |dot| dot + 1))
}

impl Bundle<'_> {
    /// The script whose `@former` names hold that full name.
    pub fn script_formerly(&self, name: &[u8]) -> Option<ScriptId> {
        Effort::reloading(0).script_formerly(self, name).map(ScriptId)
    }
}

impl ScriptId {
    /// What this script of the `previous` bundle became in the `next`: the one of its name, or else
    /// a new one that has it as a `@former` name.
    pub fn successor(self, previous: &Bundle<'_>, next: &Bundle<'_>) -> Option<Self> {
        Bundles { old: *previous, new: *next, effort: Effort::reloading(0) }
            .successor(self.0)
            .map(Self)
    }
}

impl Effort {
    /// The record among `count` from `first` on that is `wanted`. An edit moves things only a little,
    /// so the search spreads out from the `near`th.
    fn find_near<R: Record>(
        &self,
        bundle: &Bundle<'_>,
        (first, count): (u32, u32),
        near: u32,
        wanted: impl Fn(&R) -> bool,
    ) -> Option<(u32, R)> {
        let count = count.min(bundle.count::<R>().saturating_sub(first));
        let near = near.min(count);
        (0..count)
            .flat_map(|distance| [near + distance, near.wrapping_sub(distance + 1)])
            .filter(|&index| index < count)
            .take_while(|_| self.allows(0))
            .map(|index| (first + index, bundle.get(first + index)))
            .find(|(_, record)| wanted(record))
    }

    fn equal(&self, a: &[u8], b: &[u8]) -> bool {
        a.len() == b.len() && self.allows(a.len()) && a == b
    }

    /// Text that is taken apart goes a byte at a time, and so costs more than text that is compared.
    fn allows_scan(&self, bundle: &Bundle<'_>, name: u32) -> bool {
        self.spend(0, bundle.name_bytes(name).len() as u32 / 4).is_ok()
    }

    fn script_named(&self, bundle: &Bundle<'_>, name: &[u8], near: u32) -> Option<u32> {
        let named = |script: &Script| self.equal(bundle.name_bytes(script.name), name);
        self.find_near(bundle, ALL, near, named).map(|(index, _)| index)
    }

    fn script_formerly(&self, bundle: &Bundle<'_>, name: &[u8]) -> Option<u32> {
        let (package, short) = split_name(name);
        let renamed = |script: &Script| {
            let beside = || {
                self.allows_scan(bundle, script.name)
                    && split_name(bundle.name_bytes(script.name)).0 == package
            };
            self.allows_scan(bundle, script.former)
                && bundle
                    .former_names(script.former)
                    .any(|old| old == name || old == short && beside())
        };
        (0..bundle.count::<Script>()).find(|&index| self.allows(0) && renamed(&bundle.get(index)))
    }
}

/// The two sides of a reload.
pub(super) struct Bundles<'a> {
    pub old: Bundle<'a>,
    pub new: Bundle<'a>,
    pub effort: Effort,
}

impl Bundles<'_> {
    fn same_name(&self, old: u32, new: u32) -> bool {
        self.effort.equal(self.old.name_bytes(old), self.new.name_bytes(new))
    }

    pub fn successor(&self, script: u32) -> Option<u32> {
        let Self { old, new, effort } = self;
        let name = old.get::<Script>(script).name;
        let is_new = |&script: &u32| {
            effort.script_named(old, new.name_bytes(new.get::<Script>(script).name), 0).is_none()
        };
        effort.script_named(new, old.name_bytes(name), script).or_else(|| {
            let name = effort.allows_scan(old, name).then(|| old.name_bytes(name))?;
            effort.script_formerly(new, name).filter(is_new)
        })
    }

    pub fn script_changed(&self, old: u32, new: u32) -> bool {
        let (old, new) = (self.old.get::<Script>(old), self.new.get::<Script>(new));
        (old.stamp_low, old.stamp_high) != (new.stamp_low, new.stamp_high)
    }

    /// The field of `old` that the `near`th member of the new type takes its value from.
    pub fn field_before(&self, old: &Type, new: &Member, near: u32) -> Option<Member> {
        let find = |name| {
            let named = |field: &Member| self.effort.equal(self.old.name_bytes(field.name), name);
            let found = self.effort.find_near(&self.old, (old.first, old.count), near, named);
            found.map(|(_, field)| field)
        };
        find(self.new.name_bytes(new.name)).or_else(|| {
            let former = self.effort.allows_scan(&self.new, new.former).then_some(new.former)?;
            self.new.former_names(former).find_map(find)
        })
    }

    /// What the `near`th member of an old enum is in `new`.
    pub fn member_after(&self, old: &Member, new: &Type, near: u32) -> Option<Member> {
        let named = |member: &Member| self.same_name(old.name, member.name);
        self.effort
            .find_near(&self.new, (new.first, new.count), near, named)
            .map(|(_, member)| member)
    }

    /// Whether a value of the old type can become one of the new.
    pub fn compatible(&self, old: u32, new: u32) -> bool {
        let (mut old, mut new) = (self.old.get::<Type>(old), self.new.get::<Type>(new));
        // A forged type may be a slice of itself.
        for _ in (0..self.old.count::<Type>()).take_while(|_| self.effort.allows(0)) {
            if (old.kind(), new.kind()) != (TypeKind::Slice, TypeKind::Slice) {
                break;
            }
            (old, new) = (self.old.get(old.first), self.new.get(new.first));
        }
        old.kind == new.kind && (self.same_name(old.name, new.name) || self.renamed(&old, &new))
    }

    fn renamed(&self, old: &Type, new: &Type) -> bool {
        let (old_name, new_name) = (self.old.name_bytes(old.name), self.new.name_bytes(new.name));
        let has = |bundle: &Bundle<'_>, name| {
            let named = |ty: &Type| self.effort.equal(bundle.name_bytes(ty.name), name);
            self.effort.find_near(bundle, ALL, 0, named).is_some()
        };
        match old.kind() {
            // These have no `@former`. One name went, another came, and the same field uses it.
            TypeKind::Struct | TypeKind::Enum => {
                !has(&self.new, old_name) && !has(&self.old, new_name)
            }
            TypeKind::Script => self
                .effort
                .script_named(&self.old, old_name, 0)
                .and_then(|script| self.successor(script))
                .is_some_and(|script| {
                    Some(script) == self.effort.script_named(&self.new, new_name, 0)
                }),
            _ => false,
        }
    }

    /// The method of the new `script` with the old function's name, sort and signature.
    pub fn function(&self, old: u32, script: u32) -> Option<Function> {
        let (function, script) = (self.old.get::<Function>(old), self.new.get::<Script>(script));
        let near = old.wrapping_sub(self.old.get::<Script>(function.script).first_function);
        let sort = (FunctionFlags::COROUTINE | FunctionFlags::FALLBACK).bits();
        let same = |new: &Function| {
            (new.signature, new.flags & sort) == (function.signature, function.flags & sort)
                && self.same_name(function.name, new.name)
        };
        self.effort
            .find_near(&self.new, (script.first_function, script.function_count), near, same)
            .map(|(_, function)| function)
    }

    /// The signal of the new `script` with the old one's name and parameters.
    pub fn signal(&self, old: u32, script: u32) -> Option<u32> {
        let (signal, script) = (self.old.get::<Signal>(old), self.new.get::<Script>(script));
        let same = |new: &Signal| {
            new.signature == signal.signature && self.same_name(signal.name, new.name)
        };
        self.effort
            .find_near(&self.new, (script.first_signal, script.signal_count), 0, same)
            .map(|(index, _)| index)
    }
}
