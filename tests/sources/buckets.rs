use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use arrow::array::{ArrayRef, Int64Array, RecordBatch};
use object_store::aws::AmazonS3Builder;
use object_store::azure::MicrosoftAzureBuilder;
use object_store::{ObjectStore, ObjectStoreExt};
use parquet::arrow::ArrowWriter;
use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};
use serde_json::{Value, json};

use super::mock::Mock;
use super::{block_on, connect, findings, fresh_name, service, shop};
use crate::api::support::{NONE, Shop};
use crate::harness::{Datastore, id, server};

/// Puts a file in a new folder of a bucket, and connects to that folder.
fn upload(store: impl ObjectStore, connection: Value, name: &str, content: Vec<u8>) -> Datastore {
    let folder = fresh_name();
    block_on(store.put(&format!("{folder}/{name}").into(), content.into())).unwrap();
    connect(server(), connection, json!({"root_path": folder}))
}

/// The server is given `endpoint`, which leads to the same S3.
fn on_s3(endpoint: &str, name: &str, content: Vec<u8>) -> Datastore {
    let store = AmazonS3Builder::new().with_endpoint(service("S3")).with_allow_http(true).with_bucket_name("lake");
    let store = store.with_access_key_id("tests").with_secret_access_key(service("PASSWORD"));
    let connection = json!({
        "type": "s3", "uri": "s3://lake", "access_key": "tests", "secret_key": service("PASSWORD"),
        "parameters": {"endpoint": endpoint},
    });
    upload(store.build().unwrap(), connection, name, content)
}

fn on_azure(name: &str, content: Vec<u8>) -> Datastore {
    let store =
        MicrosoftAzureBuilder::new().with_endpoint(service("AZURE")).with_allow_http(true).with_account("tests");
    let connection = json!({
        "type": "abfs", "uri": "abfss://lake@tests.dfs.core.windows.net", "secret_key": service("AZURE_KEY"),
        "parameters": {"endpoint": service("AZURE")},
    });
    upload(
        store.with_container_name("lake").with_access_key(service("AZURE_KEY")).build().unwrap(),
        connection,
        name,
        content,
    )
}

fn on_google(mock: &Mock, key_file: Option<String>, name: &str, content: Vec<u8>) -> Datastore {
    mock.put(&format!("shop/{name}"), content);
    let parameters = json!({"endpoint": mock.endpoint});
    let connection = json!({"type": "gcs", "uri": "gs://lake", "secret_key": key_file, "parameters": parameters});
    connect(server(), connection, json!({"root_path": "/shop/"}))
}

/// A Parquet file of 200,000 rows and 16 MB, whose columns `c0` to `c9` hold random positive numbers.
fn wide_file(seed: u64) -> Vec<u8> {
    let mut random = StdRng::seed_from_u64(seed);
    let mut column = || Arc::new(Int64Array::from_iter_values((0..200_000).map(|_| random.random_range(1..i64::MAX))));
    let batch = RecordBatch::try_from_iter((0..10).map(|at| (format!("c{at}"), column() as ArrayRef))).unwrap();
    let plain = parquet::file::properties::WriterProperties::builder().set_dictionary_enabled(false).build();
    let mut writer = ArrowWriter::try_new(Vec::new(), batch.schema(), Some(plain)).unwrap();
    writer.write(&batch).unwrap();
    writer.into_inner().unwrap()
}

/// Syncs, and adds a check that passes but must read all of one column to say so.
fn check_one_column(datastore: &Datastore) -> Value {
    datastore.run("sync", json!({}));
    let check = json!({"rule": "satisfiesExpression", "properties": {"expression": "c3 % 1 = 0"}});
    datastore.add_check(datastore.container("wide.parquet"), check)
}

/// A relay to a server on loopback, and the number of bytes that the server has sent through it.
fn counting_relay(endpoint: String) -> (String, Arc<AtomicUsize>) {
    let (listener, sent) = (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::new(AtomicUsize::new(0)));
    let relay = (format!("http://{}", listener.local_addr().unwrap()), sent.clone());
    std::thread::spawn(move || {
        for mut client in listener.incoming().flatten() {
            let mut store = TcpStream::connect(endpoint.trim_start_matches("http://")).unwrap();
            let (mut requests, mut to_store, sent) =
                (client.try_clone().unwrap(), store.try_clone().unwrap(), sent.clone());
            std::thread::spawn(move || std::io::copy(&mut requests, &mut to_store));
            std::thread::spawn(move || -> std::io::Result<()> {
                let mut buffer = vec![0; 1 << 16];
                while let length @ 1.. = store.read(&mut buffer)? {
                    sent.fetch_add(length, Ordering::Relaxed);
                    client.write_all(&buffer[..length])?;
                }
                client.shutdown(std::net::Shutdown::Both)
            });
        }
    });
    relay
}

