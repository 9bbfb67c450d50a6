use aego::aetext::{Block, MAX_DEPTH, Pair, Position, Value, parse};

const SAMPLE: &str = r#"scene "метка" version=1 {
  size=-12
  ratio=1.5e3
  on=true
  kind=a.b_1
  text="\"\\\n\t\u0007😀"
  tint=#ff8000c0
  refs=[asset("a"), node(""), [], {x=1 y=[2, 3]}]
  node name="inner" {}
}
"#;

fn error(text: impl AsRef<[u8]>) -> String {
    parse("f", text.as_ref()).unwrap_err().to_string()
}

#[test]
fn every_value_is_read_and_written_back() {
    let block = parse("f", SAMPLE.as_bytes()).unwrap();
    assert_eq!(block.to_string(), SAMPLE);
    assert_eq!(block.field("size"), Some(&Value::Int(-12)));
    assert_eq!(block.field("ratio").and_then(Value::as_f32), Some(1500.0));
    assert_eq!(block.field("text").and_then(Value::as_text), Some("\"\\\n\t\u{7}😀"));
    assert_eq!(block.field("tint"), Some(&Value::Color([255, 128, 0, 192])));
    assert_eq!(block.attributes[0].at, Position { line: 1, column: 15 });
    assert_eq!(block.blocks[0].at, Position { line: 9, column: 3 });
}

#[test]
fn a_byte_order_mark_crlf_and_surrogate_escapes_change_nothing() {
    let messy = format!("\u{feff}{}", SAMPLE.replace('\n', "\r\n").replace('😀', r"\ud83d\uDE00"));
    assert_eq!(parse("f", messy.as_bytes()), parse("f", SAMPLE.as_bytes()));
}

#[test]
fn any_text_stays_text() {
    let text: String = ('\0'..'\u{300}').chain("\" } x=1 {\u{2028}\u{10ffff}".chars()).collect();
    let written = Block::labelled("a", &text).with_field("b", &text[..]).to_string();
    let read = parse("f", written.as_bytes()).unwrap();
    assert_eq!(Pair::find(&read.fields, "b").and_then(|pair| pair.value.as_text()), Some(&*text));
    assert_eq!((read.label, read.fields.len()), (Some(text), 1));
}

#[test]
fn a_float_is_rounded_once() {
    // Through an f64 this lands on a tie, and rounds down to 1.
    let block = parse("f", b"a { x=1.00000005960464477539062500000001 }").unwrap();
    assert_eq!(block.field("x").and_then(Value::as_f32), Some(1.0 + f32::EPSILON));
}

#[test]
fn errors_give_the_place_and_the_cause() {
    for (text, expected) in [
        ("", "f:1:1: expected a block, found the end of the file"),
        ("a {} b {}", "f:1:6: expected the end of the file, found 'b'"),
        ("a { // no\n}", "f:1:5: expected a field, a block or `}`, found '/'"),
        ("a x {}", "f:1:5: expected `=`, found '{'"),
        ("a { x=[1,] }", "f:1:10: expected a value, found ']'"),
        ("a { x=[1 2] }", "f:1:10: expected `,` or `]`, found '2'"),
        ("a \"я\" { x=#fff }", "f:1:11: a color has eight hex digits: #rrggbbaa"),
        ("a { x=9223372036854775808 }", "f:1:7: the number is malformed or out of range"),
        ("a { x=1e999 }", "f:1:7: the number is malformed or out of range"),
        ("a { x=\"one\ntwo\" }", "f:1:11: the string does not end on its line"),
        (r#"a { x="\ud800" }"#, r#"f:1:8: bad escape: there are \" \\ \n \t and \uXXXX"#),
    ] {
        assert_eq!(error(text), expected);
    }
    assert_eq!(error(b"a {\n x=\"\xff\" }"), "f:2:5: the file is not valid UTF-8");
}

#[test]
fn a_file_cut_anywhere_is_an_error() {
    for end in 0..SAMPLE.trim_end().len() {
        assert!(parse("f", &SAMPLE.as_bytes()[..end]).is_err(), "{end}");
    }
}

#[test]
fn nesting_is_bounded() {
    let depth = MAX_DEPTH as usize;
    assert!(parse("f", ("a {".repeat(depth) + &"}".repeat(depth)).as_bytes()).is_ok());
    for opening in ["a {", "[", "{x="] {
        let start = if opening == "a {" { "" } else { "a x=" };
        assert!(error(start.to_owned() + &opening.repeat(100_000)).ends_with("more than 256 deep"));
    }
}
