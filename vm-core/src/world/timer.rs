//! `aego/timer`.

use bytemuck::{Pod, Zeroable};

use super::{Mode, World, WorldHost};
use crate::Code;
use crate::Reason;
use crate::bind::Binding;
use crate::bind::HostSignal;
use crate::declare;
use crate::memory::{next_generation, pack_key, unpack_key};
use crate::num::float_text;
use crate::{Fail, NodeRef, Registry, Runtime};

crate::handle!(
    /// A countdown.
    pub Timer = "aego/timer.Timer"
);

/// With the number of times that it has fired.
pub const FIRED: HostSignal<Timer, (u32,)> = HostSignal::new("Fired");

/// A number of repeats.
pub(super) const ENDLESS: u32 = u32::MAX;

/// How often one timer or tween repeats in one frame, at most. Time beyond that is dropped, as a
/// period too short for an `f32` to subtract would never use it up.
pub(super) const MOST_REPEATS: u32 = 1000;

/// What a script's count means: 0 is once, and a negative one has no end.
pub(super) fn repeats(count: i64) -> u32 {
    u32::try_from(count).map_or(ENDLESS, |count| count.max(1))
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Countdown {
    /// The node of the script that made it, or 0.
    pub owner: u64,
    pub seconds: f32,
    pub left: f32,
    /// How many fires a restart gives it, and how many are to come: 0 once it is done.
    pub fires: u32,
    pub fires_left: u32,
    pub count: u32,
    pub flags: u32,
    pub generation: u32,
    pub unused: u32,
}

impl Countdown {
    /// It outlives its last fire.
    pub const KEPT: u32 = 1;
    pub const PAUSED: u32 = 2;
    pub const UNSCALED: u32 = 4;

    fn is_done(&self) -> bool {
        self.fires_left == 0
    }

    fn restart(&mut self) {
        (self.left, self.fires_left) = (self.seconds, self.fires);
        self.flags &= !Self::PAUSED;
    }
}

impl World<'_> {
    #[inline(never)]
    fn countdown(&mut self, timer: Timer) -> Option<&mut Countdown> {
        let (slot, generation) = unpack_key(timer.0);
        let used = self.timers.is_used(slot);
        self.timers.get_mut(slot as usize).filter(|found| used && found.generation == generation)
    }

    /// What both tweens and timers ask before they begin.
    pub(super) fn check_seconds(&self, seconds: f32) -> Result<(), Fail> {
        if self.mode() == Mode::NoScene {
            Err(Fail::new("tweens and timers run only during Play"))
        } else if seconds >= 0.0 {
            Ok(())
        } else {
            Err(Fail::joined(
                Code::HostFailure,
                &["the duration ", &float_text(seconds), " is not 0 or more seconds"],
            ))
        }
    }
}

#[inline(never)]
fn create<H>(
    world: &mut World<'_>,
    vm: &Runtime<H>,
    seconds: f32,
    (flags, fires_left): (u32, u32),
) -> Result<Timer, Fail> {
    world.check_seconds(seconds)?;
    let owner =
        vm.caller().and_then(|caller| vm.whereabouts(caller).or(Some((GONE, crate::ScriptId(0)))));
    let owner = owner.map_or(0, |(node, _)| node.0);
    let slot = world.timers.take(&Reason::Full("timers"))?;
    let generation = next_generation(world.timers.at(slot).generation);
    *world.timers.at_mut(slot) = Countdown {
        owner,
        seconds,
        left: seconds,
        fires: 1,
        fires_left,
        count: 0,
        flags,
        generation,
        unused: 0,
    };
    Ok(Timer(pack_key(slot, generation)))
}

/// The owner of a timer that a script made after its node was destroyed.
const GONE: NodeRef = NodeRef(u64::MAX);

fn cancel<H>(world: &mut World<'_>, vm: &mut Runtime<H>, timer: Timer) {
    if world.countdown(timer).is_some() {
        world.timers.give_back(unpack_key(timer.0).0);
        vm.end_signals(timer);
        vm.complete(timer);
    }
}

/// Counts down the timers that run on game time, or those that do not.
#[inline(never)]
pub(super) fn step<'m, H: WorldHost<'m>>(
    host: &mut H,
    vm: &mut Runtime<H>,
    dt: f32,
    unscaled: bool,
) {
    for slot in 0..host.world().timers.count() {
        let world = host.world();
        let Countdown { owner, flags, generation, .. } = *world.timers.at(slot);
        if !world.timers.is_used(slot) || (flags & Countdown::UNSCALED != 0) != unscaled {
            continue;
        }
        let timer = Timer(pack_key(slot, generation));
        if owner != 0 && !world.is_alive(NodeRef(owner)) {
            cancel(world, vm, timer);
        } else if flags & Countdown::PAUSED == 0 && !world.timers.at(slot).is_done() {
            world.timers.at_mut(slot).left -= dt;
            fire(host, vm, timer);
        }
    }
}

