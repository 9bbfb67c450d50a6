//! A headless scene and the standard library, for desktop and firmware alike.
//!
//! A host keeps a [`World`], implements [`WorldHost`], and declares [`bind`] beside its own bindings;
//! then it calls [`start`] once and [`frame`] for each frame. Every module has a `bind` of its own, for
//! a host that wants only some. [`log`], [`math`], [`rand`] and [`testing`] need no world.
//!
//! All of this uses only the VM's public API, so an engine can put its own scene graph in its place.
#![forbid(unsafe_code)]

pub mod assets;
mod components;
pub mod curve;
mod data;
mod elementary;
pub mod format;
mod frame;
pub mod health;
pub mod input;
mod instantiate;
mod keys;
mod live;
pub mod log;
pub mod math;
pub mod node;
mod numbers;
mod place;
mod pool;
pub mod rand;
pub mod save;
pub mod scene;
pub mod sprite;
mod symbols;
pub mod tags;
mod target;
pub mod testing;
pub mod time;
pub mod timer;
mod tree;
pub mod tween;

use bytemuck::{Pod, Zeroable};

pub use assets::{Material, Mesh, Prefab, Scene, Texture};
pub use components::{Components, Flag};
pub use data::{Data, Records, row_key};
pub use frame::{FRAME_SECONDS, Start, frame, is_sandbox, restart, start};
pub use health::Health;
pub use instantiate::instantiate;
pub use log::{Level, LogHost};
pub use node::destroy;
pub use place::{Fields, Place, Setting};
pub use rand::Random;
pub use sprite::SpriteRenderer;
pub use time::Clock;
pub use tree::{NodeName, Space};

use crate::memory::{Block, KeyIndex, Lists, NONE, Table};
use crate::{Fail, Host, NodeRef, Registry, Runtime, Transform3D};

/// The most bytes in the name of a node, tag or input action.
pub const LONGEST_NAME: usize = 200;

/// A host with a [`World`]. The other methods let its own components and services take part.
pub trait WorldHost<'m>: Host + LogHost {
    /// The full names of the host's own components.
    const COMPONENTS: &'static [&'static str] = &[];

    fn world(&mut self) -> &mut World<'m>;

    /// A scene or prefab gives a node one of [`COMPONENTS`](Self::COMPONENTS). Add it with its defaults.
    fn add_component(&mut self, _node: NodeRef, _component: &str) -> Result<(), Fail> {
        Ok(())
    }

    /// A field of a node's component, named as in scripts, for files and tweens to set.
    fn field(&mut self, _node: NodeRef, _component: &str, _field: &str) -> Option<Place<'_>> {
        None
    }

    /// Sets a field of the component just added. Replace it to take strings, lists and enums too.
    fn load_field(
        &mut self,
        node: NodeRef,
        component: &str,
        setting: &Setting<'_>,
    ) -> Result<(), Fail> {
        self.field(node, component, setting.name).map(|place| place.set(setting));
        Ok(())
    }

    /// The node that has the `place`-th component of a kind, from 0, for `scene.WithComponent`.
    fn node_with(&mut self, _component: &str, _place: u32) -> Option<NodeRef> {
        None
    }

    /// The bundle's data is about to be loaded: at the start, and when a reload has changed the assets.
    fn clear_data(&mut self) {}

    /// Takes one record, row or table. [`Records`] can keep them.
    fn load_data(&mut self, _data: &Data<'_>) -> Result<(), Fail> {
        Ok(())
    }

    /// A node has just died, after those under it. Drop its components, and end their signals.
    fn node_destroyed(&mut self, _vm: &mut Runtime<Self>, _node: NodeRef) {}

    /// The engine's part of a fixed step, after the scripts'.
    fn physics(&mut self, _vm: &mut Runtime<Self>, _dt: f32) {}
}

