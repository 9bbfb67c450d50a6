#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| aego_conformance::mutants::documents(input));
