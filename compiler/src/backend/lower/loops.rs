//! Loops: inverted, so that a pass ends with its test, or unrolled when they are short and counted.

use super::Lowering;
use super::flow::Label;
use super::survey::Survey;
use crate::hir::*;

const MOST_UNROLLED_PASSES: u32 = 8;
/// In tree nodes, for all passes together.
const MOST_UNROLLED_SIZE: u32 = 200;
const MOST_PEELED_SIZE: u32 = 300;

impl<'a> Lowering<'a, '_> {
    pub fn for_loop(&mut self, each: &'a Loop, line: u32) {
        let variables = self.variables.len;
        each.init.iter().for_each(|init| self.statement(init));
        if self.reachable {
            let survey = Survey::of(self.program, self.frame.body, &each.block);
            let end = self.label();
            let outer = (self.frame.break_to.replace(end), self.frame.continue_to);
            match self.unrolled_passes(each, &survey) {
                Some(passes) => (0..passes).for_each(|_| self.pass_of(each)),
                None => self.repeat(each, line, survey, end),
            }
            (self.frame.break_to, self.frame.continue_to) = outer;
            self.bind(end);
        }
        self.leave_scope(each.init.as_slice(), variables);
    }

    fn pass_of(&mut self, each: &'a Loop) {
        if self.reachable {
            self.block().units += 1;
            self.block().operations += 1;
        }
        let next = self.label();
        self.frame.continue_to = Some(next);
        self.statements(&each.block);
        self.bind(next);
        each.post.iter().for_each(|post| self.statement(post));
    }

    /// Leaves the loop unless its condition holds.
    fn test(&mut self, each: &Loop, line: u32, end: Label) {
        self.at.line = line;
        if let Some(condition) = each.condition {
            let stay = self.label();
            self.branch(condition, stay, end);
            self.bind(stay);
        }
    }

    fn repeat(&mut self, each: &'a Loop, line: u32, mut survey: Survey, end: Label) {
        each.post.iter().for_each(|post| survey.stmt(post));
        survey.assigned.sort_unstable();
        survey.assigned.dedup();
        let mut changing = Vec::new();
        for local in survey.assigned {
            if let Some(first) = self.frame.locals[local.index()].map(|first| first as usize) {
                let ty = self.frame.body.locals[local.index()].ty;
                changing.extend(first..first + self.layouts.of(ty).leaves.len());
            }
        }
        let (invert, origin) = (self.policy.grow, std::ptr::from_ref(each).addr());
        let peel = self.policy.peel.binary_search(&origin).is_ok();
        if peel && survey.size <= MOST_PEELED_SIZE && self.spend(survey.size) {
            self.test(each, line, end);
            self.loop_depth += 1;
            self.pass_of(each);
            self.loop_depth -= 1;
        }
        if invert && self.reachable {
            // With a register each before the first test, skipping the loop needs no moves.
            for &variable in changing.iter().filter(|_| each.condition.is_some()) {
                let copy = self.func.copy_of(self.variables.get(variable), self.at);
                self.block().insts.push(copy);
                self.variables.set(variable, copy);
            }
            self.test(each, line, end);
        }
        if !self.reachable {
            return;
        }
        let header = self.func.blocks.len();
        self.jump_to_block(header);
        self.block().origin = origin;
        let entering = |variable| self.phi(variable, self.variables.range(variable, 1));
        let phis: Vec<_> = changing.iter().copied().map(entering).collect();
        self.loop_depth += 1;
        if !invert {
            self.test(each, line, end);
        }
        self.pass_of(each);
        if invert {
            self.test(each, line, end);
        }
        self.loop_depth -= 1;
        if self.reachable {
            for (phi, variable) in phis.into_iter().zip(changing) {
                self.func[phi].args.push(self.variables.get(variable));
            }
            self.at.line = line;
            self.jump_to_block(header);
        }
    }

    /// The number of passes of `for i := a; i < b; i += c`, if they are known and worth writing out.
    fn unrolled_passes(&mut self, each: &Loop, survey: &Survey) -> Option<u32> {
        let body = self.frame.body;
        let StmtKind::Update(place, step_op, step) = &each.post.as_ref()?.kind else { return None };
        let ExprKind::Chain(left, links) = &body[each.condition?].kind else { return None };
        let (Root::Local(counter), [test]) = (place.root, &links[..]) else { return None };
        let counted = matches!(body[*left].kind, ExprKind::Local(local) if local == counter)
            && place.root_ty == Type::INT
            && !survey.assigned.contains(&counter);
        if !self.policy.grow || !counted || survey.yields {
            return None;
        }
        let of_local = |local: LocalId| {
            self.func.known_bits(self.variables.get(self.frame.locals[local.index()]? as usize))
        };
        let fixed = |id: ExprId| match body[id].kind {
            ExprKind::Const(Const::Int(number)) => Some(number),
            ExprKind::Local(local) if local != counter && !survey.assigned.contains(&local) => {
                of_local(local)
            }
            _ => None,
        };
        let (mut value, limit) = (of_local(counter)?, fixed(test.right)?);
        let step = match step_op {
            BinOp::Add => fixed(*step)?,
            BinOp::Sub => fixed(*step)?.wrapping_neg(),
            _ => return None,
        };
        let passes = (0..=MOST_UNROLLED_PASSES).find(|_| {
            let now = value;
            value = now.wrapping_add(step);
            match test.op {
                BinOp::Lt => now >= limit,
                BinOp::Le => now > limit,
                BinOp::Gt => now <= limit,
                BinOp::Ge => now < limit,
                BinOp::Ne => now == limit,
                _ => false,
            }
        })?;
        let size = survey.size.saturating_mul(passes);
        (size <= MOST_UNROLLED_SIZE && self.spend(size)).then_some(passes)
    }
}
