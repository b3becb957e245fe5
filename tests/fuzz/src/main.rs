//! `cargo fuzz` runs this.

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| _ = whorl_fuzz::check(input));
