use std::fs;

use nix::sys::signal::Signal;
use serde_json::{Value, json};

use super::{complaint, output};
use crate::automation::mocks::Receiver;
use crate::harness::{Client, Server, wait_for};

/// A server with a connection and a flow that each have a secret. The flow's is the address that it sends to.
fn with_secrets() -> (Server, Receiver) {
    let (server, receiver) = (Server::start(), Receiver::start());
    server.post(
        "/connections",
        json!({"type": "s3", "name": "s3", "uri": "s3://lake", "access_key": "a", "secret_key": "hush",
            "parameters": {"endpoint": receiver.url("")}}),
    );
    server.post("/datastores", json!({"name": "lake", "connection_id": 1}));
    server.post("/flows", json!({"name": "f", "trigger_type": "Manual", "actions": slack(&receiver)}));
    (server, receiver)
}

fn slack(receiver: &Receiver) -> Value {
    json!([{"notification_type": "Slack", "parameters": {"url": receiver.url("/hush")}}])
}

#[track_caller]
fn assert_secrets_open(client: &Client, receiver: &Receiver) {
    client.post("/datastores/1/connection", Value::Null);
    client.post("/flows/1/execute", Value::Null);
    wait_for("the alert", || receiver.take("/hush").pop());
}

fn key(server: &Server) -> String {
    fs::read_to_string(server.data_dir.join("key")).unwrap()
}

fn refusal_to_serve(server: &Server) -> String {
    complaint(&mut server.command(&["serve", "--listen", "127.0.0.1:0"]))
}

#[test]
fn a_rotation_keeps_secrets_and_tokens_and_shuts_out_the_old_key() {
    let (mut server, receiver) = with_secrets();
    let (old, token) = (key(&server), server.token.clone());
    assert!(complaint(&mut server.command(&["rotate-key"])).contains("stop them all first"));
    assert!(key(&server) == old && !server.data_dir.join("key.new").exists());

    server.process.stop(Signal::SIGTERM);
    let told = output(&mut server.command(&["rotate-key"]));
    assert!(told.contains("of 2 connections and flows") && !told.contains(key(&server).trim()), "{told}");
    assert!(complaint(server.command(&["token"]).env("FIELDWARDEN_KEY", &old)).contains("belongs to another key"));

    let (second, third) = (key(&server), "3".repeat(64));
    assert!(complaint(server.command(&["rotate-key"]).env("FIELDWARDEN_KEY", &second)).contains("FIELDWARDEN_NEW_KEY"));
    output(server.command(&["rotate-key"]).envs([("FIELDWARDEN_KEY", &second), ("FIELDWARDEN_NEW_KEY", &third)]));
    server.flags = vec!["--key".into(), third];
    server.restart(Signal::SIGTERM);
    assert_secrets_open(&server.with_token(&token), &receiver);
}

#[test]
fn a_rotation_that_was_cut_short_is_finished_and_can_revoke_the_tokens() {
    let (mut server, receiver) = with_secrets();
    let (old, token) = (key(&server), server.token.clone());
    server.process.stop(Signal::SIGTERM);
    output(&mut server.command(&["rotate-key"]));
    // As after a crash between the commit and the renaming.
    let new = key(&server);
    fs::write(server.data_dir.join("key.new"), &new).unwrap();
    fs::write(server.data_dir.join("key"), old).unwrap();
    assert!(refusal_to_serve(&server).contains("was cut short"));

    assert!(output(&mut server.command(&["rotate-key", "--revoke-tokens"])).contains("Deleted 1 tokens"));
    assert_eq!(key(&server), new);
    server.restart(Signal::SIGTERM);
    assert_eq!(server.with_token(&token).call("GET", "/connections", Value::Null).status, 401);
    assert_secrets_open(&server, &receiver);
}

#[test]
fn a_server_without_its_key_does_not_start_until_the_key_is_declared_lost() {
    let (mut server, receiver) = with_secrets();
    server.post("/flows", json!({"name": "g", "trigger_type": "Manual", "actions": [{"notification_type": "InApp"}]}));
    server.process.stop(Signal::SIGTERM);
    fs::remove_file(server.data_dir.join("key")).unwrap();
    assert!(refusal_to_serve(&server).contains("rotate-key --lost"));
    assert!(!server.data_dir.join("key").exists());
    assert!(complaint(&mut server.command(&["rotate-key"])).contains("pass --lost"));

    assert!(output(&mut server.command(&["rotate-key", "--lost"])).contains("again: connection 1, flow 1."));
    server.restart(Signal::SIGTERM);
    assert!(server.call("POST", "/datastores/1/connection", Value::Null).text().contains("Enter them again"));
    server.put("/connections/1", json!({"secret_key": "hush"}));
    server.put("/flows/1", json!({"actions": slack(&receiver)}));
    assert_secrets_open(&server, &receiver);
}

#[test]
fn a_new_key_is_announced_and_gets_a_new_admin_token() {
    let mut server = Server::start();
    fs::remove_file(server.data_dir.join("key")).unwrap();
    server.restart(Signal::SIGTERM);
    server.process.wait_for_log("tokens of the earlier key no longer work");
    assert_eq!(server.get("/connections")["total"], 0);
}

#[test]
fn a_rotation_knows_every_table_with_secrets() {
    let tables = "SELECT table_name FROM information_schema.columns WHERE column_name = 'secrets' ORDER BY 1";
    assert_eq!(crate::harness::server().sql(tables), ["connections", "flows"]);
}
