//! `aego/tween`.

use core::array::from_fn;

use bytemuck::{Pod, Zeroable};

use super::curve::{Easing, Shape};
use super::format::Assets;
use super::math::{blend_rotations, lerp};
use super::target::Target;
use super::timer::{ENDLESS, MOST_REPEATS, repeats};
use super::{World, WorldHost};
use crate::Reason;
use crate::bind::Binding;
use crate::bind::{HostSignal, Keyed, Value};
use crate::declare;
use crate::memory::{NONE, next_generation, pack_key, unpack_key};
use crate::types::TypeKind;
use crate::{Color, Curve, Fail, Field, NodeRef, Quat, Registry, Runtime, Vec2, Vec3};

crate::handle!(
    /// A value on its way to another.
    pub Tween = "aego/tween.Tween"
);

/// True if it reached its end.
pub const COMPLETED: HostSignal<Tween, (bool,)> = HostSignal::new("Completed");

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Motion {
    pub target: Target,
    /// A `Curve`'s key.
    pub curve: u64,
    pub from: [f32; 4],
    pub to: [f32; 4],
    pub delay: f32,
    pub time: f32,
    pub duration: f32,
    /// How many are left, this one included, or `ENDLESS`.
    pub legs: u32,
    pub flags: u32,
    pub generation: u32,
    /// A script's `Field`, kept only to save looking it up.
    pub known_field: [u32; 2],
}

impl Motion {
    pub const STARTED: u32 = 1;
    pub const PING_PONG: u32 = 2;
    pub const BACKWARD: u32 = 4;
    pub const UNSCALED: u32 = 8;
    pub const ROTATION: u32 = 16;

    #[inline]
    fn is(&self, flag: u32) -> bool {
        self.flags & flag != 0
    }

    /// Moves on by `dt`, and says whether that was the end.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn advance(&mut self, dt: f32) -> bool {
        self.time += dt;
        for _ in 0..MOST_REPEATS {
            if self.time < self.duration {
                return false;
            }
            if self.legs <= 1 || self.duration == 0.0 {
                return true;
            }
            self.legs -= u32::from(self.legs != ENDLESS);
            self.time -= self.duration;
            self.flags ^= if self.is(Self::PING_PONG) { Self::BACKWARD } else { 0 };
        }
        self.time = 0.0;
        false
    }

    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn value(&self, progress: Option<f32>) -> [f32; 4] {
        let (from, to) =
            if self.is(Self::BACKWARD) { (self.to, self.from) } else { (self.from, self.to) };
        match progress {
            None => to,
            Some(t) if self.is(Self::ROTATION) => blend_rotations(&from, &to, t),
            Some(t) => from_fn(|lane| lerp(from[lane], to[lane], t)),
        }
    }
}

impl World<'_> {
    fn motion(&mut self, tween: Tween) -> Option<&mut Motion> {
        let (slot, generation) = unpack_key(tween.0);
        let used = self.tweens.is_used(slot);
        self.tweens.get_mut(slot as usize).filter(|motion| used && motion.generation == generation)
    }

    /// Makes the tween in a slot that is in use done.
    fn retire_tween(&mut self, slot: u32) -> Tween {
        let Motion { generation, target, .. } = *self.tweens.at(slot);
        self.tweens_by_target.remove(slot);
        self.tweens.give_back(slot);
        self.symbols.release(target.field);
        Tween(pack_key(slot, generation))
    }

    /// [`step_one`] for the commonest tween, without looking its target up: one that is under way on a 2D
    /// transform, with a preset. `None` for any other, and in firmware, where flash matters more.
    #[inline(always)]
    fn step_pose(&mut self, slot: u32, dt: f32) -> Option<Option<bool>> {
        let motion = self.tweens.at(slot);
        let (target, preset) = (motion.target, Easing::from_key(motion.curve));
        let plain = motion.is(Motion::STARTED) && motion.delay <= 0.0 && preset != Easing::None;
        if cfg!(target_os = "none") || !plain || target.sort != Target::TRANSFORM {
            return None;
        }
        let (first, count) = match (target.owner, usize::from(target.lane)) {
            (0, 0) => (0, 2),
            (0, lane @ (1 | 2)) => (lane - 1, 1),
            (1, 0) => (2, 1),
            (2, 0) => (3, 2),
            (2, lane @ (1 | 2)) => (lane + 2, 1),
            _ => return None,
        };
        self.transform(NodeRef(target.node))?;
        let motion = self.tweens.at_mut(slot);
        let finished = motion.advance(dt);
        let value = motion.value((!finished).then(|| preset.at(motion.time / motion.duration)));
        let lanes: &mut [f32; 5] = bytemuck::cast_mut(self.transform(NodeRef(target.node))?);
        (lanes[first + count - 1], lanes[first]) = (value[count - 1], value[0]);
        Some(finished.then_some(true))
    }

    #[inline(never)]
    fn change_tween(&mut self, tween: Tween, change: &dyn Fn(&mut Motion)) -> Tween {
        self.motion(tween).map(change);
        tween
    }
}

