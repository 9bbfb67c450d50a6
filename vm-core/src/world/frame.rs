//! Starting a game, and the order of a frame.

use super::sprite::SpriteRenderer;
use super::tree::{Node, NodeName};
use super::{Mode, Space, WorldHost};
use crate::{Fail, NodeRef, Runtime, State, Vm, num};

/// The length of a frame that does not follow the wall clock.
pub const FRAME_SECONDS: f64 = 1.0 / 60.0;

/// How a game begins.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Start<'a> {
    /// A scene's path in the project, or its name. `None` is the main scene.
    pub scene: Option<&'a str>,
    /// In the sandbox, how many nodes each script gets.
    pub copies: u32,
}

impl Default for Start<'_> {
    fn default() -> Self {
        Self { scene: None, copies: 1 }
    }
}

/// Whether the bundle is a lone file's, which runs in the sandbox: a node for each script.
pub fn is_sandbox(bundle: &crate::bundle::Bundle<'_>) -> bool {
    bundle.section(crate::bundle::Section::Assets).is_empty()
}

/// Sets the clock going and makes the first nodes. No script runs before the first [`frame`]. Until
/// then the world has no scene, as tests need.
///
/// # Errors
/// If there is no such scene, its data is malformed, or a capacity is full.
pub fn start<'m, H: WorldHost<'m>>(
    host: &mut H,
    vm: &mut Runtime<H>,
    start: Start<'_>,
) -> Result<(), Fail> {
    let world = host.world();
    world.state.mode = Mode::Sandbox as u32;
    let clock = world.clock();
    (clock.fixed_step, clock.longest_frame, clock.most_steps) = (FRAME_SECONDS, 0.1, 4);
    fill_sandbox(host, vm, start.copies)
}

fn fill_sandbox<'m, H: WorldHost<'m>>(
    host: &mut H,
    vm: &mut Runtime<H>,
    copies: u32,
) -> Result<(), Fail> {
    let world = host.world();
    for script in vm.scripts() {
        for copy in 1..=copies {
            let (mut name, whole) = (NodeName::new(), vm.bundle().short_script_name(script.0));
            let fitting = whole.floor_char_boundary(super::LONGEST_NAME - 10);
            _ = name.push_str(whole.get(..fitting).unwrap_or_default());
            if copy > 1 {
                _ = name.push_str(&num::int_text(copy.into()));
            }
            let node = world.add_node(NodeRef::NIL, &name, Space::Flat)?;
            world
                .sprites
                .add(node, SpriteRenderer::default())
                .ok_or_else(|| Fail::full("sprites"))?;
            vm.attach(node, script)?;
        }
    }
    Ok(())
}

/// Wakes the scripts of new nodes and runs their `Ready`s, again if those make more.
fn ready<'m, H: WorldHost<'m>>(host: &mut H, vm: &mut Vm<'_, H>) {
    for _ in 0..Vm::<H>::READY_ROUNDS {
        let world = host.world();
        while let Some(slot) = world.dormant.pop(&mut world.state.dormant) {
            world.nodes.at_mut(slot).flags &= !Node::DORMANT;
            let node = world.node_at(slot);
            while let Some(asleep) =
                { vm.instances_on(node).find(|&it| vm.state(it) == State::Disabled) }
            {
                vm.set_enabled(asleep, true);
            }
        }
        if !vm.ready(host) {
            break;
        }
    }
}

/// Runs one frame that took `seconds` of real time.
pub fn frame<'m, H: WorldHost<'m>>(host: &mut H, vm: &mut Vm<'_, H>, seconds: f64) {
    let plan = host.world().clock().advance(seconds);
    let step = host.world().clock().fixed_step as f32;
    vm.begin_frame();
    for _ in 0..plan.steps {
        let clock = host.world().clock();
        (clock.tick, clock.in_fixed_step) = (clock.tick.wrapping_add(1), 1);
        ready(host, vm);
        host.world().clock().delta = step;
        vm.fixed_update(host, step);
        host.physics(vm, step);
        ready(host, vm);
        host.world().clock().in_fixed_step = 0;
    }
    if let Some(delta) = plan.delta {
        ready(host, vm);
        host.world().clock().delta = delta;
        vm.update(host, delta);
        ready(host, vm);
        vm.resume(host, delta);
    }
    ready(host, vm);
    host.world().free_destroyed();
}
