//! Scripts damaged at random: the compiler and every editor query come to an end without a panic.

use aego_compiler::{BuildOptions, format};

use crate::host::{DEMO, workspace};

const SPARE: [&str; 24] = [
    "{", "}", "(", ")", "[", "]", "<", ">", ".", ",", ":", ";", "\n", "\"", "'", "/*", "@", "\\",
    "é", "func ", "case ", "else ", "nil", "\r",
];

/// SplitMix64.
fn below(state: &mut u64, bound: usize) -> usize {
    *state = state.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let mixed = (*state ^ (*state >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    ((mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb) >> 33) as usize % bound
}

pub fn mutant(text: &str, state: &mut u64) -> String {
    let mut pieces: Vec<&str> = text.split_inclusive(|c: char| !c.is_alphanumeric()).collect();
    for _ in 0..=below(state, 4) {
        let (at, other) = (below(state, pieces.len()), below(state, pieces.len()));
        match below(state, 4) {
            0 => pieces[at] = "",
            1 => pieces[at] = pieces[other],
            2 => pieces.swap(at, other),
            _ => pieces.insert(at, SPARE[other % SPARE.len()]),
        }
    }
    pieces.concat()
}

/// Says whether the text compiled.
pub fn exercise(text: &str, state: &mut u64) -> bool {
    let mut workspace = workspace("");
    workspace.set_file(DEMO, text.as_bytes());
    let analysis = workspace.analyse();
    let (view, length) = (analysis.file(DEMO).unwrap(), text.len() as u32);
    for diagnostic in &analysis.checked.diagnostics {
        assert!(diagnostic.render(false).starts_with(DEMO) && diagnostic.span.end <= length);
    }
    assert!(
        view.highlights().windows(2).all(|pair| pair[0].span.end <= pair[1].span.start),
        "{text}"
    );
    assert!(view.outline().iter().all(|entry| entry.span.touches(entry.name.start)));
    let offsets = [0; 8].map(|_| below(state, text.len() + 2) as u32);
    for offset in offsets {
        assert!(view.completions(offset).span.end <= offset);
        assert!(view.hover(offset).is_none_or(|(span, _)| span.touches(offset)));
        assert!(
            view.signature(offset).is_none_or(|found| found.description.declaration.contains('('))
        );
        assert!(
            view.definition(offset)
                .is_none_or(|found| found.span.end as usize <= found.file.text.len())
        );
    }
    assert!(workspace.rename(DEMO, offsets[0], "Fresh").ok().is_none_or(|edits| !edits.is_empty()));
    if let Ok(once) = format(DEMO, text.as_bytes()) {
        assert_eq!(format(DEMO, once.as_bytes()).ok().as_ref(), Some(&once), "{text}");
    }
    workspace.build(BuildOptions::default()).bundle.is_some()
}

#[test]
fn damaged_scripts_end_in_diagnostics_or_a_bundle() {
    let (text, mut state) = (include_str!("cases/tidy.txt"), 1);
    let compiled = (0..1000).filter(|_| exercise(&mutant(text, &mut state), &mut state)).count();
    assert!((1..500).contains(&compiled), "{compiled}");
}
