//! `aego/scene`.

use super::format::id_key;
use super::place::ComponentId;
use super::{Mode, Prefab, World, WorldHost, destroy, instantiate};
use crate::bind::Binding;
use crate::bind::Slice;
use crate::declare;
use crate::memory::NONE;
use crate::{AssetRef, Fail, NodeRef, Rect, Registry, Runtime};
use crate::{Reason, Refusal};

impl World<'_> {
    /// The live node of the scene file whose id has that [`id_key`], or nil.
    pub fn by_id(&self, key: u64) -> NodeRef {
        self.node_at(self.by_id.find(key).next().filter(|_| key != 0).unwrap_or(NONE))
    }

    pub(super) fn scene(&mut self) -> Result<&mut Self, Refusal> {
        if self.mode() == Mode::NoScene {
            Err(&Reason::Failed("no scene is bound to this script"))
        } else {
            Ok(self)
        }
    }
}

/// Writes nodes into a script's slice until either ends, and gives how many.
fn fill<H>(
    vm: &mut Runtime<H>,
    out: Slice<'_, NodeRef>,
    nodes: &mut dyn Iterator<Item = NodeRef>,
) -> u32 {
    let mut count = 0;
    while let Some(node) = (count < out.len()).then(|| nodes.next()).flatten() {
        vm.set_item(out, count, node);
        count += 1;
    }
    count as u32
}

fn with_tag<'m, H: WorldHost<'m>>(
    host: &mut H,
    vm: &mut Runtime<H>,
    tag: &str,
    out: Slice<'_, NodeRef>,
) -> Result<u32, Refusal> {
    let world = &*host.world().scene()?;
    Ok(fill(vm, out, &mut world.tagged(tag).filter(|&node| world.is_active(node))))
}

fn with_component<'m, H: WorldHost<'m>>(
    host: &mut H,
    vm: &mut Runtime<H>,
    name: &str,
    out: Slice<'_, NodeRef>,
) -> Result<u32, Fail> {
    host.world().scene()?;
    let component = ComponentId::named(H::COMPONENTS, name);
    let component =
        component.ok_or_else(|| Fail::quoting("unknown or ambiguous component ", name, ""))?;
    let found = (0..).map_while(|place| {
        let node = match component {
            ComponentId::SPRITE => host.world().sprites.node_at(place),
            ComponentId::HEALTH => host.world().healths.node_at(place),
            _ => host.node_with(component.own(H::COMPONENTS)?, place),
        };
        node.map(|node| host.world().is_active(node).then_some(node))
    });
    Ok(fill(vm, out, &mut found.flatten()))
}

fn in_area<'m, H: WorldHost<'m>>(
    host: &mut H,
    vm: &mut Runtime<H>,
    rect: Rect,
    _mask: i64,
    out: Slice<'_, NodeRef>,
) -> Result<u32, Refusal> {
    let (world, mut node) = (host.world().scene()?, NodeRef::NIL);
    let mut found = core::iter::from_fn(|| {
        loop {
            node = world.node_after(node)?;
            let inside = world.world_position(node).is_some_and(|at| {
                (rect.x..=rect.x + rect.w).contains(&at.x)
                    && (rect.y..=rect.y + rect.h).contains(&at.y)
            });
            if inside && world.is_active(node) {
                return Some(node);
            }
        }
    });
    Ok(fill(vm, out, &mut found))
}

pub fn bind<'m, H: WorldHost<'m>>(registry: &mut Registry<'_, H>) {
    let mut module = registry.module("aego/scene");
    module.doc(
            "Finds, makes and destroys nodes. A query overwrites the start of the slice `out`, which never \
             grows, and returns how many nodes it wrote. It skips disabled nodes and all under them.",
        )
        ;
    declare!(module, [
Binding::func("Find", |host: &mut H, path: &str| host.world().scene().map(|world| world.find(NodeRef::NIL, path)))
        .params(&["path"])
        .doc("The node at a path from the top of the scene, or nil."),
Binding::func("ByID", |host: &mut H, id: &str| {
            host.world().scene().map(|world| world.by_id(id_key(id).unwrap_or(0)))
        })
        .params(&["id"])
        .doc("The node with those 32 hex digits in the scene file, or nil."),
Binding::vm_func("Destroy", |host: &mut H, vm: &mut Runtime<H>, node: NodeRef| {
            host.world().scene()?;
            destroy(host, vm, node)
        })
        .params(&["node"])
        .doc("The same as node.Destroy()."),
Binding::vm_func("Instantiate", |host: &mut H, vm: &mut Runtime<H>, prefab: AssetRef<Prefab>, parent: NodeRef| {
            host.world().scene()?;
            instantiate(host, vm, prefab, parent)
        })
        .params(&["prefab", "parent"])
        .doc(
            "Copies a prefab under parent, or at the top for nil. The copy's scripts start before the next \
             pass; until then GetScript gives nil for them.",
        ),
Binding::vm_func("WithTag", with_tag::<H>)
        .params(&["tag", "out"])
        .doc("Finds the nodes with a tag, in the order they got it."),
Binding::vm_func("WithComponent", with_component::<H>)
        .params(&["component", "out"])
        .doc("Finds the nodes with a component, given by its short or full name."),
Binding::vm_func("InArea", in_area::<H>)
        .params(&["rect", "mask", "out"])
        .doc("Finds the 2D nodes whose world position is in rect, edges included. mask is ignored."),
]);
}
