//! Turns a file's value into a field's, or says why it cannot be.

use aego_vm::memory::unpack_key;
use aego_vm::types::TypeKind;
use aego_vm::world::format::{Asset, Item, Property};

use super::Loader;
use super::catalog::reference;
use super::types::{FieldType, Owner};
use crate::aetext::{Pair, Value};

/// What is wrong, to follow the field's name.
pub type Converted<T> = Result<T, String>;

/// Finds the index of the node that a reference names.
pub type FindNode<'a> = &'a dyn Fn(&FieldType) -> Converted<u32>;

fn wide(kind: TypeKind, bits: u64) -> Item {
    let (low, high) = unpack_key(bits);
    Item { kind: kind as u32, value: [low, high, 0, 0] }
}

fn floats(kind: TypeKind, lanes: &[f32]) -> Item {
    let value = std::array::from_fn(|lane| lanes.get(lane).map_or(0, |x| x.to_bits()));
    Item { kind: kind as u32, value }
}

/// Files hold sRGB, and scripts see linear colours.
fn linear(byte: u8) -> f32 {
    let c = f32::from(byte) / 255.0;
    if c <= 0.04045 { c / 12.92 } else { libm::pow((f64::from(c) + 0.055) / 1.055, 2.4) as f32 }
}

/// A float is taken for an int if it is a whole number.
fn whole(value: &Value) -> Option<i64> {
    let exact = |x: &f64| x.fract() == 0.0 && x.abs() <= 2f64.powi(53);
    value.as_int().or_else(|| value.as_f64().filter(exact).map(|x| x as i64))
}

impl Loader<'_> {
    /// Adds the property for one of a file's pairs, or warns.
    pub(super) fn property(
        &mut self,
        path: &str,
        owner: &Owner,
        (name, pair): (&str, &Pair),
        node: FindNode<'_>,
    ) {
        let converted = match owner.fields.get(name) {
            Some(field) => self.field(field, &pair.value, node).map(|item| (field, item)),
            None => Err("is not a field that a file can set".to_owned()),
        };
        match converted {
            Ok((field, Item { kind, value })) => {
                let name = self.out.text(&field.name);
                self.out.push(Property { name, hint: field.hint, kind, value });
            }
            Err(why) => {
                self.report.warn(
                    path,
                    pair.at,
                    format_args!("`{name}` of {} {why}; it is skipped", owner.name),
                );
            }
        }
    }

    fn field(&mut self, field: &FieldType, value: &Value, node: FindNode<'_>) -> Converted<Item> {
        if !field.is_list {
            return self.single(field, value, node);
        }
        let no_node =
            |_: &FieldType| Err("is a list of nodes, which a file cannot give".to_owned());
        let items = value.as_list().ok_or("must be a list")?.iter();
        let items: Vec<Item> =
            items.map(|item| self.single(field, item, &no_node)).collect::<Converted<_>>()?;
        let span = self.out.extend(items);
        Ok(Item { kind: TypeKind::Slice as u32, value: [span.first, span.count, 0, 0] })
    }

    fn single(&mut self, field: &FieldType, value: &Value, node: FindNode<'_>) -> Converted<Item> {
        let kind = field.kind;
        let lanes = |count: usize| {
            let lanes = value
                .as_list()
                .and_then(|list| list.iter().map(Value::as_f32).collect::<Option<Vec<_>>>());
            let lanes = lanes.filter(|lanes| lanes.len() == count);
            lanes
                .map(|lanes| floats(kind, &lanes))
                .ok_or_else(|| format!("must be a list of {count} numbers"))
        };
        Ok(match (kind, value) {
            (TypeKind::Bool, _) => {
                wide(kind, value.as_bool().ok_or("must be true or false")?.into())
            }
            (TypeKind::Int | TypeKind::Enum, Value::Name(name)) => self.member(field, name)?,
            (TypeKind::Int, _) => wide(kind, whole(value).ok_or("must be a whole number")? as u64),
            (TypeKind::Enum, _) => wide(
                TypeKind::Int,
                value.as_int().ok_or("must be a member's bare name or number")? as u64,
            ),
            (TypeKind::Float, _) => floats(kind, &[value.as_f32().ok_or("must be a number")?]),
            (TypeKind::String, Value::String(text)) => wide(kind, self.out.text(text).into()),
            (TypeKind::String, _) => return Err("must be a string in quotes".into()),
            (TypeKind::Vec2, _) => lanes(2)?,
            (TypeKind::Vec3, _) => lanes(3)?,
            (TypeKind::Quat | TypeKind::Rect, _) => lanes(4)?,
            (TypeKind::Color, &Value::Color([r, g, b, a])) => {
                floats(kind, &[linear(r), linear(g), linear(b), f32::from(a) / 255.0])
            }
            (TypeKind::Color, _) => return Err("must be a colour, #rrggbbaa".into()),
            (TypeKind::Node | TypeKind::Component, Value::Node(_) | Value::String(_)) => {
                let index = if reference(value) == Some(0) { u32::MAX } else { node(field)? };
                wide(kind, index.into())
            }
            (TypeKind::Node | TypeKind::Component, _) => return Err("must be node(\"id\")".into()),
            (TypeKind::Asset | TypeKind::Table, Value::Asset(_) | Value::String(_)) => {
                wide(kind, self.referent(field, value)?)
            }
            (TypeKind::Asset | TypeKind::Table, _) => return Err("must be asset(\"id\")".into()),
            (TypeKind::Curve, _) => wide(kind, self.curve(value)?),
            _ => return Err("is of a type that a file cannot give".into()),
        })
    }

    fn member(&mut self, field: &FieldType, name: &str) -> Converted<Item> {
        let number = field.members.iter().find(|member| member.0 == name).map(|member| member.1);
        match number {
            Some(number) if field.kind == TypeKind::Int => Ok(wide(TypeKind::Int, number as u64)),
            _ if number.is_some() || field.takes_any_name && field.members.is_empty() => {
                Ok(wide(TypeKind::Enum, self.out.text(name).into()))
            }
            _ => Err(format!("has no member `{name}`")),
        }
    }

    /// The key of the asset that `value` names, if it is what the field holds.
    fn referent(&self, field: &FieldType, value: &Value) -> Converted<u64> {
        let key = reference(value).ok_or("must name an id of 32 hex digits")?;
        if key == 0 {
            return Ok(key);
        }
        let file = &self.catalog.files
            [self.catalog.index(key).ok_or("names an id that no .meta file has")?];
        let is_data = self.types.data.contains_key(&field.referent);
        let wanted = match &field.referent[..] {
            _ if field.kind == TypeKind::Table => Asset::TABLE,
            _ if is_data => Asset::DATA,
            "Prefab" => Asset::PREFAB,
            "Scene" => Asset::SCENE,
            _ => Asset::OTHER,
        };
        if file.kind == wanted && (!is_data || file.type_name() == field.referent) {
            return Ok(key);
        }
        let table = if wanted == Asset::TABLE { "table of " } else { "" };
        Err(format!("names {}, which is not a {table}{}", file.path, field.referent))
    }
}
