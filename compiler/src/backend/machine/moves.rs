//! Moves, alone and in parallel.

use aego_vm::isa::Op;

use super::Machine;
use super::emit::Emitter;
use crate::backend::ir::{Code, Inst, Location, Value};

/// Finding an order takes quadratic time, so more moves than this all go through spare registers.
const MOST_ORDERED: usize = 32;

#[derive(Clone, Copy)]
struct Move {
    to: u32,
    from: u32,
    size: u32,
}

impl Move {
    fn overwrites(&self, other: &Move) -> bool {
        self.to < other.from + other.size && other.from < self.to + self.size
    }
}

impl Emitter<'_> {
    /// Puts `value` in the register `to`.
    pub fn put(&mut self, to: u32, value: Value, at: Location) {
        let Inst { code, size, imm: [low, high, _], .. } = self.func[value];
        if !self.func[value].is_constant() {
            return self.copy(Move { to, from: self.register(value), size }, at);
        }
        let to = i64::from(to);
        let machine = match size {
            _ if code == Code::Text => {
                Machine { is_text: true, ..Machine::new(Op::Const8, &[to, low | high << 32], at) }
            }
            4 => Machine::new(Op::Const4, &[to, low], at),
            8 if i32::try_from(low).is_ok() => Machine::new(Op::ConstInt, &[to, low], at),
            8 => Machine::new(Op::Const8, &[to, low], at),
            16 => Machine::new(Op::Const16, &[to, low, high], at),
            _ => Machine::new(Op::ZeroN, &[to, size.into()], at),
        };
        self.code.push(machine);
    }

    fn copy(&mut self, Move { to, from, size }: Move, at: Location) {
        let operands = [to, from, size].map(i64::from);
        self.code.extend((to != from).then(|| match size {
            4 => Machine::new(Op::Move4, &operands[..2], at),
            8 => Machine::new(Op::Move8, &operands[..2], at),
            16 => Machine::new(Op::Move16, &operands[..2], at),
            _ => Machine::new(Op::MoveN, &operands, at),
        }));
    }

    /// Gives each phi its argument number `index`, as if all at once.
    pub fn enter(&mut self, phis: &[Value], index: usize, at: Location) {
        let func = self.func;
        let pairs = || phis.iter().map(|&phi| (phi, func[phi].args[index]));
        let moves = pairs().filter(|&(_, arg)| !func[arg].is_constant()).map(|(phi, arg)| Move {
            to: self.register(phi),
            from: self.register(arg),
            size: func[phi].size,
        });
        let mut moves: Vec<_> = moves.filter(|each| each.to != each.from).collect();
        let (mut spare, mut later) = (self.frame.end, Vec::new());
        while !moves.is_empty() {
            let is_free = |&index: &usize| {
                (0..moves.len())
                    .all(|other| other == index || !moves[index].overwrites(&moves[other]))
            };
            let free = (0..moves.len()).filter(|_| moves.len() <= MOST_ORDERED).find(is_free);
            let mut next = moves.remove(free.unwrap_or(moves.len() - 1));
            if free.is_none() {
                later.push(Move { from: spare, ..next });
                next.to = spare;
                spare += next.size.next_multiple_of(8);
            }
            self.copy(next, at);
        }
        self.extent = self.extent.max(spare);
        later.into_iter().for_each(|each| self.copy(each, at));
        for (phi, arg) in pairs().filter(|&(_, arg)| func[arg].is_constant()) {
            self.put(self.register(phi), arg, at);
        }
    }
}
