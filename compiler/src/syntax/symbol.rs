//! Interned identifiers.

use hashbrown::HashMap;

use super::token::{KEYWORDS, Tok};
use crate::hir::Name;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Symbol(u32);

macro_rules! known_words {
    ($($name:ident = $text:literal,)*) => {
        /// Words that mean something to the language without being keywords.
        pub mod sym {
            #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
            enum Index { $($name,)* }
            $(pub const $name: super::Symbol = super::Symbol(Index::$name as u32);)*
        }

        const KNOWN_WORDS: &[&str] = &[$($text,)*];
    };
}

known_words! {
    MISSING = "", BLANK = "_", NODE = "node", START = "start", WAIT = "wait", FRAMES = "frames", FIXED = "fixed",
    BOOL = "bool", INT = "int", FLOAT = "float", STRING = "string", VEC2 = "Vec2", VEC3 = "Vec3", COLOR = "Color",
    QUAT = "Quat", RECT = "Rect", TRANSFORM_2D = "Transform2D", TRANSFORM_3D = "Transform3D", NODE_REF = "NodeRef",
    COROUTINE = "Coroutine", CONNECTION = "Connection", CURVE = "Curve", ASSET_REF = "AssetRef",
    TABLE_REF = "TableRef", COMPONENT_REF = "ComponentRef", SCRIPT_REF = "ScriptRef", LEN = "len", APPEND = "append",
    GET = "Get", HAS = "Has", GET_SCRIPT = "GetScript", STOP = "Stop", RUNNING = "Running", EMIT = "Emit",
    CONNECT = "Connect", DISCONNECT = "Disconnect", CONNECTED = "Connected", DATA = "data", READY = "Ready",
    UPDATE = "Update", FIXED_UPDATE = "FixedUpdate", RELOADED = "Reloaded",
}

const RESERVED: [&str; 7] = ["await", "select", "go", "chan", "defer", "interface", "map"];

impl Symbol {
    pub(super) fn keyword(self) -> Option<Tok> {
        KEYWORDS.get((self.0 as usize).checked_sub(KNOWN_WORDS.len())?).map(|&(_, keyword)| keyword)
    }

    pub(super) fn is_reserved(self) -> bool {
        (self.0 as usize)
            .checked_sub(KNOWN_WORDS.len() + KEYWORDS.len())
            .is_some_and(|at| at < RESERVED.len())
    }
}

pub struct Interner {
    symbols: HashMap<Name, Symbol>,
    names: Vec<Name>,
}

impl Default for Interner {
    fn default() -> Interner {
        let mut interner = Interner { symbols: HashMap::with_capacity(256), names: Vec::new() };
        for word in KNOWN_WORDS.iter().chain(KEYWORDS.iter().map(|(word, _)| word)).chain(&RESERVED)
        {
            interner.intern(word);
        }
        interner
    }
}

impl Interner {
    pub fn intern(&mut self, text: &str) -> Symbol {
        self.get(text).unwrap_or_else(|| {
            let (symbol, name) = (Symbol(self.names.len() as u32), Name::from(text));
            self.names.push(name.clone());
            self.symbols.insert(name, symbol);
            symbol
        })
    }

    pub fn get(&self, text: &str) -> Option<Symbol> {
        self.symbols.get(text).copied()
    }
}

impl std::ops::Index<Symbol> for Interner {
    type Output = Name;

    fn index(&self, symbol: Symbol) -> &Name {
        &self.names[symbol.0 as usize]
    }
}
