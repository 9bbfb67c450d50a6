//! Each explanation's mistake draws its code, and its fix draws nothing.

use aego_compiler::{Code, explain, explanations};

use crate::host::{CLEAN, codes, workspace};

/// Their mistakes are described in words, or are reported under another code. `limits` and `text` cover the former.
const NOT_SHOWN: [u16; 7] = [1007, 1009, 1109, 2027, 2029, 2030, 2033];

fn codes_of(example: &str) -> Vec<u16> {
    let mut workspace = workspace(example);
    if example.contains("// module \"aego\"") {
        workspace.set_module("aego");
    }
    codes(&workspace.check())
}

#[test]
fn mistakes_draw_their_code_and_fixes_are_clean() {
    for explanation in explanations() {
        let code = explanation.code.0;
        assert_eq!(codes_of(explanation.fix), CLEAN, "the fix of {code}");
        if !NOT_SHOWN.contains(&code) {
            let mut found = codes_of(explanation.mistake);
            found.dedup();
            assert_eq!(
                found,
                Vec::from_iter((code < 6000).then_some(code)),
                "the mistake of {code}"
            );
        }
    }
}

#[test]
fn every_code_is_explained() {
    let groups = [1001..=1009, 1101..=1113, 2001..=2033, 2050..=2061, 3001..=3007, 4001..=4010];
    let all: Vec<u16> = groups
        .into_iter()
        .chain([5001..=5001, 6001..=6011, 6100..=6100, 7001..=7002])
        .flatten()
        .collect();
    assert_eq!(
        explanations().iter().map(|explanation| explanation.code.0).collect::<Vec<_>>(),
        all
    );
    assert!(
        explain("aes2052".parse().unwrap()).unwrap().to_string().starts_with("AES2052: start of")
    );
    assert!(explain(Code(2034)).is_none());
}
