//! Global value numbering: an instruction gives way to an earlier one that must have the same result.
//!
//! A load's key holds the version of its memory, so loads are shared too, and a store makes its value
//! the result of the matching load. A branch makes its condition a constant on each side.

use aego_vm::isa::Op;
use hashbrown::HashMap;

use super::{clean, fold};
use crate::backend::analysis::{Dominators, Loops, Versions};
use crate::backend::ir::{BlockId, Code, Effect, Func, Inst, Value};
use crate::hir::Type;

/// Results further back than this many instructions are made again, which bounds the live values.
const REACH: u32 = 1000;

#[derive(Clone, Copy, PartialEq, Eq)]
struct Key {
    code: Code,
    args: [u32; 4],
    imm: [i64; 2],
    size: u32,
    version: u32,
}

impl std::hash::Hash for Key {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        let op = if let Code::Op(op) = self.code { op as u64 } else { 0 };
        state.write_u64(
            u64::from(self.args[0]) << 32 | u64::from(self.args[1] ^ self.args[2] << 12),
        );
        state.write_u64(self.imm[0] as u64 ^ u64::from(self.version) << 32 ^ op << 24);
    }
}

struct Numbering {
    /// Each result, with the block and position from which it is known.
    known: HashMap<Key, (Value, BlockId, u32)>,
    /// For a value that stays although it equals an earlier one, that one; otherwise itself.
    leaders: Vec<Value>,
    merged: Vec<bool>,
    dominators: Dominators,
    versions: Versions,
    block: BlockId,
    position: u32,
}

/// Says whether it decided any branch. Phis may still name replaced values afterwards.
pub fn number_values(func: &mut Func, loops: &Loops) -> bool {
    let mut numbering = Numbering {
        known: HashMap::with_capacity(func.insts.len().min(2 * REACH as usize)),
        leaders: (0..func.insts.len() as u32).map(Value).collect(),
        merged: func.merged(),
        dominators: Dominators::find(func),
        versions: Versions::new(func),
        block: 0,
        position: 0,
    };
    let mut decided = false;
    for block in 0..func.blocks.len() {
        numbering.block = block;
        numbering.versions.enter(func, loops, block);
        numbering.learn_condition(func);
        let mut phis = std::mem::take(&mut func.blocks[block].phis);
        phis.retain(|&phi| {
            func.resolve_args(phi);
            clean::sole_input(func, phi).map(|input| func.replace(phi, input)).is_none()
        });
        let mut insts = std::mem::take(&mut func.blocks[block].insts);
        insts.retain(|&value| numbering.keeps(func, value));
        (func.blocks[block].phis, func.blocks[block].insts) = (phis, insts);
        decided |= numbering.decide_branch(func);
    }
    decided
}

impl Numbering {
    fn leader(&self, value: Value) -> Value {
        self.leaders.get(value.index()).copied().unwrap_or(value)
    }

    fn key(
        &self,
        code: Code,
        given: &[Value],
        imm: [i64; 3],
        size: u32,
        version: u32,
    ) -> Option<Key> {
        let mut args = [u32::MAX; 4];
        for (arg, &value) in args.get_mut(..given.len())?.iter_mut().zip(given) {
            *arg = self.leader(value).0;
        }
        if matches!(code, Code::Op(op) if fold::commutes(op)) && args[0] > args[1] {
            args.swap(0, 1);
        }
        // What follows an import is the count of inlined frames, which no result depends on.
        let second = if code == Code::Op(Op::CallHost) { 0 } else { imm[1] };
        Some(Key { code, args, imm: [imm[0], second], size, version })
    }

    fn find(&self, key: &Key) -> Option<Value> {
        let &(value, block, position) = self.known.get(key)?;
        (self.position - position < REACH && self.dominators.dominates(block, self.block))
            .then_some(value)
    }

    fn learn(&mut self, key: Option<Key>, value: Value) {
        // Clearing out what is past reach keeps the table in the processor's cache.
        if self.known.len() >= 3 * REACH as usize {
            self.known.retain(|_, &mut (_, _, position)| self.position - position < REACH);
        }
        self.known.extend(key.map(|key| (key, (value, self.block, self.position))));
    }

    /// The key under which the truth of a bool is known.
    fn truth(&self, condition: Value) -> Option<Key> {
        self.key(Code::Op(Op::JumpIf), &[condition], [0; 3], 4, 0)
    }

