//! Tells the panics that a decoder may have from those that are findings.

use std::backtrace::Backtrace;
use std::panic::{PanicHookInfo, set_hook, take_hook};

/// Those whose overflows also panic in a release build. See the workspace's `Cargo.toml`.
const CHECKED: [&str; 3] = ["arrow_avro::", "orc_rust::", "parquet::"];

/// Lets a library's panic fail just its file, as it does in a scan. One of ours is still a finding, and so is an
/// overflow that a release build would turn into a wrong value.
pub fn spare_panics() {
    let report = take_hook();
    set_hook(Box::new(move |panic| {
        if !is_spared(panic) {
            report(panic);
        }
    }));
}

fn is_spared(panic: &PanicHookInfo) -> bool {
    if !panic.payload_as_str().is_some_and(|message| message.ends_with("with overflow")) {
        return panic.location().is_some_and(|place| place.file().contains("/registry/"));
    }
    // The place may be a function of the standard library, so its caller counts.
    let trace = Backtrace::force_capture().to_string();
    let frames = trace.lines().filter_map(|line| Some(line.split_once(": ")?.1.trim_start_matches(['<', '&'])));
    let mut callers = frames.skip_while(|frame| !frame.contains("panic_const"));
    let is_standard = |frame: &&str| ["core::", "alloc::", "std::"].iter().any(|name| frame.starts_with(name));
    callers.find(|frame| !is_standard(frame)).is_some_and(|frame| CHECKED.iter().any(|name| frame.starts_with(name)))
}
