//! What the desktop asks of the runner: the flags of `aego run` as numbers. Both sides compile this file.

use aego_embedded::Game;
use aego_vm::Capacities;
use aego_vm::memory::Block;
use aego_vm::world::save::{MemoryStorage, Saves};
use aego_vm::world::{World, WorldCapacities};

/// It travels as little-endian words. The scene's name, the input, padding and the bundle follow, each after its length.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Job {
    pub vm: Capacities,
    pub world: WorldCapacities,
    /// Bytes of a save, its values, and how many saves are kept.
    pub saves: [u32; 3],
    pub frames: Wide,
    pub budget: Wide,
    pub seed: Wide,
    pub copies: u32,
    pub nesting: u32,
    pub min_garbage: u32,
    /// Whether to use the loop where there are tail calls.
    pub loop_dispatcher: u32,
    /// Whether `log.Debug` shows.
    pub debug: u32,
    /// Whether to end by writing the state hash, after [`HASH_LABEL`].
    pub hash: u32,
}

pub const HASH_LABEL: &str = "state hash ";

/// The low word and the high one.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Wide(pub u32, pub u32);

impl From<u64> for Wide {
    fn from(n: u64) -> Self {
        Self(n as u32, (n >> 32) as u32)
    }
}

impl From<Wide> for u64 {
    fn from(Wide(low, high): Wide) -> Self {
        u64::from(high) << 32 | u64::from(low)
    }
}

impl Job {
    /// All but the VM.
    pub fn game<'m>(&self, block: &mut Block<'m>) -> Game<'m, MemoryStorage<'m>> {
        let [bytes, values, slots] = self.saves;
        Game {
            world: World::cut(block, &self.world, self.seed.into()),
            saves: Saves::new(block, self.world.nodes, bytes, values),
            storage: MemoryStorage::new(block, slots, bytes.saturating_mul(slots.min(4))),
        }
    }

    pub fn game_size(&self) -> u64 {
        let mut block = Block::new(&mut []);
        self.game(&mut block);
        block.needed()
    }

    /// Turns this machine's byte order into little-endian, or back.
    pub fn swapped(mut self) -> Self {
        let words = bytemuck::cast_slice_mut::<_, u32>(core::slice::from_mut(&mut self));
        words.iter_mut().for_each(|word| *word = word.to_le());
        self
    }
}
