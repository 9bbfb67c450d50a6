//! What scripts see of the engine.

use aego::vm::bind::{Component, Event, HostSignal};
use aego::vm::{ComponentRef, Fail, NodeRef, Registry, Runtime, Vec2, handle, world};

use super::Fleet;
use super::scene::{Battery, Body, Entity};

handle!(pub Flight = "fleet/air.Flight");

pub const ON_LANDED: Event<(Vec2,)> = Event::new("OnLanded");
pub const EMPTIED: HostSignal<ComponentRef<Battery>, (NodeRef,)> = HostSignal::new("Emptied");

impl Component for Body {
    const NAME: &str = "fleet.Body";
}

impl Component for Battery {
    const NAME: &str = "fleet.Battery";
}

pub fn declare(registry: &mut Registry<'_, Fleet>) {
    // These parts of the standard library need no scene.
    world::log::bind(registry);
    world::math::bind(registry);
    world::testing::bind(registry);

    registry
        .nodes()
        .vm_func("Despawn", Fleet::despawn)
        .doc("Removes the node, and stops its scripts.");
    registry.event(&ON_LANDED).doc("The node has reached the end of its flight.");

    registry
        .component::<Body>(|fleet, node| Some(&mut fleet.scene.get(node)?.body))
        .read_only("Position", |body| body.position)
        .field("Speed", |body| &mut body.speed)
        .doc("In metres a second.");
    registry
        .component::<Battery>(|fleet, node| fleet.scene.get(node)?.battery.as_mut())
        .read_only("Charge", |battery| battery.charge)
        .method("Recharge", |battery: &mut Battery| battery.charge = battery.capacity)
        .signal(&EMPTIED)
        .params(&["drone"])
        .doc("The charge ran out in the air.");

    registry
        .module("fleet/air")
        .vm_func("Launch", launch)
        .params(&["script", "capacity"])
        .doc("Makes a drone at the origin, with a full battery and that script.")
        .vm_func("Fly", fly)
        .params(&["drone", "to"])
        .doc("Starts a flight, and ends the one before.");
    registry
        .handle::<Flight>()
        .doc("Done when the drone lands, runs out of charge or is despawned.")
        .awaitable(|fleet, flight| !fleet.scene.is_in_the_air(flight));
}

fn launch(
    fleet: &mut Fleet,
    vm: &mut Runtime<Fleet>,
    script: &str,
    capacity: f32,
) -> Result<NodeRef, Fail> {
    let battery = Some(Battery { charge: capacity, capacity });
    fleet.spawn(vm, script, Entity { body: Body { speed: 10.0, ..Body::default() }, battery })
}

fn fly(
    fleet: &mut Fleet,
    vm: &mut Runtime<Fleet>,
    drone: NodeRef,
    to: Vec2,
) -> Result<Flight, Fail> {
    fleet.end_flight(vm, drone);
    let flight = fleet.scene.new_flight(drone);
    let entity = fleet.scene.get(drone).filter(|entity| entity.battery.is_some());
    let body = &mut entity.ok_or_else(|| Fail::dead("the node is not a drone"))?.body;
    (body.target, body.flight) = (to, flight);
    Ok(flight)
}