/// Declares the whole standard library except [`testing`].
pub fn bind<'m, H: WorldHost<'m>>(registry: &mut Registry<'_, H>) {
    log::bind(registry);
    math::bind(registry);
    rand::bind_to_world(registry);
    time::bind(registry);
    assets::bind(registry);
    node::bind(registry);
    sprite::bind(registry);
    health::bind(registry);
    tags::bind(registry);
    scene::bind(registry);
    curve::bind(registry);
    tween::bind(registry);
    timer::bind(registry);
    input::bind(registry);
}

/// How much a world can hold. Passing one is the fault AES6011, which names it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct WorldCapacities {
    pub nodes: u32,
    /// How many of the nodes can be 3D.
    pub nodes_3d: u32,
    /// Different names of nodes, tags and input actions. `Enemy_2` shares `Enemy`'s.
    pub names: u32,
    /// Bytes of those names.
    pub name_bytes: u32,
    /// Tags on nodes. `A.B` counts twice.
    pub tags: u32,
    pub sprites: u32,
    pub healths: u32,
    pub tweens: u32,
    pub timers: u32,
    /// Input actions, times players.
    pub actions: u32,
}

impl WorldCapacities {
    /// Room for a large game. Pages that are never used are never touched.
    pub const DESKTOP: Self = Self {
        nodes: 200_000,
        nodes_3d: 200_000,
        names: 200_000,
        name_bytes: 8 << 20,
        tags: 400_000,
        sprites: 200_000,
        healths: 200_000,
        tweens: 100_000,
        timers: 100_000,
        actions: 4096,
    };

    /// A few nodes, for a board with 16 KiB.
    pub const TINY: Self = Self {
        nodes: 4,
        nodes_3d: 0,
        names: 8,
        name_bytes: 96,
        tags: 2,
        sprites: 4,
        healths: 0,
        tweens: 2,
        timers: 2,
        actions: 2,
    };

    /// Bytes of the block that a world with these capacities needs, on any target.
    #[inline(never)]
    pub fn block_size(&self) -> u64 {
        let mut block = Block::new(&mut []);
        World::cut(&mut block, self, 0);
        block.needed()
    }
}

/// What a world is running.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// Not started, as in `aego test`: no scene and no clock.
    NoScene,
    /// A lone file.
    Sandbox,
    Project,
}

/// All of a world that is not in a table.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Scalars {
    pub clock: Clock,
    pub random: Random,
    pub devices: input::Devices,
    /// The stamp of the assets that the settings, actions and data are from.
    pub assets_stamp: u64,
    /// What the game began with: the key of a scene, or 0; and the copies in the sandbox.
    pub scene: u64,
    pub copies: u64,
    pub players: u32,
    /// Head of the list of nodes whose `Health` waits for a flush.
    pub unflushed: u32,
    /// A [`Mode`].
    pub mode: u32,
    /// Heads of lists of nodes: those at the top, and those destroyed but not yet freed.
    pub top: u32,
    pub destroyed: u32,
    /// Head of the list of nodes whose scripts wait for the next ready pass.
    pub dormant: u32,
}

/// A scene and its services, in a block lent for `'m`.
// What is used most comes first, where short offsets reach it.
#[repr(C)]
pub struct World<'m> {
    pub(crate) nodes: pool::Pool<'m, tree::Node>,
    /// By node slot.
    pub(crate) poses: Table<'m, tree::Pose>,
    pub(crate) tweens: pool::Pool<'m, tween::Motion>,
    pub(crate) timers: pool::Pool<'m, timer::Countdown>,
    pub(crate) actions: Table<'m, input::Action>,
    /// A stack of node slots, empty between calls.
    pub(crate) scratch: Table<'m, u32>,
    pub(crate) symbols: symbols::Symbols<'m>,
    pub(crate) state: Scalars,
    /// A node is among its parent's children, at the top, or destroyed.
    pub(crate) siblings: Lists<'m>,
    pub(crate) dormant: Lists<'m>,
    pub(crate) by_name: KeyIndex<'m>,
    pub(crate) by_id: KeyIndex<'m>,
    pub(crate) numbers: numbers::Numbers<'m>,
    pub(crate) solids: Components<'m, Transform3D>,
    pub sprites: Components<'m, SpriteRenderer>,
    pub(crate) healths: Components<'m, Health>,
    pub(crate) unflushed: Lists<'m>,
    pub(crate) tags: tags::Tags<'m>,
    pub(crate) tweens_by_target: KeyIndex<'m>,
}

