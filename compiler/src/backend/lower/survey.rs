//! What lowering needs to know about a piece of the tree before it enters it.

use std::collections::BTreeSet;

use hashbrown::HashMap;

use crate::hir::*;
use crate::manifest::Effect;

#[derive(Default)]
pub struct Survey {
    /// Statements and expressions.
    pub size: u32,
    pub assigned: Vec<LocalId>,
    /// A `ScriptRef`, and the index of its field.
    pub written_through_refs: Vec<(ExprId, u32)>,
    pub yields: bool,
    pub loops: bool,
}

impl Survey {
    pub fn block(&mut self, body: &Body, block: &[Stmt]) {
        block.iter().for_each(|stmt| self.stmt(body, stmt));
    }

    pub fn stmt(&mut self, body: &Body, stmt: &Stmt) {
        self.size += 1;
        match &stmt.kind {
            StmtKind::Assign(place, value) | StmtKind::Update(place, _, value) => {
                match place.root {
                    Root::Local(local) => self.assigned.push(local),
                    Root::Field(_) => self.size += 1,
                    Root::RefField { target, field } => {
                        self.size += 2;
                        self.written_through_refs.push((target, field));
                    }
                    _ => self.size += 3,
                }
                self.expr(body, *value);
            }
            StmtKind::Let(_, value) | StmtKind::Expr(value) | StmtKind::Return(Some(value)) => {
                self.expr(body, *value);
            }
            StmtKind::Block(block) => self.block(body, block),
            StmtKind::If(arms, otherwise) => {
                for arm in arms {
                    self.expr(body, arm.condition);
                    self.block(body, &arm.block);
                }
                self.block(body, otherwise);
            }
            StmtKind::For(each) => {
                self.loops = true;
                each.init.iter().chain(&each.post).for_each(|stmt| self.stmt(body, stmt));
                each.condition.into_iter().for_each(|condition| self.expr(body, condition));
                self.block(body, &each.block);
            }
            StmtKind::Switch(switch) => {
                self.expr(body, switch.tag);
                for case in &switch.cases {
                    case.values.iter().for_each(|&value| self.expr(body, value));
                    self.block(body, &case.block);
                }
                switch.default.iter().for_each(|block| self.block(body, block));
            }
            StmtKind::Yield(_) => self.yields = true,
            StmtKind::Return(None) | StmtKind::Break | StmtKind::Continue => {}
        }
    }

    pub fn expr(&mut self, body: &Body, id: ExprId) {
        use ExprKind::*;
        self.size += 1;
        let mut visit = |&id: &ExprId| self.expr(body, id);
        match &body[id].kind {
            Const(_) | Local(_) | Field(_) | Node | Connect(_) => {}
            Part(a, _) | RefField { target: a, .. } | Negate(a) | Not(a) | Convert(a) | Len(a) => {
                visit(a);
            }
            GetComponent(a, _) | HasComponent(a, _) | GetScript(a, _) => visit(a),
            Stop(a) | Running(a) | Disconnect(a) | Connected(a) => visit(a),
            Element { slice, index } => [slice, index].into_iter().for_each(visit),
            Chain(first, links) => links.iter().map(|l| &l.right).chain([first]).for_each(visit),
            Composite(parts) => parts.iter().map(|(_, value)| value).for_each(visit),
            Append(slice, all) => all.iter().chain([slice]).for_each(visit),
            And(all) | Or(all) | Concat(all) | Slice(all) | Emit(_, all) => {
                all.iter().for_each(visit);
            }
            Call(_, all) | RefCall(_, all) | HostCall(_, all) | Start(_, all) => {
                all.iter().for_each(visit);
            }
        }
    }
}

#[derive(Clone, Copy)]
pub struct Callee {
    pub size: u32,
    pub loops: bool,
    /// It runs no other script code, and nothing that could stop an instance.
    pub leaf: bool,
}

/// What is known of the functions that one package calls.
#[derive(Default)]
pub struct Surveys {
    callees: HashMap<ItemId, Callee>,
    /// The packages whose bodies were looked at.
    pub packages: BTreeSet<PackageId>,
}

impl Surveys {
    pub(super) fn callee(&mut self, program: &Program, id: ItemId) -> Callee {
        *self.callees.entry(id).or_insert_with(|| {
            self.packages.insert(id.package);
            let body = &program.function(id).body;
            let mut survey = Survey::default();
            survey.block(body, &body.block);
            let quiet = |id| program.bindings.function(id).call.effect != Effect::Vm;
            let leaf = body.exprs.iter().all(|expr| match expr.kind {
                ExprKind::Call(..) | ExprKind::RefCall(..) | ExprKind::Start(..) => false,
                ExprKind::Emit(..) | ExprKind::Connect(_) => false,
                ExprKind::HostCall(id, _) => quiet(id),
                // Writing a component's field is a call too.
                _ => !matches!(expr.ty.kind(), Kind::ComponentRef(_)),
            });
            Callee { size: survey.size, loops: survey.loops, leaf }
        })
    }
}
