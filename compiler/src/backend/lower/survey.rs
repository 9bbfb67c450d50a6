//! What lowering needs to know about a piece of the tree before it enters it.

use std::collections::BTreeSet;

use hashbrown::HashMap;

use crate::backend::layout::is_record;
use crate::hir::*;
use crate::manifest::Effect;

pub struct Survey<'a> {
    program: &'a Program,
    body: &'a Body,
    /// Statements and expressions, and the parts of the structs that are compared.
    pub size: u32,
    /// Those parts alone.
    pub compared: u32,
    pub assigned: Vec<LocalId>,
    /// A `ScriptRef`, and the index of its field.
    pub written_through_refs: Vec<(ExprId, u32)>,
    pub yields: bool,
    pub loops: bool,
}

impl<'a> Survey<'a> {
    pub fn of(program: &'a Program, body: &'a Body, block: &[Stmt]) -> Self {
        let (assigned, written_through_refs) = (Vec::new(), Vec::new());
        let mut survey = Survey {
            program,
            body,
            size: 0,
            compared: 0,
            assigned,
            written_through_refs,
            yields: false,
            loops: false,
        };
        survey.block(block);
        survey
    }

    /// Notes a comparison with this expression.
    fn compare(&mut self, id: ExprId) {
        let ty = self.body[id].ty;
        let parts = if is_record(ty) { self.program.slots(ty) } else { 0 };
        self.compared = self.compared.saturating_add(parts).min(1 << 30);
        self.size = self.size.saturating_add(parts).min(1 << 30);
    }

    fn block(&mut self, block: &[Stmt]) {
        block.iter().for_each(|stmt| self.stmt(stmt));
    }

    pub fn stmt(&mut self, stmt: &Stmt) {
        self.size += 1;
        match &stmt.kind {
            StmtKind::Assign(place, value) | StmtKind::Update(place, _, value) => {
                match place.root {
                    Root::Local(local) => self.assigned.push(local),
                    Root::Field(_) => self.size += 1,
                    Root::RefField { target, field } => {
                        self.expr(target);
                        self.written_through_refs.push((target, field));
                    }
                    Root::Element { slice, index } => {
                        [slice, index].into_iter().for_each(|id| self.expr(id))
                    }
                    Root::HostField { target, .. } => self.expr(target),
                }
                self.expr(*value);
            }
            StmtKind::Let(_, value) | StmtKind::Expr(value) | StmtKind::Return(Some(value)) => {
                self.expr(*value);
            }
            StmtKind::Block(block) => self.block(block),
            StmtKind::If(arms, otherwise) => {
                for arm in arms {
                    self.expr(arm.condition);
                    self.block(&arm.block);
                }
                self.block(otherwise);
            }
            StmtKind::For(each) => {
                self.loops = true;
                each.init.iter().chain(&each.post).for_each(|stmt| self.stmt(stmt));
                each.condition.into_iter().for_each(|condition| self.expr(condition));
                self.block(&each.block);
            }
            StmtKind::Switch(switch) => {
                self.expr(switch.tag);
                for case in &switch.cases {
                    for &value in &case.values {
                        self.expr(value);
                        self.compare(value);
                    }
                    self.block(&case.block);
                }
                switch.default.iter().for_each(|block| self.block(block));
            }
            StmtKind::Yield(wait) => {
                self.yields = true;
                match *wait {
                    Yield::NextFrame => {}
                    Yield::Seconds(id) | Yield::Frames(id) | Yield::Fixed(id) => self.expr(id),
                    Yield::Coroutine(id) | Yield::Handle(id) => self.expr(id),
                }
            }
            StmtKind::Return(None) | StmtKind::Break | StmtKind::Continue => {}
        }
    }

    fn expr(&mut self, id: ExprId) {
        use ExprKind::*;
        self.size += 1;
        let body = self.body;
        if let Chain(first, _) = body[id].kind {
            self.compare(first);
        }
        let mut visit = |&id: &ExprId| self.expr(id);
        match &body[id].kind {
            Const(_) | Local(_) | Field(_) | Node => {}
            Connect(connect) => {
                if let SignalSource::Script(source, _) | SignalSource::Host(source, _) =
                    &connect.signal
                {
                    visit(source);
                }
                connect.owner.iter().for_each(visit);
            }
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
    pub compared: u32,
    pub loops: bool,
    /// Apart from plain calls, it runs nothing that could stop an instance.
    pub quiet: bool,
    /// It is quiet, and makes no such calls either.
    pub leaf: bool,
}

/// What is known of the functions that one package calls.
#[derive(Default)]
pub struct Surveys {
    callees: HashMap<ItemId, Callee>,
    /// The packages whose bodies were looked at.
    pub packages: BTreeSet<PackageId>,
}

fn calls(body: &Body) -> impl Iterator<Item = ItemId> {
    body.exprs.iter().filter_map(|expr| match expr.kind {
        ExprKind::Call(id, _) => Some(id),
        _ => None,
    })
}

impl Surveys {
    /// Whether a function is quiet and calls only leaves.
    pub(super) fn stops_nothing(&mut self, program: &Program, id: ItemId) -> bool {
        self.callee(program, id).quiet
            && calls(&program.function(id).body).all(|id| self.callee(program, id).leaf)
    }

    pub fn callee(&mut self, program: &Program, id: ItemId) -> Callee {
        *self.callees.entry(id).or_insert_with(|| {
            self.packages.insert(id.package);
            let body = &program.function(id).body;
            let survey = Survey::of(program, body, &body.block);
            let spares_vm = |id| program.bindings.function(id).call.effect != Effect::Vm;
            let quiet = body.exprs.iter().all(|expr| match expr.kind {
                ExprKind::RefCall(..) | ExprKind::Start(..) => false,
                ExprKind::Emit(..) | ExprKind::Connect(_) => false,
                ExprKind::HostCall(id, _) => spares_vm(id),
                // Writing a component's field is a call too.
                _ => !matches!(expr.ty.kind(), Kind::ComponentRef(_)),
            });
            let leaf = quiet && calls(body).next().is_none();
            Callee {
                quiet,
                size: survey.size,
                compared: survey.compared,
                loops: survey.loops,
                leaf,
            }
        })
    }
}
