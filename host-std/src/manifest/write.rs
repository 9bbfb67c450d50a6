use aego_compiler::manifest::{self, *};

use super::{EFFECTS, VERSION};
use crate::aetext::{Block, Value};

/// The contents of a manifest file.
pub fn text(manifest: &Manifest) -> String {
    let methods = |receiver, list: &[Function]| -> Vec<Block> {
        functions("method", list).map(|block| block.with_attribute("recv", receiver)).collect()
    };
    let asset_kind = |kind: &AssetKind| declaration("assetKind", &kind.name, &kind.doc);
    Block::new("manifest")
        .with_attribute("version", VERSION)
        .with_blocks(manifest.modules.iter().flat_map(module))
        .with_blocks(methods("NodeRef", &manifest.node_methods))
        .with_blocks(methods("AssetRef", &manifest.asset_methods))
        .with_blocks(manifest.components.iter().flat_map(component))
        .with_blocks(signals("event", &manifest.events))
        .with_blocks(manifest.asset_kinds.iter().map(asset_kind))
        .with_blocks(manifest.data_types.iter().map(data_type))
        .to_string()
}

/// A type's name, with the names of declared types as `shorten` gives them.
pub(super) fn spell(ty: &HostType, shorten: for<'a> fn(&HostType, &'a str) -> &'a str) -> String {
    match ty {
        HostType::Asset(name) => format!("AssetRef<{}>", shorten(ty, name)),
        HostType::Table(name) => format!("TableRef<{}>", shorten(ty, name)),
        HostType::Component(name) => format!("ComponentRef<{}>", shorten(ty, name)),
        HostType::Data(name) => format!("data.{}", shorten(ty, name)),
        HostType::Enum(name) | HostType::Handle(name) => shorten(ty, name).to_owned(),
        HostType::Slice(element) => format!("[]{}", spell(element, shorten)),
        _ => HostType::PLAIN.iter().filter(|plain| plain.2 == *ty).map(|plain| plain.1).collect(),
    }
}

fn type_value(ty: &HostType) -> Value {
    Value::String(spell(ty, |_, name| name))
}

fn declaration(head: &str, name: &str, doc: &str) -> Block {
    let block = Block::labelled(head, name);
    if doc.is_empty() { block } else { block.with_field("doc", doc) }
}

fn with_params(block: Block, params: &[Param]) -> Block {
    if params.is_empty() {
        return block;
    }
    block
        .with_field("params", Value::from_iter(params.iter().map(|param| type_value(&param.ty))))
        .with_field("names", Value::from_iter(params.iter().map(|param| &param.name[..])))
}

fn with_call(block: Block, [effect, intrinsic]: [&str; 2], call: &Call) -> Block {
    let name = EFFECTS.iter().filter(|each| each.0 == call.effect).map(|each| each.1).collect();
    let block = block.with_field(effect, Value::Name(name));
    call.intrinsic.iter().fold(block, |block, name| block.with_field(intrinsic, &name[..]))
}

fn functions(head: &str, list: &[Function]) -> impl Iterator<Item = Block> {
    list.iter().map(move |function| {
        let result = function.result.as_ref().map_or("void".into(), type_value);
        let block = with_params(declaration(head, &function.name, &function.doc), &function.params);
        with_call(block.with_field("result", result), ["effect", "intrinsic"], &function.call)
    })
}

fn signals(head: &str, list: &[Signal]) -> impl Iterator<Item = Block> {
    list.iter().map(move |each| with_params(declaration(head, &each.name, &each.doc), &each.params))
}

fn field(field: &Field) -> Block {
    let block = declaration("field", &field.name, &field.doc);
    let block = block.with_field("type", type_value(&field.ty));
    let block = with_call(block, ["effect", "intrinsic"], &field.get);
    match &field.set {
        Some(set) => with_call(block, ["setEffect", "setIntrinsic"], set),
        None => block.with_field("readonly", true),
    }
}

fn constant(constant: &Constant) -> Block {
    let (ty, key, value) = match &constant.value {
        manifest::Value::Bool(value) => ("bool", "bool", Value::Bool(*value)),
        manifest::Value::Int(value) => ("int", "int", Value::Int(*value)),
        manifest::Value::Enum(name, value) => (&name[..], "int", Value::Int(*value)),
        manifest::Value::String(text) => ("string", "str", text[..].into()),
        // The syntax has no literal for an infinity or NaN, so their bits are written.
        manifest::Value::Float(x) if !x.is_finite() => {
            ("float", "bits", Value::Int(x.to_bits().into()))
        }
        manifest::Value::Float(x) => ("float", "float", Value::Float(format!("{x:?}"))),
    };
    declaration("const", &constant.name, &constant.doc)
        .with_field("type", ty)
        .with_field(key, value)
}

fn module(module: &Module) -> impl Iterator<Item = Block> {
    let own =
        |head, name, doc| declaration(head, name, doc).with_attribute("module", &*module.path);
    let member = |each: &Member| {
        declaration("member", &each.name, &each.doc).with_attribute("value", each.value)
    };
    let enums = (module.enums.iter()).map(move |each| {
        own("enum", &each.name, &each.doc).with_blocks(each.members.iter().map(member))
    });
    let handles = module.handles.iter().map(move |handle| {
        own("handle", &handle.name, &handle.doc)
            .with_field("awaitable", handle.awaitable)
            .with_blocks(functions("method", &handle.methods))
            .with_blocks(signals("signal", &handle.signals))
    });
    let block = declaration("module", &module.path, &module.doc)
        .with_blocks(functions("func", &module.functions))
        .with_blocks(module.constants.iter().map(constant));
    [block].into_iter().chain(enums).chain(handles)
}

fn component(component: &Component) -> impl Iterator<Item = Block> {
    let block = declaration("component", &component.name, &component.doc)
        .with_field("project", component.project)
        .with_blocks(component.fields.iter().map(field))
        .with_blocks(signals("signal", &component.signals));
    let methods = functions("cmethod", &component.methods);
    [block].into_iter().chain(methods.map(|block| block.with_attribute("comp", &*component.name)))
}

fn data_type(data: &DataType) -> Block {
    declaration("data", &data.name, &data.doc)
        .with_blocks(data.fields.iter().map(field))
        .with_blocks(functions("method", &data.methods))
        .with_blocks(functions("tableMethod", &data.table_methods))
}
