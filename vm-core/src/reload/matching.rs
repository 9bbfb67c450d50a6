//! Which part of the new bundle succeeds which part of the old. Everything is matched by name.

use crate::ScriptId;
use crate::bundle::{Bundle, Function, FunctionFlags, Member, Record, Script, Signal, Type};
use crate::types::TypeKind;

/// The record among `count` from `first` on that is `wanted`. An edit moves things only a little, so
/// the search spreads out from the `near`th.
fn find_near<R: Record>(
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
        .map(|index| (first + index, bundle.get(first + index)))
        .find(|(_, record)| wanted(record))
}

fn script_named(bundle: &Bundle<'_>, name: &[u8], near: u32) -> Option<u32> {
    let named = |script: &Script| bundle.name_bytes(script.name) == name;
    find_near(bundle, (0, u32::MAX), near, named).map(|(index, _)| index)
}

/// A script's package, with the dot, and its own name.
fn split_name(name: &[u8]) -> (&[u8], &[u8]) {
    name.split_at(name.iter().rposition(|&byte| byte == b'.').map_or(0, |dot| dot + 1))
}

impl Bundle<'_> {
    /// The script whose `@former` names hold that full name.
    pub fn script_formerly(&self, name: &[u8]) -> Option<ScriptId> {
        let (package, short) = split_name(name);
        let renamed = self.all::<Script>().find(|(_, script)| {
            let beside = split_name(self.name_bytes(script.name)).0 == package;
            self.former_names(script.former).any(|old| old == name || beside && old == short)
        });
        renamed.map(|(index, _)| ScriptId(index))
    }
}

impl ScriptId {
    /// What this script of the `previous` bundle became in the `next`: the one of its name, or else
    /// a new one that has it as a `@former` name.
    pub fn successor(self, previous: &Bundle<'_>, next: &Bundle<'_>) -> Option<Self> {
        let name = previous.name_bytes(previous.get::<Script>(self.0).name);
        let is_new = |script: &Self| {
            script_named(previous, next.name_bytes(next.get::<Script>(script.0).name), 0).is_none()
        };
        script_named(next, name, self.0)
            .map(Self)
            .or_else(|| next.script_formerly(name).filter(is_new))
    }
}

/// The two sides of a reload.
#[derive(Clone, Copy)]
pub(super) struct Bundles<'a> {
    pub old: Bundle<'a>,
    pub new: Bundle<'a>,
}

impl Bundles<'_> {
    fn same_name(&self, old: u32, new: u32) -> bool {
        self.old.name_bytes(old) == self.new.name_bytes(new)
    }

    pub fn script_changed(&self, old: u32, new: u32) -> bool {
        let (old, new) = (self.old.get::<Script>(old), self.new.get::<Script>(new));
        (old.stamp_low, old.stamp_high) != (new.stamp_low, new.stamp_high)
    }

    /// The field of `old` that the `near`th member of the new type takes its value from.
    pub fn field_before(&self, old: &Type, new: &Member, near: u32) -> Option<Member> {
        let mut names = core::iter::once(self.new.name_bytes(new.name))
            .chain(self.new.former_names(new.former));
        names.find_map(|name| {
            let named = |field: &Member| self.old.name_bytes(field.name) == name;
            find_near(&self.old, (old.first, old.count), near, named).map(|(_, field)| field)
        })
    }

    /// What the `near`th member of an old enum is in `new`.
    pub fn member_after(&self, old: &Member, new: &Type, near: u32) -> Option<Member> {
        let named = |member: &Member| self.same_name(old.name, member.name);
        find_near(&self.new, (new.first, new.count), near, named).map(|(_, member)| member)
    }

    /// Whether a value of the old type can become one of the new.
    pub fn compatible(&self, old: u32, new: u32) -> bool {
        let (mut old, mut new) = (self.old.get::<Type>(old), self.new.get::<Type>(new));
        // The bound is for a forged slice of itself.
        for _ in 0..self.old.count::<Type>() {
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
            bundle.all::<Type>().any(|(_, ty)| bundle.name_bytes(ty.name) == name)
        };
        match old.kind() {
            // These have no `@former`. One name went, another came, and the same field uses it.
            TypeKind::Struct | TypeKind::Enum => {
                !has(&self.new, old_name) && !has(&self.old, new_name)
            }
            TypeKind::Script => script_named(&self.old, old_name, 0)
                .and_then(|script| ScriptId(script).successor(&self.old, &self.new))
                .is_some_and(|script| Some(script.0) == script_named(&self.new, new_name, 0)),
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
        find_near(&self.new, (script.first_function, script.function_count), near, same)
            .map(|(_, function)| function)
    }

    /// The signal of the new `script` with the old one's name and parameters.
    pub fn signal(&self, old: u32, script: u32) -> Option<u32> {
        let (signal, script) = (self.old.get::<Signal>(old), self.new.get::<Script>(script));
        let same = |new: &Signal| {
            new.signature == signal.signature && self.same_name(signal.name, new.name)
        };
        find_near(&self.new, (script.first_signal, script.signal_count), 0, same)
            .map(|(index, _)| index)
    }
}
