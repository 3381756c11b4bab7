#![no_main]

#[path = "../../crates/sources/tests/files/allocations.rs"]
mod allocations;

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    fuzz::json(data);
    assert_eq!(allocations::take_vast(), None);
});
