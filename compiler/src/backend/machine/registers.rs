//! Register allocation. A frame has room for any number of values, so nothing is ever spilled: the
//! aim is to need no moves, and after that to keep the frame small.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use aego_vm::isa::Op;
use smallvec::SmallVec;

use super::liveness::{Liveness, crossed};
use crate::backend::analysis::Loops;
use crate::backend::ir::{Code, Effect, Func, Value};

pub struct Frame {
    /// By value. For a view or place, its operand.
    registers: Vec<u32>,
    /// Where the outgoing area begins, above every other register.
    pub outgoing: u32,
    /// Where it ends.
    pub end: u32,
}

impl Frame {
    pub fn register(&self, func: &Func, value: Value) -> u32 {
        let (base, offset) = func.base(value);
        self.registers[base.index()] + offset
    }
}

/// Values that share a register, because one is moved to another and they are never live at once.
struct Groups {
    leaders: Vec<Value>,
    /// Of each leader that has been joined with another value; otherwise empty.
    ranges: Vec<Vec<Range<u32>>>,
}

impl Groups {
    fn leader(&mut self, mut value: Value) -> Value {
        while self.leaders[value.index()] != value {
            let above = self.leaders[self.leaders[value.index()].index()];
            self.leaders[value.index()] = above;
            value = above;
        }
        value
    }

    fn ranges<'a>(&'a self, live: &'a Liveness, leader: Value) -> &'a [Range<u32>] {
        match &self.ranges[leader.index()][..] {
            [] => live.ranges(leader),
            joined => joined,
        }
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
    fn find(func: &Func, loops: &Loops, live: &Liveness) -> Groups {
        let count = func.insts.len();
        let leaders = (0..count as u32).map(Value).collect();
        let (mut groups, mut moves) =
            (Groups { leaders, ranges: vec![Vec::new(); count] }, Vec::new());
        for (block, value) in func.values() {
            let args = &func[value].args;
            match func[value].code {
                Code::Phi => {
                    moves.extend(func.blocks[block].preds().zip(args).map(|(pred, &arg)| {
                        (Reverse(loops.depth(pred)), u8::from(pred < block), value, arg)
                    }))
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

/// Hands out registers, and takes them back when their values are dead.
#[derive(Default)]
struct Pool {
    top: u32,
    /// Free registers, by their size.
    free: Vec<(u32, Vec<u32>)>,
    /// The end, register and size of each one in use.
    taken: BinaryHeap<Reverse<(u32, u32, u32)>>,
}

impl Pool {
    fn free_of(&mut self, size: u32) -> &mut Vec<u32> {
        let index = self.free.iter().position(|list| list.0 == size).unwrap_or_else(|| {
            self.free.push((size, Vec::new()));
            self.free.len() - 1
        });
        &mut self.free[index].1
    }

    fn take(&mut self, range: &Range<u32>, size: u32, fixed: Option<u32>) -> u32 {
        while let Some(&Reverse((end, register, size))) = self.taken.peek()
            && end <= range.start
        {
            self.taken.pop();
            self.free_of(size).push(register);
        }
        let register = fixed.or_else(|| self.free_of(size).pop()).unwrap_or_else(|| {
            let top = self.top;
            let aligned = top.next_multiple_of(size.min(8));
            self.free_of(4).extend((aligned != top).then_some(top));
            aligned
        });
        self.top = self.top.max(register + size);
        self.taken.push(Reverse((range.end, register, size)));
        register
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Home {
    Param(u32),
    /// Lives across a yield, so it goes low in the frame.
    Saved,
    Anywhere,
    Outgoing(u32),
}

/// `registers` holds the operands of views and places. `None` if the frame is too large.
pub fn assign(
    func: &Func,
    loops: &Loops,
    live: &Liveness,
    mut registers: Vec<u32>,
) -> Option<Frame> {
    let mut groups = Groups::find(func, loops, live);
    let hull = |groups: &Groups, leader| {
        let ranges = groups.ranges(live, leader);
        ranges[0].start..ranges[ranges.len() - 1].end
    };
    let mut homes = vec![Home::Anywhere; func.insts.len()];
    // The last instruction that overwrote the outgoing area.
    let (mut barrier, mut yields, mut outgoing_bytes) = (None::<Value>, Vec::new(), 0);
    for (_, value) in func.values() {
        let (inst, position) = (&func[value], live.positions[value.index()]);
        if inst.code == Code::Param {
            homes[groups.leader(value).index()] = Home::Param(inst.imm[0] as u32);
        } else if inst.is_yield() {
            yields.push(position);
            barrier = Some(value);
        } else if let Some(window) = inst.window.as_ref().filter(|_| inst.needs_outgoing()) {
            outgoing_bytes = window.bytes.max(outgoing_bytes);
            for (&arg, &offset) in inst.args[inst.plain_args()..].iter().zip(&window.offsets) {
                let leader = groups.leader(arg);
                if live.ranges(arg).is_empty() || homes[leader.index()] != Home::Anywhere {
                    continue;
                }
                let range = hull(&groups, leader);
                let is_safe = barrier.is_none_or(|before| {
                    // A call's result may lie at the start of its window, but no higher.
                    let may_write = func[before].effect != Effect::Anything
                        || offset == 0 && !func[before].is(Op::Start);
                    range.start > live.positions[before.index()] + u32::from(!may_write)
                });
                if is_safe && range.start > 0 && range.end == position + 1 {
                    homes[leader.index()] = Home::Outgoing(offset);
                }
            }
            barrier = Some(value);
        }
    }

    let leaders = live.values.iter().filter(|&&value| groups.leaders[value.index()] == value);
    let mut leaders: Vec<_> = leaders.map(|&leader| (hull(&groups, leader), leader)).collect();
    for &(_, leader) in leaders.iter().filter(|_| !yields.is_empty()) {
        let sleeps = groups.ranges(live, leader).iter().any(|r| !crossed(&yields, r).is_empty());
        if sleeps && homes[leader.index()] == Home::Anywhere {
            homes[leader.index()] = Home::Saved;
        }
    }
    leaders.sort_by_key(|(range, leader)| match homes[leader.index()] {
        Home::Param(_) => (Home::Param(0), 0),
        home => (home, range.start),
    });
    let (mut pool, mut above_saved) = (Pool::default(), yields.is_empty());
    for (range, leader) in leaders {
        let home = homes[leader.index()];
        if home == Home::Anywhere && !std::mem::replace(&mut above_saved, true) {
            pool = Pool { top: pool.top, ..Pool::default() };
        }
        registers[leader.index()] = match home {
            Home::Param(offset) => pool.take(&range, func[leader].size, Some(offset)),
            Home::Outgoing(offset) => pool.top.next_multiple_of(8) + offset,
            _ => pool.take(&range, func[leader].size, None),
        };
        u16::try_from(pool.top).ok()?;
    }
    for &value in &live.values {
        registers[value.index()] = registers[groups.leader(value).index()];
    }
    let outgoing = pool.top.next_multiple_of(8);
    Some(Frame { registers, outgoing, end: (outgoing + outgoing_bytes).next_multiple_of(8) })
}