impl<'m> World<'m> {
    /// An empty world. The block need not be aligned, and may hold anything.
    ///
    /// # Errors
    /// AES6011 for a block smaller than [`WorldCapacities::block_size`].
    pub fn new(block: &'m mut [u8], capacities: &WorldCapacities, seed: u64) -> Result<Self, Fail> {
        let needed = capacities.block_size();
        if (block.len() as u64) < needed {
            let text = "the world's block is too small: these capacities need ";
            return Err(Fail::coded(crate::Code::Exhausted, text)
                .int(needed as i64)
                .text(" bytes"));
        }
        Ok(Self::cut(&mut Block::new(block), capacities, seed))
    }

    /// [`new`](Self::new), from a block that holds the host's own tables too. Check
    /// [`Block::needed`] before using it.
    #[inline(never)]
    pub fn cut(block: &mut Block<'m>, capacities: &WorldCapacities, seed: u64) -> Self {
        let &WorldCapacities { nodes, names, name_bytes, .. } = capacities;
        Self {
            state: Scalars {
                clock: Clock { scale: 1.0, ..Clock::zeroed() },
                random: Random::new(seed),
                devices: input::Devices::zeroed(),
                assets_stamp: 0,
                scene: 0,
                copies: 0,
                players: 1,
                unflushed: NONE,
                mode: Mode::NoScene as u32,
                top: NONE,
                destroyed: NONE,
                dormant: NONE,
            },
            poses: block.table(nodes),
            nodes: pool::Pool::new(block, nodes),
            siblings: Lists::new(block, nodes),
            dormant: Lists::new(block, nodes),
            by_name: KeyIndex::new(block, nodes),
            by_id: KeyIndex::new(block, nodes),
            numbers: numbers::Numbers::new(block, nodes),
            symbols: symbols::Symbols::new(block, names, name_bytes),
            solids: Components::new(block, nodes, capacities.nodes_3d),
            sprites: Components::new(block, nodes, capacities.sprites),
            healths: Components::new(block, nodes, capacities.healths),
            unflushed: Lists::new(block, nodes),
            tags: tags::Tags::new(block, capacities.tags),
            tweens: pool::Pool::new(block, capacities.tweens),
            tweens_by_target: KeyIndex::new(block, capacities.tweens),
            timers: pool::Pool::new(block, capacities.timers),
            actions: block.table(capacities.actions),
            scratch: block.table(nodes.saturating_mul(2)),
        }
    }

    /// The capacities that the run so far has needed.
    pub fn peak(&self) -> WorldCapacities {
        WorldCapacities {
            nodes: self.nodes.count(),
            nodes_3d: self.solids.peak,
            names: self.symbols.symbols.count(),
            name_bytes: self.symbols.bytes.count(),
            tags: self.tags.entries.count(),
            sprites: self.sprites.peak,
            healths: self.healths.peak,
            tweens: self.tweens.count(),
            timers: self.timers.count(),
            actions: self.actions.count(),
        }
    }

    pub fn mode(&self) -> Mode {
        match self.state.mode {
            0 => Mode::NoScene,
            1 => Mode::Sandbox,
            _ => Mode::Project,
        }
    }

    pub fn clock(&mut self) -> &mut Clock {
        &mut self.state.clock
    }

    pub fn random(&mut self) -> &mut Random {
        &mut self.state.random
    }
}

/// The key that stands for a text or an id: the same in every build, and never nil.
pub fn key_of(bytes: &[u8]) -> u64 {
    xxhash_rust::xxh64::xxh64(bytes, 0).max(1)
}

/// `str::split` for an ASCII separator, at a fraction of its size in flash.
fn split(text: &str, separator: u8) -> impl Iterator<Item = &str> {
    let parts = text.as_bytes().split(move |&byte| byte == separator);
    parts.map(|part| str::from_utf8(part).unwrap_or_default())
}
