//! What a run used, as the capacities that would hold it.

use std::fmt;

use aego_vm::Capacities;
use aego_vm::world::WorldCapacities;

use crate::options::{CapacityFlags, WorldFlags};
use crate::{Engine, Session};

/// High-water marks. The same run succeeds with these as its capacities, on any target.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stats {
    pub vm: Capacities,
    /// `None` for an engine with a scene graph of its own.
    pub world: Option<WorldCapacities>,
    /// Bytes of the VM's block, for `vm`.
    pub block: u64,
}

impl Stats {
    /// Each capacity's flag, without its dashes, and its value.
    pub fn flags(vm: Capacities, world: Option<WorldCapacities>) -> Vec<(String, u32)> {
        let named = CapacityFlags::list(vm).chain(world.into_iter().flat_map(WorldFlags::list));
        named.map(|(name, value)| (name.replace('_', "-"), value)).collect()
    }
}

impl<E: Engine> Session<'_, E> {
    /// `heap`, `objects` and `depth` are tight only with [`RunOptions::stats`](crate::RunOptions::stats).
    pub fn stats(&self) -> Stats {
        let vm = self.vm.usage().peak;
        Stats { vm, world: E::world_peak(&self.host), block: vm.block_size(&self.vm.bundle()) }
    }
}

impl fmt::Display for Stats {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("capacities for this run:")?;
        for (flag, value) in Self::flags(self.vm, self.world) {
            write!(f, " --{flag} {value}")?;
        }
        write!(f, "\nblock for the VM: {} bytes", self.block)?;
        self.world.map_or(Ok(()), |world| {
            write!(f, "\nblock for the world: {} bytes", world.block_size())
        })
    }
}