/// Fires as often as is due. Each handler may change the timer.
fn fire<'m, H: WorldHost<'m>>(host: &mut H, vm: &mut Runtime<H>, timer: Timer) {
    for round in 1..MOST_REPEATS + 1 {
        let world = host.world();
        let due = |found: &&mut Countdown| {
            found.left <= 0.0 && !found.is_done() && found.flags & Countdown::PAUSED == 0
        };
        let Some(found) = world.countdown(timer).filter(due) else { return };
        found.count = found.count.saturating_add(1);
        found.fires_left = match found.fires_left {
            _ if found.seconds == 0.0 => 0,
            ENDLESS => ENDLESS,
            fires => fires - 1,
        };
        found.left = found.seconds + if round == MOST_REPEATS { 0.0 } else { found.left };
        let (count, last) = (found.count, found.is_done());
        let freed = last && found.flags & Countdown::KEPT == 0;
        if freed {
            world.timers.give_back(unpack_key(timer.0).0);
        }
        // Between passes nothing is nested, so the handlers can begin.
        _ = vm.emit(host, &FIRED, timer, (count,));
        if freed {
            vm.end_signals(timer);
        }
        vm.complete(timer);
        if last {
            return;
        }
    }
}

pub fn bind<'m, H: WorldHost<'m>>(registry: &mut Registry<'_, H>) {
    let mut module = registry.module("aego/timer");
    module.doc(
        "Countdowns. A timer is cancelled when the node of the script that made it is destroyed.",
    );
    macro_rules! starters {
        ($($doc:literal $name:ident = $state:expr;)*) => {
            declare!(module, [$(
                Binding::vm_func(stringify!($name), |host: &mut H, vm: &mut Runtime<H>, seconds: f32| {
                    create(host.world(), vm, seconds, $state)
                })
                .params(&["seconds"])
                .doc($doc)
            ),*])
        };
    }
    starters! {
        "Starts a timer that is freed after it last fires." Start = (0, 1);
        "Starts a timer that is kept, so that it can be restarted." New = (Countdown::KEPT, 1);
        "Makes a kept timer that starts out done, for Use." Cooldown = (Countdown::KEPT, 0);
    }

    let mut handle = registry.handle::<Timer>();
    handle
        .doc("A countdown. A coroutine that yields it wakes each time it fires, and when it is cancelled.")
;
    declare!(
        handle,
        [
            Binding::awaitable(|host: &mut H, timer: Timer| host
                .world()
                .countdown(timer)
                .is_none_or(|found| found.is_done()))
            .doc("Whether it will fire no more. A nil or freed timer is done."),
            Binding::vm_func("Cancel", |host: &mut H, vm: &mut Runtime<H>, timer: Timer| cancel(
                host.world(),
                vm,
                timer
            ))
            .doc("Frees it without firing."),
            Binding::func("Repeat", |host: &mut H, timer: Timer, count: i64| {
                if let Some(found) = host.world().countdown(timer) {
                    found.fires = repeats(count);
                    found.fires_left = if found.is_done() { 0 } else { found.fires };
                }
                timer
            })
            .params(&["count"])
            .doc("Makes it fire count times in all; without end, if count is negative."),
            Binding::func("Unscaled", |host: &mut H, timer: Timer| {
                if let Some(found) = host.world().countdown(timer) {
                    found.flags |= Countdown::UNSCALED;
                }
                timer
            })
            .doc("Runs it on real time, also in a pause."),
            Binding::signal(&FIRED, |host: &mut H, timer: Timer| host
                .world()
                .countdown(timer)
                .is_some())
            .params(&["count"])
            .doc("It has fired, for the count-th time."),
        ]
    );
    // A nil or freed timer gives the zero value.
    macro_rules! methods {
        ($($doc:literal $name:ident = |$found:ident| $body:expr;)*) => {
            declare!(handle, [$(
                Binding::func(stringify!($name), |host: &mut H, timer: Timer| {
                    host.world().countdown(timer).map_or_else(Default::default, |$found| $body)
                })
                .doc($doc)
            ),*])
        };
    }
    methods! {
        "Seconds until it fires, or 0 when done." Remaining = |found| if found.is_done() { 0.0 } else { found.left };
        "How many times it has fired." Count = |found| found.count;
        "Holds the countdown." Pause = |found| found.flags |= Countdown::PAUSED;
        "Lets it go on." Resume = |found| found.flags &= !Countdown::PAUSED;
        "Whether it is kept and done." Ready = |found| found.is_done();
        "Gives it its full time and repeats again. False if it is freed." Restart = |found| (found.restart(), true).1;
        "Restarts it if it is Ready, and says whether it was." Use = |found| found.is_done().then(|| found.restart()).is_some();
    }
}
