//! A bundle's assets section: a project's settings, scenes, prefabs, data and curves, read in place.
//!
//! It begins with [`VERSION`] and the length in bytes of each table, in the order of [`TableId`]; the
//! tables follow. A record is a row of little-endian 32-bit words. A *text* is an offset in
//! [`TableId::Text`], where a 32-bit length precedes the bytes; 0 is the empty text. The bytes are not
//! trusted, so whatever is out of range reads as empty.

use bytemuck::{Pod, Zeroable};

use crate::bundle::{Bundle, Section};
use crate::memory::{pack_key, unpack_key};
use crate::{Code, Reason, Refusal};

pub const VERSION: u32 = 1;

/// A 64-bit key or the bits of an `f64`, in two words.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Wide([u32; 2]);

impl Wide {
    pub fn new(bits: u64) -> Self {
        Self(unpack_key(bits).into())
    }

    pub fn get(self) -> u64 {
        pack_key(self.0[0], self.0[1])
    }
}

/// Consecutive records of another table.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Span {
    pub first: u32,
    pub count: u32,
}

/// A row of one of the tables.
pub trait Row: Pod {
    const TABLE: TableId;
}

macro_rules! rows {
    ($($(#[$doc:meta])* $name:ident { $($(#[$note:meta])* $field:ident: $ty:ty,)* })*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum TableId { $($name,)* Text }

        $(
            $(#[$doc])*
            #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
            #[repr(C)]
            pub struct $name { $($(#[$note])* pub $field: $ty,)* }

            impl Row for $name {
                const TABLE: TableId = TableId::$name;
            }
        )*
    };
}

rows! {
    /// There is exactly one.
    Project {
        /// A hash of the rest of the section.
        stamp: Wide,
        /// An asset's key, or 0.
        main_scene: Wide,
        /// Seconds as an `f64`, as is the next.
        fixed_step: Wide,
        longest_frame: Wide,
        most_steps: u32,
        players: u32,
    }

    /// Sorted by key.
    Asset {
        key: Wide,
        /// One of the constants here.
        kind: u32,
        /// Text: the file's name without its extension.
        name: u32,
        /// Text: a scene's path, or a data type's full name. For a curve, its two modes instead.
        detail: u32,
        /// A scene's or prefab's nodes, the parts that are a record or rows, or a curve's keys.
        content: Span,
    }

    /// Parents come before their children. Placed prefabs are already written out.
    Node {
        /// The key of its id, or 0.
        id: Wide,
        /// The key of the prefab that it is the root of, or 0.
        prefab: Wide,
        /// Text.
        name: u32,
        /// Counted from the asset's first node; `NONE` for a root.
        parent: u32,
        /// The constants here.
        flags: u32,
        layers: u32,
        parts: Span,
    }

    /// Something on a node, or a record of a data type.
    Part {
        /// One of the constants here.
        kind: u32,
        /// Text: a component's or script's full name, a tag, or a row's id.
        name: u32,
        /// The script's index in the bundle that it was built with. The name decides.
        hint: u32,
        properties: Span,
    }

    Property {
        /// Text: the field's name, as scripts spell it.
        name: u32,
        /// The member's index in the bundle that it was built with. The name decides.
        hint: u32,
        /// A [`TypeKind`](crate::types::TypeKind).
        kind: u32,
        /// As the VM lays it out, except that a string or an enum's member is a text, a node or a
        /// component is counted like [`Node::parent`], and a slice is a span of items.
        value: [u32; 4],
    }

    /// An element of a list, like a [`Property`].
    Item {
        kind: u32,
        value: [u32; 4],
    }

    /// A point of a curve, sorted by time. All but the mode are the bits of an `f32`.
    CurveKey {
        time: u32,
        value: u32,
        slope_in: u32,
        slope_out: u32,
        /// How the curve goes on to the next key: one of the constants here.
        mode: u32,
    }

    Action {
        /// Text.
        name: u32,
        /// One of the constants here.
        kind: u32,
        /// Seconds, as the bits of an `f32`.
        buffer: u32,
        bindings: Span,
    }

    /// Four chords, each of up to four key codes in its bytes, or 0. A button has only the last.
    Binding {
        up: u32,
        down: u32,
        left: u32,
        right: u32,
    }
}

pub const TABLE_COUNT: usize = TableId::Text as usize + 1;

impl Asset {
    /// A file that only the engine looks inside.
    pub const OTHER: u32 = 0;
    pub const SCENE: u32 = 1;
    pub const PREFAB: u32 = 2;
    pub const DATA: u32 = 3;
    pub const TABLE: u32 = 4;
    pub const CURVE: u32 = 5;

    /// What a curve does before its first key (the low byte of `detail`) and after its last (the next).
    pub const CLAMP: u8 = 0;
    pub const LOOP: u8 = 1;
    pub const PING_PONG: u8 = 2;
}

impl Node {
    pub const ENABLED: u32 = 1;
    pub const IS_3D: u32 = 2;
    /// It has the component `save.Persist`.
    pub const PERSIST: u32 = 4;
}

impl Part {
    pub const TRANSFORM: u32 = 0;
    pub const COMPONENT: u32 = 1;
    pub const SCRIPT: u32 = 2;
    pub const TAG: u32 = 3;
    pub const RECORD: u32 = 4;
}

impl CurveKey {
    pub const STEP: u32 = 0;
    pub const LINEAR: u32 = 1;
    pub const BEZIER: u32 = 2;
}

impl Action {
    pub const BUTTON: u32 = 0;
    pub const AXIS: u32 = 1;
    pub const AXIS_2: u32 = 2;
    pub const POINTER: u32 = 3;
    pub const POINTER_DELTA: u32 = 4;
}

/// A view of the section.
#[derive(Clone, Copy)]
pub struct Assets<'a>(&'a [u8]);

fn word(bytes: &[u8], index: usize) -> u32 {
    bytes.as_chunks().0.get(index).map_or(0, |word| u32::from_le_bytes(*word))
}

#[inline(never)]
fn read_words(table: &[u8], index: u32, words: &mut [u32]) {
    let row = (index as usize).checked_mul(4 * words.len()).and_then(|start| table.get(start..));
    for (index, out) in words.iter_mut().enumerate() {
        *out = word(row.unwrap_or_default(), index);
    }
}

impl<'a> Assets<'a> {
    pub fn of(bundle: &Bundle<'a>) -> Self {
        Self(bundle.section(Section::Assets))
    }

    /// True for the bundle of a lone file.
    pub fn is_empty(self) -> bool {
        self.0.is_empty()
    }

    #[inline(never)]
    fn table(self, table: TableId) -> &'a [u8] {
        let len = |table| word(self.0, 1 + table) as usize;
        let start = (0..table as usize).map(len).fold(4 + 4 * TABLE_COUNT, usize::saturating_add);
        self.0.get(start..).and_then(|rest| rest.get(..len(table as usize))).unwrap_or_default()
    }

    pub fn count<R: Row>(self) -> u32 {
        (self.table(R::TABLE).len() / size_of::<R>()) as u32
    }

    /// All zeros past the table's end.
    pub fn get<R: Row>(self, index: u32) -> R {
        Self::row(self.table(R::TABLE), index)
    }

    fn row<R: Row>(table: &[u8], index: u32) -> R {
        let mut row = R::zeroed();
        read_words(table, index, bytemuck::cast_slice_mut(core::slice::from_mut(&mut row)));
        row
    }

    /// Those of `span` that exist.
    pub fn rows<R: Row>(self, span: Span) -> impl Iterator<Item = R> + Clone + use<'a, R> {
        let end = span.first.saturating_add(span.count).min(self.count::<R>());
        let table = self.table(R::TABLE);
        (span.first..end).map(move |index| Self::row(table, index))
    }

    pub fn all<R: Row>(self) -> impl Iterator<Item = R> + Clone + use<'a, R> {
        self.rows(Span { first: 0, count: u32::MAX })
    }

    #[inline(never)]
    pub fn text(self, offset: u32) -> &'a str {
        let rest = self.table(TableId::Text).get(offset as usize..).unwrap_or_default();
        let bytes = rest.get(4..).and_then(|text| text.get(..word(rest, 0) as usize));
        str::from_utf8(bytes.unwrap_or_default()).unwrap_or_default()
    }

    pub fn project(self) -> Project {
        self.get(0)
    }

    pub fn asset(self, key: u64) -> Option<Asset> {
        let count = self.count::<Asset>();
        let below = |index| self.get::<Asset>(index).key.get() < key;
        let found = self.get::<Asset>(crate::bundle::partition_point(count, &below));
        (key != 0 && found.key.get() == key).then_some(found)
    }

    /// Refuses another version, and spans that overlap, through which a small file could ask for any
    /// amount of work.
    pub fn check(self) -> Result<(), Refusal> {
        let project = self.project();
        // Positive floats order as their bits do.
        let seconds = |bits: Wide| (1e-3f64.to_bits()..=1e3f64.to_bits()).contains(&bits.get());
        let follow = |spans: &mut dyn Iterator<Item = Span>| {
            let mut end = 0u64;
            for span in spans {
                if u64::from(span.first) < end {
                    return false;
                }
                end = u64::from(span.first) + u64::from(span.count);
            }
            true
        };
        let is_data = |asset: &Asset| matches!(asset.kind, Asset::DATA | Asset::TABLE);
        let sound = word(self.0, 0) == VERSION
            && seconds(project.fixed_step)
            && seconds(project.longest_frame)
            && matches!(project.most_steps, 1..=1000)
            && matches!(project.players, 1..=4)
            && follow(&mut self.all().map(|node: Node| node.parts))
            && follow(&mut self.all().map(|part: Part| part.properties))
            && follow(&mut self.all().map(|action: Action| action.bindings))
            && follow(&mut self.all().filter(is_data).map(|asset: Asset| asset.content));
        const TEXT: &str = "the bundle's assets are malformed, or for another version of the VM";
        if sound { Ok(()) } else { Err(&Reason::Coded(Code::BadBundle, TEXT)) }
    }
}

/// The key of an id of 32 hex digits: 0 for the nil id, and `None` if it is malformed.
pub fn id_key(id: &str) -> Option<u64> {
    let mut bytes = [0; 16];
    let digits: &[u8; 32] = id.as_bytes().try_into().ok()?;
    for (index, &digit) in digits.iter().enumerate() {
        bytes[index / 2] = bytes[index / 2] << 4 | char::from(digit).to_digit(16)? as u8;
    }
    Some(if bytes == [0; 16] { 0 } else { super::key_of(&bytes) })
}
