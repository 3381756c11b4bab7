//! A bucket named `lake` on loopback, with the XML interface that S3 and Google Cloud Storage share.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex, MutexGuard};

use axum::Router;
use axum::body::Bytes;
use axum::extract::{Path, Query, State};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};

use super::block_on;

pub struct Mock {
    pub endpoint: String,
    bucket: Shared,
}

type Shared = Arc<Mutex<Bucket>>;

#[derive(Default)]
pub struct Bucket {
    /// Each file's version and content.
    files: BTreeMap<String, (u32, Vec<u8>)>,
    /// The `Authorization` header of each request, or the empty text.
    pub authorizations: Vec<String>,
    /// The file that each read was of.
    pub reads: Vec<String>,
    /// The form of each request to assume a role.
    pub role_requests: Vec<String>,
    /// How many of the next reads fail as an overloaded store's do.
    pub failures: usize,
    /// The file that is read next gets this content once that read is answered.
    pub replacement: Option<Vec<u8>>,
}

impl Mock {
    pub fn start() -> Self {
        let (bucket, listener) = (Shared::default(), std::net::TcpListener::bind("127.0.0.1:0").unwrap());
        let endpoint = format!("http://{}", listener.local_addr().unwrap());
        let routes = Router::new()
            .route("/", post(assume_role))
            .route("/lake", get(list))
            .route("/lake/{*key}", get(read).put(write).delete(remove));
        let routes = routes.with_state(bucket.clone());
        listener.set_nonblocking(true).unwrap();
        std::thread::spawn(|| {
            block_on(async { axum::serve(tokio::net::TcpListener::from_std(listener).unwrap(), routes).await })
        });
        Self { endpoint, bucket }
    }

    pub fn put(&self, name: &str, content: Vec<u8>) {
        let mut bucket = self.bucket();
        let file = bucket.files.entry(name.to_owned()).or_default();
        *file = (file.0 + 1, content);
    }

    pub fn bucket(&self) -> MutexGuard<'_, Bucket> {
        self.bucket.lock().unwrap()
    }
}

fn record<'a>(bucket: &'a Shared, headers: &HeaderMap) -> MutexGuard<'a, Bucket> {
    let mut bucket = bucket.lock().unwrap();
    bucket.authorizations.push(headers.get("authorization").map_or("", |value| value.to_str().unwrap()).to_owned());
    bucket
}

async fn list(
    State(bucket): State<Shared>,
    Query(query): Query<HashMap<String, String>>,
    headers: HeaderMap,
) -> String {
    let (bucket, prefix) = (record(&bucket, &headers), query.get("prefix").map_or("", String::as_str));
    let entry = |(key, (version, content)): (&String, &(u32, Vec<u8>))| {
        let (size, modified) = (content.len(), "<LastModified>2026-01-01T00:00:00Z</LastModified>");
        format!("<Contents><Key>{key}</Key><Size>{size}</Size><ETag>\"{version}\"</ETag>{modified}</Contents>")
    };
    let entries: String = bucket.files.iter().filter(|(key, _)| key.starts_with(prefix)).map(entry).collect();
    format!("<ListBucketResult>{entries}</ListBucketResult>")
}

/// Ignores `If-Match`, as some stores do.
async fn read(State(bucket): State<Shared>, Path(key): Path<String>, headers: HeaderMap) -> Response {
    let bucket = &mut *record(&bucket, &headers);
    bucket.reads.push(key.clone());
    if bucket.failures > 0 {
        bucket.failures -= 1;
        return StatusCode::SERVICE_UNAVAILABLE.into_response();
    }
    let Some((version, content)) = bucket.files.get_mut(&key) else { return StatusCode::NOT_FOUND.into_response() };
    let about = [("etag", format!("\"{version}\"")), ("last-modified", "Thu, 01 Jan 2026 00:00:00 GMT".to_owned())];
    let Some(range) = headers.get("range") else { return (about, content.clone()).into_response() };
    let (first, last) = range.to_str().unwrap().trim_start_matches("bytes=").split_once('-').unwrap();
    let part = content[first.parse().unwrap()..=last.parse().unwrap()].to_vec();
    let place = [("content-range", format!("bytes {first}-{last}/{}", content.len()))];
    if let Some(replacement) = bucket.replacement.take() {
        (*version, *content) = (*version + 1, replacement);
    }
    (StatusCode::PARTIAL_CONTENT, about, place, part).into_response()
}

async fn write(State(bucket): State<Shared>, Path(key): Path<String>, headers: HeaderMap, body: Bytes) -> Response {
    record(&bucket, &headers).files.insert(key, (1, body.to_vec()));
    ([("etag", "\"1\"")], "").into_response()
}

async fn remove(State(bucket): State<Shared>, Path(key): Path<String>, headers: HeaderMap) -> StatusCode {
    record(&bucket, &headers).files.remove(&key);
    StatusCode::NO_CONTENT
}

async fn assume_role(State(bucket): State<Shared>, headers: HeaderMap, form: String) -> &'static str {
    record(&bucket, &headers).role_requests.push(form);
    "<Credentials><AccessKeyId>ROLE</AccessKeyId><SecretAccessKey>s</SecretAccessKey>\
     <SessionToken>t</SessionToken></Credentials>"
}
