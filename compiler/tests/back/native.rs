//! The translator's text. `conformance/native` compiles and runs it.

use aego_compiler::{Optimise, translate};
use aego_vm::bundle::{BundleError, seal};

use super::{build, bytes};

const SCRIPT: &str = r#"import "aego/log"
type Pair struct {
    At Vec3
    Name string
}
func zebraCount(pair Pair, n int) Pair {
    for i := 0; i < n; i++ {
        pair.At.X += 1
    }
    if n > 3 {
        return zebraCount(pair, n - 1)
    }
    return pair
}
script Zebra {
    signal Seen(n int)
    var all []Pair
    func Ready() {
        Seen.Connect(Note)
        start Roam(3)
    }
    func Note(n int) {
        all = append(all, zebraCount(Pair{}, n))
        log.Info("\"; zebra */ }" + all[n].Name)
    }
    func Roam(n int) coroutine {
        for {
            switch n % 5 {
            case 0, 1, 3:
                yield
            case 2:
                Seen.Emit(n)
            }
            n++
        }
    }
}
"#;

#[test]
fn names_and_strings_stay_data() {
    let translation = translate(bytes(&build(SCRIPT, Optimise::Speed))).unwrap();
    assert!(!translation.source.to_lowercase().contains("zebra"));
    assert!(
        translation.source.contains(r"\x5a\x65\x62")
            || translation.source.contains(r"\x62\x72\x61")
    );
    assert_eq!(translation.warnings, [""; 0]);
}

#[test]
fn a_huge_function_is_left_to_the_interpreter() {
    let body = "a = a * b + 1\nb = b / a\n".repeat(4000);
    let text = format!("func Huge(a int, b int) int {{\n{body}return a\n}}\n");
    let translation = translate(bytes(&build(&text, Optimise::None))).unwrap();
    assert_eq!(
        translation.warnings,
        ["Huge is too large for native code, and will run interpreted"]
    );
    assert!(!translation.source.contains("fn b0"));
}

#[test]
fn a_changed_bundle_is_translated_or_refused() {
    let built = build(SCRIPT, Optimise::Speed);
    let original = bytes(&built);
    assert_eq!(translate(&original[1..]).unwrap_err(), BundleError::NotABundle);
    let (mut translated, mut refused) = (0, 0);
    for at in (16..original.len()).step_by(2) {
        let mut changed = original.to_vec();
        changed[at] ^= [4, 8, 1][at / 2 % 3];
        seal(&mut changed);
        *if translate(&changed).is_ok() { &mut translated } else { &mut refused } += 1;
    }
    assert!(translated > 100 && refused > 100, "{translated} and {refused}");
}
