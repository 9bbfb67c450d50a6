//! The world's clock, and `aego/time`.

use bytemuck::{Pod, Zeroable};

use super::{Mode, WorldHost};
use crate::Code;
use crate::bind::Binding;
use crate::declare;
use crate::num::float_text;
use crate::{Fail, Registry};
use crate::{Reason, Refusal};

/// Game time and real time, in seconds.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Clock {
    pub fixed_step: f64,
    /// A longer frame counts as this long.
    pub longest_frame: f64,
    /// Game time that no fixed step has covered yet.
    pub leftover: f64,
    pub elapsed: f64,
    pub real_elapsed: f64,
    /// 1 in the first frame.
    pub frame: u64,
    /// The number of the latest fixed step.
    pub tick: u64,
    /// The most fixed steps in one frame.
    pub most_steps: u32,
    /// 1 while paused. This and `scale` act from the next frame.
    pub paused: u32,
    pub scale: f32,
    /// The `dt` of the latest script pass.
    pub delta: f32,
    pub real_delta: f32,
    /// 1 during a fixed step.
    pub in_fixed_step: u32,
}

/// What one frame will do.
pub(super) struct Plan {
    pub steps: u32,
    /// `None` while paused.
    pub delta: Option<f32>,
}

impl Clock {
    #[cfg_attr(target_os = "none", inline(never))]
    pub(super) fn advance(&mut self, seconds: f64) -> Plan {
        let real =
            if seconds > 0.0 { crate::num::clamp(seconds, 0.0, self.longest_frame) } else { 0.0 };
        self.frame = self.frame.wrapping_add(1);
        self.real_elapsed += real;
        self.real_delta = real as f32;
        if self.paused != 0 {
            return Plan { steps: 0, delta: None };
        }
        let game = real * f64::from(self.scale);
        self.elapsed += game;
        self.leftover += game;
        // The slack keeps a frame of exactly one step from rounding down to none.
        let due = ((self.leftover + 1e-9) / self.fixed_step) as u32;
        // Steps past the limit are dropped, so that a slow machine does not fall ever further behind.
        let rest = self.leftover - f64::from(due) * self.fixed_step;
        self.leftover = if rest > 0.0 { rest } else { 0.0 };
        Plan { steps: due.min(self.most_steps), delta: Some(game as f32) }
    }

    /// NaN sets 0.
    ///
    /// # Errors
    /// Outside 0 to 8.
    pub fn set_scale(&mut self, scale: f32) -> Result<(), Fail> {
        let scale = if scale.is_nan() { 0.0 } else { scale };
        if !(0.0..=8.0).contains(&scale) {
            return Err(Fail::joined(
                Code::HostFailure,
                &["time scale ", &float_text(scale), " is outside 0..8"],
            ));
        }
        self.scale = scale;
        Ok(())
    }
}

impl super::World<'_> {
    fn running_clock(&mut self) -> Result<&mut Clock, Refusal> {
        if self.mode() == Mode::NoScene {
            return Err(&Reason::Failed("this script has no world clock"));
        }
        Ok(self.clock())
    }
}

pub fn bind<'m, H: WorldHost<'m>>(registry: &mut Registry<'_, H>) {
    let mut module = registry.module("aego/time");
    module.doc("The game's clock, in seconds. Tests have none: it reads 0 there.");
    macro_rules! readers {
        ($($doc:literal $name:ident = |$clock:ident| $value:expr;)*) => {
            declare!(module, [$(
                Binding::func(stringify!($name), |host: &mut H| {
                    let $clock = host.world().clock();
                    $value
                }).doc($doc)
            ),*])
        };
    }
    readers! {
        "The dt of the pass in progress." Delta = |clock| clock.delta;
        "This frame's real length, whatever the scale." Unscaled = |clock| clock.real_delta;
        "The length of a fixed step." Fixed = |clock| clock.fixed_step;
        "Game time so far, this frame included." Elapsed = |clock| clock.elapsed;
        "Real time so far, this frame included." UnscaledElapsed = |clock| clock.real_elapsed;
        "The frame's number, from 1. Paused frames count." Frame = |clock| clock.frame;
        "The latest fixed step's number, from 1." Tick = |clock| clock.tick;
        "How fast game time runs." Scale = |clock| clock.scale;
        "Whether the game is paused." IsPaused = |clock| clock.paused != 0;
    }
    declare!(module, [
Binding::func("SetScale", |host: &mut H, scale: f32| host.world().running_clock()?.set_scale(scale))
        .params(&["scale"])
        .doc("Sets how fast game time runs, from 0 to 8, from the next frame on."),
Binding::func("SetPaused", |host: &mut H, paused: bool| {
            host.world().running_clock().map(|clock| clock.paused = paused.into())
        })
        .params(&["paused"])
        .doc("Pauses or resumes from the next frame on. Only unscaled tweens and timers run in a pause."),
]);
}
