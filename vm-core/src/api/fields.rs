//! Scripts' fields: what an inspector or a scene loader needs.
#![allow(unsafe_code)]

use super::{Instance, Runtime, ScriptId};
use crate::bind::{Arg, Put, Reader, Ty, Writer};
use crate::bundle::{Bundle, Hints, Member, MemberFlags, NONE, Script, Type};
use crate::fault::{Code, Fail};
use crate::machine::{Machine, Step, Trap, Trapped};
use crate::types::TypeKind;

/// A field of a script, found once and used many times. A reload makes it stale.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Field {
    /// Its index in the bundle's members.
    pub member: u32,
    /// Part of that bundle's checksum.
    pub bundle: u32,
}

/// What `@export` says about a field. Texts are empty when not given.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct FieldHints<'a> {
    pub min: Option<f64>,
    pub max: Option<f64>,
    pub step: Option<f64>,
    pub unit: &'a str,
    pub display: &'a str,
    pub tip: &'a str,
    pub category: &'a str,
}

impl<'a> Bundle<'a> {
    /// A type, as bindings name it. A slice of slices has no such name, and reads as a slice of `Slice`.
    pub fn ty(&self, index: u32) -> Ty<'a> {
        let named = |ty: Type| Ty::named(ty.kind(), self.name(ty.name));
        let ty = self.get::<Type>(index);
        if ty.kind() == TypeKind::Slice { named(self.get(ty.first)).slice() } else { named(ty) }
    }

    /// A script's fields, as declared.
    pub fn fields(&self, script: ScriptId) -> impl Iterator<Item = Field> + use<'a> {
        let bundle = *self;
        let exists = script.0 < bundle.count::<Script>();
        let members = bundle.members(&bundle.get(if exists {
            bundle.get::<Script>(script.0).fields
        } else {
            NONE
        }));
        members.map(move |(member, _)| Field { member, bundle: bundle.checksum() as u32 })
    }

    /// The names that a `former` word holds.
    pub fn former_names(&self, former: u32) -> impl Iterator<Item = &'a [u8]> + use<'a> {
        self.name_bytes(former).split(|&byte| byte == b'\n').filter(|name| !name.is_empty())
    }
}

impl Field {
    pub fn name<'a>(self, bundle: &Bundle<'a>) -> &'a str {
        bundle.name(bundle.get::<Member>(self.member).name)
    }

    pub fn ty<'a>(self, bundle: &Bundle<'a>) -> Ty<'a> {
        bundle.ty(bundle.get::<Member>(self.member).ty)
    }

    pub fn flags(self, bundle: &Bundle<'_>) -> MemberFlags {
        MemberFlags::from_bits_truncate(bundle.get::<Member>(self.member).flags)
    }

    /// For a field of an enum type, the members' names and values.
    pub fn choices<'a>(
        self,
        bundle: &Bundle<'a>,
    ) -> impl Iterator<Item = (&'a str, i64)> + use<'a> {
        let (bundle, ty) = (*bundle, bundle.get::<Type>(bundle.get::<Member>(self.member).ty));
        let members = bundle.members(&ty).filter(move |_| ty.kind() == TypeKind::Enum);
        members.map(move |(_, member)| (bundle.name(member.name), (member.offset as i32).into()))
    }

    pub fn hints<'a>(self, bundle: &Bundle<'a>) -> FieldHints<'a> {
        let index = bundle.get::<Member>(self.member).hints;
        if index == NONE {
            return FieldHints::default();
        }
        let hints = bundle.get::<Hints>(index);
        let number = |low, high| {
            Some(f64::from_bits(crate::memory::pack_key(low, high))).filter(|x| !x.is_nan())
        };
        FieldHints {
            min: number(hints.min_low, hints.min_high),
            max: number(hints.max_low, hints.max_high),
            step: number(hints.step_low, hints.step_high),
            unit: bundle.name(hints.unit),
            display: bundle.name(hints.display),
            tip: bundle.name(hints.tip),
            category: bundle.name(hints.category),
        }
    }
}

