//! Blocks, labels and variables. SSA form is built on the way: a label compares the variables of the
//! jumps to it, and makes a phi for each that differs.

use aego_vm::isa::Op;

use super::Lowering;
use super::variables::Variables;
use crate::backend::ir::{Block, Code, Effect, Inst, Value, Values};
use crate::backend::optimise::fold;
use crate::hir::Type;

/// A point further on in the code.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Label(usize);

pub struct PendingLabel {
    /// How many variables are in scope there.
    variables: usize,
    edges: Vec<Edge>,
}

struct Edge {
    from: usize,
    /// Into that block's `succs`.
    exit: usize,
    variables: Variables,
}

impl Lowering<'_, '_> {
    /// Adds an instruction, unless it folds away. In unreachable code it gives a stand-in.
    pub fn emit(&mut self, mut inst: Inst) -> Value {
        if inst.size == 0 {
            inst.size = self.layouts.size(inst.ty);
        }
        if !self.reachable {
            return self.func.constant(Code::Const, inst.ty, inst.size, [0; 2]);
        }
        inst.at = self.at;
        if self.policy.fold
            && let Some(value) = fold::simplify(&mut self.func, &mut inst)
        {
            return value;
        }
        let value = self.func.add(inst);
        self.block().insts.push(value);
        value
    }

    pub fn op(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        self.emit(Inst::op(op, ty, args))
    }

    pub fn block(&mut self) -> &mut Block {
        self.func.blocks.last_mut().expect("a function begins with a block")
    }

    pub fn label(&mut self) -> Label {
        self.labels.push(PendingLabel { variables: self.variables.len, edges: Vec::new() });
        Label(self.labels.len() - 1)
    }

    /// Ends the block. The labels must all differ.
    pub fn finish(&mut self, end: Inst, targets: &[Label]) {
        if !std::mem::take(&mut self.reachable) {
            return;
        }
        let end = self.func.add(Inst { at: self.at, effect: Effect::Ordered, ..end });
        self.block().insts.push(end);
        self.block().succs.resize(targets.len(), 0);
        let from = self.func.blocks.len() - 1;
        for (exit, label) in targets.iter().enumerate() {
            self.labels[label.0].edges.push(Edge { from, exit, variables: self.variables.clone() });
        }
    }

    pub fn jump(&mut self, label: Label) {
        self.finish(Inst::op(Op::Jump, Type::VOID, &[]), &[label]);
    }

    pub fn jump_if(&mut self, condition: Value, yes: Label, no: Label) {
        match self.func.known_bits(condition) {
            Some(holds) => self.jump(if holds != 0 { yes } else { no }),
            None => self.finish(Inst::op(Op::JumpIf, Type::VOID, &[condition]), &[yes, no]),
        }
    }

    /// Goes on at `label`, which the code so far falls into.
    pub fn bind(&mut self, label: Label) {
        if self.reachable && self.labels[label.0].edges.is_empty() {
            self.variables.len = self.labels[label.0].variables;
            return;
        }
        self.jump(label);
        let count = self.labels[label.0].variables;
        let mut edges = std::mem::take(&mut self.labels[label.0].edges);
        let id = self.func.blocks.len();
        self.reachable = !edges.is_empty();
        if matches!(&edges[..], [only] if only.from == id - 1) && self.block().succs.len() == 1 {
            self.block().insts.pop();
            self.block().succs.clear();
        } else if self.reachable {
            let preds = edges.iter().map(|edge| edge.from as u32).collect();
            self.func.blocks.push(Block { preds, ..Block::default() });
            edges.iter().for_each(|edge| self.func.blocks[edge.from].succs[edge.exit] = id as u32);
        }
        if let Some(last) = edges.pop() {
            self.variables = last.variables;
            self.merge(&edges, count);
        }
        self.variables.len = count;
    }

    /// Makes a phi for each of the first `count` variables that differs on one of the other edges.
    fn merge(&mut self, others: &[Edge], count: usize) {
        for index in self.variables.differences(others.iter().map(|edge| &edge.variables), count) {
            let values = others.iter().map(|edge| edge.variables.get(index));
            self.phi(index, values.chain([self.variables.get(index)]).collect());
        }
    }

    /// Makes a variable a phi of the current block.
    pub fn phi(&mut self, variable: usize, args: Values) -> Value {
        let Inst { ty, size, .. } = self.func[args[0]];
        let phi = self.func.add(Inst { size, args, at: self.at, ..Inst::new(Code::Phi, ty, &[]) });
        self.block().phis.push(phi);
        self.variables.set(variable, phi);
        phi
    }

    /// Ends the block with a jump to `target`, which may be the next block to be made.
    pub fn jump_to_block(&mut self, target: usize) {
        let from = self.func.blocks.len() as u32 - 1;
        self.finish(Inst::op(Op::Jump, Type::VOID, &[]), &[]);
        self.block().succs.push(target as u32);
        if target == self.func.blocks.len() {
            self.func.blocks.push(Block::default());
            self.reachable = true;
        }
        self.func.blocks[target].preds.push(from);
    }

    /// Runs `fill` with new variables that hold a value of type `ty`, and gives what they hold at
    /// the label that it is handed.
    pub fn joined(&mut self, ty: Type, fill: impl FnOnce(&mut Self, usize, Label)) -> Values {
        let zero = self.zero(ty);
        let first = self.variables.push(&zero);
        let end = self.label();
        fill(self, first, end);
        self.bind(end);
        self.variables.len = first;
        if self.reachable { self.variables.range(first, zero.len()) } else { zero }
    }
}
