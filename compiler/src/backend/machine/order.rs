//! Lays the nodes out in a row, with as few jumps on the way as it can.

use std::collections::BTreeSet;

use aego_vm::isa::{Instr, Kind, Op};

use super::Machine;
use super::emit::{Exit, Node};
use crate::backend::analysis::Loops;
use crate::backend::ir::{Func, Location};

/// A return or the end of a loop's pass is copied, not jumped to, if it is no longer than this.
const LONGEST_COPIED: usize = 4;

struct Row<'a> {
    nodes: &'a [Node],
    /// Each node's place in the order.
    ranks: Vec<usize>,
    /// The node that does the first work after each one.
    landings: Vec<usize>,
    /// The nodes that something leads to and that are not laid out yet, with their ranks.
    wanted: BTreeSet<(usize, usize)>,
    /// Whether any instruction names each node.
    named: Vec<bool>,
    /// A loop goes back to these, so they must stay.
    headers: Vec<bool>,
    code: Vec<Machine>,
    /// No jump lands after this instruction's start.
    last_label: usize,
    may_copy: bool,
}

/// Gives the code, and the index in it of each node.
pub fn linearise(
    func: &Func,
    loops: &Loops,
    nodes: &[Node],
    may_copy: bool,
) -> (Vec<Machine>, Vec<usize>) {
    let block_ranks = block_ranks(func, loops);
    let (mut ranks, mut landings) = (vec![0; nodes.len()], Vec::from_iter(0..nodes.len()));
    let mut named = vec![false; nodes.len()];
    loops.all.iter().for_each(|each| named[each.header] = true);
    for (id, node) in nodes.iter().enumerate().rev() {
        ranks[id] = match (block_ranks.get(id), &node.exit) {
            (None, &Exit::Goto(target)) => 2 * block_ranks[target],
            (rank, _) => 2 * rank.unwrap_or(&0) + 1,
        };
        if let (&Exit::Goto(target), [], false) = (&node.exit, &node.code[..], named[id]) {
            landings[id] = landings[target];
        }
    }
    let code = Vec::with_capacity(nodes.iter().map(|node| node.code.len() + 1).sum());
    let wanted = BTreeSet::from([(ranks[0], 0)]);
    let mut row = Row {
        nodes,
        ranks,
        landings,
        wanted,
        headers: named.clone(),
        named,
        code,
        last_label: 0,
        may_copy,
    };
    let mut labels = vec![0; nodes.len()];
    while let Some((_, id)) = row.wanted.pop_first() {
        labels[id] = row.code.len();
        if row.named[id] {
            row.last_label = row.code.len();
        }
        row.node(id, false);
    }
    (row.code, labels)
}

/// Source order, except that the ways out of a loop come after it, so that a pass runs straight on.
/// A coroutine keeps its order, by which a reload names its yields.
fn block_ranks(func: &Func, loops: &Loops) -> Vec<usize> {
    let mut order = Vec::from_iter(0..func.blocks.len());
    if func.insts.iter().any(|inst| inst.is_yield()) {
        return order;
    }
    let mut ranks = order.clone();
    // The open loops, each with the blocks that wait for its end.
    let mut open = Vec::<(usize, Vec<usize>)>::new();
    let mut next = 0;
    order.reverse();
    while let Some(block) = order.pop() {
        let own = loops.of_block[block];
        let begins = own.filter(|&id| loops.all[id].header == block);
        let inside = begins.map_or(own, |id| loops.all[id].parent);
        if let Some((_, waiting)) = open.last_mut().filter(|(id, _)| inside != Some(*id)) {
            waiting.push(block);
            continue;
        }
        (ranks[block], next) = (next, next + 1);
        open.extend(begins.map(|id| (id, Vec::new())));
        if let Some((_, waiting)) = open.pop_if(|(id, _)| loops.all[*id].latch == block) {
            order.extend(waiting.into_iter().rev());
        }
    }
    ranks
}