#[test]
#[ignore = "needs .ci/services"]
fn the_shop_has_the_same_anomalies_in_a_folder_and_in_every_cloud() {
    let local = Datastore::new(server());
    shop::write(&local.folder.join(shop::FILE)).unwrap();
    let expected = findings(&local, shop::FILE, &shop::checks());
    assert_eq!(expected.len(), 23 + 4);

    let orders = || std::fs::read(local.folder.join(shop::FILE)).unwrap();
    let private_key =
        String::from_utf8(Command::new("openssl").args(["genrsa", "2048"]).output().unwrap().stdout).unwrap();
    let key_file = json!({"private_key": private_key, "private_key_id": "1", "client_email": "reader@example.com"});
    let google = Mock::start();
    for (datastore, scheme) in [
        (on_s3(&service("S3"), shop::FILE, orders()), "s3://lake/"),
        (on_azure(shop::FILE, orders()), "abfss://lake@"),
        (on_google(&google, Some(key_file.to_string()), shop::FILE, orders()), "gs://lake/shop/orders.parquet"),
    ] {
        assert_eq!(findings(&datastore, shop::FILE, &shop::checks()), expected, "{scheme}");
        let partition = &datastore.anomalies("")[0]["partition"];
        assert!(partition["location"].as_str().unwrap().starts_with(scheme), "{partition}");
    }
    assert!(google.bucket().authorizations.iter().all(|header| header.starts_with("Bearer ey")));
}

#[test]
#[ignore = "needs .ci/services"]
fn one_column_on_s3_is_read_without_the_others() {
    let ((endpoint, sent), file) = (counting_relay(service("S3")), wide_file(1));
    let (size, datastore) = (file.len(), on_s3(&endpoint, "wide.parquet", file));
    check_one_column(&datastore);
    let scan = datastore.scan();
    assert_eq!((&scan["verdict"], &scan["status"]["records_processed"]), (&json!("passed"), &json!(200_000)));
    let sent = sent.load(Ordering::Relaxed);
    assert!((size / 11..size / 7).contains(&sent), "the sync and the scan fetched {sent} of {size} bytes");
}

#[test]
fn a_scan_outlasts_a_failing_store_but_notices_a_replaced_file() {
    let mock = Mock::start();
    let datastore = on_google(&mock, None, "wide.parquet", wide_file(1));
    let check = check_one_column(&datastore);
    mock.bucket().failures = 3;
    assert_eq!(datastore.scan()["verdict"], "passed");
    assert_eq!(mock.bucket().failures, 0);

    mock.bucket().replacement = Some(wide_file(2));
    let scan = datastore.attempt("scan", json!({}));
    let message = scan["message"].as_str().unwrap();
    assert!(message.contains("wide.parquet") && message.contains("changed while it was being read"), "{message}");
    assert_ne!(scan["verdict"], "passed");
    assert_ne!(datastore.check(&check)["is_passing"], true);
    assert!(mock.bucket().authorizations.iter().all(String::is_empty));
}

/// Has two scans write their failing rows to the bucket, of which only the second's may stay.
#[track_caller]
fn takes_results(store: &Datastore) {
    let (api, shop) = (server(), Shop::new());
    let path = format!("/datastores/{}", shop.datastore.id);
    api.put(&format!("/datastores/{}", store.id), json!({"enrichment_only": true}));
    api.ok("PATCH", &format!("{path}/enrichment/{}", store.id), NONE);
    api.put(&path, json!({"enrichment_prefix": "shop", "enrichment_remediation_strategy": "overwrite"}));
    shop.check("positive", "total", NONE);
    for _ in 0..2 {
        assert_eq!(shop.datastore.scan()["message"], NONE);
    }

    // A sync passes over names that start with an underscore, so a second datastore starts inside the folder.
    let shown = api.get(&format!("/datastores/{}", store.id));
    let root = shown["root_path"].as_str().unwrap().trim_end_matches('/');
    let folder = format!("{root}/_shop_remediation_orders_parquet_{}", shop.orders);
    let body = json!({"name": fresh_name(), "connection_id": shown["connection_id"], "root_path": folder});
    let written =
        Datastore { id: id(&api.post("/datastores", body)), client: store.client.clone(), folder: Default::default() };
    written.run("sync", json!({}));
    let rows = api.get(&format!("/containers/{}/source-records", id(&written.containers()[0])));
    let rows: Vec<Value> = serde_json::from_str(rows["source_records"].as_str().unwrap()).unwrap();
    assert_eq!(rows.iter().map(|row| &row["total"]).collect::<Vec<_>>(), [&json!(-20), &json!(-30)]);
}

#[test]
fn a_bucket_can_be_an_enrichment_store() {
    takes_results(&on_google(&Mock::start(), None, "own.csv", b"a\n1\n".to_vec()));
}

#[test]
#[ignore = "needs .ci/services"]
fn s3_and_azure_can_be_enrichment_stores() {
    takes_results(&on_s3(&service("S3"), "own.csv", b"a\n1\n".to_vec()));
    takes_results(&on_azure("own.csv", b"a\n1\n".to_vec()));
}
