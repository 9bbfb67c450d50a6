//! Scripts' fields.

use core::ffi::c_char;
use core::mem::MaybeUninit;

use aego_vm::bind::Ty;
use aego_vm::bundle::MemberFlags;
use aego_vm::types::TypeKind;
use aego_vm::{Field, Instance, Runtime};

use crate::engine::Engine;
use crate::error::{AegoError, AegoStatus};
use crate::guard::{AegoVm, inside};
use crate::instances::{AegoInstance, AegoScript, known};
use crate::pointers::{changed, give, text};
use crate::value::{AegoKind, AegoText, AegoValue, type_kind};

/// A field of a script, found once and used many times. After a reload it is refused: find it again.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct AegoField {
    member: u32,
    bundle: u32,
    kind: u32,
}

/// What an inspector shows. The texts point into the bundle, and are empty where not given.
#[repr(C)]
pub struct AegoFieldInfo {
    pub field: AegoField,
    pub name: AegoText,
    /// An `AegoKind`. Slices and structs, which C cannot reach, are `AEGO_VOID`.
    pub kind: u32,
    pub exported: bool,
    pub persisted: bool,
    /// NaN where not given.
    pub min: f64,
    pub max: f64,
    pub step: f64,
    pub unit: AegoText,
    pub display: AegoText,
    pub tip: AegoText,
    pub category: AegoText,
}

impl AegoField {
    fn of(field: Field, vm: &Runtime<Engine>) -> Self {
        let Ty { kind, slice, .. } = field.ty(&vm.bundle());
        let kind = if slice { TypeKind::Struct } else { kind };
        Self { member: field.member, bundle: field.bundle, kind: kind as u32 }
    }

    /// The field, and its type without a name, which matches any. The VM checks both at every use.
    #[inline(always)]
    fn typed(self) -> (Field, Ty<'static>) {
        let kind = match type_kind(self.kind as u8) {
            TypeKind::Slice => TypeKind::Struct,
            kind => kind,
        };
        (Field { member: self.member, bundle: self.bundle }, Ty::of(kind))
    }
}

/// The field of that name, or else of that `@former` name.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aego_find_field(
    vm: *mut AegoVm,
    script: AegoScript,
    name: *const c_char,
    field: *mut AegoField,
) -> AegoStatus {
    unsafe {
        inside(vm, |_, vm| {
            let name = text(name)?;
            let found = vm.field(known(vm, script)?, name);
            let found = found.ok_or_else(|| AegoError::not_found("field", name))?;
            give(field, AegoField::of(found, vm))
        })
    }
}

/// A script's field by its place from 0. `AEGO_NOT_FOUND` past the last.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aego_field_info(
    vm: *mut AegoVm,
    script: AegoScript,
    index: usize,
    info: *mut AegoFieldInfo,
) -> AegoStatus {
    let describe = |_: &mut Engine, vm: &mut Runtime<Engine>| {
        let found = vm.fields(known(vm, script)?).nth(index);
        let (field, bundle) =
            (found.ok_or_else(|| AegoError::not_found("such", "field"))?, vm.bundle());
        let (hints, flags) = (field.hints(&bundle), field.flags(&bundle));
        let described = AegoFieldInfo {
            field: AegoField::of(field, vm),
            name: field.name(&bundle).into(),
            kind: AegoKind::of(AegoField::of(field, vm).typed().1.kind) as u32,
            exported: flags.contains(MemberFlags::EXPORT),
            persisted: flags.contains(MemberFlags::PERSIST),
            min: hints.min.unwrap_or(f64::NAN),
            max: hints.max.unwrap_or(f64::NAN),
            step: hints.step.unwrap_or(f64::NAN),
            unit: hints.unit.into(),
            display: hints.display.into(),
            tip: hints.tip.into(),
            category: hints.category.into(),
        };
        unsafe { give(info, described) }
    };
    unsafe { inside(vm, describe) }
}

/// Reads a field of an instance that is not removed. A string lasts until the next call on this VM.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aego_get(
    vm: *mut AegoVm,
    instance: AegoInstance,
    field: AegoField,
    value: *mut AegoValue,
) -> AegoStatus {
    unsafe {
        inside(vm, |engine, vm| {
            let (instance, (field, ty)) = (Instance(instance), field.typed());
            let place: &mut MaybeUninit<_> = changed(value.cast())?;
            match ty.kind {
                TypeKind::String => {
                    _ = place.write(engine.texts.lend(vm.get::<&str>(instance, field)?)?)
                }
                kind => AegoValue::load(kind, vm.field_bytes(instance, field, ty)?, place),
            }
            Ok(())
        })
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn aego_set(
    vm: *mut AegoVm,
    instance: AegoInstance,
    field: AegoField,
    value: AegoValue,
) -> AegoStatus {
    unsafe {
        inside(vm, |_, vm| {
            let (instance, (field, ty)) = (Instance(instance), field.typed());
            let bytes = match ty.kind {
                TypeKind::String => &mut [0; 8],
                _ => vm.field_bytes(instance, field, ty)?,
            };
            value.store(ty.kind, bytes)?.map_or(Ok(()), |text| Ok(vm.set(instance, field, text)?))
        })
    }
}
