//! Picks, for every instruction, the fused sequence from it that leaves the least time to the end.

use std::sync::LazyLock;

use aego_vm::isa::{Carrier, Fused, Kind, Op, Step};
use hashbrown::HashMap;

use super::Machine;

/// Rough cycles that a dispatch takes.
const DISPATCH: i32 = 4;

/// Rough cycles saved when a step's operand does not come from memory.
fn saving(step: &Step) -> i32 {
    match step.link.map(|link| step.op.carrier(link.into())) {
        None => 0,
        Some(Some(Carrier::Vector)) => 6,
        Some(_) => 3,
    }
}

struct Choice {
    variant: u8,
    fused: &'static Fused,
    cycles: i32,
}

/// A sequence's first instruction, and its second if it has one.
type Start = (Op, Option<Op>);

static BY_START: LazyLock<HashMap<Start, Vec<Choice>>> = LazyLock::new(|| {
    let mut by_start = HashMap::<_, Vec<_>>::new();
    for (variant, fused) in Op::ALL.iter().copied().flat_map(Fused::beginning_with) {
        let start = (fused.steps[0].op, fused.steps.get(1).map(|second| second.op));
        let cycles = DISPATCH - fused.steps.iter().map(saving).sum::<i32>();
        by_start.entry(start).or_default().push(Choice { variant, fused, cycles });
    }
    by_start
});

/// For each instruction, whether a jump lands on it.
fn landings(code: &[Machine]) -> Vec<bool> {
    let mut starts = vec![0];
    code.iter()
        .for_each(|machine| starts.push(starts[starts.len() - 1] + machine.instr.op.size() as i64));
    let mut landings = vec![false; starts.len()];
    for (Machine { instr, .. }, end) in code.iter().zip(&starts[1..]) {
        let distance = instr.operand(Kind::Ahead).or(instr.operand(Kind::Back).map(|back| -back));
        if let Some(distance) = distance {
            landings[starts.partition_point(|&start| start < end + distance)] = true;
        }
    }
    landings
}

/// The jumps must be resolved.
pub fn fuse(code: &mut [Machine]) {
    let landings = landings(code);
    let mut cycles_left = vec![0; code.len() + 1];
    for at in (0..code.len()).rev() {
        let before = at.checked_sub(1).filter(|_| !landings[at]).map(|before| code[before].instr);
        let (first, second) = (code[at].instr.op, code.get(at + 1).map(|next| next.instr.op));
        let choices = [None, second]
            .into_iter()
            .filter_map(|second| BY_START.get(&(first, second)))
            .flatten();
        // Of equals, the longer sequence wins: the way may branch off before the rest is reached.
        let mut best = (DISPATCH + cycles_left[at + 1], -1, 0);
        for &Choice { variant, fused, cycles } in choices {
            let Some(rest) = cycles_left.get(at + fused.steps.len()) else { continue };
            let found = (cycles + rest, -(fused.steps.len() as i32), variant);
            if found < best && fused.matches(before, code[at..].iter().map(|machine| machine.instr))
            {
                best = found;
            }
        }
        (cycles_left[at], _, code[at].instr.variant) = best;
    }
}
