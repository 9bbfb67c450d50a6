//! Coalescing: which values can share a register, so that the moves between them vanish.

use std::cmp::Reverse;
use std::ops::Range;

use smallvec::SmallVec;

use super::liveness::Liveness;
use crate::backend::analysis::Loops;
use crate::backend::ir::{Code, Func, Value};

/// Values that share a register, because one is moved to another and they are never live at once.
pub struct Groups {
    leaders: Vec<Value>,
    /// Of each leader that has been joined with another value; otherwise empty.
    ranges: Vec<Vec<Range<u32>>>,
}

impl Groups {
    pub fn leader(&mut self, mut value: Value) -> Value {
        while self.leaders[value.index()] != value {
            let above = self.leaders[self.leaders[value.index()].index()];
            self.leaders[value.index()] = above;
            value = above;
        }
        value
    }

    pub fn ranges<'a>(&'a self, live: &'a Liveness, leader: Value) -> &'a [Range<u32>] {
        match &self.ranges[leader.index()][..] {
            [] => live.ranges(leader),
            joined => joined,
        }
    }

    pub fn hull(&self, live: &Liveness, leader: Value) -> Range<u32> {
        let ranges = self.ranges(live, leader);
        ranges[0].start..ranges[ranges.len() - 1].end
    }

    fn join(&mut self, live: &Liveness, a: Value, b: Value) {
        let mut pair = [self.leader(a), self.leader(b)];
        pair.sort_by_key(|&leader| self.ranges(live, leader).len());
        let [small, large] = pair.map(|leader| self.ranges(live, leader));
        let overlaps = |range: &Range<u32>| {
            let next = large.partition_point(|other| other.end <= range.start);
            large.get(next).is_some_and(|other| other.start < range.end)
        };
        if small.is_empty() || small.iter().any(overlaps) {
            return;
        }
        let small = SmallVec::<[_; 4]>::from(small);
        let mut all = std::mem::take(&mut self.ranges[pair[1].index()]);
        if all.is_empty() {
            all.extend_from_slice(live.ranges(pair[1]));
        }
        for range in small {
            let next = all.partition_point(|other| other.end < range.start);
            match all.get_mut(next).filter(|other| other.end == range.start) {
                Some(before) => before.end = range.end,
                None => all.insert(next, range),
            }
        }
        (self.ranges[pair[0].index()], self.ranges[pair[1].index()]) = (Vec::new(), all);
        self.leaders[pair[0].index()] = pair[1];
    }

    /// Joins the two ends of as many moves as it can, those in the deepest loops first.
    pub fn find(func: &Func, loops: &Loops, live: &Liveness) -> Groups {
        let count = func.insts.len();
        let leaders = (0..count as u32).map(Value).collect();
        let (mut groups, mut moves) =
            (Groups { leaders, ranges: vec![Vec::new(); count] }, Vec::new());
        for (block, value) in func.values() {
            let args = &func[value].args;
            match func[value].code {
                Code::Phi => {
                    for (pred, &arg) in func.blocks[block].preds().zip(args) {
                        let each = (Reverse(loops.depth(pred)), u8::from(pred < block), value, arg);
                        moves.extend(Some(each).filter(|_| moves.last() != Some(&each)));
                    }
                }
                Code::Insert => moves.push((Reverse(loops.depth(block)), 0, value, args[0])),
                Code::Copy => moves.push((Reverse(loops.depth(block)), 2, value, args[0])),
                _ => {}
            }
        }
        moves.sort_by_key(|&(depth, rank, ..)| (depth, rank));
        moves.into_iter().for_each(|(_, _, to, from)| groups.join(live, to, from));
        groups
    }
}
