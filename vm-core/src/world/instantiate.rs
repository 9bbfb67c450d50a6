//! Makes nodes from a scene or prefab of the bundle.

use super::format::{self, Asset, Assets, Part, Property};
use super::place::{ComponentId, Place, Setting, transform_field_named};
use super::tree::Node;
use super::{Health, Prefab, Space, SpriteRenderer, World, WorldHost, destroy};
use crate::bind::{Ty, Value};
use crate::bundle::Bundle;
use crate::memory::{NONE, unpack_key};
use crate::types::TypeKind;
use crate::{AssetRef, Fail, Field, NodeRef, Refusal, Runtime, ScriptId};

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
    let Some(asset) = &asset else {
        let missing = if prefab.is_nil() {
            "prefab reference is nil"
        } else {
            "the bundle has no such prefab"
        };
        return Err(Fail::new(missing));
    };
    build(host, vm, asset, parent)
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
    let done = vm.with_bundle(|vm, bundle| {
        let builder = Builder { bundle, assets: Assets::of(&bundle), base, is_prefab };
        builder.add_all(host, vm, asset, parent)
    });
    let root = made(host.world(), base);
    host.world().scratch.set_count(base);
    if is_prefab {
        if done.is_err() {
            _ = destroy(host, vm, root);
        }
        host.world().free_destroyed();
    }
    done
}

/// The node at that place of `World::scratch`, or nil.
fn made(world: &World<'_>, place: u32) -> NodeRef {
    world.node_at(*world.scratch.get(place as usize).unwrap_or(&NONE))
}

impl<'a> Builder<'a> {
    /// The copy of the asset's node at `index`, or nil.
    fn node(&self, world: &World<'_>, index: u32) -> NodeRef {
        made(world, self.base.saturating_add(index))
    }

    fn add_all<'m, H: WorldHost<'m>>(
        &self,
        host: &mut H,
        vm: &mut Runtime<H>,
        asset: &Asset,
        parent: NodeRef,
    ) -> Result<NodeRef, Fail> {
        // All nodes come first, as a field may name one that is further on.
        self.add_nodes(host.world(), asset, parent)?;
        for (index, record) in self.assets.rows::<format::Node>(asset.content).enumerate() {
            let node = self.node(host.world(), index as u32);
            for part in self.assets.rows::<Part>(record.parts) {
                let name = self.assets.text(part.name);
                match part.kind {
                    Part::TAG => _ = host.world().add_tag(node, name)?,
                    Part::SCRIPT => self.add_script(host.world(), vm, node, name, &part)?,
                    _ => self.add_component(host, node, name, &part)?,
                }
            }
        }
        Ok(self.node(host.world(), 0))
    }

    fn add_nodes(
        &self,
        world: &mut World<'_>,
        asset: &Asset,
        mut top: NodeRef,
    ) -> Result<(), Refusal> {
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

    /// Or sets the node's transform.
    #[cfg_attr(target_os = "none", inline(never))]
    fn add_component<'m, H: WorldHost<'m>>(
        &self,
        host: &mut H,
        node: NodeRef,
        name: &str,
        part: &Part,
    ) -> Result<(), Fail> {
        let is_transform = part.kind == Part::TRANSFORM;
        let component = ComponentId::named(H::COMPONENTS, name).filter(|_| !is_transform);
        match component {
            Some(ComponentId::SPRITE) => {
                host.world().add_sprite(node, SpriteRenderer::default())?
            }
            Some(ComponentId::HEALTH) => host.world().add_health(node, Health::default())?,
            Some(_) => host.add_component(node, name)?,
            None if is_transform => {}
            None => {
                let parts = ["the component ", name, " is not among this host's COMPONENTS"];
                return Err(Fail::joined(crate::Code::Unresolved, &parts));
            }
        }
        for property in self.assets.rows(part.properties) {
            let (setting, world) = (&self.setting(host.world(), &property), host.world());
            let place = match component {
                None => transform_field_named(setting.name)
                    .and_then(|field| world.transform_field(node, field)),
                Some(id) if id.own(H::COMPONENTS).is_none() => {
                    id.built_in_field(&mut world.sprites, &mut world.healths, (node, setting.name))
                }
                Some(_) => {
                    host.load_field(node, name, setting)?;
                    None
                }
            };
            place.map(|place| place.set(setting));
        }
        Ok(())
    }

    /// A script or field that the code no longer has is skipped.
    #[cfg_attr(target_os = "none", inline(never))]
    fn add_script<H>(
        &self,
        world: &mut World<'_>,
        vm: &mut Runtime<H>,
        node: NodeRef,
        name: &str,
        part: &Part,
    ) -> Result<(), Fail> {
        let hinted = ScriptId(part.hint);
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
