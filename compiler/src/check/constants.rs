//! Evaluates constants, each after those that it names, and the defaults of fields.

use super::declare::Declarer;
use super::expressions::Use;
use super::*;
use crate::graph::{self, Step};

impl Declarer<'_> {
    pub fn constants(&mut self) {
        let mut all = Vec::new();
        for (file, state) in self.files.iter().enumerate() {
            let tree = &state.syntax.tree;
            all.extend(tree.constants.iter().map(|constant| (file, tree, constant)));
        }
        let scope = &self.program.package(self.id).scope;
        let named = |expr: &ast::Expr| match expr.kind {
            ast::ExprKind::Name(symbol) => match scope.item(symbol)? {
                Item::Constant(index) => Some(index as usize),
                _ => None,
            },
            _ => None,
        };
        let edges: Vec<Vec<usize>> = all
            .iter()
            .map(|(_, tree, c)| tree.exprs[c.exprs.clone()].iter().filter_map(named).collect())
            .collect();
        let mut reported = HashSet::new();
        graph::walk(&edges, |step| match step {
            Step::Finished(index) => self.evaluate(index, all[index].0, all[index].2),
            Step::Cycle { path, start, .. } if reported.insert(path[start]) => {
                let constants = &self.program.package(self.id).constants;
                let decl = &constants[path[start]].decl;
                let report = &mut self.files[decl.file as usize].report;
                report.error(
                    2026,
                    decl.span,
                    format!("constant `{}` is defined through itself", decl.name),
                );
                report.note(graph::cycle_text(&path[start..], |index| &constants[index].decl.name));
            }
            Step::Cycle { .. } => {}
        });
    }

    /// A constant that has not been evaluated, being on a cycle, reads as an error already reported.
    fn evaluate(&mut self, index: usize, file: usize, syntax: &ast::Constant) {
        let mut c = self.checker(file);
        let want = syntax.ty.as_ref().map(|written| c.resolve_type(written));
        let (mut operand, span) = (c.value(syntax.value), c.span(syntax.value));
        if !matches!(operand, Operand::Error) && c.constant_of(operand).is_none() {
            operand = c.error(2010, span, format!("{} is not a constant", c.quote(span)));
        }
        if let Some(want) = want {
            operand = Operand::Typed(c.coerce(
                operand,
                want,
                span,
                Use::For("constant", c.text(syntax.name.symbol)),
            ));
        }
        let (Some(value), ty) = (c.constant_of(operand), c.type_of(operand)) else { return };
        let constant = &mut self.package().constants[index];
        (constant.ty, constant.value, constant.untyped) =
            (ty, value, !matches!(operand, Operand::Typed(_)));
        if let Operand::Float(_, whole) = operand {
            constant.whole = whole;
        }
    }

    pub fn field_defaults(&mut self, file: usize) {
        let state = &self.files[file];
        for (script, index) in state.syntax.tree.scripts.iter().zip(state.first_script..) {
            for (at, field) in script.fields.iter().enumerate() {
                let mut c = self.checker(file);
                let ty = c.package.scripts[index].fields[at].ty;
                let default =
                    field.var.value.and_then(|value| c.field_default(value, ty, field.var.name));
                self.package().scripts[index].fields[at].default =
                    default.unwrap_or_else(|| Const::zero(ty));
            }
        }
    }
}

impl Checker<'_> {
    fn field_default(&mut self, written: ast::ExprId, ty: Type, name: ast::Ident) -> Option<Const> {
        let value = self.expect(written, ty, Use::For("field", self.text(name.symbol)));
        if let ExprKind::Const(value) = &self.body[value].kind {
            return Some(value.clone());
        }
        if self.body.exprs.iter().all(|expr| expr.ty != Type::ERROR) {
            let span = self.span(written);
            self.error(
                3006,
                span,
                format!("a field's default must be constant, and {} is not", self.quote(span)),
            );
        }
        None
    }
}
