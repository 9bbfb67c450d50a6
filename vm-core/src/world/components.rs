//! Storage for one kind of component, and what the built-in kinds share.

use bytemuck::{Pod, Zeroable};

use super::{World, WorldHost};
use crate::bind::{Binding, Component, Item, Scope, ScopeKind, Ty, Value};
use crate::bundle::ImportKind;
use crate::memory::{Block, NONE, Table, unpack_key};
use crate::types::TypeKind;
use crate::{ComponentRef, NodeRef, Reason, Refusal, Registry};

/// At most one `T` for each node of a [`World`], packed in the order they were added. A removed one's
/// place goes to the last.
pub struct Components<'m, T> {
    /// By node slot.
    pub(crate) places: Table<'m, u32>,
    pub(crate) owners: Table<'m, u64>,
    pub(crate) items: Table<'m, T>,
    /// The most that there have been. It is no part of the game's state.
    pub(crate) peak: u32,
}

impl<'m, T: Pod> Components<'m, T> {
    /// Room for `count` components in a world whose capacity is `nodes`.
    pub fn new(block: &mut Block<'m>, nodes: u32, count: u32) -> Self {
        let places = block.table(if count == 0 { 0 } else { nodes });
        Self { places, owners: block.table(count), items: block.table(count), peak: 0 }
    }

    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn place(&self, node: NodeRef) -> Option<usize> {
        let place = *self.places.get(unpack_key(node.0).0 as usize)? as usize;
        (*self.owners.get(place)? == node.0).then_some(place)
    }

    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn get(&self, node: NodeRef) -> Option<&T> {
        self.items.get(self.place(node)?)
    }

    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn get_mut(&mut self, node: NodeRef) -> Option<&mut T> {
        let place = self.place(node)?;
        self.items.get_mut(place)
    }

    /// The component of a live node, which starts as `new` if it had none. `None` when full.
    pub fn add(&mut self, node: NodeRef, new: T) -> Option<&mut T> {
        if self.place(node).is_none() {
            claim(&mut self.places, &mut self.owners, node)?;
            self.items.push(new);
            self.peak = self.peak.max(self.items.count());
        }
        self.get_mut(node)
    }

    pub fn remove(&mut self, node: NodeRef) -> Option<T> {
        let place = self.place(node)? as u32;
        let last = fill_from_last(&mut self.places, &mut self.owners, place);
        let moved = *self.items.at(last);
        let removed = core::mem::replace(self.items.at_mut(place), moved);
        self.items.set_count(last);
        Some(removed)
    }

    /// The node of the component at `place`, for a walk that needs the store in between.
    pub fn node_at(&self, place: u32) -> Option<NodeRef> {
        self.owners.get(place as usize).copied().map(NodeRef)
    }

    pub fn iter(&self) -> impl Iterator<Item = (NodeRef, &T)> {
        self.owners.iter().copied().map(NodeRef).zip(self.items.iter())
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = (NodeRef, &mut T)> {
        self.owners.iter().copied().map(NodeRef).zip(self.items.iter_mut())
    }
}

// These two are apart from `Components`, so that every kind shares them.

#[cfg_attr(target_os = "none", inline(never))]
fn claim(places: &mut Table<'_, u32>, owners: &mut Table<'_, u64>, node: NodeRef) -> Option<()> {
    let slot = unpack_key(node.0).0;
    places.reach(slot, NONE);
    let place = places.get_mut(slot as usize)?;
    owners.push(node.0).map(|free| *place = free)
}

/// Moves the last owner to `place`, and gives where it was.
#[cfg_attr(target_os = "none", inline(never))]
fn fill_from_last(places: &mut Table<'_, u32>, owners: &mut Table<'_, u64>, place: u32) -> u32 {
    let last = owners.count() - 1;
    let moved = *owners.at(last);
    (*owners.at_mut(place), *places.at_mut(unpack_key(moved).0)) = (moved, place);
    owners.set_count(last);
    last
}

/// A bool for a struct that must be `Pod`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub struct Flag(pub u32);

impl Flag {
    pub const fn new(on: bool) -> Self {
        Self(on as u32)
    }

    pub const fn is_on(self) -> bool {
        self.0 != 0
    }
}

impl Value for Flag {
    const TYPE: Ty<'static> = Ty::of(TypeKind::Bool);

    fn load(bytes: &[u8]) -> Self {
        Self::new(bool::load(bytes))
    }

    fn store(self, bytes: &mut [u8]) {
        self.is_on().store(bytes);
    }
}

/// A component that the world stores itself.
pub(super) trait BuiltIn: Component + Pod {
    fn store<'a, 'm>(world: &'a mut World<'m>) -> &'a mut Components<'m, Self>;
}

pub(super) const GONE: Refusal =
    &Reason::Dead("the component reference is nil, or the component or its node is gone");

#[cfg_attr(not(target_os = "none"), inline(always))]
pub(super) fn find<'a, T: BuiltIn>(
    world: &'a mut World<'_>,
    key: ComponentRef<T>,
) -> Result<&'a mut T, Refusal> {
    T::store(world).get_mut(key.node()).ok_or(GONE)
}

/// Declares `Get<T>` and `Has<T>`. [`Registry::component`] would need a closure that lends a part of
/// the world of a generic host, which Rust cannot prove to live long enough.
#[inline(always)]
pub(super) fn declare<'s, 'a, 'm, H: WorldHost<'m>, T: BuiltIn>(
    registry: &'s mut Registry<'a, H>,
) -> Scope<'s, 'a, H> {
    let mut scope = registry.scope(ScopeKind::Component, T::NAME);
    crate::declare!(
        scope,
        [
            Binding::func_as(ImportKind::GetComponent, "", |host: &mut H, node: NodeRef| {
                match T::store(host.world()).get(node) {
                    Some(_) => Ok(ComponentRef::<T>::new(node.0)),
                    None if node.is_nil() => Err(&Reason::Dead("node reference is nil")),
                    None => Ok(ComponentRef::NIL),
                }
            }),
            Binding::func_as(ImportKind::HasComponent, "", |host: &mut H, node: NodeRef| {
                T::store(host.world()).get(node).is_some()
            }),
        ]
    );
    scope.note(Item::Scope(ScopeKind::Component, T::NAME)).note(Item::Engine);
    scope
}

/// Declares fields of the [`BuiltIn`] `$T`, each as `"doc" Name: Type = field;`. A field that holds
/// a key adds `as Type::new`.
macro_rules! fields {
    ($scope:ident, $H:ty, $T:ty: $($doc:literal $name:ident: $ty:ty = $field:ident $(as $key:path)?;)*) => {
        $crate::declare!($scope, [$(
            $crate::bind::Binding::func_as(
                $crate::bundle::ImportKind::Set,
                stringify!($name),
                |host: &mut $H, key: $crate::ComponentRef<$T>, value: $ty| {
                    $(let value = { _ = $key; value.0 };)?
                    $crate::world::components::find(host.world(), key).map(|found| found.$field = value)
                },
            ),
            $crate::bind::Binding::func_as(
                $crate::bundle::ImportKind::Get,
                stringify!($name),
                |host: &mut $H, key: $crate::ComponentRef<$T>| -> Result<$ty, $crate::Refusal> {
                    $crate::world::components::find(host.world(), key).map(|found| found.$field)$(.map($key))?
                },
            )
            .doc($doc)
        ),*])
    };
}
pub(super) use fields;
