use aego_vm::bundle::Bundle;
use aego_vm::{Host, LiveState, NodeRef, Registry, Vm};

use crate::{Console, Reserve, Result, RunOptions};

/// What the command line needs to know to run a game. [`Standard`](crate::Standard) is the engine of the
/// `aego` command; implement this to bring your own scene graph.
pub trait Engine: 'static {
    /// The state that the bindings work on. It may borrow [`Setup::memory`] and [`Setup::bundle`].
    type Host<'m>: Host + LiveState;

    fn bindings(registry: &mut Registry<'_, Self::Host<'_>>);

    /// A host with no scene, as tests use it.
    fn host<'m>(setup: Setup<'m, '_>) -> Result<Self::Host<'m>>;

    /// Makes the first scene, and attaches its scripts.
    fn start<'m>(
        host: &mut Self::Host<'m>,
        vm: &mut Vm<'m, Self::Host<'m>>,
        options: &RunOptions,
    ) -> Result;

    /// One frame, `seconds` after the one before.
    fn frame<'m>(host: &mut Self::Host<'m>, vm: &mut Vm<'m, Self::Host<'m>>, seconds: f64) {
        vm.step(host, seconds as f32);
    }

    /// For `--stats`, the high-water marks of the host's world, if it has one.
    fn world_peak(_host: &Self::Host<'_>) -> Option<aego_vm::world::WorldCapacities> {
        None
    }

    /// How reports name a node.
    fn node_name(_host: &Self::Host<'_>, node: NodeRef) -> String {
        format!("node {}", node.0)
    }
}

/// What an [`Engine`] makes its host from.
pub struct Setup<'m, 'a> {
    /// For a host that lives in a lent block.
    pub memory: &'m mut Reserve,
    pub bundle: Bundle<'m>,
    pub options: &'a RunOptions,
    /// The host reports its log and every fault here.
    pub console: Console,
}
