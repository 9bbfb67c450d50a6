//! `aego/rand`. It needs no [`World`](super::World).

use bytemuck::{Pod, Zeroable};

use crate::Registry;
use crate::bind::Binding;
use crate::declare;

/// SplitMix64. One generator serves all scripts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Random {
    pub seed: u64,
    pub state: u64,
}

impl Random {
    pub const fn new(seed: u64) -> Self {
        Self { seed, state: seed }
    }

    pub fn draw(&mut self) -> u64 {
        self.state = self.state.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.state ^ self.state >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    /// At least 0, and below 1.
    pub fn float(&mut self) -> f32 {
        (self.draw() >> 40) as u32 as f32 / (1 << 24) as f32
    }

    /// At least `min`, and below `max`. An empty range gives `min` and draws nothing.
    pub fn int(&mut self, min: i64, max: i64) -> i64 {
        if max <= min { min } else { min.wrapping_add_unsigned(self.draw() % max.abs_diff(min)) }
    }
}

/// A host that keeps its own generator, as it has no world.
pub trait RandomHost {
    fn random(&mut self) -> &mut Random;
}

/// `$random` is the generator of the host `$host`. A macro, as no trait can lend a part of the world of
/// a generic host.
macro_rules! functions {
    ($registry:expr, |$host:ident: $H:ty| $random:expr) => {
        let mut module = $registry.module("aego/rand");
        module.doc("Random numbers. The same seed gives the same numbers on every target.");
        declare!(
            module,
            [
                Binding::func("Float", |$host: &mut $H| $random.float())
                    .doc("A number that is at least 0 and below 1."),
                Binding::func("Bool", |$host: &mut $H| $random.draw() & 1 == 1)
                    .doc("True half of the time."),
                Binding::func("Int", |$host: &mut $H, min: i64, max: i64| $random.int(min, max))
                    .params(&["min", "max"])
                    .doc("An int that is at least min and below max, or min if there is none."),
                Binding::func("Range", |$host: &mut $H, min: f32, max: f32| {
                    min + (max - min) * $random.float()
                })
                .params(&["min", "max"])
                .doc("A number between min and max."),
                Binding::func("Seed", |$host: &mut $H| $random.seed)
                    .doc("The seed that the game began with."),
            ]
        );
    };
}

pub fn bind<H: RandomHost>(registry: &mut Registry<'_, H>) {
    functions!(registry, |host: H| host.random());
}

/// Draws from the world's generator.
pub fn bind_to_world<'m, H: super::WorldHost<'m>>(registry: &mut Registry<'_, H>) {
    functions!(registry, |host: H| host.world().random());
}