/// Tells those who listen to, or wait for, a tween that is done.
fn announce<H>(
    host: &mut H,
    vm: &mut Runtime<H>,
    tween: Tween,
    finished: bool,
) -> Result<(), Fail> {
    let emitted = vm.emit(host, &COMPLETED, tween, (finished,));
    vm.end_signals(tween);
    vm.complete(tween);
    emitted
}

/// Where a tween is to go.
struct Goal {
    kind: TypeKind,
    lanes: [f32; 4],
}

impl Goal {
    fn of<T: Value + Pod>(value: T) -> Self {
        let own: &[f32] = bytemuck::cast_slice(core::slice::from_ref(&value));
        Self {
            kind: <T as Value>::TYPE.kind,
            lanes: from_fn(|lane| own.get(lane).copied().unwrap_or(0.0)),
        }
    }
}

#[inline(never)]
fn create<'m, H: WorldHost<'m>>(
    host: &mut H,
    vm: &mut Runtime<H>,
    (node, path): (NodeRef, &str),
    goal: Goal,
    (duration, ease): (f32, Easing),
) -> Result<Tween, Fail> {
    host.world().check_seconds(duration)?;
    host.world().live_slot(node)?;
    let target = &match Target::find(host, vm, (node, path), goal.kind)? {
        Ok(target) => target,
        Err(problem) => return Err(Fail::quoting("the tween path ", path, problem)),
    };
    let (world, key) = (host.world(), target.key());
    let rival =
        world.tweens_by_target.find(key).find(|&slot| world.tweens.at(slot).target == *target);
    let rival = rival.map(|slot| world.retire_tween(slot));
    let slot = world
        .tweens
        .take(&Reason::Full("tweens"))
        .inspect_err(|_| world.symbols.release(target.field))?;
    let generation = next_generation(world.tweens.at(slot).generation);
    *world.tweens.at_mut(slot) = Motion {
        target: *target,
        curve: (ease as u64).max(Easing::Linear as u64),
        to: goal.lanes,
        duration,
        legs: 1,
        flags: if goal.kind == TypeKind::Quat { Motion::ROTATION } else { 0 },
        generation,
        known_field: [NONE, 0],
        ..Motion::zeroed()
    };
    world.tweens_by_target.insert(key, slot);
    if let Some(rival) = rival {
        announce(host, vm, rival, false)?;
    }
    Ok(Tween(pack_key(slot, generation)))
}

/// Moves the tweens that run on game time, or those that do not.
#[inline(never)]
pub(super) fn step<'m, H: WorldHost<'m>>(
    host: &mut H,
    vm: &mut Runtime<H>,
    dt: f32,
    unscaled: bool,
) {
    for slot in 0..host.world().tweens.count() {
        let tweens = &host.world().tweens;
        if !tweens.is_used(slot) || tweens.at(slot).is(Motion::UNSCALED) != unscaled {
            continue;
        }
        let ending = host.world().step_pose(slot, dt).unwrap_or_else(|| {
            let mut motion = *host.world().tweens.at(slot);
            let ending = step_one(host, vm, &mut motion, dt);
            *host.world().tweens.at_mut(slot) = motion;
            ending
        });
        if let Some(finished) = ending {
            let tween = host.world().retire_tween(slot);
            // Between passes nothing is nested, so the handlers can begin.
            _ = announce(host, vm, tween, finished);
        }
    }
}

/// If the tween has ended, whether it reached its end.
fn step_one<'m, H: WorldHost<'m>>(
    host: &mut H,
    vm: &mut Runtime<H>,
    motion: &mut Motion,
    mut dt: f32,
) -> Option<bool> {
    if !host.world().is_alive(NodeRef(motion.target.node)) {
        return Some(false);
    }
    if motion.delay > 0.0 {
        motion.delay -= dt;
        if motion.delay > 0.0 {
            return None;
        }
        dt = -core::mem::take(&mut motion.delay);
    }
    let finished = motion.advance(dt);
    let progress = (!finished).then(|| {
        let t = motion.time / motion.duration;
        let shape = Shape::of(Assets::of(&vm.bundle()), Curve(motion.curve));
        shape.as_ref().map_or(t, |shape| {
            let (start, end) = shape.span();
            shape.clamped_at(lerp(start, end, t))
        })
    });
    let (target, [member, bundle]) = (motion.target, motion.known_field);
    let mut known = Field { member, bundle };
    let present = target.update(host, vm, &mut known, |lanes| {
        if !motion.is(Motion::STARTED) {
            (motion.from, motion.flags) = (*lanes, motion.flags | Motion::STARTED);
        }
        *lanes = motion.value(progress);
    });
    motion.known_field = [known.member, known.bundle];
    (finished || !present).then_some(present)
}

