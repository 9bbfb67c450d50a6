//! Where each value is live, as ranges of positions in the function.
//!
//! An instruction reads at an even position and writes at the next. A use of a part is a use of the
//! whole.

use std::ops::Range;

use crate::backend::ir::{Code, Func, Inst, Value};

pub struct Liveness {
    /// Where each instruction reads.
    pub positions: Vec<u32>,
    /// Every wanted value, in the order of the code.
    pub values: Vec<Value>,
    ranges: Vec<Range<u32>>,
    /// Each value's share of `ranges`.
    shares: Vec<Range<u32>>,
}

impl Liveness {
    /// The work is the sum of the blocks that each wanted value is live in.
    pub fn find(func: &Func, wanted: impl Fn(&Inst) -> bool) -> Liveness {
        let count = func.insts.len();
        let (mut positions, mut starts) = (vec![0; count], vec![0]);
        for block in &func.blocks {
            let mut position = starts[starts.len() - 1];
            for inst in &block.insts {
                position += 2;
                positions[inst.index()] = position;
            }
            starts.push(position + 2);
        }
        // Each value's uses form a linked list of (block, end of the use, next).
        let (mut first_use, mut uses) = (vec![u32::MAX; count], Vec::with_capacity(count * 2));
        let mut defined = Vec::new();
        for (block, user) in func.values() {
            let inst = &func[user];
            if inst.code == Code::Part {
                continue;
            }
            if wanted(inst) {
                defined.push((block, user));
            }
            for (index, &arg) in inst.args.iter().enumerate() {
                let (block, end) = match inst.code {
                    Code::Phi => {
                        let pred = func.blocks[block].preds[index] as usize;
                        (pred, starts[pred + 1])
                    }
                    // The whole is copied before the part is read.
                    Code::Insert => (block, positions[user.index()] + 1 + index as u32),
                    _ => (block, positions[user.index()] + 1),
                };
                let head = &mut first_use[func.base(arg).0.index()];
                uses.push((block as u32, end, std::mem::replace(head, uses.len() as u32)));
            }
        }

        let (mut ranges, mut shares) = (Vec::<Range<u32>>::new(), vec![0..0; count]);
        // For each block, the last value seen there and how far into the block it lives.
        let mut seen = vec![(None, 0); func.blocks.len()];
        let (mut blocks, mut pending) = (Vec::new(), Vec::new());
        for &(home, value) in &defined {
            let start = match func[value].code {
                Code::Phi => starts[home],
                Code::Param => 0,
                _ => positions[value.index()] + 1,
            };
            seen[home] = (Some(value), start + 1);
            let mut next = first_use[value.index()];
            while let Some(&(block, end, following)) = uses.get(next as usize) {
                pending.push((block as usize, end));
                next = following;
            }
            while let Some((block, end)) = pending.pop() {
                if seen[block].0 == Some(value) {
                    seen[block].1 = end.max(seen[block].1);
                    continue;
                }
                seen[block] = (Some(value), end);
                blocks.push(block);
                pending.extend(func.blocks[block].preds().map(|pred| (pred, starts[pred + 1])));
            }
            // A value that lives long is in most blocks of its span, and finding them again beats sorting.
            let last = blocks.iter().copied().max().unwrap_or(home);
            if last - home < blocks.len() * 8 {
                blocks.clear();
                blocks.extend((home + 1..=last).filter(|&block| seen[block].0 == Some(value)));
            } else {
                blocks.sort_unstable();
            }
            let first = ranges.len() as u32;
            let mut range = start..seen[home].1;
            for block in blocks.drain(..) {
                if range.end != starts[block] {
                    ranges.push(range);
                    range = starts[block]..0;
                }
                range.end = seen[block].1;
            }
            ranges.push(range);
            shares[value.index()] = first..ranges.len() as u32;
        }
        let values = defined.into_iter().map(|(_, value)| value).collect();
        Liveness { positions, values, ranges, shares }
    }

    /// In order, and apart. Empty for a value that was not wanted.
    pub fn ranges(&self, value: Value) -> &[Range<u32>] {
        let share = &self.shares[value.index()];
        &self.ranges[share.start as usize..share.end as usize]
    }

    /// From where a wanted value is made to the last place where it is live.
    pub fn hull(&self, value: Value) -> Range<u32> {
        let ranges = self.ranges(value);
        ranges[0].start..ranges[ranges.len() - 1].end
    }
}

/// Of the instructions at the sorted `positions`, those that begin and end inside `range`.
pub fn crossed(positions: &[u32], range: &Range<u32>) -> Range<usize> {
    let first = positions.partition_point(|&position| position < range.start);
    first..first + positions[first..].partition_point(|&position| position + 1 < range.end)
}
