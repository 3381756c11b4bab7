#![no_main]

#[path = "../../crates/sources/tests/files/allocations.rs"]
mod allocations;
mod decoders;

libfuzzer_sys::fuzz_target!(init: decoders::spare_panics(), |data: &[u8]| {
    fuzz::avro(data);
    assert_eq!(allocations::take_vast(), None);
});
