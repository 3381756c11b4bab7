use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;
use std::path::PathBuf;

use fieldwarden_sources::{Access, Source, TableOptions, validate_location};
use serde_json::json;
use tempfile::TempDir;

use super::support::{allowing, assert_fails, container, data, folder, location, names, read, rows, table};

/// A folder `lake` with one file, and beside it a folder `private` with another.
fn lake() -> (TempDir, PathBuf, PathBuf) {
    let home = tempfile::tempdir().unwrap();
    let (lake, private) = (home.path().join("lake"), home.path().join("lake-private"));
    for (dir, name) in [(&lake, "open.orc"), (&private, "secret.orc")] {
        fs::create_dir(dir).unwrap();
        fs::copy(data("nested-zlib.orc"), dir.join(name)).unwrap();
    }
    (home, lake, private)
}

#[test]
fn a_folder_outside_the_allowed_ones_is_refused_by_any_way_to_it() {
    let (_home, lake, private) = lake();
    symlink(&private, lake.join("link")).unwrap();
    let refused = |uri: String, root_path: &str| {
        let keys = json!({"kind": "file", "uri": format!("file://{uri}"), "root_path": root_path});
        validate_location(&location(keys), &allowing(&lake)).err().map(|invalid| invalid.key.join("."))
    };
    let inside = lake.display();
    assert_eq!(refused(format!("{inside}"), "/not/there/yet"), None);
    for way in ["-private", "/../lake-private", "/%2E%2E/lake-private", "/link", "/missing/../../lake-private"] {
        assert_eq!(refused(format!("{inside}{way}"), "/").as_deref(), Some("uri"), "{way}");
    }
    for way in ["../lake-private", "link", "/link/below"] {
        assert_eq!(refused(format!("{inside}"), way).as_deref(), Some("root_path"), "{way}");
    }
}

#[tokio::test]
async fn links_are_followed_only_inside_the_allowed_folders() {
    let (_home, lake, private) = lake();
    symlink(&private, lake.join("folder")).unwrap();
    symlink(private.join("secret.orc"), lake.join("file.orc")).unwrap();
    symlink(lake.join("open.orc"), lake.join("alias.orc")).unwrap();
    symlink(&lake, lake.join("circle")).unwrap();
    let source = folder(&lake).await;
    assert_eq!(names(&source).await, ["alias.orc", "open.orc"]);
    let warnings = source.discover(&[]).await.unwrap().warnings.join("\n");
    assert!(warnings.contains("file.orc") && warnings.contains("outside the folders"), "{warnings}");
}

#[tokio::test]
async fn a_delta_table_whose_log_cannot_be_listed_is_not_read_from_its_raw_files() {
    let (_home, lake, private) = lake();
    fs::create_dir(lake.join("t")).unwrap();
    fs::write(lake.join("t/part-0.csv"), "n\n1\n").unwrap();
    symlink(&private, lake.join("t/_delta_log")).unwrap();
    let source = folder(&lake).await;
    let def = container(&source, "t", json!({})).await;
    assert_eq!(def.selector, model::Selector::Delta { path: "t".into() });
    assert_fails(source.table(&def, &TableOptions::default()).await, "outside the folders");
}

#[tokio::test]
async fn a_workbook_that_is_cut_short_keeps_its_sheets() {
    let (_home, lake, _) = lake();
    let whole = fs::read(data("untidy.xlsx")).unwrap();
    fs::write(lake.join("book.xlsx"), &whole).unwrap();
    let source = folder(&lake).await;
    let known = source.discover(&[]).await.unwrap().containers;
    assert!(known.len() > 2);
    fs::write(lake.join("book.xlsx"), &whole[..whole.len() / 2]).unwrap();
    assert_eq!(source.discover(&known).await.unwrap().containers, known);
}

#[tokio::test]
async fn a_file_that_becomes_a_link_to_the_outside_is_not_read() {
    let (_home, lake, private) = lake();
    let source = folder(&lake).await;
    let (def, opened) = (container(&source, "open.orc", json!({})).await, table(&source, "open.orc").await);
    fs::remove_file(lake.join("open.orc")).unwrap();
    symlink(private.join("secret.orc"), lake.join("open.orc")).unwrap();
    assert_fails(read(&*opened, &["id"]).await, "outside the folders");
    assert_fails(source.table(&def, &TableOptions::default()).await, "outside the folders");
}

#[tokio::test]
async fn the_data_folder_stays_closed_inside_an_allowed_one() {
    let (home, lake, private) = lake();
    symlink(private.join("secret.orc"), lake.join("link.orc")).unwrap();
    let access = Access { denied_dirs: vec![private.clone()], ..allowing(home.path()) };
    let whole = Source::open(&location(json!({"kind": "file", "uri": home.path()})), &access).await.unwrap();
    assert_eq!(names(&whole).await, ["open.orc"]);
    assert_fails(Source::open(&location(json!({"kind": "file", "uri": private})), &access).await, "data folder");
}

#[tokio::test]
async fn any_file_name_can_be_read() {
    let home = tempfile::tempdir().unwrap();
    let dir = home.path().join("100% #1 [a]?");
    fs::create_dir(&dir).unwrap();
    let odd: [&[u8]; 5] =
        [b"a%20b*.orc", b"line\nbreak.orc", b"caf\xe9.orc", b"back\\slash.orc", "日本.orc".as_bytes()];
    for name in odd {
        fs::copy(data("nested-zlib.orc"), dir.join(OsStr::from_bytes(name))).unwrap();
    }
    let source = folder(&dir).await;
    assert_eq!(names(&source).await.len(), odd.len());
    for name in names(&source).await {
        assert_eq!(rows(&*table(&source, &name).await).await.len(), 3, "{name}");
    }
}

#[tokio::test]
async fn a_replacement_with_the_same_size_and_time_is_noticed() {
    let (_home, lake, private) = lake();
    let (source, path) = (folder(&lake).await, lake.join("open.orc"));
    let before = table(&source, "open.orc").await;
    let twin = private.join("secret.orc");
    fs::File::open(&twin).unwrap().set_modified(path.metadata().unwrap().modified().unwrap()).unwrap();
    fs::rename(twin, path).unwrap();
    assert_fails(read(&*before, &["id"]).await, "changed while it was being read");
    assert_ne!(table(&source, "open.orc").await.partitions()[0].version, before.partitions()[0].version);
}

#[tokio::test]
async fn the_test_says_what_is_wrong_with_a_folder() {
    let (_home, lake, _) = lake();
    folder(&lake).await.test().await.unwrap();
    assert_fails(folder(&lake.join("missing")).await.test().await, "the folder does not exist");
    assert_fails(folder(&lake.join("open.orc")).await.test().await, "it is a file");
}
