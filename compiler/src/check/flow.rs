//! Checks function bodies, blocks and control flow, and whether a function's end can be reached.

use super::expressions::Use;
use super::statements::keyword;
use super::*;
use crate::syntax::ast::StmtKind as Syntax;

/// The function being checked.
pub(super) struct Flow {
    pub result: Type,
    pub coroutine: bool,
    /// It has a syntax error.
    pub incomplete: bool,
    /// Whether the last statement checked was a terminating one.
    terminated: bool,
    loops: u32,
    /// For each enclosing loop and switch, whether a `break` leaves it.
    broken: Vec<bool>,
}

impl Default for Flow {
    fn default() -> Flow {
        Flow {
            result: Type::VOID,
            coroutine: false,
            incomplete: false,
            terminated: false,
            loops: 0,
            broken: Vec::new(),
        }
    }
}

/// A constant case, as something to hash.
#[derive(PartialEq, Eq, Hash)]
enum CaseKey {
    Number(i64),
    Text(Name),
}

impl Checker<'_> {
    pub(super) fn function_body(&mut self, syntax: &ast::Function, index: u32) -> Body {
        let function = &self.package.functions[index as usize];
        self.script = function.script;
        (self.flow.result, self.flow.coroutine, self.flow.incomplete) =
            (function.result, syntax.coroutine, syntax.incomplete);
        let outer = self.open_scope();
        for (written, param) in syntax.params.iter().zip(&function.params) {
            self.declare_local(written.name, param.ty, written.ty.span.end, true);
        }
        self.body.block = self.statements(&syntax.body.stmts);
        self.close_scope(outer, syntax.body.end);
        if function.result != Type::VOID
            && !self.flow.terminated
            && !syntax.incomplete
            && !syntax.coroutine
        {
            let message =
                format!("`{}` can reach its end without returning a value", function.decl.name);
            self.error(2013, keyword(syntax.body.end, "}"), message);
        }
        // The work lists keep their capacity for the next function; the results are of the exact size.
        Body {
            locals: self.body.locals.drain(..).collect(),
            exprs: self.body.exprs.drain(..).collect(),
            block: std::mem::take(&mut self.body.block),
            end_line: self.source.line(syntax.body.end),
        }
    }

    fn block(&mut self, block: &ast::Block) -> Block {
        let outer = self.open_scope();
        let checked = self.statements(&block.stmts);
        self.close_scope(outer, block.end);
        checked
    }

    fn statements(&mut self, stmts: &[ast::Stmt]) -> Block {
        let mut block = Vec::with_capacity(stmts.len());
        self.flow.terminated = false;
        for stmt in stmts {
            block.extend(self.statement(stmt));
        }
        block
    }

    fn statement(&mut self, stmt: &ast::Stmt) -> Option<Stmt> {
        let kind = match &stmt.kind {
            Syntax::Block(block) => StmtKind::Block(self.block(block)),
            Syntax::If(arms, otherwise) => self.if_(arms, otherwise.as_deref()),
            Syntax::For(header) => self.for_(header),
            Syntax::Switch(tag, clauses) => self.switch(*tag, clauses),
            flat => {
                self.flow.terminated = matches!(flat, Syntax::Return(_));
                self.flat_statement(stmt)?
            }
        };
        Some(Stmt { line: self.source.line(stmt.start), kind })
    }

    fn condition(&mut self, id: ast::ExprId) -> ExprId {
        self.expect(id, Type::BOOL, Use::In("a condition"))
    }

    fn if_(&mut self, arms: &[ast::Arm], otherwise: Option<&ast::Block>) -> StmtKind {
        let (mut checked, mut terminated) = (Vec::with_capacity(arms.len()), otherwise.is_some());
        for arm in arms {
            let (line, condition) = (self.source.line(arm.start), self.condition(arm.condition));
            checked.push(Arm { line, condition, block: self.block(&arm.block) });
            terminated &= self.flow.terminated;
        }
        let otherwise = match otherwise {
            Some(block) => self.block(block),
            None => Vec::new(),
        };
        self.flow.terminated &= terminated;
        StmtKind::If(checked, otherwise)
    }

    fn for_(&mut self, header: &ast::Loop) -> StmtKind {
        let outer = self.open_scope();
        let mut checked = self.loop_header(header);
        self.flow.loops += 1;
        self.flow.broken.push(false);
        checked.block = self.block(&header.block);
        self.flow.terminated = self.flow.broken.pop() == Some(false) && header.condition.is_none();
        self.flow.loops -= 1;
        self.close_scope(outer, header.block.end);
        StmtKind::For(checked)
    }

    fn loop_header(&mut self, header: &ast::Loop) -> Box<Loop> {
        let init = header.init.as_ref().and_then(|init| self.statement(init));
        let condition = header.condition.map(|condition| self.condition(condition));
        let post = header.post.as_ref().and_then(|post| match post.kind {
            Syntax::Define(name, value) => {
                self.error_with_note(
                    2004,
                    name.span,
                    "the last part of a loop's header cannot declare a name",
                    "write =",
                );
                self.visit(&[value]);
                None
            }
            _ => self.statement(post),
        });
        Box::new(Loop { init, condition, post, block: Vec::new() })
    }

    pub(super) fn jump(&mut self, is_break: bool, start: u32) -> StmtKind {
        match self.flow.broken.last_mut() {
            Some(broken) if is_break => *broken = true,
            None if is_break => {
                _ = self.error(
                    2014,
                    keyword(start, "break"),
                    "break stands outside a loop or switch",
                )
            }
            _ if self.flow.loops == 0 => {
                _ = self.error(2014, keyword(start, "continue"), "continue stands outside a loop")
            }
            _ => {}
        }
        if is_break { StmtKind::Break } else { StmtKind::Continue }
    }

    fn switch(&mut self, written: ast::ExprId, clauses: &[ast::Clause]) -> StmtKind {
        let mut switch = self.switch_heads(written, clauses);
        let (mut terminated, mut cases) = (true, switch.cases.iter_mut());
        self.flow.broken.push(false);
        for clause in clauses {
            let block = self.block(&clause.block);
            terminated &= self.flow.terminated;
            match if clause.values.is_empty() { None } else { cases.next() } {
                Some(case) => case.block = block,
                None => switch.default = Some(block),
            }
        }
        self.flow.terminated =
            self.flow.broken.pop() == Some(false) && terminated && switch.default.is_some();
        StmtKind::Switch(switch)
    }

    /// The switch with its tag and case values, but no blocks yet.
    fn switch_heads(&mut self, written: ast::ExprId, clauses: &[ast::Clause]) -> Box<Switch> {
        let (operand, span) = (self.value(written), self.span(written));
        let tag = self.with_default_type(operand, span);
        let mut ty = self.body[tag].ty;
        if !self.program.is_comparable(ty) {
            let message = format!("cannot switch on {}", self.describe(operand));
            self.error_with_note(2004, span, message, "a switch needs a type that has ==");
            ty = Type::ERROR;
        }
        let (mut cases, mut seen, mut has_default, mut all_valid) =
            (Vec::new(), HashSet::new(), false, true);
        for clause in clauses {
            if clause.values.is_empty() && std::mem::replace(&mut has_default, true) {
                self.error(2016, clause.keyword, "this switch already has a default");
            }
            let values: Vec<ExprId> =
                clause.values.iter().map(|&value| self.case(value, ty, &mut seen)).collect();
            all_valid &= values.iter().all(|&value| self.body[value].ty == ty);
            cases.extend((!values.is_empty()).then(|| Case { values, block: Vec::new() }));
        }
        if !has_default && all_valid && !self.flow.incomplete {
            self.check_coverage(ty, &seen, span);
        }
        Box::new(Switch { tag, cases, default: None })
    }

    fn case(&mut self, written: ast::ExprId, ty: Type, seen: &mut HashSet<CaseKey>) -> ExprId {
        let (value, span) = (self.expect(written, ty, Use::In("a case")), self.span(written));
        let key = match self.constant_of(Operand::Typed(value)) {
            Some(Const::Bool(value)) => CaseKey::Number(value.into()),
            Some(Const::Int(value)) => CaseKey::Number(value),
            // Adding zero makes -0 equal to 0.
            Some(Const::Float(value)) => CaseKey::Number((value + 0.0).to_bits().into()),
            Some(Const::String(text)) if self.afford_folding(text.len(), span) => {
                CaseKey::Text(text)
            }
            _ => return value,
        };
        if !seen.insert(key) {
            self.error(2016, span, format!("case {} is repeated", self.quote(span)));
        }
        value
    }

    fn check_coverage(&mut self, ty: Type, seen: &HashSet<CaseKey>, span: Span) {
        const LISTED: usize = 8;
        let uncovered = self
            .program
            .enum_members(ty)
            .filter(|&(_, value)| !seen.contains(&CaseKey::Number(value)));
        let mut missing: Vec<&str> = uncovered.map(|(name, _)| name).take(LISTED + 1).collect();
        if let Some(more) = missing.get_mut(LISTED) {
            *more = "…";
        }
        if !missing.is_empty() {
            self.error(
                2015,
                span,
                format!("switch on {} does not cover {}", self.type_name(ty), missing.join(", ")),
            );
        }
    }
}
