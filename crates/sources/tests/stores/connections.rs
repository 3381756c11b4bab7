//! What is accepted and refused before anything is saved. None of it touches the network.

use fieldwarden_sources::{Access, StoreType, validate_connection, validate_location};
use serde_json::{Value, json};

use super::support::{location, with};

const AZURE: &str = "abfss://lake@shop.dfs.core.windows.net";

fn refused_key(keys: &Value, access: &Access) -> Option<String> {
    validate_location(&location(keys.clone()), access).err().map(|invalid| invalid.key.join("."))
}

#[test]
fn complete_or_anonymous_credentials_are_accepted() {
    let principal = json!({"authentication_type": "SERVICE_PRINCIPAL", "tenant_id": "t-1", "client_id": "c-1"});
    for (keys, store_type) in [
        (json!({"kind": "s3", "uri": "s3://bucket"}), StoreType::Dfs),
        (json!({"kind": "s3", "uri": "s3a://a.b/c d/", "access_key": "a", "secret_key": "s"}), StoreType::Dfs),
        (json!({"kind": "gcs", "uri": "gs://bucket", "parameters": {"endpoint": null}}), StoreType::Dfs),
        (json!({"kind": "gcs", "uri": "gs://bucket", "access_key": "GOOG1", "secret_key": "s"}), StoreType::Dfs),
        (json!({"kind": "abfs", "uri": AZURE, "access_key": "shop", "secret_key": "a2V5"}), StoreType::Dfs),
        (json!({"kind": "abfs", "uri": AZURE, "secret_key": "?sv=1&sig=x"}), StoreType::Dfs),
        (json!({"kind": "abfs", "uri": AZURE, "secret_key": "s", "parameters": principal}), StoreType::Dfs),
        (json!({"kind": "timescale", "host": "db", "username": "u", "parameters": {"ssl": true}}), StoreType::Jdbc),
    ] {
        let given = location(keys.clone());
        assert_eq!(
            validate_connection(&given.connection, &given.secrets, &Access::default()),
            Ok(store_type),
            "{keys}"
        );
    }
}

#[test]
fn a_refusal_names_the_key_at_fault() {
    let s3 = |changes| with(json!({"kind": "s3", "uri": "s3://bucket"}), changes);
    let postgres = |changes| with(json!({"kind": "postgresql", "host": "db", "username": "u"}), changes);
    let principal = json!({"authentication_type": "SERVICE_PRINCIPAL", "client_id": "c-1"});
    for (keys, key) in [
        (json!({"kind": "oracle"}), "type"),
        (s3(json!({"uri": null})), "uri"),
        (s3(json!({"uri": "gs://bucket"})), "uri"),
        (s3(json!({"uri": "s3://key:secret@bucket"})), "uri"),
        (s3(json!({"access_key": "a"})), "secret_key"),
        (s3(json!({"secret_key": "s"})), "access_key"),
        (s3(json!({"access_key": "a\nb", "secret_key": "s"})), "access_key"),
        (s3(json!({"root_path": "a/../b"})), "root_path"),
        (s3(json!({"parameters": {"endpoint_url": "http://minio"}})), "parameters.endpoint_url"),
        (s3(json!({"parameters": {"endpoint": "minio:9000"}})), "parameters.endpoint"),
        (s3(json!({"parameters": {"endpoint": "http://a:b@minio"}})), "parameters.endpoint"),
        (s3(json!({"parameters": {"endpoint": "http://169.254.169.254"}})), "parameters.endpoint"),
        (s3(json!({"parameters": {"region": "example.com/"}})), "parameters.region"),
        (s3(json!({"parameters": {"role_arn": "arn:aws:iam::1:role/r"}})), "parameters.role_arn"),
        (json!({"kind": "gcs", "uri": "gs://bucket", "credentials_payload": "{}"}), "credentials_payload"),
        (json!({"kind": "abfs", "uri": "abfss://lake@shop.dfs.example.com"}), "uri"),
        (json!({"kind": "abfs", "uri": AZURE, "access_key": "a2V5"}), "access_key"),
        (json!({"kind": "abfs", "uri": AZURE, "secret_key": "not a key"}), "secret_key"),
        (json!({"kind": "abfs", "uri": AZURE, "secret_key": "s", "parameters": principal}), "parameters.tenant_id"),
        (postgres(json!({"host": "/var/run/postgresql"})), "host"),
        (postgres(json!({"host": "169.254.169.254"})), "host"),
        (postgres(json!({"username": ""})), "username"),
        (postgres(json!({"database": "a\0options"})), "database"),
        (postgres(json!({"uri": "postgres://u:hush@127.0.0.1/x"})), "uri"),
        (postgres(json!({"parameters": {"sslrootcert": "/etc/ssl/ca.pem"}})), "parameters.sslrootcert"),
        (postgres(json!({"kind": "mysql"})), "database"),
        (json!({"kind": "sqlite", "uri": "file:///srv/shop.db"}), "uri"),
        (json!({"kind": "file", "uri": "relative/folder"}), "uri"),
    ] {
        assert_eq!(refused_key(&keys, &Access::default()).as_deref(), Some(key), "{keys}");
    }
}

#[test]
fn the_machines_identity_needs_the_operators_consent_and_stays_with_its_cloud() {
    let consent = Access { ambient_credentials: true, ..Access::default() };
    for (kind, uri) in [("s3", "s3://bucket"), ("gcs", "gs://bucket"), ("abfs", AZURE)] {
        let mut keys = json!({"kind": kind, "uri": uri, "parameters": {"authentication_type": "IAM_ROLE"}});
        assert_eq!(refused_key(&keys, &Access::default()).as_deref(), Some("parameters.authentication_type"));
        assert_eq!(refused_key(&keys, &consent), None);
        keys["parameters"]["endpoint"] = json!("https://example.com");
        assert_eq!(refused_key(&keys, &consent).as_deref(), Some("parameters.endpoint"));
    }
}
