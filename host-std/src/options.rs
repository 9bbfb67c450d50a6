use std::path::PathBuf;

use aego_vm::native::Native;
use aego_vm::{Capacities, Dispatcher, Settings};

use crate::{Error, Result};

const DEFAULT: Capacities = Capacities::DESKTOP;
const CAPACITIES: &str = "Capacities";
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
    /// Every run is headless.
    #[arg(long, hide = true)]
    pub headless: bool,

    /// Nodes at once
    #[arg(long, value_name = "N", help_heading = CAPACITIES, default_value_t = DEFAULT.instances, value_parser = amount)]
    pub nodes: u32,
    /// Script instances at once
    #[arg(long, value_name = "N", help_heading = CAPACITIES, default_value_t = DEFAULT.instances, value_parser = amount)]
    pub instances: u32,
    /// Coroutines at once
    #[arg(long, value_name = "N", help_heading = CAPACITIES, default_value_t = DEFAULT.coroutines, value_parser = amount)]
    pub coroutines: u32,
    /// Signal connections at once
    #[arg(long, value_name = "N", help_heading = CAPACITIES, default_value_t = DEFAULT.connections, value_parser = amount)]
    pub connections: u32,
    /// For strings, slices, fields and sleeping coroutines; 64K and 8M work too
    #[arg(long, value_name = "BYTES", help_heading = CAPACITIES, default_value_t = DEFAULT.heap, value_parser = amount)]
    pub heap: u32,
    /// Things on the heap at once
    #[arg(long, value_name = "N", help_heading = CAPACITIES, default_value_t = DEFAULT.objects, value_parser = amount)]
    pub objects: u32,
    /// For the registers of the calls in progress
    #[arg(long, value_name = "BYTES", help_heading = CAPACITIES, default_value_t = DEFAULT.stack, value_parser = amount)]
    pub stack: u32,
    /// Calls in progress
    #[arg(long, value_name = "N", help_heading = CAPACITIES, default_value_t = DEFAULT.depth, value_parser = amount)]
    pub depth: u32,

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
        let &Self { instances, coroutines, connections, heap, objects, stack, depth, .. } = self;
        Capacities { instances, coroutines, connections, heap, objects, stack, depth, ..DEFAULT }
    }

    pub fn settings(&self) -> Settings {
        let default = Settings::default();
        Settings {
            budget: self.budget,
            min_garbage: if self.collect_always { 0 } else { default.min_garbage },
            dispatcher: if self.loop_dispatcher { Dispatcher::Loop } else { default.dispatcher },
            ..default
        }
    }
}