impl Row<'_> {
    fn node(&mut self, id: usize, is_copy: bool) {
        let node = &self.nodes[id];
        self.code.extend(&node.code);
        let at = self.code.last().map_or(Location::default(), |last| last.at);
        match &node.exit {
            Exit::Stop => self.return_directly(),
            &Exit::Goto(target) => self.goto(target, at, !is_copy),
            &Exit::Back(repeat, header) => self.push_jump(repeat, header),
            &Exit::Test(jump, targets) => {
                self.test(jump, targets.map(|to| self.landings[to]), is_copy)
            }
            Exit::Table(switch, entries, default) => {
                self.code.push(*switch);
                entries
                    .iter()
                    .for_each(|&to| self.jump(Machine::new(Op::Jump, &[0], switch.at), to));
                self.last_label = self.code.len();
                self.goto(*default, switch.at, true);
            }
        }
    }

    fn push_jump(&mut self, mut jump: Machine, target: usize) {
        let kinds = jump.instr.op.operands();
        let position = kinds.iter().position(|kind| matches!(kind, Kind::Ahead | Kind::Back));
        jump.instr.operands[position.expect("a jump has a target")] = target as i64;
        self.code.push(jump);
    }

    fn jump(&mut self, jump: Machine, target: usize) {
        let target = self.landings[target];
        self.named[target] = true;
        self.wanted.insert((self.ranks[target], target));
        self.push_jump(jump, target);
    }

    /// The `Loop` and its header, if that is all that the node holds.
    fn bare_back(&self, id: usize) -> Option<(Machine, usize)> {
        match self.nodes[id] {
            Node { ref code, exit: Exit::Back(repeat, header) }
                if code.is_empty() && header != id =>
            {
                Some((repeat, header))
            }
            _ => None,
        }
    }

    /// Whether a node is a short return or end of a pass, which is quicker to copy than to jump to.
    fn is_copyable(&self, id: usize) -> bool {
        let node = &self.nodes[id];
        let ends = match node.exit {
            Exit::Stop => true,
            Exit::Back(_, header) => header != id,
            Exit::Test(_, targets) => {
                let repeats = |to: usize| self.bare_back(self.landings[to]);
                targets
                    .into_iter()
                    .filter_map(repeats)
                    .any(|(_, header)| self.ranks[header] < self.ranks[id])
            }
            _ => false,
        };
        ends && self.may_copy
            && node.code.len() <= LONGEST_COPIED
            && !node.code.iter().any(|machine| machine.instr.op.is_yield())
    }

    /// Where a node leads, if all that it does is test the constant that has just been loaded.
    fn decided(&self, id: usize) -> Option<usize> {
        let (Node { code, exit: Exit::Test(test, targets) }, last) =
            (&self.nodes[id], self.last()?)
        else {
            return None;
        };
        let ([register, value, ..], [tested, k, ..]) = (last.operands, test.instr.operands);
        let holds = match (last.op, test.instr.op) {
            (Op::Const4, Op::JumpIf) => value != 0,
            (Op::ConstInt, Op::JumpEqI) => value == k,
            (Op::ConstInt, Op::JumpNeI) => value != k,
            (Op::ConstInt, Op::JumpLtI) => value < k,
            (Op::ConstInt, Op::JumpGtI) => value > k,
            _ => return None,
        };
        let target = self.landings[targets[usize::from(!holds)]];
        (code.is_empty() && register == tested && !self.headers[id]).then_some(target)
    }

    fn goto(&mut self, target: usize, at: Location, may_copy: bool) {
        let mut target = self.landings[target];
        while let Some(next) = self.decided(target) {
            target = next;
        }
        let (node, key) = (&self.nodes[target], (self.ranks[target], target));
        let is_next = self.wanted.first().is_none_or(|&first| key <= first);
        let is_bare = match node.exit {
            Exit::Stop => node.code.len() == 1,
            Exit::Back(..) => node.code.is_empty(),
            _ => false,
        };
        let follows_move = self.last().is_some_and(|last| last.op <= Op::Move16);
        if self.is_copyable(target)
            && if is_next { is_bare && follows_move } else { may_copy || is_bare }
        {
            self.node(target, true);
        } else if is_next {
            self.wanted.insert(key);
        } else {
            self.jump(Machine::new(Op::Jump, &[0], at), target);
        }
    }

    fn test(&mut self, jump: Machine, [yes, no]: [usize; 2], is_copy: bool) {
        let inverse = Machine { instr: invert(jump.instr), ..jump };
        let mut ways = [(jump, yes), (inverse, no)];
        ways.sort_by_key(|&(_, to)| (self.bare_back(to).is_none(), self.ranks[to], to));
        let [(to_first, first), (to_second, second)] = ways;
        if let Some((repeat, header)) = self.bare_back(first).filter(|_| yes != no)
            && let Some(instr) = self.loop_form(to_first.instr, repeat.instr.operands[1])
        {
            self.push_jump(Machine { instr, ..repeat }, header);
            return self.goto(second, jump.at, !is_copy);
        }
        // A sequence can be fused through a jump that is not taken, so the likelier way should go on.
        let is_rare = matches!(to_first.instr.op, Op::JumpEq | Op::JumpEqI)
            || self.nodes[first].code.iter().any(|machine| machine.safepoint.is_some());
        let enters_loop = self.headers[first]
            || matches!(self.nodes[first].exit, Exit::Goto(next) if self.headers[next]);
        let skips = is_rare
            && !enters_loop
            && !is_copy
            && self.is_copyable(second)
            && !self.is_copyable(first);
        let (jump, taken, other) =
            if skips { (to_first, first, second) } else { (to_second, second, first) };
        if yes != no {
            self.jump(jump, taken);
        }
        self.goto(other, jump.at, !is_copy);
    }

    /// The last instruction, if nothing can jump past it.
    fn last(&self) -> Option<Instr> {
        self.code[self.last_label..].last().map(|machine| machine.instr)
    }

    /// The back edge that tests what `jump` tests. It takes in a step just before it.
    fn loop_form(&mut self, jump: Instr, cost: i64) -> Option<Instr> {
        let (plain, stepping) = match jump.op {
            Op::JumpLt => (Op::LoopLt, Some(Op::StepLt)),
            Op::JumpLe => (Op::LoopLe, Some(Op::StepLe)),
            Op::JumpLtI => (Op::LoopLtI, Some(Op::StepLtI)),
            Op::JumpGtI => (Op::LoopGtI, None),
            Op::JumpNe => (Op::LoopNe, None),
            Op::JumpNeI => (Op::LoopNeI, None),
            _ => return None,
        };
        let [a, b, ..] = jump.operands;
        let is_step = |last: &Instr| {
            last.op == Op::AddI
                && last.operands[..2] == [a, a]
                && (a != b || jump.op == Op::JumpLtI)
        };
        Some(match (stepping, self.last().filter(is_step)) {
            (Some(op), Some(step)) => {
                self.code.pop();
                Instr::new(op, &[a, step.operands[2], b, 0, cost])
            }
            _ => Instr::new(plain, &[a, b, 0, cost]),
        })
    }

    /// A value that is moved only to be returned is returned from where it is.
    fn return_directly(&mut self) {
        while let [.., moved, end] = &mut self.code[self.last_label..]
            && moved.instr.operands[0] == end.instr.operands[0]
            && let (Op::Move4, Op::Return4) | (Op::Move8, Op::Return8) | (Op::Move16, Op::Return16) =
                (moved.instr.op, end.instr.op)
        {
            end.instr.operands[0] = moved.instr.operands[1];
            *moved = *end;
            self.code.pop();
        }
    }
}

