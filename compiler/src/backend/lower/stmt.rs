//! Statements, apart from loops.

use std::collections::BTreeSet;

use aego_vm::isa::Op;
use aego_vm::types::name_id;

use super::flow::Label;
use super::{Exit, Lowering};
use crate::backend::ir::{Effect, Inst, Value};
use crate::backend::link::owner_name;
use crate::bindings::Owner;
use crate::hir::*;

/// Fewer cases than this are tested one by one.
const FEWEST_IN_TABLE: usize = 3;
const MOST_IN_TABLE: i64 = 4096;
/// More cases than this that fit no table are searched by halves.
const MOST_IN_A_ROW: usize = 5;

impl<'a> Lowering<'a, '_> {
    /// Lowers a block, whose locals end with it.
    pub fn statements(&mut self, block: &'a [Stmt]) {
        let variables = self.variables.len;
        block.iter().for_each(|stmt| self.statement(stmt));
        self.leave_scope(block, variables);
    }

    pub fn leave_scope(&mut self, block: &[Stmt], variables: usize) {
        for stmt in block {
            if let StmtKind::Let(local, _) = stmt.kind {
                self.frame.locals[local.index()] = None;
            }
        }
        self.variables.len = variables;
    }

    pub fn statement(&mut self, stmt: &'a Stmt) {
        if !self.reachable {
            return;
        }
        self.at.line = stmt.line;
        self.block().operations += 1;
        self.nesting += 1;
        match &stmt.kind {
            StmtKind::Let(local, value) => {
                let values = self.expr(*value);
                self.frame.locals[local.index()] = Some(self.variables.push(&values) as u32);
            }
            StmtKind::Assign(place, value) => self.assign(place, None, *value),
            StmtKind::Update(place, op, value) => self.assign(place, Some(*op), *value),
            StmtKind::Expr(value) => drop(self.expr(*value)),
            StmtKind::Block(block) => self.statements(block),
            StmtKind::If(arms, otherwise) => self.if_chain(arms, otherwise),
            StmtKind::For(each) => self.for_loop(each, stmt.line),
            StmtKind::Switch(switch) => self.switch(switch),
            StmtKind::Return(value) => self.return_value(*value),
            StmtKind::Break => self.jump(self.frame.break_to.expect("the checker found a target")),
            StmtKind::Continue => self.jump(self.frame.continue_to.expect("it is in a loop")),
            StmtKind::Yield(wait) => self.sleep(*wait),
        }
        self.nesting -= 1;
    }

    fn if_chain(&mut self, arms: &'a [Arm], otherwise: &'a [Stmt]) {
        let end = self.label();
        let arms = self.leading_cases(arms, end);
        for (index, arm) in arms.iter().enumerate() {
            let is_last = index + 1 == arms.len() && otherwise.is_empty();
            let (yes, no) = (self.label(), if is_last { end } else { self.label() });
            self.at.line = arm.line;
            self.branch(arm.condition, yes, no);
            self.bind(yes);
            self.statements(&arm.block);
            if !is_last {
                self.jump(end);
                self.bind(no);
            }
        }
        self.statements(otherwise);
        self.bind(end);
    }

    /// Lowers the first arms as a switch, if enough of them compare one variable with constants, and
    /// gives the others.
    fn leading_cases(&mut self, arms: &'a [Arm], end: Label) -> &'a [Arm] {
        let body = self.frame.body;
        let case = |arm: &Arm| match body[arm.condition].kind {
            ExprKind::Chain(tag, ref links) => match (&links[..], &body[links[0].right].kind) {
                ([Link { op: BinOp::Eq, .. }], &ExprKind::Const(Const::Int(number))) => {
                    Some((tag, number))
                }
                _ => None,
            },
            _ => None,
        };
        let (tag, mut seen) = (case(&arms[0]).map(|(tag, _)| tag), BTreeSet::new());
        let is_new = |&(other, number): &(ExprId, i64)| {
            tag.is_some_and(|tag| same_variable(body, tag, other)) && seen.insert(number)
        };
        let numbers: Vec<_> = arms.iter().map_while(case).take_while(is_new).collect();
        let Some(tag) = tag.filter(|_| self.policy.fold && numbers.len() >= FEWEST_IN_TABLE) else {
            return arms;
        };
        self.at.line = arms[0].line;
        let (tag, rest) = (self.expr(tag)[0], self.label());
        let cases: Vec<_> = numbers.iter().map(|&(_, number)| (number, self.label())).collect();
        self.dispatch_unsorted(tag, cases.clone(), rest);
        for (arm, (_, label)) in arms.iter().zip(cases) {
            self.bind(label);
            self.statements(&arm.block);
            self.jump(end);
        }
        self.bind(rest);
        &arms[numbers.len()..]
    }

    fn return_value(&mut self, value: Option<ExprId>) {
        match (self.frame.exit, value) {
            (Exit::Branch(yes, no), Some(value)) => self.branch(value, yes, no),
            (Exit::Store(first, end), _) => {
                let values = value.map(|value| self.expr(value)).unwrap_or_default();
                (first..).zip(values).for_each(|(index, value)| self.variables.set(index, value));
                self.jump(end);
            }
            (_, None) => self.finish(Inst::op(Op::Return, Type::VOID, &[]), &[]),
            (_, Some(value)) => {
                let (ty, values) = (self.frame.body[value].ty, self.expr(value));
                let size = self.layouts.size(ty);
                let op = super::place::sized(size, Op::Return4);
                let mut end = Inst::op(op, Type::VOID, &[]);
                self.pass(&mut end, ty, &values, size);
                self.finish(end, &[]);
            }
        }
    }

    fn switch(&mut self, switch: &'a Switch) {
        let (body, tag) = (self.frame.body, self.expr(switch.tag));
        let (ty, end) = (body[switch.tag].ty, self.label());
        let default = if switch.default.is_some() { self.label() } else { end };
        let labels: Vec<_> = switch.cases.iter().map(|_| self.label()).collect();
        let cases = || {
            let each = switch.cases.iter().zip(&labels);
            each.flat_map(|(case, &label)| case.values.iter().map(move |&value| (value, label)))
        };
        let numbers = cases().map(|(value, label)| match body[value].kind {
            ExprKind::Const(Const::Int(number)) if self.policy.fold => Some((number, label)),
            _ => None,
        });
        if let Some(numbers) = numbers.collect::<Option<Vec<_>>>().filter(|n| !n.is_empty()) {
            self.dispatch_unsorted(tag[0], numbers, default);
        } else {
            for (value, label) in cases() {
                let (value, next) = (self.expr(value), self.label());
                self.branch_equal(ty, &tag, &value, label, next);
                self.bind(next);
            }
            self.jump(default);
        }
        let outer = self.frame.break_to.replace(end);
        let blocks = switch.cases.iter().map(|case| &case.block).chain(&switch.default);
        for (block, label) in blocks.zip(labels.iter().copied().chain([default])) {
            self.bind(label);
            self.statements(block);
            self.jump(end);
        }
        self.frame.break_to = outer;
        self.bind(end);
    }

    fn dispatch_unsorted(&mut self, tag: Value, mut cases: Vec<(i64, Label)>, default: Label) {
        cases.sort_by_key(|&(number, _)| number);
        self.dispatch(tag, &cases, default);
    }

    /// Jumps to the label of the case that equals `tag`. Cases are sorted.
    fn dispatch(&mut self, tag: Value, cases: &[(i64, Label)], default: Label) {
        let (low, high) = (cases[0].0, cases[cases.len() - 1].0);
        let span = high.saturating_sub(low);
        let dense = span < MOST_IN_TABLE.min(cases.len() as i64 * 4) && i32::try_from(low).is_ok();
        if let Some(known) = self.func.known_bits(tag) {
            self.jump(cases.iter().find(|case| case.0 == known).map_or(default, |case| case.1));
        } else if dense && cases.len() >= FEWEST_IN_TABLE {
            let (mut targets, mut table) = (vec![default], vec![0; span as usize + 1]);
            for &(number, label) in cases {
                let exit = targets.iter().rposition(|&target| target == label);
                table[(number - low) as usize] = exit.unwrap_or(targets.len()) as u32;
                targets.extend(exit.is_none().then_some(label));
            }
            let end = Inst::op(Op::Switch, Type::VOID, &[tag]);
            self.finish(end.imm(&[low, self.func.tables.len() as i64]), &targets);
            self.func.tables.push(table);
        } else if cases.len() > MOST_IN_A_ROW {
            let (lower, upper) = cases.split_at(cases.len() / 2);
            let (below, above) = (self.label(), self.label());
            let middle = self.func.bits(Type::INT, upper[0].0);
            let is_below = self.op(Op::Lt, Type::BOOL, &[tag, middle]);
            self.jump_if(is_below, below, above);
            for (label, half) in [(below, lower), (above, upper)] {
                self.bind(label);
                self.dispatch(tag, half, default);
            }
        } else {
            for &(number, label) in cases {
                let (number, next) = (self.func.bits(Type::INT, number), self.label());
                self.branch_equal(Type::INT, &[tag], &[number], label, next);
                self.bind(next);
            }
            self.jump(default);
        }
    }

    fn sleep(&mut self, wait: Yield) {
        let (op, operand) = match wait {
            Yield::NextFrame => (Op::Yield, None),
            Yield::Seconds(seconds) => (Op::YieldWait, Some(seconds)),
            Yield::Frames(count) => (Op::YieldFrames, Some(count)),
            Yield::Fixed(count) => (Op::YieldFixed, Some(count)),
            Yield::Coroutine(other) => (Op::YieldCoroutine, Some(other)),
            Yield::Handle(handle) => return self.await_handle(handle),
        };
        let args = operand.map(|operand| self.expr(operand)).unwrap_or_default();
        self.emit(Inst::action(op, &args, Effect::Anything));
    }

    fn await_handle(&mut self, handle: ExprId) {
        let (ty, key) = (self.frame.body[handle].ty, self.expr(handle));
        let Kind::Handle(id) = ty.kind() else { unreachable!("only handles are awaited") };
        let bindings = &self.program.bindings;
        let [live, pending, over, end] = [(); 4].map(|()| self.label());
        let nil = self.zero(ty);
        self.branch_equal(ty, &key, &nil, over, live);
        self.bind(live);
        let done = bindings.handles[id.index()].done.expect("the handle is awaitable");
        let done = self.host_call(done, &[(ty, key.clone())])[0];
        self.jump_if(done, over, pending);
        self.bind(pending);
        let owner = name_id(&owner_name(bindings, Owner::Handle(id)));
        self.emit(Inst::action(Op::YieldHandle, &key, Effect::Anything).imm(&[owner.into()]));
        self.jump(end);
        self.bind(over);
        self.sleep(Yield::NextFrame);
        self.bind(end);
    }
}

/// Whether two expressions read the same local, field or element, with no call in either.
fn same_variable(body: &Body, a: ExprId, b: ExprId) -> bool {
    use ExprKind::*;
    match (&body[a].kind, &body[b].kind) {
        (Local(a), Local(b)) => a == b,
        (Field(a), Field(b)) => a == b,
        (&Part(a, i), &Part(b, j)) => i == j && same_variable(body, a, b),
        (&Element { slice: a, index: i }, &Element { slice: b, index: j }) => {
            same_variable(body, a, b) && same_variable(body, i, j)
        }
        _ => false,
    }
}
