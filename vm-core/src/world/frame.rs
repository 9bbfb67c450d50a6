//! Starting a game, and the order of a frame.

use super::format::{Asset, Assets};
use super::instantiate::build;
use super::sprite::SpriteRenderer;
use super::tree::{Node, NodeName};
use super::{Level, Mode, Space, WorldHost, data, destroy, health, timer, tween};
use crate::{Fail, NodeRef, Runtime, ScriptId, State, Vm, num};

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
    Assets::of(bundle).is_empty()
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
    let sandbox = is_sandbox(&vm.bundle());
    let world = host.world();
    world.state.mode = if sandbox { Mode::Sandbox } else { Mode::Project } as u32;
    let clock = world.clock();
    (clock.fixed_step, clock.longest_frame, clock.most_steps) = (FRAME_SECONDS, 0.1, 4);
    if sandbox && start.scene.is_none() {
        world.state.copies = world.most_copies().min(start.copies.into());
        return restart(host, vm);
    }
    let assets = Assets::of(&vm.bundle());
    let scene = match start.scene {
        Some(wanted) => {
            let mut scenes = assets.all().filter(|asset: &Asset| asset.kind == Asset::SCENE);
            let by_path = scenes.clone().find(|scene| assets.text(scene.detail) == wanted);
            let found = by_path.or_else(|| scenes.find(|scene| assets.text(scene.name) == wanted));
            Some(found.ok_or_else(|| Fail::quoting("there is no scene ", wanted, ""))?)
        }
        None => assets
            .asset(assets.project().main_scene.get())
            .filter(|asset| asset.kind == Asset::SCENE),
    };
    adopt(host, assets)?;
    host.world().state.scene = scene.map_or(0, |scene| scene.key.get());
    restart(host, vm)
}

/// Destroys every node, and makes those that the game began with again. The clock runs on.
///
/// # Errors
/// If a capacity is full.
pub fn restart<'m, H: WorldHost<'m>>(host: &mut H, vm: &mut Runtime<H>) -> Result<(), Fail> {
    while let Some(node) = host.world().node_after(NodeRef::NIL) {
        destroy(host, vm, node)?;
    }
    let world = host.world();
    world.free_destroyed();
    let (scene, copies) = (world.state.scene, world.state.copies as u32);
    match Assets::of(&vm.bundle()).asset(scene) {
        Some(scene) => build(host, vm, &scene, NodeRef::NIL).map(drop),
        None => fill_sandbox(host, vm, copies),
    }
}

/// Takes on a project's settings, input actions and data: at the start, and after a reload changed them.
fn adopt<'m, H: WorldHost<'m>>(host: &mut H, assets: Assets<'_>) -> Result<(), Fail> {
    let (world, project) = (host.world(), assets.project());
    world.state.assets_stamp = project.stamp.get();
    assets.check()?;
    let clock = world.clock();
    clock.fixed_step = f64::from_bits(project.fixed_step.get());
    clock.longest_frame = f64::from_bits(project.longest_frame.get());
    clock.most_steps = project.most_steps;
    world.load_actions(assets)?;
    data::load(host, assets)
}

/// Apart, so that its error is not on the stack while scripts run.
#[cold]
#[inline(never)]
fn adopt_or_complain<'m, H: WorldHost<'m>>(host: &mut H, assets: Assets<'_>) {
    if let Err(fail) = &adopt(host, assets) {
        host.log(Level::Error, fail.message());
    }
}

/// `Mover`, `Mover2`, `Mover3`, ….
pub(super) fn sandbox_name<H>(vm: &Runtime<H>, script: ScriptId, copy: u32) -> NodeName {
    let (mut name, whole) = (NodeName::new(), vm.bundle().short_script_name(script.0));
    let fitting = whole.floor_char_boundary(super::LONGEST_NAME - 10);
    _ = name.push_str(whole.get(..fitting).unwrap_or_default());
    if copy > 1 {
        _ = name.push_str(&num::int_text(copy.into()));
    }
    name
}

#[cfg_attr(target_os = "none", inline(never))]
fn fill_sandbox<'m, H: WorldHost<'m>>(
    host: &mut H,
    vm: &mut Runtime<H>,
    copies: u32,
) -> Result<(), Fail> {
    let world = host.world();
    for script in vm.scripts() {
        for copy in 0..copies {
            let node =
                world.add_node(NodeRef::NIL, &sandbox_name(vm, script, copy + 1), Space::Flat)?;
            world.add_sprite(node, SpriteRenderer::default())?;
            vm.attach(node, script)?;
        }
    }
    Ok(())
}

/// Wakes the scripts of new nodes and runs their `Ready`s, again if those make more.
pub(super) fn ready<'m, H: WorldHost<'m>>(host: &mut H, vm: &mut Vm<'_, H>) {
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
#[inline(never)]
pub fn frame<'m, H: WorldHost<'m>>(host: &mut H, vm: &mut Vm<'_, H>, seconds: f64) {
    let (world, assets) = (host.world(), Assets::of(&vm.bundle()));
    if world.mode() == Mode::Project && world.state.assets_stamp != assets.project().stamp.get() {
        adopt_or_complain(host, assets);
    }
    let plan = host.world().clock().advance(seconds);
    host.world().begin_input(assets);
    let step = host.world().clock().fixed_step as f32;
    vm.begin_frame();
    for _ in 0..plan.steps {
        let clock = host.world().clock();
        (clock.tick, clock.in_fixed_step) = (clock.tick.wrapping_add(1), 1);
        ready(host, vm);
        host.world().clock().delta = step;
        vm.fixed_update(host, step);
        host.physics(vm, step);
        host.world().wear_shields(step);
        health::flush(host, vm);
        ready(host, vm);
        host.world().clock().in_fixed_step = 0;
        host.world().forget_fixed_edges();
    }
    if let Some(delta) = plan.delta {
        ready(host, vm);
        host.world().clock().delta = delta;
        vm.update(host, delta);
        ready(host, vm);
        vm.resume(host, delta);
    } else {
        host.world().forget_fixed_edges();
    }
    ready(host, vm);
    let real = host.world().clock().real_delta;
    for (dt, unscaled) in [(plan.delta, false), (Some(real), true)] {
        if let Some(dt) = dt {
            tween::step(host, vm, dt, unscaled);
            timer::step(host, vm, dt, unscaled);
        }
    }
    health::flush(host, vm);
    host.world().end_input();
    host.world().free_destroyed();
}

impl super::World<'_> {
    /// One more than there is room for, so that asking for too many still fails.
    pub(super) fn most_copies(&self) -> u64 {
        u64::from(self.nodes.capacity()) + 1
    }
}
