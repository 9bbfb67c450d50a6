//! Checks the attributes of scripts and fields.

use super::*;
use crate::syntax::sym;

#[derive(Default)]
pub(super) struct Attributes {
    pub export: Option<Export>,
    pub persist: bool,
    pub hide: bool,
    pub former: Vec<Name>,
}

enum Literal {
    Number(f64),
    Text(Name),
    Other,
}

fn can_persist(ty: Type) -> bool {
    use Kind::*;
    let is_plain = matches!(ty.kind(), Error | Bool | Int | Float | String);
    is_plain
        || ty.is_vector()
        || ty.is_enum()
        || matches!(ty.kind(), NodeRef | AssetRef(_) | DataRef(_) | TableRef(_))
}

fn can_export(ty: Type) -> bool {
    can_persist(ty) || matches!(ty.kind(), Kind::ComponentRef(_))
}

impl Checker<'_> {
    /// `field` is the type of the field that they stand on, and its span; `None` on a script.
    pub(super) fn attributes(
        &mut self,
        list: &[ast::Attribute],
        field: Option<(Type, Span)>,
    ) -> Attributes {
        let (mut found, mut seen) = (Attributes::default(), HashSet::new());
        for attribute in list.iter().filter(|attribute| attribute.name.symbol != sym::MISSING) {
            let (name, span) = (&**self.text(attribute.name.symbol), attribute.span);
            if !seen.insert(name) {
                self.error(3004, span, format!("@{name} is repeated"));
                continue;
            }
            match (name, field) {
                ("former", _) => found.former = self.former(attribute),
                ("export", Some((ty, ty_span))) => {
                    if !can_export(ty) {
                        self.error(
                            3001,
                            ty_span,
                            format!("a field of type {} cannot be exported", self.type_name(ty)),
                        );
                    }
                    found.export = Some(self.export(attribute, ty));
                }
                ("persist", Some((ty, ty_span))) => {
                    if !can_persist(ty) {
                        self.error(
                            3007,
                            ty_span,
                            format!("a field of type {} cannot be saved", self.type_name(ty)),
                        );
                    }
                    found.persist = self.flag(attribute);
                }
                ("hide", None) => found.hide = self.flag(attribute),
                ("export", None) => {
                    _ = self.error(3005, span, "@export stands on a field, not a script")
                }
                ("hide", Some(_)) => {
                    _ = self.error(3005, span, "@hide stands on a script, not a field")
                }
                _ => {
                    let owner = if field.is_some() { "field" } else { "script" };
                    self.error(3002, span, format!("a {owner} has no attribute @{name}"));
                    self.report.suggest(name, ["export", "persist", "former", "hide"].into_iter());
                }
            }
        }
        found
    }

    fn flag(&mut self, attribute: &ast::Attribute) -> bool {
        if let Some(first) = attribute.args.first() {
            let message = format!("@{} takes no arguments", self.text(attribute.name.symbol));
            self.error_with_note(3003, self.span(first.value), message, "remove the parentheses");
        }
        true
    }

    /// `None` if it is not a literal, which is then reported.
    fn attribute_literal(&mut self, id: ast::ExprId) -> Option<Literal> {
        let (sign, unsigned) = match self.tree[id].kind {
            ast::ExprKind::Negate(inner) => (-1.0, inner),
            _ => (1.0, id),
        };
        let span = self.span(id);
        match &self.tree[unsigned].kind {
            ast::ExprKind::Int(_) | ast::ExprKind::Float(..)
                if matches!(self.value(id), Operand::Error) =>
            {
                None
            }
            ast::ExprKind::Int(value) => Some(Literal::Number(sign * *value as f64 + 0.0)),
            ast::ExprKind::Float(_, value) => Some(Literal::Number(sign * value)),
            ast::ExprKind::String(text) if sign > 0.0 => Some(Literal::Text(text.clone())),
            ast::ExprKind::String(_) | ast::ExprKind::Bool(_) | ast::ExprKind::Nil => {
                Some(Literal::Other)
            }
            ast::ExprKind::Error => None,
            _ => {
                let note = "an attribute takes numbers and strings as they are written, not even constants";
                self.error_with_note(
                    3003,
                    span,
                    format!("{} is not a literal", self.quote(span)),
                    note,
                );
                None
            }
        }
    }

    fn former(&mut self, attribute: &ast::Attribute) -> Vec<Name> {
        const USAGE: &str = "write @former(\"OldName\", \"OlderName\")";
        if attribute.args.is_empty() {
            self.error_with_note(3003, attribute.span, "@former needs an old name", USAGE);
        }
        let mut names = Vec::new();
        for arg in &attribute.args {
            match self.attribute_literal(arg.value) {
                Some(Literal::Text(name)) if arg.key.is_none() => names.push(name),
                Some(_) => {
                    _ = self.error_with_note(
                        3003,
                        self.span(arg.value),
                        "@former takes only strings",
                        USAGE,
                    )
                }
                None => {}
            }
        }
        names
    }

    fn export(&mut self, attribute: &ast::Attribute, ty: Type) -> Export {
        let mut export = Export::default();
        for arg in &attribute.args {
            let Some(value) = self.attribute_literal(arg.value) else { continue };
            let span = arg.key.map_or(self.span(arg.value), |key| key.span);
            let key = arg.key.map(|key| &**self.text(key.symbol));
            if let Err((code, message)) = set_hint(&mut export, key, value, ty) {
                self.error(code, span, message);
            }
        }
        if let Some((min, max)) = export.min.zip(export.max).filter(|(min, max)| min > max) {
            self.error_with_note(
                3003,
                attribute.span,
                format!("min {min} is above max {max}"),
                "swap them",
            );
        }
        export
    }
}

fn set_hint(
    export: &mut Export,
    key: Option<&str>,
    value: Literal,
    ty: Type,
) -> Result<(), (u16, String)> {
    let key = key.ok_or_else(|| (3003, "each argument of @export needs a name".to_owned()))?;
    let (number, text) = match key {
        "min" => (Some(&mut export.min), None),
        "max" => (Some(&mut export.max), None),
        "step" => (Some(&mut export.step), None),
        "unit" => (None, Some(&mut export.unit)),
        "display" => (None, Some(&mut export.display)),
        "tip" => (None, Some(&mut export.tip)),
        "category" => (None, Some(&mut export.category)),
        _ => return Err((3003, format!("@export has no argument `{key}`"))),
    };
    let repeated = match (number, text, value) {
        (Some(_), ..) if !matches!(ty, Type::INT | Type::FLOAT | Type::ERROR) => {
            return Err((3003, format!("`{key}` is only for int and float fields")));
        }
        (Some(slot), _, Literal::Number(value)) => slot.replace(value).is_some(),
        (_, Some(slot), Literal::Text(value)) => slot.replace(value).is_some(),
        (Some(_), ..) => return Err((3003, format!("`{key}` takes a number"))),
        _ => return Err((3003, format!("`{key}` takes a string"))),
    };
    if repeated { Err((3004, format!("`{key}` is repeated"))) } else { Ok(()) }
}
