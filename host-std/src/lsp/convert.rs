//! Between the compiler's terms and the protocol's: UTF-16 positions, URIs, kinds and Markdown.

use std::path::{Path, PathBuf};

use aego_compiler::editor::{Description, Sort};
use aego_compiler::{Diagnostic, SourceFile, Span, explain};
use gen_lsp_types as lsp;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

pub fn utf16_len(text: &str) -> u32 {
    text.encode_utf16().count() as u32
}

fn position(file: &SourceFile, offset: u32) -> lsp::Position {
    let line = file.line(offset);
    lsp::Position::new(
        line - 1,
        utf16_len(file.slice(Span::new(file.line_span(line).start, offset))),
    )
}

pub fn range(file: &SourceFile, span: Span) -> lsp::Range {
    lsp::Range::new(position(file, span.start), position(file, span.end))
}

/// A position past the end of its line, or of the text, means that end.
pub fn offset(text: &str, position: lsp::Position) -> usize {
    let start: usize = text.split_inclusive('\n').take(position.line as usize).map(str::len).sum();
    let (line, mut units) = (text[start..].lines().next().unwrap_or_default(), 0);
    let is_past = |character: char| {
        units += character.len_utf16();
        units > position.character as usize
    };
    start + line.find(is_past).unwrap_or(line.len())
}

pub fn edit(file: &SourceFile, span: Span, text: String) -> lsp::TextEdit {
    lsp::TextEdit::new(range(file, span), text)
}

/// The file that a URI names, if it names one.
pub fn path(uri: &lsp::Uri) -> Option<PathBuf> {
    let path = percent_decode_str(uri.0.strip_prefix("file://")?).decode_utf8().ok()?;
    Some(match path.strip_prefix('/') {
        Some(with_drive) if cfg!(windows) => with_drive.into(),
        Some(_) => path.as_ref().into(),
        None => format!("//{path}").into(),
    })
}

pub fn uri(path: &Path) -> lsp::Uri {
    const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
        .remove(b'/')
        .remove(b'.')
        .remove(b'-')
        .remove(b'_')
        .remove(b'~')
        .remove(b':');
    let path = path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
    let prefix = match path.as_bytes() {
        [b'/', b'/', ..] => "file:",
        [b'/', ..] => "file://",
        _ => "file:///",
    };
    format!("{prefix}{}", utf8_percent_encode(&path, ESCAPED)).into()
}

pub fn diagnostic(found: &Diagnostic) -> lsp::Diagnostic {
    let mut message = found.message.clone();
    found.notes.iter().for_each(|note| message.extend(["\nnote: ", note]));
    message.extend(
        explain(found.code)
            .map(|explanation| format!("\n\n{}", explanation.text.replace('\n', " "))),
    );
    lsp::Diagnostic {
        range: range(&found.file, found.span),
        severity: Some(if found.is_error() {
            lsp::DiagnosticSeverity::Error
        } else {
            lsp::DiagnosticSeverity::Warning
        }),
        code: Some(found.code.to_string().into()),
        code_description: None,
        source: Some("aego".to_owned()),
        message: message.into(),
        tags: (!found.is_error()).then(|| vec![lsp::DiagnosticTag::Unnecessary]),
        related_information: None,
        data: None,
    }
}

/// Markdown that shows `text` as it is: a comment must not become a link, an image or HTML. Quoted code stays code.
fn plain(text: &str) -> String {
    let pairs_up = |line: &str| line.matches('`').count().is_multiple_of(2) && !line.contains("``");
    let (keeps_code, mut in_code) = (text.lines().all(pairs_up), false);
    let mut markdown = String::new();
    for character in text.chars() {
        if keeps_code && character == '`' {
            in_code = !in_code;
        } else if !in_code && "\\`*_[]<>#&|~".contains(character) {
            markdown.push('\\');
        }
        markdown.push(character);
    }
    markdown
}

fn code_block(code: &str) -> String {
    format!("```aego\n{code}\n```")
}