    fn learn_condition(&mut self, func: &mut Func) {
        let [pred] = func.blocks[self.block].preds[..] else { return };
        let from = &func.blocks[pred as usize];
        if !func[from.end()].is(Op::JumpIf) {
            return;
        }
        let (condition, holds) = (func[from.end()].args[0], from.succs[0] as usize == self.block);
        let [same, inverse] = [holds, !holds].map(|truth| func.bits(Type::BOOL, truth.into()));
        self.position += 1;
        self.learn(self.truth(condition), same);
        let test = &func[condition];
        if let Some(opposite) = test.opcode().and_then(fold::opposite) {
            let args = [test.args[1], test.args[0]];
            self.learn(self.key(Code::Op(opposite), &args, [0; 3], 4, 0), inverse);
        }
    }

    fn keeps(&mut self, func: &mut Func, value: Value) -> bool {
        self.position += 1;
        func.resolve_args(value);
        let effect = func[value].effect;
        if let Effect::Writes(class) = effect
            && let Some(load) = func[value].opcode().and_then(matching_load)
        {
            let Inst { ref args, imm, .. } = func[value];
            let (stored, address) = (args[args.len() - 1], &args[..args.len() - 1]);
            let key =
                self.key(Code::Op(load), address, imm, func[stored].size, self.versions.of(class));
            if key.and_then(|key| self.find(&key)) == Some(stored) {
                return false;
            }
            self.versions.apply(effect);
            self.learn(key.map(|key| Key { version: self.versions.of(class), ..key }), stored);
            return true;
        }
        self.versions.apply(effect);
        if func[value].code == Code::Copy {
            self.leaders[value.index()] = self.leader(func[value].args[0]);
        }
        if !effect.is_repeatable() || !matches!(func[value].code, Code::Op(_) | Code::Part) {
            return true;
        }
        let mut inst = std::mem::replace(&mut func[value], Inst::new(Code::Alias, Type::VOID, &[]));
        let simpler = fold::simplify(func, &mut inst);
        let version = inst.effect.reads().map_or(0, |class| self.versions.of(class));
        let key = self.key(inst.code, &inst.args, inst.imm, inst.size, version);
        func[value] = inst;
        match simpler.or_else(|| self.find(&key?)) {
            // Stepping a variable in its own register costs no more than moving the result there.
            Some(earlier)
                if simpler.is_none() && self.merged[value.index()] && func[value].is(Op::AddI) =>
            {
                self.leaders[value.index()] = self.leader(earlier);
            }
            Some(earlier) => func.replace(value, earlier),
            None => self.learn(key, value),
        }
        func[value].code != Code::Alias
    }

    fn decide_branch(&mut self, func: &mut Func) -> bool {
        let end = func.blocks[self.block].end();
        let Inst { ref args, imm, .. } = func[end];
        let exit = || match func[end].opcode()? {
            Op::JumpIf => {
                let truth = self.truth(args[0]).and_then(|key| self.find(&key));
                Some(u32::from(func.known_bits(truth.unwrap_or(args[0]))? == 0))
            }
            Op::JumpFEq => {
                Some(u32::from(func.known_float(args[0])? != func.known_float(args[1])?))
            }
            Op::Switch => {
                let entry = usize::try_from(func.known_bits(args[0])?.wrapping_sub(imm[0])).ok();
                Some(
                    entry
                        .and_then(|entry| func.tables[imm[1] as usize].get(entry))
                        .map_or(0, |&e| e),
                )
            }
            _ => None,
        };
        let Some(exit) = exit() else { return false };
        func[end].rewrite(Op::Jump, &[], &[]);
        let succs = &mut func.blocks[self.block].succs;
        succs.swap(0, exit as usize);
        succs.truncate(1);
        true
    }
}

/// The load that reads what a store writes. In the instruction set, loads come just before their stores.
fn matching_load(store: Op) -> Option<Op> {
    let distance = match store {
        Op::StoreElem4 | Op::StoreElem8 => 2,
        Op::StoreField4 | Op::StoreField8 | Op::StoreField16 | Op::StoreFieldN => 4,
        Op::Store4 | Op::Store8 | Op::Store16 | Op::StoreN => 4,
        _ => return None,
    };
    Some(Op::ALL[store as usize - distance])
}
