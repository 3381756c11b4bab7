//! What a file's name and folders say about it.

use std::sync::LazyLock;

use model::FileFormat;
use regex::Regex;

use crate::files::is_partition_folder;
use crate::text::month_named;

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}

/// The folder and the name.
pub(super) fn split(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}

pub(super) fn join(folder: &str, name: &str) -> String {
    if folder.is_empty() { name.to_owned() } else { format!("{folder}/{name}") }
}

/// The rest of a path that lies in `folder`.
pub(super) fn below<'a>(path: &'a str, folder: &str) -> Option<&'a str> {
    if folder.is_empty() { Some(path) } else { path.strip_prefix(folder)?.strip_prefix('/') }
}

/// From the outermost in, without the root.
pub(super) fn folders_above(path: &str) -> impl DoubleEndedIterator<Item = &str> {
    path.match_indices('/').map(|(at, _)| &path[..at])
}

/// Markers, checksums, unfinished output and a spreadsheet's lock file.
pub(super) fn is_hidden(path: &str) -> bool {
    let (folders, name) = split(path);
    let hides = |folder: &str| folder.starts_with('.') || (folder.starts_with('_') && !is_partition_folder(folder));
    name.starts_with(['_', '.']) || name.starts_with("~$") || folders.split('/').any(hides)
}

fn without_compression(name: &str) -> &str {
    let is_compression =
        |extension: &str| ["gz", "gzip", "zst", "zstd"].iter().any(|e| extension.eq_ignore_ascii_case(e));
    name.rsplit_once('.').filter(|(_, extension)| is_compression(extension)).map_or(name, |(rest, _)| rest)
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Data(FileFormat),
    /// Packed in a way that we do not read.
    Archive,
    NotData,
    /// Only the content can tell.
    Unknown,
}

pub(super) fn kind(path: &str) -> Kind {
    const NOT_DATA: &str = "md rst pdf doc docx ppt pptx rtf html htm css js py ipynb r sh bat sql yml yaml toml ini cfg \
        conf png jpg jpeg gif bmp svg webp tif tiff ico mp3 mp4 mov wav crc md5 sha1 sha256 avsc lock tmp temp bak \
        crdownload inprogress exe dll jar";
    const NOTES: [&str; 6] = ["readme", "license", "licence", "notice", "changelog", "thumbs"];
    let name = without_compression(split(path).1).to_lowercase();
    let (stem, extension) = name.rsplit_once('.').unwrap_or((&name, ""));
    match extension {
        "parquet" | "parq" | "pq" => Kind::Data(FileFormat::Parquet),
        "json" | "jsonl" | "ndjson" | "geojson" => Kind::Data(FileFormat::Json),
        "avro" => Kind::Data(FileFormat::Avro),
        "csv" | "tsv" | "psv" | "tab" => Kind::Data(FileFormat::Csv),
        "xlsx" | "xlsm" | "xlsb" | "xls" | "ods" => Kind::Data(FileFormat::Excel),
        "orc" => Kind::Data(FileFormat::Orc),
        "zip" | "tar" | "tgz" | "7z" | "rar" | "bz2" | "xz" | "lz4" => Kind::Archive,
        _ if NOTES.contains(&stem) || NOT_DATA.split(' ').any(|known| known == extension) => Kind::NotData,
        _ => Kind::Unknown,
    }
}

/// Whether an engine such as Spark, Hive, Trino or DuckDB gave this name.
pub(super) fn is_engine_output(name: &str) -> bool {
    static NAMES: LazyLock<Regex> = LazyLock::new(|| {
        regex(
            r"(?ix-u) ^part[-_.](?:[mr]-)?\d | ^0\d{3,5}_\d{1,2}(?:_copy_\d+|_part_\d+)?(?:\.|$) | ^\d{4}_part_\d
            | ^data_(?:0|[1-9]\d{0,2})(?:_\d{1,3}_\d{1,3})?(?:\.|$) | ^0\d{11}(?:\.|$) | ^run-[[:ascii:]]*part-
            | ^(?:data_|[\d_-]*|\d{8}_\d{6}_\d{5}_[a-z\d]{5}_)(?:[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}|[\da-f]{32})",
        )
    });
    NAMES.is_match(name)
}

/// The folder that a file counts as lying in: above any partition folders, and above folders named by dates or hours.
pub(super) fn home(path: &str) -> &str {
    static DATED: LazyLock<Regex> = LazyLock::new(|| regex(r"(?-u)(?:^|/)(?:19|20)\d\d(?:[-_./T ]?\d\d?){0,5}$"));
    let mut folder = split(path).0;
    if let Some(depth) = folder.split('/').position(is_partition_folder) {
        let length: usize = folder.split('/').take(depth).map(|name| name.len() + 1).sum();
        folder = &folder[..length.saturating_sub(1)];
    }
    DATED.find(folder).map_or(folder, |dated| &folder[..dated.start()])
}

/// The innermost `key=value` folder that a file lies in, or else its own folder if that is named by a date.
pub(super) fn partition(path: &str) -> Option<&str> {
    let keyed = folders_above(path).rfind(|folder| is_partition_folder(split(folder).1));
    keyed.or_else(|| Some(split(path).0).filter(|folder| *folder != home(path)))
}

pub(super) fn is_partitioned(path: &str) -> bool {
    split(path).0.split('/').any(is_partition_folder)
}

/// The name with `*` for each number, and for each month's name beside numbers.
pub(super) fn pattern(name: &str) -> String {
    static WORDS: LazyLock<Regex> = LazyLock::new(|| regex(r"[0-9]+|\p{L}+"));
    let is_number = |word: &str| word.starts_with(|c: char| c.is_ascii_digit());
    let has_number = name.contains(|c: char| c.is_ascii_digit());
    let word = |found: &regex::Captures| {
        let varies = is_number(&found[0]) || (has_number && month_named(&found[0]).is_some());
        if varies { "*".to_owned() } else { found[0].to_owned() }
    };
    WORDS.replace_all(name, word).into_owned()
}

/// What the names of one pattern share, though older files may have been compressed since.
pub(super) fn pattern_key(name: &str) -> String {
    pattern(without_compression(name))
}
