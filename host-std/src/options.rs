use std::path::PathBuf;

use aego_vm::native::Native;
use aego_vm::world::WorldCapacities;
use aego_vm::{Capacities, Dispatcher, Settings};

use crate::{Error, Result};

const ADVANCED: &str = "Checking the VM";

/// How to run a bundle: the flags of `aego run`.
#[derive(Clone, Debug, PartialEq, Eq, clap::Parser)]
#[command(about = None, long_about = None)]
pub struct RunOptions {
    /// Run this many frames of 1/60 s [default: 120 for a lone file, real time for a project]
    #[arg(long, value_name = "N")]
    pub frames: Option<u64>,
    /// The work that one call into a script may do, in loop passes and calls
    #[arg(long, value_name = "N", default_value_t = Settings::default().budget)]
    pub budget: u64,
    /// The seed of aego/rand
    #[arg(long, value_name = "N", default_value_t = 1, allow_negative_numbers = true, value_parser = seed)]
    pub seed: u64,
    /// How many nodes each script of a lone file gets
    #[arg(long, value_name = "N", default_value_t = 1)]
    pub copies: u32,
    /// Start with this scene, not the project's main one
    #[arg(long, value_name = "FILE")]
    pub scene: Option<String>,
    /// Replay this recording of input
    #[arg(long, value_name = "FILE")]
    pub input: Option<PathBuf>,
    /// Keep saved games in this folder [default: .aego/saves in a project, NAME.saves beside a bundle]
    #[arg(long, value_name = "DIR")]
    pub saves: Option<PathBuf>,
    /// Show a project's log.Debug lines
    #[arg(long)]
    pub debug: bool,
    /// At the end, print what the run used, as the capacities to give it
    #[arg(long)]
    pub stats: bool,
    /// At the end, print time, calls and allocation by script, function and line
    #[arg(long)]
    pub profile: bool,
    /// Write the profile's stacks to this file, which speedscope opens
    #[arg(long, value_name = "FILE")]
    pub trace: Option<PathBuf>,
    /// Every run is headless.
    #[arg(long, hide = true)]
    pub headless: bool,

    #[command(flatten)]
    pub capacities: CapacityFlags,
    #[command(flatten)]
    pub world: WorldFlags,
    /// Bytes of one saved game
    #[arg(long, value_name = "N", help_heading = "Capacities", default_value_t = 16 << 20, value_parser = amount)]
    pub save_bytes: u32,
    /// Global values, and values that OnSave puts
    #[arg(long, value_name = "N", help_heading = "Capacities", default_value_t = 200_000, value_parser = amount)]
    pub save_values: u32,

    /// Interpret with the portable loop, not with tail calls
    #[arg(long, help_heading = ADVANCED, hide_short_help = true)]
    pub loop_dispatcher: bool,
    /// Collect garbage at every allocation
    #[arg(long, help_heading = ADVANCED, hide_short_help = true)]
    pub collect_always: bool,

    /// Scripts that were built ahead of time, to run if they are the bundle's.
    #[arg(skip)]
    pub native: Option<&'static Native>,
}

/// A flag for each listed field of a struct of capacities, named as the fault AES6011 names it.
macro_rules! capacity_flags {
    ($flags:ident for $ty:ident { $($name:ident $help:literal)* }) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, clap::Args)]
        pub struct $flags {
            $(
                #[doc = $help]
                #[arg(long, value_name = "N", help_heading = "Capacities")]
                #[arg(help = $help, default_value_t = $ty::DESKTOP.$name, value_parser = amount)]
                pub $name: u32,
            )*
        }

        impl $flags {
            #[allow(clippy::needless_update, reason = "not every capacity needs a flag")]
            pub(crate) fn get(self) -> $ty {
                $ty { $($name: self.$name,)* ..$ty::DESKTOP }
            }

            pub(crate) fn list(values: $ty) -> impl Iterator<Item = (&'static str, u32)> {
                [$((stringify!($name), values.$name)),*].into_iter()
            }
        }
    };
}

capacity_flags!(CapacityFlags for Capacities {
    instances "Script instances"
    coroutines "Coroutines"
    connections "Signal connections"
    heap "Bytes for strings, slices, fields and sleeping coroutines; 64K and 8M work too"
    objects "Things on the heap"
    stack "Bytes for the registers of the calls in progress"
    depth "Calls in progress"
    imports "Bindings that reloaded code uses"
});

capacity_flags!(WorldFlags for WorldCapacities {
    nodes "Nodes"
    nodes_3d "Nodes that are 3D"
    names "Different names of nodes, tags and input actions"
    name_bytes "Bytes of those names"
    tags "Tags on nodes"
    sprites "SpriteRenderer components"
    healths "Health components"
    tweens "Tweens"
    timers "Timers"
    actions "Input actions, times players"
});

/// A number with an optional K, M or G, for powers of 1024.
fn amount(text: &str) -> Result<u32, &'static str> {
    let units = [(['K', 'k'], 10), (['M', 'm'], 20), (['G', 'g'], 30)];
    let unit = units.iter().find_map(|&(unit, shift)| Some((text.strip_suffix(unit)?, shift)));
    let (digits, shift) = unit.unwrap_or((text, 0));
    let amount = digits.parse::<u32>().ok().and_then(|n| n.checked_mul(1 << shift));
    amount.filter(|&n| n < 1 << 31).ok_or("expected a whole number below 2G, such as 5000 or 8M")
}

/// Any 64 bits, signed as scripts write them or not.
fn seed(text: &str) -> Result<u64, std::num::ParseIntError> {
    text.parse().or_else(|_| text.parse().map(i64::cast_unsigned))
}

impl Default for RunOptions {
    fn default() -> Self {
        <Self as clap::Parser>::parse_from([""])
    }
}

impl RunOptions {
    /// Reads flags, such as `["--frames", "3"]`.
    pub fn from_flags(flags: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self> {
        let flags = flags.into_iter().map(|flag| flag.as_ref().to_owned());
        crate::cli::parse(["aego".to_owned()].into_iter().chain(flags))
            .map_err(|usage| Error::Usage(usage.to_string()))
    }

    pub fn capacities(&self) -> Capacities {
        self.capacities.get()
    }

    pub fn world_capacities(&self) -> WorldCapacities {
        self.world.get()
    }

    pub fn settings(&self) -> Settings {
        let default = Settings::default();
        // Collecting early keeps the heap's high-water mark within twice the live data.
        let min_garbage = if self.stats { 1 } else { default.min_garbage };
        Settings {
            budget: self.budget,
            min_garbage: if self.collect_always { 0 } else { min_garbage },
            dispatcher: if self.loop_dispatcher { Dispatcher::Loop } else { default.dispatcher },
            ..default
        }
    }
}
