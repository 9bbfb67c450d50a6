//! A bound on a reload's work. Searches by name, and the overlapping fields of a forged bundle, could
//! otherwise take time far beyond the size of the bundles and the heap.

use core::cell::Cell;

use crate::{Code, Reason, Refusal};

/// About half a second on a desktop.
const STEPS: u32 = 100_000_000;
/// How many bytes may be compared or copied for the price of a step.
const BYTES_PER_STEP: usize = 16;

/// The steps that are left. Once there are none, searches find nothing, and the survey fails.
pub(super) struct Effort(Cell<u32>);

impl Effort {
    /// With a step more for each byte of live data.
    pub fn new(live: u32) -> Self {
        Self(Cell::new(STEPS.saturating_add(live)))
    }

    /// Pays for going over that many bytes, that many times.
    pub fn spend(&self, bytes: usize, times: u32) -> Result<(), Refusal> {
        let steps = (1 + (bytes / BYTES_PER_STEP) as u32).saturating_mul(times);
        self.0.set(self.0.get().saturating_sub(steps));
        self.check()
    }

    pub fn allows(&self, bytes: usize) -> bool {
        self.spend(bytes, 1).is_ok()
    }

    pub fn check(&self) -> Result<(), Refusal> {
        const SPENT: Refusal = &Reason::Coded(
            Code::Budget,
            "too much changed for one reload to match: restart instead",
        );
        if self.0.get() == 0 { Err(SPENT) } else { Ok(()) }
    }
}
