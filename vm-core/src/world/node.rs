//! Transforms, and the methods of `NodeRef`.

use super::tree::{DEAD_NODE, Node};
use super::{Prefab, World, WorldHost};
use crate::Code;
use crate::Refusal;
use crate::bind::Binding;
use crate::declare;
use crate::memory::{NONE, unpack_key};
use crate::{
    AssetRef, Fail, NodeRef, Quat, Registry, Runtime, Transform2D, Transform3D, Vec2, Vec3,
};

impl World<'_> {
    /// Relative to the parent. `None` unless the node is alive and 2D.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn transform(&mut self, node: NodeRef) -> Option<&mut Transform2D> {
        let (slot, generation) = unpack_key(node.0);
        let pose = self.poses.get_mut(slot as usize).filter(|pose| pose.generation == generation);
        pose.map(|pose| &mut pose.transform)
    }

    /// Relative to the parent. `None` unless the node is alive and 3D.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn transform_3d(&mut self, node: NodeRef) -> Option<&mut Transform3D> {
        self.solids.get_mut(node)
    }

    /// Why a node does not have the transform that was asked for.
    #[cold]
    #[inline(never)]
    fn no_transform(&self, node: NodeRef) -> Fail {
        if !self.is_alive(node) {
            return DEAD_NODE.into();
        }
        let space = if self.solids.get(node).is_some() { "3D" } else { "2D" };
        let parts =
            ["node ", &self.name(node), " is ", space, ", use the ", space, " transform methods"];
        Fail::joined(Code::HostFailure, &parts)
    }

    /// Where a 2D node is, counting its 2D ancestors.
    pub fn world_position(&mut self, node: NodeRef) -> Option<Vec2> {
        self.transform(node)?;
        let (base, mut slot) = (self.scratch.count(), unpack_key(node.0).0);
        while self.poses.get(slot as usize).is_some_and(|pose| pose.generation != NONE) {
            self.scratch.push(slot);
            slot = self.nodes.at(slot).family.parent;
        }
        // From the top down, as a renderer multiplies, so that both round alike.
        let (own, ancestors) = self.scratch.get(base as usize..)?.split_first()?;
        let mut matrix: Option<[Vec2; 3]> = None;
        let turn =
            |[x, y, _]: [Vec2; 3], v: Vec2| Vec2::new(x.x * v.x + y.x * v.y, x.y * v.x + y.y * v.y);
        let place = |matrix: [Vec2; 3], v| {
            let turned = turn(matrix, v);
            Vec2::new(turned.x + matrix[2].x, turned.y + matrix[2].y)
        };
        for &slot in ancestors.iter().rev() {
            let Transform2D { position, rotation, scale } = self.poses.at(slot).transform;
            let (sin, cos) = (libm::sinf(rotation), libm::cosf(rotation));
            let x = Vec2::new(cos * scale.x, sin * scale.x);
            let y = Vec2::new(-sin * scale.y, cos * scale.y);
            matrix = Some(matrix.map_or([x, y, position], |above| {
                [turn(above, x), turn(above, y), place(above, position)]
            }));
        }
        let position = self.poses.at(*own).transform.position;
        self.scratch.set_count(base);
        Some(matrix.map_or(position, |matrix| place(matrix, position)))
    }

    /// The nearest root of a prefab's copy, from the node itself upwards, or nil.
    pub fn prefab_root(&self, node: NodeRef) -> NodeRef {
        let mut lineage = self.lineage(self.slot(node).unwrap_or(NONE));
        self.node_at(lineage.find(|&slot| self.nodes.at(slot).prefab != 0).unwrap_or(NONE))
    }

    /// The prefab that `node` is the root of a copy of, if that copy was made while the game ran.
    pub fn spawned_from(&self, node: NodeRef) -> Option<AssetRef<Prefab>> {
        let node = self.nodes.at(self.slot(node)?);
        node.is(Node::SPAWNED).then(|| AssetRef::new(node.prefab))
    }

    /// The `layers` mask of its scene file, for the engine. 0 for a node that is not alive.
    pub fn layers(&self, node: NodeRef) -> u32 {
        self.slot(node).map_or(0, |slot| self.nodes.at(slot).layers)
    }

    /// Itself, if `node` is alive.
    #[inline]
    pub(super) fn with(&mut self, node: NodeRef) -> Result<&mut Self, Refusal> {
        self.live_slot(node).map(|_| self)
    }
}

/// Ends a node and all under it at once: their scripts stop, and references to them are dead. The
/// names stay taken until the frame ends.
///
/// # Errors
/// If the node is not alive.
pub fn destroy<'m, H: WorldHost<'m>>(
    host: &mut H,
    vm: &mut Runtime<H>,
    root: NodeRef,
) -> Result<(), Refusal> {
    let mut slot = host.world().live_slot(root)?;
    loop {
        let node;
        (node, slot) = host.world().end_leaf(slot);
        vm.remove_node(node);
        host.world().remove_health(vm, node);
        host.node_destroyed(vm, node);
        // The host may have destroyed more.
        let world = host.world();
        let Some(root) = world.slot(root) else { return Ok(()) };
        slot = world.slot(world.node_at(slot)).unwrap_or(root);
    }
}

