//! Turns the running game into a save.

use super::addresses::{Addresses, inside};
use super::format::{Record, Writer};
use super::values::{Plain, Stored, Values};
use crate::bind::Value;
use crate::bundle::{Bundle, MemberFlags};
use crate::types::TypeKind;
use crate::world::format::{self, Assets};
use crate::world::frame::sandbox_name;
use crate::world::tree::Node;
use crate::world::{World, key_of};
use crate::{Fail, Field, Instance, NodeRef, Runtime, ScriptId};

pub(super) struct Saver<'a, 'm> {
    pub world: &'a mut World<'m>,
    /// Of every live node.
    pub addresses: &'a Addresses<'m>,
    pub out: Writer<'a>,
    /// The address that the latest `Node` record gave.
    pub subject: Option<u64>,
}

impl<'a> Saver<'a, '_> {
    #[inline(never)]
    pub fn write<H>(mut self, vm: &mut Runtime<H>, values: &Values<'_>) -> Result<&'a [u8], Fail> {
        vm.with_bundle(|vm, bundle| {
            self.write_scene(vm, Assets::of(&bundle));
            self.addresses.nodes().try_for_each(|node| self.write_node(vm, &bundle, node))
        })?;
        for (node, key, value) in values.iter() {
            // The node may have been destroyed since it put the value.
            if node.is_nil() || self.world.is_alive(node) {
                let plain = lasting(self.addresses, value);
                self.about(node)
                    .record(Record::Value(key, plain.as_ref().map_or(value, Plain::stored)));
            }
        }
        Ok(self.out.finish()?)
    }

    /// How the nodes differ from those of a fresh scene.
    fn write_scene<H>(&mut self, vm: &Runtime<H>, assets: Assets<'_>) {
        let ids = |key| {
            let nodes = assets.rows::<format::Node>(assets.asset(key).unwrap_or_default().content);
            nodes.map(|node| node.id.get())
        };
        let (scene, copies) = (self.world.state.scene, self.world.state.copies as u32);
        self.out.record(Record::Scene(scene));
        ids(scene).filter(|&id| id != 0).for_each(|id| self.note_if_destroyed(id));
        for script in vm.scripts() {
            for copy in 0..copies {
                self.note_if_destroyed(inside(
                    0,
                    key_of(sandbox_name(vm, script, copy + 1).as_bytes()),
                ));
            }
        }
        for node in self.addresses.nodes() {
            let Some(prefab) = self.world.spawned_from(node) else { continue };
            let (address, parent) =
                (self.addresses.of(node), self.addresses.of(self.world.parent(node)));
            self.out.record(Record::Spawned {
                address,
                prefab: prefab.0,
                parent,
                name: &self.world.name(node),
            });
            let inner = ids(prefab.0).skip(1).filter(|&id| id != 0);
            inner.for_each(|id| self.note_if_destroyed(inside(address, id)));
        }
    }

    fn note_if_destroyed(&mut self, address: u64) {
        if self.addresses.find(address).is_nil() {
            self.out.record(Record::Destroyed(address));
        }
    }

    fn about(&mut self, node: NodeRef) -> &mut Writer<'a> {
        let address = self.addresses.of(node);
        if self.subject.replace(address) != Some(address) {
            self.out.record(Record::Node(address));
        }
        &mut self.out
    }

    fn write_node<H>(
        &mut self,
        vm: &mut Runtime<H>,
        bundle: &Bundle<'_>,
        node: NodeRef,
    ) -> Result<(), Fail> {
        let slot = self.world.live_slot(node)?;
        if self.world.nodes.at(slot).is(Node::PERSIST | Node::SPAWNED) {
            let (enabled, flat) =
                (self.world.is_enabled(node), self.world.transform(node).map(|t| Plain::of(*t)));
            if let Some(transform) =
                flat.or_else(|| self.world.transform_3d(node).map(|t| Plain::of(*t)))
            {
                self.about(node).record(Record::Pose { enabled, transform: transform.stored() });
            }
        }
        if let Some(&health) = self.world.health(node).filter(|health| health.filled.is_on()) {
            self.about(node)
                .record(Record::Health { current: health.current, dead: health.dead.is_on() });
        }
        let mut index = 0;
        while let Some(instance) = { vm.instances_on(node).nth(index) } {
            self.write_instance(vm, bundle, instance)?;
            index += 1;
        }
        Ok(())
    }

    fn write_instance<H>(
        &mut self,
        vm: &mut Runtime<H>,
        bundle: &Bundle<'_>,
        instance: Instance,
    ) -> Result<(), Fail> {
        let Some((node, script)) = vm.whereabouts(instance) else { return Ok(()) };
        let addresses = self.addresses;
        for (index, field) in persisted(bundle, script).enumerate() {
            if index == 0 {
                self.about(node).record(Record::Script(vm.script_name(script)));
            }
            write_field(vm, bundle, instance, field, &mut self.out, |it| lasting(addresses, it))?;
        }
        Ok(())
    }
}

/// A value in the form that it has in every run. `None` for a string, which has no other.
fn lasting(addresses: &Addresses<'_>, value: Stored<'_>) -> Option<Plain> {
    match value.get() {
        Some(node) => Some(Plain::of(NodeRef(addresses.of(node)))),
        None => Plain::copy(value),
    }
}

pub(super) fn persisted(bundle: &Bundle<'_>, script: ScriptId) -> impl Iterator<Item = Field> {
    bundle.fields(script).filter(|field| field.flags(bundle).contains(MemberFlags::PERSIST))
}

pub(super) fn write_field<H>(
    vm: &mut Runtime<H>,
    bundle: &Bundle<'_>,
    instance: Instance,
    field: Field,
    out: &mut Writer<'_>,
    lasting: impl FnOnce(Stored<'_>) -> Option<Plain>,
) -> Result<(), Fail> {
    let (name, ty) = (field.name(bundle), field.ty(bundle));
    let bytes = match ty.kind {
        TypeKind::String => vm.get::<&str>(instance, field)?.as_bytes(),
        _ => vm.field_bytes(instance, field, ty)?,
    };
    let member = field.choices(bundle).find(|&(_, number)| number == i64::load(bytes));
    let member = member.map_or("", |(member, _)| member);
    let value = Stored { kind: ty.kind, bytes };
    let plain = lasting(value);
    out.record_with(Record::Field(name, plain.as_ref().map_or(value, Plain::stored)), member);
    Ok(())
}
