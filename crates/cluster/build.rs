//! Two builds between releases share a version number, but may not understand each other. A hash tells them apart.

use std::fs;
use std::path::Path;

/// The crates whose code decides what a task reads and gives. A published package has no such neighbours.
const CRATES: [&str; 5] = ["cluster", "engine", "model", "sources", "spark-sql"];

fn main() -> std::io::Result<()> {
    let mut hash = 0x811c_9dc5;
    println!("cargo::rerun-if-changed=build.rs");
    for folder in CRATES.map(|name| Path::new("..").join(name).join("src")).iter().filter(|folder| folder.is_dir()) {
        println!("cargo::rerun-if-changed={}", folder.display());
        hash = add(hash, folder)?;
    }
    println!("cargo::rustc-env=SOURCE_HASH={hash:08x}");
    Ok(())
}

/// FNV-1a over the Rust files, in the order of their names.
fn add(hash: u32, path: &Path) -> std::io::Result<u32> {
    if path.is_dir() {
        let mut paths = fs::read_dir(path)?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>()?;
        paths.sort();
        return paths.iter().try_fold(hash, |hash, path| add(hash, path));
    }
    let bytes = if path.extension().is_some_and(|ending| ending == "rs") { fs::read(path)? } else { Vec::new() };
    Ok(bytes.iter().fold(hash, |hash, &byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193)))
}