pub fn description_markdown(description: &Description) -> String {
    format!("{}\n\n{}", code_block(&description.declaration), plain(&description.doc))
        .trim_end()
        .to_owned()
}

pub fn explanation_markdown(found: &Diagnostic) -> Option<String> {
    let explanation = explain(found.code)?;
    let (title, mistake, fix) =
        (plain(explanation.title), code_block(explanation.mistake), code_block(explanation.fix));
    Some(format!("**{}**: {title}\n\nFor example:\n\n{mistake}\n\nbecomes:\n\n{fix}", found.code))
}

pub fn documentation(description: &Description) -> Option<lsp::Documentation> {
    (!description.doc.is_empty()).then(|| description.doc.clone().into())
}

pub const TOKEN_TYPES: [&str; 17] = [
    "namespace",
    "type",
    "struct",
    "enum",
    "enumMember",
    "class",
    "variable",
    "function",
    "method",
    "event",
    "property",
    "parameter",
    "decorator",
    "keyword",
    "comment",
    "string",
    "number",
];

/// A sort's token type, and its kinds as a completion and as a symbol.
pub fn kinds(sort: Sort) -> (&'static str, lsp::CompletionItemKind, lsp::SymbolKind) {
    use lsp::{CompletionItemKind as Item, SymbolKind as Symbol};
    match sort {
        Sort::Package => ("namespace", Item::Module, Symbol::Package),
        Sort::Type => ("type", Item::Class, Symbol::Class),
        Sort::Struct => ("struct", Item::Struct, Symbol::Struct),
        Sort::Enum => ("enum", Item::Enum, Symbol::Enum),
        Sort::EnumMember => ("enumMember", Item::EnumMember, Symbol::EnumMember),
        Sort::Script => ("class", Item::Class, Symbol::Class),
        Sort::Constant => ("variable", Item::Constant, Symbol::Constant),
        Sort::Function => ("function", Item::Function, Symbol::Function),
        Sort::Method => ("method", Item::Method, Symbol::Method),
        Sort::Signal => ("event", Item::Event, Symbol::Event),
        Sort::Field => ("property", Item::Field, Symbol::Field),
        Sort::Parameter => ("parameter", Item::Variable, Symbol::Variable),
        Sort::Variable => ("variable", Item::Variable, Symbol::Variable),
        Sort::Attribute => ("decorator", Item::Keyword, Symbol::Key),
        Sort::Keyword => ("keyword", Item::Keyword, Symbol::Key),
        Sort::Comment => ("comment", Item::Text, Symbol::String),
        Sort::String => ("string", Item::Text, Symbol::String),
        Sort::Number => ("number", Item::Value, Symbol::Number),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn positions_count_utf16_units_and_stop_at_line_ends() {
        let file = SourceFile::new("a.aes", "я😀x\r\nb".as_bytes());
        assert_eq!(position(&file, 6), lsp::Position::new(0, 3));
        let offsets = [(0, 1), (0, 2), (0, 3), (0, 99), (1, 0), (9, 0)]
            .map(|(line, at)| offset(&file.text, lsp::Position::new(line, at)));
        assert_eq!(offsets, [2, 2, 6, 7, 9, 10]);
    }

    #[test]
    fn odd_paths_survive_a_uri() {
        let odd = std::env::temp_dir().join("my игра #1 100%?").join("a.aes");
        assert!(uri(&odd).0.ends_with("/my%20%D0%B8%D0%B3%D1%80%D0%B0%20%231%20100%25%3F/a.aes"));
        assert_eq!(path(&uri(&odd)), Some(odd));
        assert_eq!(path(&"untitled:Untitled-1".into()), None);
    }

    #[test]
    fn comments_stay_text_in_markdown() {
        assert_eq!(plain("![x](u) <b> `a<b>`"), "!\\[x\\](u) \\<b\\> `a<b>`");
        assert_eq!(plain("`` `\n<b>` `"), "\\`\\` \\`\n\\<b\\>\\` \\`");
    }
}
