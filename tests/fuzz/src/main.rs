//! `cargo fuzz` runs this.

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    whorl_fuzz::check(input);
});
