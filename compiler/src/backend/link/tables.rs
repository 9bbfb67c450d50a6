//! A bundle's sections while they are being written, and its types.

use aego_vm::bundle::{self, Hints, Member, MemberFlags, NONE, Record, SECTION_COUNT, Section};
use aego_vm::types::{CONSTANT_TEXT, TypeKind};
use hashbrown::HashMap;

use super::names::{constant_bytes, script_name, type_name};
use crate::backend::layout::{Layout, Layouts, type_kind};
use crate::hir::*;

pub struct Tables<'a> {
    pub layouts: Layouts<'a>,
    pub sections: [Vec<u8>; SECTION_COUNT],
    /// Written last, as a slice's element may be added after the slice.
    types: Vec<bundle::Type>,
    type_indices: HashMap<Type, u32>,
    /// Slices whose `first` is not set yet.
    open_slices: Vec<(u32, Type)>,
    names: HashMap<String, u32>,
    texts: HashMap<Name, u32>,
    lists: HashMap<Vec<u32>, u32>,
    pub largest_record: u32,
}

/// Names, each ended by a line feed.
pub fn lines(names: &[Name]) -> String {
    names.iter().flat_map(|name| [name, "\n"]).collect()
}

impl<'a> Tables<'a> {
    pub fn new(program: &'a Program) -> Self {
        let mut tables = Tables {
            layouts: Layouts::new(program),
            sections: Default::default(),
            types: Vec::new(),
            type_indices: HashMap::new(),
            open_slices: Vec::new(),
            names: HashMap::new(),
            texts: HashMap::new(),
            lists: HashMap::new(),
            largest_record: 0,
        };
        tables.name("");
        tables.list(&[]);
        tables
    }

    pub fn section(&mut self, section: Section) -> &mut Vec<u8> {
        &mut self.sections[section as usize]
    }

    pub fn count<R: Record>(&self) -> u32 {
        (self.sections[R::SECTION as usize].len() / R::SIZE) as u32
    }

    /// Gives the record's index.
    pub fn push<R: Record>(&mut self, record: R) -> u32 {
        record.write(self.section(R::SECTION));
        self.count::<R>() - 1
    }

    pub fn name(&mut self, name: &str) -> u32 {
        let name = &name[..name.floor_char_boundary(u16::MAX.into())];
        let text = &mut self.sections[Section::Text as usize];
        *self.names.entry_ref(name).or_insert_with(|| {
            let offset = text.len() as u32;
            text.extend((name.len() as u16).to_le_bytes());
            text.extend(name.as_bytes());
            offset
        })
    }

    /// The handle of a string constant.
    pub fn text(&mut self, constant: &Name) -> u32 {
        let text = &mut self.sections[Section::Text as usize];
        *self.texts.entry(constant.clone()).or_insert_with(|| {
            text.extend(constant.as_bytes());
            CONSTANT_TEXT | (text.len() - constant.len()) as u32
        })
    }

    pub fn list(&mut self, items: &[u32]) -> u32 {
        let lists = &mut self.sections[Section::Lists as usize];
        *self.lists.entry_ref(items).or_insert_with(|| {
            let index = lists.len() as u32 / 2;
            let words = [items.len() as u32].into_iter().chain(items.iter().copied());
            lists.extend(words.flat_map(|word| (word as u16).to_le_bytes()));
            index
        })
    }

    pub fn type_index(&mut self, ty: Type) -> u32 {
        if let Some(&index) = self.type_indices.get(&ty) {
            return index;
        }
        let (program, layout) = (self.layouts.program, self.layouts.of(ty));
        let mut variant = |name: &str, value: i64| Member {
            name: self.name(name),
            offset: value as u32,
            hints: NONE,
            ..Member::default()
        };
        let members: Vec<_> = match ty.kind() {
            Kind::Enum(id) => (0..)
                .zip(&program.enum_(id).members)
                .map(|(n, each)| variant(&each.name, n))
                .collect(),
            Kind::HostEnum(id) => {
                let members = &program.bindings.enums[id.index()].members;
                members.iter().map(|each| variant(&each.name, each.value)).collect()
            }
            Kind::Struct(_) | Kind::Data(_) => {
                let parts = program.parts(ty).zip(&layout.parts);
                parts.filter_map(|((name, ty), part)| self.member(name, ty, part.offset)).collect()
            }
            _ => Vec::new(),
        };
        let index = self.add_type(type_kind(ty), &type_name(program, ty), &layout, members);
        self.open_slices.extend(ty.element().map(|element| (index, element)));
        self.type_indices.insert(ty, index);
        index
    }

