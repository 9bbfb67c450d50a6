//! Makes nodes from a scene or prefab of the bundle.

use super::format::{self, Asset, Assets, Part, Property};
use super::place::{ComponentId, Place, Setting, TRANSFORM_FIELDS};
use super::tree::Node;
use super::{Health, Prefab, Space, SpriteRenderer, World, WorldHost, destroy};
use crate::bind::{Ty, Value};
use crate::bundle::Bundle;
use crate::memory::{NONE, unpack_key};
use crate::types::TypeKind;
use crate::{AssetRef, Fail, Field, NodeRef, Runtime, ScriptId};

/// Copies a prefab as the last child of `parent`, or at the top for nil, and gives the copy's root.
/// Its scripts begin at the next ready pass.
///
/// # Errors
/// If the bundle has no such prefab, the parent is destroyed, or a capacity is full. No node is left.
pub fn instantiate<'m, H: WorldHost<'m>>(
    host: &mut H,
    vm: &mut Runtime<H>,
    prefab: AssetRef<Prefab>,
    parent: NodeRef,
) -> Result<NodeRef, Fail> {
    let asset =
        Assets::of(&vm.bundle()).asset(prefab.0).filter(|asset| asset.kind == Asset::PREFAB);
    let missing =
        if prefab.is_nil() { "prefab reference is nil" } else { "the bundle has no such prefab" };
    let root = build(host, vm, &asset.ok_or_else(|| Fail::new(missing))?, parent);
    host.world().free_destroyed();
    root
}

/// One scene or prefab on its way into the world.
#[derive(Clone, Copy)]
struct Builder<'a> {
    bundle: Bundle<'a>,
    assets: Assets<'a>,
    /// Where the new nodes' slots begin in `World::scratch`.
    base: u32,
    is_prefab: bool,
}

/// Gives the first root.
pub(super) fn build<'m, H: WorldHost<'m>>(
    host: &mut H,
    vm: &mut Runtime<H>,
    asset: &Asset,
    parent: NodeRef,
) -> Result<NodeRef, Fail> {
    let (base, is_prefab) = (host.world().scratch.count(), asset.kind == Asset::PREFAB);
    vm.with_bundle(|vm, bundle| {
        let builder = Builder { bundle, assets: Assets::of(&bundle), base, is_prefab };
        // All nodes come first, as a field may name one that is further on.
        let done = builder.add_nodes(host.world(), asset, parent).and_then(|()| {
            for (index, record) in (0..).zip(builder.assets.rows::<format::Node>(asset.content)) {
                let node = builder.node(host.world(), index);
                for part in builder.assets.rows(record.parts) {
                    builder.add_part(host, vm, node, &part)?;
                }
            }
            Ok(())
        });
        let root = builder.node(host.world(), 0);
        host.world().scratch.set_count(base);
        if done.is_err() && is_prefab {
            _ = destroy(host, vm, root);
        }
        done.map(|()| root)
    })
}

impl<'a> Builder<'a> {
    /// The copy of the asset's node at `index`, or nil.
    fn node(&self, world: &World<'_>, index: u32) -> NodeRef {
        world.node_at(*world.scratch.get(self.base.saturating_add(index) as usize).unwrap_or(&NONE))
    }

    fn add_nodes(
        &self,
        world: &mut World<'_>,
        asset: &Asset,
        mut top: NodeRef,
    ) -> Result<(), Fail> {
        for record in self.assets.rows::<format::Node>(asset.content) {
            let parent = Some(self.node(world, record.parent)).filter(|node| !node.is_nil());
            let is_3d = record.flags & format::Node::IS_3D != 0;
            let space = if is_3d { Space::Solid } else { Space::Flat };
            let new =
                world.add_node(parent.unwrap_or(top), self.assets.text(record.name), space)?;
            let slot = unpack_key(new.0).0;
            let node = world.nodes.at_mut(slot);
            (node.id, node.prefab, node.layers) =
                (record.id.get(), record.prefab.get(), record.layers);
            if record.flags & format::Node::ENABLED == 0 {
                node.flags &= !Node::ENABLED;
            }
            if record.flags & format::Node::PERSIST != 0 {
                node.flags |= Node::PERSIST;
            }
            if !self.is_prefab {
                node.flags |= Node::FROM_SCENE;
                world.by_id.insert(node.id, slot);
            } else if world.scratch.count() == self.base {
                (node.flags, node.prefab, top) = (node.flags | Node::SPAWNED, asset.key.get(), new);
            }
            world.scratch.push(slot);
        }
        Ok(())
    }

