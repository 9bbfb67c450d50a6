//! Applies a save to a fresh scene. Whatever the game no longer has is passed over.

use super::SaveHost;
use super::format::{Record, Records};
use super::values::{Plain, Stored};
use crate::bind::Value;
use crate::bundle::{Bundle, MemberFlags};
use crate::types::TypeKind;
use crate::world::format::{Asset, Assets};
use crate::world::{Flag, destroy, instantiate};
use crate::{AssetRef, Fail, Instance, NodeRef, Runtime};

/// Destroys and copies nodes, in the order that they were saved.
#[inline(never)]
pub(super) fn rebuild_scene<'m, H: SaveHost<'m>>(
    host: &mut H,
    vm: &mut Runtime<H>,
    records: Records<'_>,
) -> Result<(), Fail> {
    let (world, saves) = host.world_and_saves();
    saves.addresses.list(world)?;
    for record in records {
        match record {
            Record::Destroyed(address) => {
                let node = node_at(host, address);
                // Its parent may have gone before it.
                _ = destroy(host, vm, node);
                host.world().free_destroyed();
            }
            Record::Spawned { address, prefab, parent, name } => {
                let under = node_at(host, parent);
                let exists = Assets::of(&vm.bundle())
                    .asset(prefab)
                    .is_some_and(|found| found.kind == Asset::PREFAB);
                if exists && (parent == 0 || !under.is_nil()) {
                    let copy = instantiate(host, vm, AssetRef::new(prefab), under)?;
                    let (world, saves) = host.world_and_saves();
                    world.rename(copy, name)?;
                    saves.addresses.add_tree(world, copy, Some(address))?;
                }
            }
            _ => {}
        }
    }
    Ok(())
}

/// Nil unless it is alive.
fn node_at<'m, H: SaveHost<'m>>(host: &mut H, address: u64) -> NodeRef {
    let (world, saves) = host.world_and_saves();
    Some(saves.addresses.find(address)).filter(|&node| world.is_alive(node)).unwrap_or(NodeRef::NIL)
}

#[inline(never)]
pub(super) fn restore_values<'m, H: SaveHost<'m>>(
    host: &mut H,
    vm: &mut Runtime<H>,
    bundle: &Bundle<'_>,
    records: Records<'_>,
) -> Result<(), Fail> {
    let (mut node, mut is_global, mut instance) = (NodeRef::NIL, false, None);
    host.saves().values.retain(&|_| false);
    for record in records {
        match record {
            Record::Node(address) => {
                (node, is_global, instance) = (node_at(host, address), address == 0, None)
            }
            _ if node.is_nil() && !is_global => {}
            Record::Pose { enabled, transform } => {
                let world = host.world();
                _ = world.set_enabled(node, enabled);
                _ = world.transform(node).zip(transform.get()).map(|(place, saved)| *place = saved);
                _ = world
                    .transform_3d(node)
                    .zip(transform.get())
                    .map(|(place, saved)| *place = saved);
            }
            Record::Health { current, dead } => {
                if let Ok(health) = host.world().health_mut(node) {
                    (health.current, health.dead) = (current, Flag::new(dead));
                }
            }
            Record::Script(name) => instance = instance_named(vm, node, name),
            Record::Field(name, value) | Record::Value(name, value) => {
                let live = value.get().map(|NodeRef(address)| Plain::of(node_at(host, address)));
                let value = live.as_ref().map_or(value, Plain::stored);
                match (record, instance) {
                    _ if value.kind == TypeKind::Void => {}
                    (Record::Value(..), _) => host.saves().values.put_stored(node, name, value)?,
                    (_, Some(instance)) => restore_field(vm, bundle, instance, name, value)?,
                    _ => {}
                }
            }
            _ => {}
        }
    }
    Ok(())
}

/// The node's instance of the script that has that full name, or had it.
fn instance_named<H>(vm: &Runtime<H>, node: NodeRef, name: &str) -> Option<Instance> {
    let named = |&instance: &Instance| {
        vm.whereabouts(instance).is_some_and(|(_, id)| vm.script_name(id) == name)
    };
    let renamed = || vm.instance(node, vm.bundle().script_formerly(name.as_bytes())?);
    vm.instances_on(node).find(named).or_else(renamed)
}

/// A field keeps its default if it is no longer `@persist`, or the value does not fit it.
pub(super) fn restore_field<H>(
    vm: &mut Runtime<H>,
    bundle: &Bundle<'_>,
    instance: Instance,
    name: &str,
    value: Stored<'_>,
) -> Result<(), Fail> {
    let field = vm.whereabouts(instance).and_then(|(_, script)| vm.field(script, name));
    let Some(field) = field.filter(|field| field.flags(bundle).contains(MemberFlags::PERSIST))
    else {
        return Ok(());
    };
    let ty = field.ty(bundle);
    let plain = match ty.kind {
        TypeKind::String => {
            return value.text().map_or(Ok(()), |text| vm.set(instance, field, text));
        }
        TypeKind::Int => value.get::<i64>().map(Plain::of),
        TypeKind::Float => value.get::<f32>().map(Plain::of),
        kind if kind != value.kind => None,
        TypeKind::Enum => match value.bytes.split_at(8) {
            (number, []) => Some(Plain::of(i64::load(number))),
            (_, member) => field
                .choices(bundle)
                .find(|found| found.0.as_bytes() == member)
                .map(|found| Plain::of(found.1)),
        },
        _ => Plain::copy(value),
    };
    plain.map_or(Ok(()), |plain| {
        vm.field_bytes(instance, field, ty).map(|bytes| bytes.copy_from_slice(plain.stored().bytes))
    })
}