    /// `None` for a struct without data.
    fn member(&mut self, name: &str, ty: Type, offset: u32) -> Option<Member> {
        self.layouts.of(ty).leaves.first()?;
        let (name, ty) = (self.name(name), self.type_index(ty));
        Some(Member { name, ty, offset, hints: NONE, ..Member::default() })
    }

    fn add_type(
        &mut self,
        kind: TypeKind,
        name: &str,
        layout: &Layout,
        members: Vec<Member>,
    ) -> u32 {
        let record = bundle::Type {
            kind: kind as u32,
            name: self.name(name),
            size: layout.size,
            first: self.count::<Member>(),
            count: members.len() as u32,
            handles: self.list(&layout.handles),
        };
        members.iter().for_each(|member| member.write(self.section(Section::Members)));
        self.types.push(record);
        self.types.len() as u32 - 1
    }

    /// Gives the type of a script's fields, and the offset of their defaults.
    pub fn script_fields(&mut self, id: ItemId) -> (u32, u32) {
        let (program, layout) = (self.layouts.program, self.layouts.script(id));
        let (mut members, mut defaults) = (Vec::new(), vec![0; layout.size as usize]);
        for (field, part) in program.script(id).fields.iter().zip(&layout.parts) {
            let Some(member) = self.member(&field.decl.name, field.ty, part.offset) else {
                continue;
            };
            let mut flags = MemberFlags::empty();
            flags.set(MemberFlags::EXPORT, field.export.is_some());
            flags.set(MemberFlags::PERSIST, field.persist);
            let hints = field.export.as_ref().filter(|&export| *export != Export::default());
            let hints = hints.map_or(NONE, |export| self.hints(export));
            let former = self.name(&lines(&field.former));
            members.push(Member { flags: flags.bits(), former, hints, ..member });
            let bytes = match &field.default {
                Const::String(text) if !text.is_empty() => {
                    [self.text(text), text.len() as u32].map(u32::to_le_bytes).concat()
                }
                other => constant_bytes(other),
            };
            let size = bytes.len().min(self.layouts.size(field.ty) as usize);
            defaults[part.offset as usize..][..size].copy_from_slice(&bytes[..size]);
        }
        self.largest_record = self.largest_record.max(layout.size);
        let offset = self.section(Section::Data).len() as u32;
        self.section(Section::Data).extend(defaults);
        (self.add_type(TypeKind::Struct, &script_name(program, id), &layout, members), offset)
    }

    fn hints(&mut self, export: &Export) -> u32 {
        const ABSENT: u64 = 0x7ff8 << 48;
        let [[min_low, min_high], [max_low, max_high], [step_low, step_high]] =
            [export.min, export.max, export.step].map(|number| {
                let bits = number.map_or(ABSENT, f64::to_bits);
                [bits as u32, (bits >> 32) as u32]
            });
        let [unit, display, tip, category] =
            [&export.unit, &export.display, &export.tip, &export.category]
                .map(|text| self.name(text.as_deref().unwrap_or_default()));
        self.push(Hints {
            min_low,
            min_high,
            max_low,
            max_high,
            step_low,
            step_high,
            unit,
            display,
            tip,
            category,
        })
    }

    /// Writes the types, and says whether the format can hold them.
    pub fn finish_types(&mut self) -> bool {
        while let Some((slice, element)) = self.open_slices.pop() {
            self.types[slice as usize].first = self.type_index(element);
            self.largest_record = self.largest_record.max(self.layouts.size(element));
        }
        self.types.iter().for_each(|ty| ty.write(&mut self.sections[Section::Types as usize]));
        self.types.len() <= 1 << 16 && self.types.iter().all(|ty| ty.size <= 1 << 16)
    }
}