    fn setting(&self, world: &World<'_>, property: &Property) -> Setting<'a> {
        let mut setting = Setting::new(self.assets, property);
        if matches!(setting.kind, TypeKind::Node | TypeKind::Component) {
            self.node(world, setting.word(0)).store(&mut setting.raw.as_flattened_mut()[..8]);
        }
        setting
    }

    fn add_part<'m, H: WorldHost<'m>>(
        &self,
        host: &mut H,
        vm: &mut Runtime<H>,
        node: NodeRef,
        part: &Part,
    ) -> Result<(), Fail> {
        let (name, properties) = (self.assets.text(part.name), self.assets.rows(part.properties));
        match part.kind {
            Part::TRANSFORM => {
                let world = host.world();
                for property in properties {
                    let setting = self.setting(world, &property);
                    let field = TRANSFORM_FIELDS.iter().position(|&field| field == setting.name);
                    if let Some(place) = field.and_then(|field| world.transform_field(node, field))
                    {
                        place.set(&setting);
                    }
                }
            }
            Part::TAG => _ = host.world().add_tag(node, name)?,
            Part::SCRIPT => self.add_script(host.world(), vm, node, part)?,
            _ => {
                let Some(component) = ComponentId::named(H::COMPONENTS, name) else {
                    let fail = Fail::coded(crate::Code::Unresolved, "the component ").text(name);
                    return Err(fail.text(" is not among this host's COMPONENTS"));
                };
                match component {
                    ComponentId::SPRITE => {
                        host.world().add_sprite(node, SpriteRenderer::default())?
                    }
                    ComponentId::HEALTH => host.world().add_health(node, Health::default())?,
                    _ => host.add_component(node, name)?,
                }
                for property in properties {
                    let setting = self.setting(host.world(), &property);
                    if component.own(H::COMPONENTS).is_some() {
                        host.load_field(node, name, &setting)?;
                    } else {
                        component
                            .with_field(host, (node, setting.name), |place| place.set(&setting));
                    }
                }
            }
        }
        Ok(())
    }

    /// A script or field that the code no longer has is skipped.
    fn add_script<H>(
        &self,
        world: &mut World<'_>,
        vm: &mut Runtime<H>,
        node: NodeRef,
        part: &Part,
    ) -> Result<(), Fail> {
        let (name, hinted) = (self.assets.text(part.name), ScriptId(part.hint));
        let script = if vm.script_name(hinted) == name { Some(hinted) } else { vm.script(name) };
        let Some(script) = script else { return Ok(()) };
        let instance = vm.attach(node, script)?;
        if self.is_prefab {
            vm.set_enabled(instance, false);
            let slot = unpack_key(node.0).0;
            if !world.nodes.at(slot).is(Node::DORMANT) {
                world.nodes.at_mut(slot).flags |= Node::DORMANT;
                world.dormant.push(&mut world.state.dormant, slot);
            }
        }
        for property in self.assets.rows::<Property>(part.properties) {
            let mut setting = self.setting(world, &property);
            let hint = Field { member: property.hint, bundle: self.bundle.checksum() as u32 };
            let hint = Some(hint)
                .filter(|field| script == hinted && field.name(&self.bundle) == setting.name);
            let Some(field) = hint.or_else(|| vm.field(script, setting.name)) else { continue };
            if let Some(text) = setting.text() {
                if setting.kind == TypeKind::String {
                    vm.set(instance, field, text)?;
                    continue;
                }
                let member = field.choices(&self.bundle).find(|&(member, _)| member == text);
                let Some((_, number)) = member else { continue };
                number.store(&mut setting.raw.as_flattened_mut()[..8]);
            }
            if let Ok(bytes) = vm.field_bytes(instance, field, Ty::of(setting.kind)) {
                Place::Bytes(setting.kind, bytes).write(&setting.raw);
            }
        }
        Ok(())
    }
}
