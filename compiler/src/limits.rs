//! What the compiler refuses, so that every pass takes bounded stack and linear time.

/// Blocks, statements, expressions and types inside one another, counted together (AES1109).
pub const NESTING: u32 = 512;

/// Bytes in one source file (AES1009).
pub const FILE_BYTES: usize = 32 << 20;

/// Bytes in one name (AES1009).
pub const NAME_BYTES: usize = 1024;

/// Structs inside one another by value (AES2033).
pub const STRUCT_DEPTH: u32 = 64;

/// Slots in one struct (AES2033). Structs that double at each level would otherwise have no bound.
pub const STRUCT_SLOTS: u32 = 4096;

/// Slots in one slice element (AES2032).
pub const ELEMENT_SLOTS: u32 = 32;

/// Bytes of constant strings that a file of this size may join or compare (AES2012).
pub const fn folded_string_bytes(file_bytes: usize) -> usize {
    (4 << 20) + 8 * file_bytes
}

/// Slots of the structs that one package compares, summed over its comparisons (AES2029).
pub const COMPARED_SLOTS: u32 = 250_000;

/// Diagnostics reported for one file.
pub const DIAGNOSTICS_PER_FILE: usize = 500;
