//! Source text and positions in it.

use std::ops::Range;

/// A range of bytes in [`SourceFile::text`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn new(start: u32, end: u32) -> Span {
        Span { start, end }
    }

    /// From the start of this span to the end of `last`.
    pub fn to(self, last: Span) -> Span {
        Span::new(self.start, last.end)
    }

    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    /// Whether a cursor at `offset` is inside the span or at either end.
    pub fn touches(self, offset: u32) -> bool {
        (self.start..=self.end).contains(&offset)
    }
}

/// One file's text, without its byte order mark.
#[derive(Debug)]
pub struct SourceFile {
    /// As given to the workspace, with `/` between folders.
    pub path: String,
    /// Each byte that was not valid UTF-8 is a `?` here.
    pub text: String,
    /// Of the bytes as given.
    pub hash: u64,
    /// Where those bytes were, in order.
    pub(crate) invalid: Vec<u32>,
    /// The file was over the size limit, and `text` is empty.
    pub(crate) too_large: bool,
    line_starts: Vec<u32>,
}

impl SourceFile {
    pub fn new(path: &str, bytes: &[u8]) -> SourceFile {
        let hash = xxhash_rust::xxh3::xxh3_64(bytes);
        let too_large = bytes.len() > crate::limits::FILE_BYTES;
        let bytes = if too_large {
            &[]
        } else {
            bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes)
        };
        let (mut text, mut invalid) = (String::with_capacity(bytes.len()), Vec::new());
        for chunk in bytes.utf8_chunks() {
            text.push_str(chunk.valid());
            for _ in chunk.invalid() {
                invalid.push(text.len() as u32);
                text.push('?');
            }
        }
        let line_starts =
            [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at as u32 + 1)).collect();
        SourceFile { path: path.to_owned(), text, hash, invalid, too_large, line_starts }
    }

    pub fn is_test(&self) -> bool {
        self.path.rsplit_once("_test.").is_some_and(|(_, end)| end.eq_ignore_ascii_case("aes"))
    }

    pub fn slice(&self, span: Span) -> &str {
        &self.text[span.range()]
    }

    /// The line of a byte, from 1.
    pub fn line(&self, offset: u32) -> u32 {
        self.line_starts.partition_point(|&start| start <= offset) as u32
    }

    /// Line and column from 1. Columns count code points.
    pub fn line_col(&self, offset: u32) -> (u32, u32) {
        let line = self.line(offset);
        (line, self.slice(Span::new(self.line_span(line).start, offset)).chars().count() as u32 + 1)
    }

    /// Line `line`, from 1, without its line end. Lines past the last are empty.
    pub fn line_span(&self, line: u32) -> Span {
        let start_of = |index: u32| {
            self.line_starts.get(index as usize).copied().unwrap_or(self.text.len() as u32)
        };
        let whole = Span::new(start_of(line.saturating_sub(1)), start_of(line));
        Span::new(
            whole.start,
            whole.start + self.slice(whole).trim_end_matches(['\n', '\r']).len() as u32,
        )
    }

    pub fn line_text(&self, line: u32) -> &str {
        self.slice(self.line_span(line))
    }
}

/// What follows the last `/` of a path.
pub(crate) fn last_element(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, last)| last)
}
