//! The engine of the `aego` command: the VM's world and standard library, and a game's own bindings.

use std::marker::PhantomData;

use aego_vm::bundle::Bundle;
use aego_vm::memory::Block;
use aego_vm::world::save::{self, MemoryStorage, SaveHost, Saves, Storage, Values};
use aego_vm::world::{self, Data, Level, LogHost, Place, Setting, Start, World, WorldHost};
use aego_vm::{
    Fail, Fault, Host, LiveState, NodeRef, Registry, Runtime, SignalArgs, StateVisitor, Vm,
};

use crate::replay::Replay;
use crate::{Console, Engine, Result, RunOptions, SaveFolder, Setup};

/// The standard engine, with the native bindings of `N`.
pub struct Standard<N = ()>(PhantomData<N>);

/// The state and the bindings that a game adds to the standard engine.
#[allow(unused_variables)]
pub trait Native: Default + 'static {
    /// The full names of its components. The methods from `add_component` to `node_with` let scenes,
    /// tweens and queries reach them; they, and the two for data, are those of [`WorldHost`].
    const COMPONENTS: &'static [&'static str] = &[];

    fn bindings(registry: &mut Registry<'_, Game<'_, Self>>);

    fn add_component(&mut self, node: NodeRef, component: &str) -> Result<(), Fail> {
        Ok(())
    }

    fn field(&mut self, node: NodeRef, component: &str, field: &str) -> Option<Place<'_>> {
        None
    }

    fn load_field(
        &mut self,
        node: NodeRef,
        component: &str,
        setting: &Setting<'_>,
    ) -> Result<(), Fail> {
        self.field(node, component, setting.name).map(|place| place.set(setting));
        Ok(())
    }

    fn node_with(&mut self, component: &str, place: u32) -> Option<NodeRef> {
        None
    }

    fn clear_data(&mut self) {}

    fn load_data(&mut self, data: &Data<'_>) -> Result<(), Fail> {
        Ok(())
    }

    /// The place to deliver completions and send events.
    fn before_frame<'m>(game: &mut Game<'m, Self>, vm: &mut Runtime<Game<'m, Self>>) {}

    /// See [`WorldHost::physics`].
    fn physics<'m>(game: &mut Game<'m, Self>, vm: &mut Runtime<Game<'m, Self>>, dt: f32) {}

    /// See [`WorldHost::node_destroyed`].
    fn node_destroyed<'m>(
        game: &mut Game<'m, Self>,
        vm: &mut Runtime<Game<'m, Self>>,
        node: NodeRef,
    ) {
    }

    /// See [`Host::signal`].
    fn signal<'m>(
        game: &mut Game<'m, Self>,
        vm: &mut Runtime<Game<'m, Self>>,
        handler: u32,
        args: SignalArgs,
    ) {
    }

    /// Shows the state that snapshots and the state hash should cover; see [`LiveState::visit`].
    fn visit(&mut self, state: &mut StateVisitor<'_>) {}

    /// Adds to a saved game; see [`SaveHost::saving`].
    fn save(&mut self, values: &mut Values<'_>) -> Result<(), Fail> {
        Ok(())
    }

    /// Reads that back; see [`SaveHost::loading`].
    fn load(&mut self, values: &Values<'_>) {}

    /// See [`LiveState::is_sound`].
    fn is_sound(&self) -> bool {
        true
    }

    /// See [`Host::code_changed`].
    fn code_changed<'m>(game: &mut Game<'m, Self>, vm: &mut Runtime<Game<'m, Self>>) {}
}

impl Native for () {
    fn bindings(_: &mut Registry<'_, Game<'_>>) {}
}

/// The host of the [`Standard`] engine.
pub struct Game<'m, N = ()> {
    pub world: World<'m>,
    pub saves: Saves<'m>,
    /// A [`SaveFolder`] if the options name one; else saves last only for the run.
    pub storage: Box<dyn Storage + 'm>,
    pub native: N,
    pub console: Console,
    threshold: Level,
    replay: Replay,
}

impl<N> Game<'_, N> {
    /// Such as `/Level/Tower`; empty for a node that is not alive.
    pub fn path(&self, node: NodeRef) -> String {
        let lineage = std::iter::successors(Some(node), |&node| Some(self.world.parent(node)));
        let alive = Vec::from_iter(lineage.take_while(|&node| self.world.is_alive(node)));
        alive.iter().rev().map(|&node| format!("/{}", self.world.name(node))).collect()
    }
}

impl<N: Native> Host for Game<'_, N> {
    fn fault(&mut self, fault: &Fault<'_>) {
        self.console.fault(fault, &self.path(fault.node()));
    }

    fn signal(&mut self, vm: &mut Runtime<Self>, handler: u32, args: SignalArgs) {
        N::signal(self, vm, handler, args);
    }

    fn reload_warning(&mut self, warning: aego_vm::ReloadWarning<'_>) {
        self.console.log(Level::Warn, &warning.to_string());
    }

    fn code_changed(&mut self, vm: &mut Runtime<Self>, _: Bundle<'_>) {
        N::code_changed(self, vm);
    }
}

