//! Register allocation. A frame has room for any number of values, so nothing is ever spilled: the
//! aim is to need no moves, and after that to keep the frame small.
//!
//! A call's arguments go in the outgoing area, at the top of the frame. Any other instruction that
//! reads values side by side gets a row of its own, where they can stay for as long as they live.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use aego_vm::isa::Op;

use super::groups::Groups;
use super::liveness::{Liveness, crossed};
use crate::backend::analysis::Loops;
use crate::backend::ir::{Code, Effect, Func, Value};

pub struct Frame {
    /// By value. For a view or place, its operand.
    registers: Vec<u32>,
    /// By instruction, where its window begins.
    pub windows: Vec<u32>,
    pub end: u32,
}

impl Frame {
    pub fn register(&self, func: &Func, value: Value) -> u32 {
        let (base, offset) = func.base(value);
        self.registers[base.index()] + offset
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

#[derive(Clone, Copy, PartialEq, Eq)]
enum Home {
    Param(u32),
    /// Lives across a yield, so it goes low in the frame.
    Saved,
    Anywhere,
    /// At an offset in an instruction's window.
    Window(Value, u32),
}

/// Decides where each group lives.
struct Planner<'a> {
    func: &'a Func,
    live: &'a Liveness,
    groups: Groups,
    /// By leader.
    homes: Vec<Home>,
}

impl Planner<'_> {
    /// Puts in an instruction's window the arguments that are free to go there and that `fit`.
    fn fill_window(&mut self, user: Value, mut fit: impl FnMut(Range<u32>, u32) -> bool) {
        let inst = &self.func[user];
        let offsets = inst.window.iter().flat_map(|window| &window.offsets);
        for (&arg, &offset) in inst.args[inst.plain_args()..].iter().zip(offsets) {
            let leader = self.groups.leader(arg);
            if !self.live.ranges(arg).is_empty()
                && self.homes[leader.index()] == Home::Anywhere
                && fit(self.groups.hull(self.live, leader), offset)
            {
                self.homes[leader.index()] = Home::Window(user, offset);
            }
        }
    }

    /// `calls` are all the instructions that overwrite the outgoing area, in order.
    fn fill_outgoing(&mut self, calls: &[Value]) {
        let (func, positions) = (self.func, &self.live.positions);
        for (index, &call) in calls.iter().enumerate() {
            self.fill_window(call, |range, offset| {
                let is_after = |before: &Value| {
                    // A call's result may lie at the start of its window, but no higher.
                    let may_write = offset == 0 && !func[*before].is(Op::Start);
                    range.start > positions[before.index()] + u32::from(!may_write)
                };
                calls[..index].last().is_none_or(is_after)
                    && range.end == positions[call.index()] + 1
            });
        }
    }
}

/// `registers` holds the operands of views and places. `None` if the frame is too large.
pub fn assign(
    func: &Func,
    loops: &Loops,
    live: &Liveness,
    mut registers: Vec<u32>,
) -> Option<Frame> {
    let (groups, homes) = (Groups::find(func, loops, live), vec![Home::Anywhere; func.insts.len()]);
    let mut planner = Planner { func, live, groups, homes };
    let (mut calls, mut rows, mut yields) = (Vec::new(), Vec::new(), Vec::new());
    for (block, value) in func.values() {
        let inst = &func[value];
        if inst.code == Code::Param {
            planner.homes[planner.groups.leader(value).index()] = Home::Param(inst.imm[0] as u32);
        } else if inst.effect == Effect::Anything {
            calls.push(value);
            yields.extend(inst.is_yield().then_some(live.positions[value.index()]));
        } else if inst.gathers() {
            rows.push((Reverse(loops.depth(block)), value));
        }
    }
    let leaders: Vec<_> =
        live.values.iter().copied().filter(|&v| planner.groups.leader(v) == v).collect();
    for &leader in leaders.iter().filter(|_| !yields.is_empty()) {
        let ranges = planner.groups.ranges(live, leader);
        let home = &mut planner.homes[leader.index()];
        if *home == Home::Anywhere && ranges.iter().any(|range| !crossed(&yields, range).is_empty())
        {
            *home = Home::Saved;
        }
    }
    planner.fill_outgoing(&calls);

    // What needs room: its home, when, how much, and whose register or window it becomes.
    let mut requests = Vec::with_capacity(leaders.len() + rows.len());
    let bytes = |value: Value| func[value].window.as_ref().map_or(0, |window| window.bytes);
    rows.sort_by_key(|&(depth, _)| depth);
    for (_, row) in rows {
        let position = live.positions[row.index()];
        let mut whole = position - 1..position + 1;
        planner.fill_window(row, |range, _| {
            whole = whole.start.min(range.start)..whole.end.max(range.end);
            true
        });
        requests.push((Home::Window(row, 0), whole, bytes(row), row));
    }
    let Planner { mut groups, homes, .. } = planner;
    let loose = leaders.iter().filter(|leader| !matches!(homes[leader.index()], Home::Window(..)));
    requests.extend(
        loose.map(|&each| (homes[each.index()], groups.hull(live, each), func[each].size, each)),
    );
    let is_low = |home| matches!(home, Home::Param(_) | Home::Saved);
    requests.sort_by_key(|(home, range, ..)| (!is_low(*home), range.start));

    let (mut pool, mut above_saved) = (Pool::default(), yields.is_empty());
    let mut windows = vec![0; func.insts.len()];
    for (home, range, size, value) in requests {
        if !is_low(home) && !std::mem::replace(&mut above_saved, true) {
            pool = Pool { top: pool.top, ..Pool::default() };
        }
        match home {
            Home::Param(offset) => registers[value.index()] = pool.take(&range, size, Some(offset)),
            Home::Window(..) => windows[value.index()] = pool.take(&range, size, None),
            _ => registers[value.index()] = pool.take(&range, size, None),
        }
        u16::try_from(pool.top).ok()?;
    }
    let outgoing = pool.top.next_multiple_of(8);
    calls.iter().for_each(|call| windows[call.index()] = outgoing);
    for &value in &live.values {
        let leader = groups.leader(value).index();
        registers[value.index()] = match homes[leader] {
            Home::Window(user, offset) => windows[user.index()] + offset,
            _ => registers[leader],
        };
    }
    Some(Frame {
        registers,
        windows,
        end: outgoing + calls.into_iter().map(bytes).max().unwrap_or(0),
    })
}
