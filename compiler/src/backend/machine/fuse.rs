//! Picks, for every instruction, the fused sequence from it that leaves the fewest dispatches.

use std::cmp::Reverse;
use std::sync::LazyLock;

use aego_vm::isa::{FUSED, Op};
use hashbrown::HashMap;

use super::Machine;

/// The indices of the sequences, by their first two instructions.
static BY_START: LazyLock<HashMap<[Op; 2], Vec<usize>>> = LazyLock::new(|| {
    let mut by_start = HashMap::<_, Vec<_>>::new();
    for (index, fused) in FUSED.iter().enumerate() {
        by_start.entry([fused.steps[0].op, fused.steps[1].op]).or_default().push(index);
    }
    by_start
});

pub fn fuse(code: &mut [Machine]) {
    // From each instruction to the end: the dispatches, and the values passed in machine registers.
    let mut scores = vec![(0, Reverse(0)); code.len() + 1];
    for at in (0..code.len()).rev() {
        let score = |length: usize, links: usize| {
            let (dispatches, Reverse(later)) = scores[at + length];
            (dispatches + 1, Reverse(later + links))
        };
        let mut best = score(1, 0);
        let start = code.get(at + 1).map(|next| [code[at].instr.op, next.instr.op]);
        for &index in start.and_then(|start| BY_START.get(&start)).into_iter().flatten() {
            let steps = FUSED[index].steps;
            if FUSED[index].matches(code[at..].iter().map(|machine| machine.instr)) {
                let found = score(steps.len(), steps.iter().filter(|s| s.link.is_some()).count());
                if found <= best {
                    (best, code[at].instr.opcode) = (found, (Op::ALL.len() + index) as u16);
                }
            }
        }
        scores[at] = best;
    }
}