impl<N> LogHost for Game<'_, N> {
    fn log(&mut self, level: Level, message: &str) {
        if level >= self.threshold {
            self.console.log(level, message);
        }
    }
}

impl<'m, N: Native> WorldHost<'m> for Game<'m, N> {
    const COMPONENTS: &'static [&'static str] = N::COMPONENTS;

    fn world(&mut self) -> &mut World<'m> {
        &mut self.world
    }

    fn add_component(&mut self, node: NodeRef, component: &str) -> Result<(), Fail> {
        self.native.add_component(node, component)
    }

    fn field(&mut self, node: NodeRef, component: &str, field: &str) -> Option<Place<'_>> {
        self.native.field(node, component, field)
    }

    fn load_field(
        &mut self,
        node: NodeRef,
        component: &str,
        setting: &Setting<'_>,
    ) -> Result<(), Fail> {
        self.native.load_field(node, component, setting)
    }

    fn node_with(&mut self, component: &str, place: u32) -> Option<NodeRef> {
        self.native.node_with(component, place)
    }

    fn clear_data(&mut self) {
        self.native.clear_data();
    }

    fn load_data(&mut self, data: &Data<'_>) -> Result<(), Fail> {
        self.native.load_data(data)
    }

    fn node_destroyed(&mut self, vm: &mut Runtime<Self>, node: NodeRef) {
        N::node_destroyed(self, vm, node);
    }

    fn physics(&mut self, vm: &mut Runtime<Self>, dt: f32) {
        N::physics(self, vm, dt);
    }
}

impl<'m, N: Native> SaveHost<'m> for Game<'m, N> {
    fn world_and_saves(&mut self) -> (&mut World<'m>, &mut Saves<'m>) {
        (&mut self.world, &mut self.saves)
    }

    fn storage(&mut self) -> &mut dyn Storage {
        &mut *self.storage
    }

    fn saving(&mut self, _: &mut Runtime<Self>) -> Result<(), Fail> {
        self.native.save(&mut self.saves.values)
    }

    fn loading(&mut self, _: &mut Runtime<Self>) -> Result<(), Fail> {
        self.native.load(&self.saves.values);
        Ok(())
    }
}

impl<N: Native> LiveState for Game<'_, N> {
    fn visit(&mut self, state: &mut StateVisitor<'_>) {
        self.world.visit(state);
        self.saves.visit(state);
        state.part("");
        self.native.visit(state);
    }

    fn layout(&self) -> u64 {
        self.world.layout() ^ self.saves.layout().rotate_left(16)
    }

    fn is_sound(&self, bundle: &Bundle<'_>) -> bool {
        self.world.is_sound(bundle) && self.saves.is_sound(bundle) && self.native.is_sound()
    }
}

impl<N: Native> Engine for Standard<N> {
    type Host<'m> = Game<'m, N>;

    fn bindings(registry: &mut Registry<'_, Game<'_, N>>) {
        world::bind(registry);
        save::bind(registry);
        world::testing::bind(registry);
        N::bindings(registry);
    }

    fn host<'m>(setup: Setup<'m, '_>) -> Result<Game<'m, N>> {
        let Setup { memory, bundle, options, console } = setup;
        let capacities = options.world_capacities();
        let cut = |block: &mut Block<'m>| {
            let world = World::cut(block, &capacities, options.seed);
            let saves =
                Saves::new(block, capacities.nodes, options.save_bytes, options.save_values);
            let storage: Box<dyn Storage + 'm> = match &options.saves {
                Some(folder) => Box::new(SaveFolder(folder.clone())),
                None => {
                    Box::new(MemoryStorage::new(block, 1024, options.save_bytes.saturating_mul(4)))
                }
            };
            (world, saves, storage)
        };
        let mut measure = Block::new(&mut []);
        cut(&mut measure);
        let (world, saves, storage) = cut(&mut Block::new(memory.lend(measure.needed())?));
        let verbose = options.debug || world::is_sandbox(&bundle);
        let threshold = if verbose { Level::Debug } else { Level::Info };
        let replay = options.input.as_deref().map(Replay::read).transpose()?.unwrap_or_default();
        Ok(Game { world, saves, storage, native: N::default(), console, threshold, replay })
    }

    fn start<'m>(
        game: &mut Game<'m, N>,
        vm: &mut Vm<'m, Game<'m, N>>,
        options: &RunOptions,
    ) -> Result {
        world::start(game, vm, Start { scene: options.scene.as_deref(), copies: options.copies })?;
        Ok(game.replay.check(&mut game.world)?)
    }

    fn frame<'m>(game: &mut Game<'m, N>, vm: &mut Vm<'m, Game<'m, N>>, seconds: f64) {
        game.replay.feed(&mut game.world);
        N::before_frame(game, vm);
        world::frame(game, vm, seconds);
        save::end_frame(game, vm);
    }

    fn world_peak(game: &Game<'_, N>) -> Option<world::WorldCapacities> {
        Some(game.world.peak())
    }

    fn node_name(game: &Game<'_, N>, node: NodeRef) -> String {
        game.path(node)
    }
}
