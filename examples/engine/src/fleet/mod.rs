//! The engine's state, and its frame.

mod bindings;
mod scene;

use aego::console::Level;
use aego::vm::world::LogHost;
use aego::vm::{ComponentRef, fail};
use aego::vm::{Fail, Fault, Host, LiveState, NodeRef, Registry, Runtime, StateVisitor, Vec2, Vm};
use aego::{Console, Engine, RunOptions, Setup};
use bindings::{EMPTIED, Flight, ON_LANDED};
use scene::{Entity, Scene};

/// The charge that flying one metre takes.
const CHARGE_PER_METRE: f32 = 1.0;

pub struct Fleet {
    scene: Scene,
    console: Console,
}

impl Fleet {
    fn spawn(
        &mut self,
        vm: &mut Runtime<Self>,
        script: &str,
        entity: Entity,
    ) -> Result<NodeRef, Fail> {
        let script = vm.script(script).ok_or_else(|| fail!("there is no script {script}"))?;
        let node = self.scene.insert(entity).ok_or_else(|| Fail::new("the scene is full"))?;
        vm.attach(node, script).inspect_err(|_| self.despawn(vm, node))?;
        Ok(node)
    }

    /// The VM must hear of everything that dies: the scripts, the signals and what is awaited.
    fn despawn(&mut self, vm: &mut Runtime<Self>, node: NodeRef) {
        self.end_flight(vm, node);
        self.scene.remove(node);
        vm.remove_node(node);
        vm.end_signals(ComponentRef::<scene::Battery>::new(node.0));
    }

    fn end_flight(&mut self, vm: &mut Runtime<Self>, node: NodeRef) {
        if let Some(entity) = self.scene.get(node) {
            vm.complete(std::mem::take(&mut entity.body.flight));
        }
    }

    /// Moves one drone. Its handlers may spawn and despawn, so nothing stays borrowed across them.
    fn fly(&mut self, vm: &mut Runtime<Self>, node: NodeRef, dt: f32) -> Result<(), Fail> {
        let Some(Entity { body, battery: Some(battery), .. }) = self.scene.get(node) else {
            return Ok(());
        };
        if body.flight == Flight::NIL {
            return Ok(());
        }
        let (dx, dy) = (body.target.x - body.position.x, body.target.y - body.position.y);
        let distance = (dx * dx + dy * dy).sqrt();
        let step = (body.speed * dt).min(distance).min(battery.charge / CHARGE_PER_METRE);
        battery.charge -= step * CHARGE_PER_METRE;
        if step >= distance {
            body.position = body.target;
            let at = body.position;
            self.end_flight(vm, node);
            return vm.send(self, node, &ON_LANDED, (at,));
        }
        let (x, y) =
            (body.position.x + dx * step / distance, body.position.y + dy * step / distance);
        body.position = Vec2::new(x, y);
        if battery.charge <= 0.0 {
            self.end_flight(vm, node);
            return vm.emit(self, &EMPTIED, ComponentRef::new(node.0), (node,));
        }
        Ok(())
    }
}

impl Engine for Fleet {
    type Host<'m> = Self;

    fn bindings(registry: &mut Registry<'_, Self>) {
        bindings::declare(registry);
    }

    fn host<'m>(setup: Setup<'m, '_>) -> aego::Result<Self> {
        Ok(Self { scene: Scene::default(), console: setup.console })
    }

    fn start<'m>(fleet: &mut Self, vm: &mut Vm<'m, Self>, _: &RunOptions) -> aego::Result {
        fleet.spawn(vm, "Depot", Entity::default())?;
        Ok(())
    }

    fn frame<'m>(fleet: &mut Self, vm: &mut Vm<'m, Self>, seconds: f64) {
        vm.step(fleet, seconds as f32);
        for slot in 0..fleet.scene.slots() {
            if let Err(fail) = fleet.fly(vm, fleet.scene.node(slot), seconds as f32) {
                fleet.log(Level::Error, fail.message());
            }
        }
    }
}

impl Host for Fleet {
    fn fault(&mut self, fault: &Fault<'_>) {
        self.console.fault(fault, &Self::node_name(self, fault.node()));
    }
}

impl LogHost for Fleet {
    fn log(&mut self, level: Level, message: &str) {
        self.console.log(level, message);
    }
}

/// Puts the scene into snapshots and the state hash.
impl LiveState for Fleet {
    fn visit(&mut self, state: &mut StateVisitor<'_>) {
        self.scene.visit(state);
    }
}