/// The jump that is taken exactly when this one is not.
fn invert(jump: Instr) -> Instr {
    const PAIRS: [[Op; 2]; 12] = [
        [Op::JumpIf, Op::JumpIfNot],
        [Op::JumpEq, Op::JumpNe],
        [Op::JumpEqI, Op::JumpNeI],
        [Op::JumpLt, Op::JumpLe],
        [Op::JumpLtI, Op::JumpGtI],
        [Op::JumpFEq, Op::JumpFNe],
        [Op::JumpFLt, Op::JumpFNotLt],
        [Op::JumpFLe, Op::JumpFNotLe],
        [Op::JumpFLtI, Op::JumpFNotLtI],
        [Op::JumpFGtI, Op::JumpFNotGtI],
        [Op::JumpFLeI, Op::JumpFNotLeI],
        [Op::JumpFGeI, Op::JumpFNotGeI],
    ];
    let pair = PAIRS.iter().find(|pair| pair.contains(&jump.op)).expect("it is a conditional jump");
    let (op, mut operands) = (pair[usize::from(pair[0] == jump.op)], jump.operands);
    match op {
        Op::JumpLt | Op::JumpLe => operands.swap(0, 1),
        Op::JumpLtI => operands[1] += 1,
        Op::JumpGtI => operands[1] -= 1,
        _ => {}
    }
    Instr { op, variant: 0, operands }
}
