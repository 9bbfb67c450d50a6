//! A bound on the work of a reload or a state hash. Searches by name, shared strings, and the overlapping
//! fields of a forged bundle could otherwise take time far beyond the size of the bundles and the heap.

use core::cell::Cell;

use crate::{Code, Reason, Refusal};

/// About half a second on a desktop.
const STEPS: u32 = 100_000_000;
/// How many bytes may be compared, copied or hashed for the price of a step.
const BYTES_PER_STEP: usize = 16;

/// The steps that are left. Once there are none, searches find nothing, and the job fails.
pub(crate) struct Effort {
    left: Cell<u32>,
    spent: Refusal,
}

impl Effort {
    pub fn reloading(in_use: u32) -> Self {
        const WHY: &str = "too much changed for one reload to match: restart instead";
        Self::new(in_use, &Reason::Coded(Code::Budget, WHY))
    }

    pub fn hashing(in_use: u32) -> Self {
        const WHY: &str = "the state is too large to hash: a string counts each time it is held";
        Self::new(in_use, &Reason::Coded(Code::Budget, WHY))
    }

    /// With a step more for each byte of the heap that is in use.
    fn new(in_use: u32, spent: Refusal) -> Self {
        Self { left: Cell::new(STEPS.saturating_add(in_use)), spent }
    }

    /// Pays for going over that many bytes, that many times.
    pub fn spend(&self, bytes: usize, times: u32) -> Result<(), Refusal> {
        let steps = (1 + (bytes / BYTES_PER_STEP) as u32).saturating_mul(times);
        self.left.set(self.left.get().saturating_sub(steps));
        self.check()
    }

    pub fn allows(&self, bytes: usize) -> bool {
        self.spend(bytes, 1).is_ok()
    }

    pub fn check(&self) -> Result<(), Refusal> {
        if self.left.get() == 0 { Err(self.spent) } else { Ok(()) }
    }
}
