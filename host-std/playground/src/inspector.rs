//! The `@export` fields of each script. They show its first instance, and an edit goes to all of them.

use aego_vm::bind::{Ty, Value as _};
use aego_vm::bundle::MemberFlags;
use aego_vm::types::TypeKind;
use aego_vm::{Fail, Field, Instance, Runtime, ScriptId};
use serde_json::{Value, json};

fn instances<H>(vm: &Runtime<H>, script: ScriptId) -> Vec<Instance> {
    let all = std::iter::successors(vm.instance_after(None), |&last| vm.instance_after(Some(last)));
    all.filter(|&instance| vm.whereabouts(instance).is_some_and(|(_, of)| of == script)).collect()
}

/// How many floats a value of that kind is, if it is floats.
fn lanes(kind: TypeKind) -> Option<usize> {
    use TypeKind::*;
    matches!(kind, Float | Vec2 | Vec3 | Color | Quat | Rect)
        .then(|| if kind == Vec3 { 3 } else { kind.size() / 4 })
}

/// `None` for a reference, which the sandbox has nothing to set to.
fn value<H>(
    vm: &mut Runtime<H>,
    instance: Instance,
    field: Field,
    kind: TypeKind,
) -> Option<Value> {
    Some(match kind {
        TypeKind::Bool => vm.get::<bool>(instance, field).ok()?.into(),
        TypeKind::Int | TypeKind::Enum => vm.get::<i64>(instance, field).ok()?.into(),
        TypeKind::String => vm.get::<&str>(instance, field).ok()?.into(),
        _ => {
            let (count, bytes) =
                (lanes(kind)?, vm.field_bytes(instance, field, Ty::of(kind)).ok()?);
            bytes.chunks(4).take(count).map(f32::load).collect()
        }
    })
}

pub fn fields<H>(vm: &mut Runtime<H>) -> Value {
    let mut rows = Vec::new();
    for script in vm.scripts() {
        let Some(&instance) = instances(vm, script).first() else { continue };
        let exported = |field: &Field| field.flags(&vm.bundle()).contains(MemberFlags::EXPORT);
        for field in Vec::from_iter(vm.fields(script).filter(exported)) {
            let kind = field.ty(&vm.bundle()).kind;
            let Some(value) = value(vm, instance, field, kind) else { continue };
            let bundle = vm.bundle();
            let hints = field.hints(&bundle);
            rows.push(json!({
                "script": bundle.short_script_name(script.0), "name": field.name(&bundle),
                "kind": format!("{kind:?}"), "value": value, "choices": Vec::from_iter(field.choices(&bundle)),
                "min": hints.min, "max": hints.max, "step": hints.step,
                "unit": hints.unit, "display": hints.display, "tip": hints.tip, "category": hints.category,
            }));
        }
    }
    rows.into()
}

/// Nothing, if `edit` names no field, as when a reload has just taken it away.
pub fn set<H>(vm: &mut Runtime<H>, edit: &Value) -> Result<(), Fail> {
    let Some(script) = edit["script"].as_str().and_then(|name| vm.script(name)) else {
        return Ok(());
    };
    let Some(field) = edit["name"].as_str().and_then(|name| vm.field(script, name)) else {
        return Ok(());
    };
    let kind = field.ty(&vm.bundle()).kind;
    for instance in instances(vm, script) {
        match &edit["value"] {
            Value::Bool(b) => vm.set(instance, field, *b)?,
            Value::Number(n) => vm.set(instance, field, n.as_f64().unwrap_or_default() as i64)?,
            Value::String(text) => vm.set(instance, field, text.as_str())?,
            Value::Array(floats) if lanes(kind).is_some() => {
                for (bytes, x) in
                    vm.field_bytes(instance, field, Ty::of(kind))?.chunks_mut(4).zip(floats)
                {
                    x.as_f64().unwrap_or_default().store(bytes);
                }
            }
            _ => {}
        }
    }
    Ok(())
}