pub fn bind<'m, H: WorldHost<'m>>(registry: &mut Registry<'_, H>) {
    let mut module = registry.module("aego/tween");
    module.doc(
        "Moves a value to another over time. A path is transform.position, transform.rotation, \
         transform.scale, Component.Field or script/Name.field, with a lane such as .x or .a after it for \
         ToFloat. A new tween ends any other on the same path of the same node.",
    );
    macro_rules! starters {
        ($($doc:literal $name:ident($ty:ty);)*) => {
            declare!(module, [$(
                Binding::vm_func(
                    stringify!($name),
                    |host: &mut H, vm: &mut Runtime<H>, node: NodeRef, path: &str, to: $ty, duration: f32, ease: Easing| {
                        create(host, vm, (node, path), Goal::of(to), (duration, ease))
                    },
                )
                .params(&["node", "path", "to", "duration", "ease"])
                .doc($doc)
            ),*])
        };
    }
    starters! {
        "Moves a float, an int or one lane of a vector." ToFloat(f32);
        "Moves a Vec2." ToVec2(Vec2);
        "Moves a Vec3." ToVec3(Vec3);
        "Moves a Color or a Rect." ToColor(Color);
        "Turns a Quat by the short arc." ToQuat(Quat);
    }
    declare!(
        module,
        [Binding::vm_func(
            "Position",
            |host: &mut H,
             vm: &mut Runtime<H>,
             node: NodeRef,
             to: Vec2,
             duration: f32,
             ease: Easing| {
                create(host, vm, (node, "transform.position"), Goal::of(to), (duration, ease))
            },
        )
        .params(&["node", "to", "duration", "ease"])
        .doc("Moves a 2D node."),]
    );

    let mut handle = registry.handle::<Tween>();
    handle.doc(
        "A value on its way to another. It starts from the value that it finds at its first step.",
    );
    declare!(handle, [
Binding::awaitable(|host: &mut H, tween: Tween| host.world().motion(tween).is_none())
        .doc("Whether it has ended."),
Binding::func("Running", |host: &mut H, tween: Tween| host.world().motion(tween).is_some())
        .doc("Whether it has yet to end."),
Binding::vm_func("Stop", |host: &mut H, vm: &mut Runtime<H>, tween: Tween| {
            if host.world().motion(tween).is_none() {
                return Ok(());
            }
            host.world().retire_tween(unpack_key(tween.0).0);
            announce(host, vm, tween, false)
        })
        .doc("Ends it where it is."),
Binding::func("Delay", |host: &mut H, tween: Tween, seconds: f32| {
            host.world().change_tween(tween, &|motion| {
                if seconds >= 0.0 && !motion.is(Motion::STARTED) {
                    motion.delay = seconds;
                }
            })
        })
        .params(&["seconds"])
        .doc("Makes it wait first, unless it has started."),
Binding::func("Loop", |host: &mut H, tween: Tween, count: i64| {
            host.world().change_tween(tween, &|motion| {
                (motion.legs, motion.flags) = (repeats(count), motion.flags & !Motion::PING_PONG);
            })
        })
        .params(&["count"])
        .doc("Plays it count times from the start; without end, if count is negative."),
Binding::func("PingPong", |host: &mut H, tween: Tween, legs: i64| {
            host.world().change_tween(tween, &|motion| {
                (motion.legs, motion.flags) = (repeats(legs), motion.flags | Motion::PING_PONG);
            })
        })
        .params(&["legs"])
        .doc("Plays it there and back; 2 legs are one round trip, and a negative number has no end."),
Binding::func("Unscaled", |host: &mut H, tween: Tween| {
            host.world().change_tween(tween, &|motion| motion.flags |= Motion::UNSCALED)
        })
        .doc("Runs it on real time, also in a pause."),
Binding::vm_func("Curve", |host: &mut H, vm: &mut Runtime<H>, tween: Tween, curve: Curve| {
            super::curve::shape(vm, curve).map(|_| host.world().change_tween(tween, &|motion| motion.curve = curve.0))
        })
        .params(&["curve"])
        .doc("Follows a curve, stretched over the duration, in place of the easing."),
Binding::signal(&COMPLETED, |host: &mut H, tween: Tween| host.world().motion(tween).is_some())
        .params(&["finished"])
        .doc("It has ended: by reaching its end if finished, else by Stop, another tween or its node's end."),
]);
}
