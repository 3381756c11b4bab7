#![no_main]

#[path = "../../crates/sources/tests/files/allocations.rs"]
mod allocations;

libfuzzer_sys::fuzz_target!(init: fuzz::spare_decoders(), |data: &[u8]| {
    fuzz::parquet(data);
    assert_eq!(allocations::take_vast(), None);
});