pub fn bind<'m, H: WorldHost<'m>>(registry: &mut Registry<'_, H>) {
    let mut nodes = registry.nodes();
    declare!(
        nodes,
        [
            Binding::func("IsAlive", |host: &mut H, node: NodeRef| host.world().is_alive(node))
                .doc("False for nil, and from the moment that the node is destroyed."),
            Binding::func("Name", |host: &mut H, node: NodeRef| {
                host.world().with(node).map(|world| world.name(node))
            })
            .doc("Its name, which no sibling shares."),
            Binding::func("Parent", |host: &mut H, node: NodeRef| {
                host.world().with(node).map(|world| world.parent(node))
            })
            .doc("Its parent, or nil at the top of the scene."),
            Binding::func("Child", |host: &mut H, node: NodeRef, name: &str| {
                let world = host.world();
                world
                    .live_slot(node)
                    .map(|slot| world.node_at(world.child(slot, name).unwrap_or(NONE)))
            })
            .params(&["name"])
            .doc("Its child of that name, or nil."),
            Binding::func("Find", |host: &mut H, node: NodeRef, path: &str| {
                host.world().with(node).map(|world| world.find(node, path))
            })
            .params(&["path"])
            .doc("The node at a path such as Weapon/Gun, ../Sibling or /Level/Player, or nil."),
            Binding::vm_func("Destroy", destroy::<H>).doc(
                "Ends the node and all under it. The method that is running goes on to its end."
            ),
            Binding::func("Enabled", |host: &mut H, node: NodeRef| {
                host.world().with(node).map(|world| world.is_enabled(node))
            })
            .doc("Its own flag, whatever its ancestors' are."),
            Binding::func("SetEnabled", |host: &mut H, node: NodeRef, on: bool| {
                host.world().set_enabled(node, on)
            })
            .params(&["enabled"])
            .doc(
                "Shows or hides it and all under it, for drawing and queries. Their scripts run on."
            ),
            Binding::func("Space", |host: &mut H, node: NodeRef| {
                host.world().with(node).map(|world| u8::from(world.solids.get(node).is_some()))
            })
            .doc("0 for a 2D node, and 1 for a 3D one."),
            Binding::func("IsPrefabInstance", |host: &mut H, node: NodeRef| {
                host.world().with(node).map(|world| !world.prefab_root(node).is_nil())
            })
            .doc("Whether it is a part of a prefab's copy."),
            Binding::func("PrefabRoot", |host: &mut H, node: NodeRef| {
                host.world().with(node).map(|world| world.prefab_root(node))
            })
            .doc("The root of the nearest prefab's copy that it is a part of, or nil."),
            Binding::func("WorldPosition", |host: &mut H, node: NodeRef| {
                host.world().world_position(node).ok_or_else(|| host.world().no_transform(node))
            })
            .doc("Where a 2D node is in the scene."),
        ]
    );

    macro_rules! accessors {
        ($($what:literal $get:ident $set:ident($param:ident: $ty:ty) = $transform:ident $(.$part:ident)?;)*) => {
            declare!(nodes, [$(
                Binding::func(stringify!($get), |host: &mut H, node: NodeRef| match host.world().$transform(node) {
                    Some(transform) => Ok((*transform)$(.$part)?),
                    None => Err(host.world().no_transform(node)),
                })
                .doc(concat!("The ", $what, ", relative to its parent.")),
                Binding::func(stringify!($set), |host: &mut H, node: NodeRef, value: $ty| {
                    let done = host.world().$transform(node).map(|transform| (*transform)$(.$part)? = value);
                    done.ok_or_else(|| host.world().no_transform(node))
                })
                .params(&[stringify!($param)])
                .doc(concat!("Sets the ", $what, "."))
            ),*])
        };
    }
    accessors! {
        "transform of a 2D node" Transform2D SetTransform2D(transform: Transform2D) = transform;
        "position of a 2D node" Position SetPosition(position: Vec2) = transform.position;
        "clockwise rotation of a 2D node" Rotation SetRotation(radians: f32) = transform.rotation;
        "scale of a 2D node" Scale SetScale(scale: Vec2) = transform.scale;
        "transform of a 3D node" Transform3D SetTransform3D(transform: Transform3D) = transform_3d;
        "position of a 3D node" Position3 SetPosition3(position: Vec3) = transform_3d.position;
        "rotation of a 3D node" Rotation3 SetRotation3(rotation: Quat) = transform_3d.rotation;
    }
}