impl<H> Runtime<H> {
    /// A script's fields, as declared.
    pub fn fields(&self, script: ScriptId) -> impl Iterator<Item = Field> + use<'_, H> {
        self.bundle().fields(script)
    }

    /// The field of that name, or else of that `@former` name.
    pub fn field(&self, script: ScriptId, name: &str) -> Option<Field> {
        let (bundle, name) = (self.bundle(), name.as_bytes());
        let mut former = None;
        for field in self.fields(script) {
            let member = bundle.get::<Member>(field.member);
            if bundle.name_bytes(member.name) == name {
                return Some(field);
            }
            if former.is_none() && bundle.former_names(member.former).any(|old| old == name) {
                former = Some(field);
            }
        }
        former
    }

    /// Reads a field of an instance that is not removed. An enum also reads as an int, and any
    /// `AssetRef` as an `AssetRef<()>`.
    #[inline]
    pub fn get<T: Arg>(&mut self, instance: Instance, field: Field) -> Result<T::Of<'_>, Fail> {
        let machine = &mut self.machine;
        let value = machine.field_offset(instance, field, &T::TYPE).and_then(|at| {
            let at = machine.heap.arena.pointer(at);
            // SAFETY: the field is of that size, and the result borrows the VM.
            T::read(&mut unsafe { Reader::new(machine, at, false) }).ok_or(Trapped)
        });
        self.checked(value)
    }

    #[inline]
    pub fn set<T: Put>(&mut self, instance: Instance, field: Field, value: T) -> Result<(), Fail> {
        let place = |machine: &mut Machine| {
            machine.field_offset(instance, field, &T::TYPE).map(|at| machine.heap.arena.pointer(at))
        };
        // SAFETY: the field is of that size.
        let done = unsafe { Writer::new(&mut self.machine, value.needs(), place) }
            .map(|mut writer| value.write(&mut writer));
        self.checked(done)
    }

    /// The bytes of a field of type `ty`, which holds nothing on the heap, laid out as
    /// [`Value`](crate::bind::Value) lays it out. For code that handles any type.
    pub fn field_bytes(
        &mut self,
        instance: Instance,
        field: Field,
        ty: Ty<'_>,
    ) -> Result<&mut [u8], Fail> {
        if ty.slice || matches!(ty.kind, TypeKind::String | TypeKind::Struct) {
            return Err(Fail::coded(
                Code::Unresolved,
                "a string, slice or struct cannot be reached as bytes",
            ));
        }
        let at = self.machine.field_offset(instance, field, &ty);
        match at {
            Ok(at) => Ok(self.machine.heap.arena.slice_mut(at, ty.size() as u32)),
            Err(Trapped) => Err(self.machine.failure()),
        }
    }
}

impl Machine {
    /// Where a field is in the arena, if it is of type `wanted`.
    fn field_offset(&mut self, instance: Instance, field: Field, wanted: &Ty<'_>) -> Step<u32> {
        let Some(slot) = self.instances.present(instance.0) else {
            return self.trap(Trap::DeadInstance);
        };
        let bundle = self.bundle;
        let fields =
            bundle.get::<Type>(bundle.get::<Script>(self.instances.slots.at(slot).script).fields);
        let own = field.member.checked_sub(fields.first).is_some_and(|nth| nth < fields.count)
            && field.member < bundle.count::<Member>();
        if field.bundle != bundle.checksum() as u32 || !own {
            return self.refuse(
                Code::Unresolved,
                "the field is of another script, or of the code before a reload",
            );
        }
        let member = bundle.get::<Member>(field.member);
        let mut ty = bundle.get::<Type>(member.ty);
        let is_slice = ty.kind() == TypeKind::Slice;
        if is_slice {
            ty = bundle.get(ty.first);
        }
        let same_kind =
            ty.kind() == wanted.kind || (ty.kind(), wanted.kind) == (TypeKind::Enum, TypeKind::Int);
        let same_name =
            wanted.name.is_empty() || bundle.name_bytes(ty.name) == wanted.name.as_bytes();
        if is_slice != wanted.slice || !same_kind || !same_name {
            let why = " is of another type than the host gave";
            return self
                .refuse_with(Code::Unresolved, &["the field ", bundle.name(member.name), why]);
        }
        Ok(self.instances.live.at(slot).fields + member.offset)
    }
}
