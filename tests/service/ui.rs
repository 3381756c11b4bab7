//! Serving the web UI, and the routes that exist for it. The pages themselves are tested in `web/tests`.

use serde_json::{Value, json};

use crate::api::support::{NONE, Shop, at, column, refused, user};
use crate::harness::{Client, Process, fieldwarden, server};

#[test]
fn every_path_of_the_ui_gives_the_page_under_a_strict_policy() {
    let api = server();
    let open = |path: &str| api.send(api.http.get(format!("{}{path}", api.origin)));
    for path in ["/", "/ui"] {
        assert_eq!(open(path).headers["location"], "/ui/");
    }
    let nonces = ["/ui/", "/ui/containers/7/fields", "/ui/index.html"].map(|path| {
        let page = open(path);
        assert_eq!((page.status, page.headers["cache-control"].to_str().unwrap()), (200, "no-store"));
        let policy = page.headers["content-security-policy"].to_str().unwrap();
        assert!(policy.starts_with("default-src 'none'; script-src 'self';") && !policy.contains("unsafe"), "{policy}");
        let nonce = policy.split_once("'nonce-").unwrap().1.split_once('\'').unwrap().0;
        assert!(page.text().contains(&format!("nonce=\"{nonce}\"")), "{}", page.text());
        nonce.to_owned()
    });
    assert_ne!(nonces[0], nonces[1]);

    let page = open("/ui/").text();
    let script = page.split('"').find(|part| part.starts_with("/ui/assets/") && part.ends_with(".js")).unwrap();
    let plain = open(script);
    assert_eq!(plain.headers["content-type"], "text/javascript");
    assert!(plain.headers["cache-control"].to_str().unwrap().contains("immutable"));
    let packed = api.send(api.http.get(format!("{}{script}", api.origin)).header("accept-encoding", "gzip"));
    assert!(packed.headers["content-encoding"] == "gzip" && packed.body.len() < plain.body.len());
    assert_eq!(open("/ui/assets/of-another-build.js").status, 404);
}

#[test]
fn the_link_that_the_demo_prints_holds_no_token_and_works_once() {
    let home = tempfile::tempdir().unwrap();
    let mut demo = fieldwarden();
    demo.args(["demo", "--listen", "127.0.0.1:0"]).current_dir(&home);
    let demo = Process::spawn(demo, &home.path().join("demo.log"));
    let code = demo.wait_for_log("/ui/#link=");
    let address = demo.wait_for_log("Serving at http://");
    let browser = Client::new(format!("http://{}", address.split_once('/').unwrap().0), String::new());

    assert_eq!(browser.get("/auth/methods")["oidc"], false);
    assert_eq!(browser.with_token(&code).call("GET", "/users/me", NONE).status, 401);
    let signed_in = browser.post("/auth/link", json!({"code": code}));
    let token = signed_in["bearer_token"].as_str().unwrap();
    assert_eq!(browser.with_token(token).get("/users/me")["role"], "Admin");
    assert!(refused(&browser, 404, "POST", "/auth/link", json!({"code": code})).contains("has been used"));
    assert!(!demo.log().contains(token));
}

#[test]
fn a_link_signs_in_its_maker_unless_they_were_deactivated() {
    let (admin, member) = (server(), user(server(), "Member", &[]));
    let link =
        || json!({"code": member.post("/user-tokens/link", NONE)["path"].as_str().unwrap().split_once('=').unwrap().1});
    let (me, first, second) = (member.get("/users/me"), link(), link());
    let signed_in = admin.post("/auth/link", first);
    assert_eq!(admin.with_token(signed_in["bearer_token"].as_str().unwrap()).get("/users/me")["id"], me["id"]);
    admin.delete(&at("users", &me));
    refused(admin, 404, "POST", "/auth/link", second);
}

#[test]
fn a_sign_in_does_not_outlive_the_token_that_it_was_made_with() {
    let member = user(server(), "Member", &[]);
    let short = member.post("/user-tokens", json!({"name": "short", "expires_in_days": 1}));
    let holder = |token: &Value| member.with_token(token["bearer_token"].as_str().unwrap());
    let link = |maker: &Client| json!({"code": maker.post("/user-tokens/link", NONE)["path"].as_str().unwrap().split_once('=').unwrap().1});
    let browser = holder(&member.post("/auth/link", link(&holder(&short))));
    let next_browser = holder(&member.post("/auth/link", link(&browser)));
    let tool = browser.call("GET", "/cli/authorize?redirect_uri=http://127.0.0.1:8123/callback", NONE);
    assert_eq!(tool.status, 303);
    let unused = link(&browser);
    member.post("/auth/link", link(&member));

    let listed = |key: &str| column(&member.get("/user-tokens").as_array().unwrap()[2..], key);
    let (ends, end) = (listed("expiration"), &short["expiration"]);
    assert_eq!([&ends[0], &ends[1], &ends[2]], [end; 3]);
    assert!(ends[3].as_str() > end.as_str());

    member.put(&at("user-tokens", &short), json!({"revoke": true}));
    assert_eq!(listed("active"), json!([false, false, false, true]));
    refused(&next_browser, 401, "GET", "/users/me", NONE);
    assert!(refused(&member, 401, "POST", "/auth/link", unused).contains("was revoked"));
}

#[test]
fn a_check_that_could_not_run_is_counted_apart() {
    let (api, shop) = (server(), Shop::new());
    shop.check("notNull", "id", NONE);
    shop.check("notNull", "email", NONE);
    let broken = shop.check("notNull", "total", json!({"filter": "id > {{unset}}"}));
    shop.datastore.attempt("scan", json!({}));

    let of_datastore = api.get(&format!("/datastores/{}", shop.datastore.id))["metrics"].take();
    let of_container = api.get(&format!("/containers/{}", shop.orders))["metrics"].take();
    for metrics in [&of_datastore, &of_container] {
        let counts = ["active", "passing", "failing", "errored"].map(|kind| &metrics[format!("{kind}_checks")]);
        assert_eq!(json!(counts), json!([3, 1, 1, 1]));
    }
    assert_eq!(json!([of_datastore["incomplete_containers"], of_container["last_verdict"]]), json!([1, "incomplete"]));
    let listed = api.every(&format!("/quality-checks?container={}&has_error=true", shop.orders));
    assert_eq!(column(&listed, "id"), json!([broken["id"]]));
}

#[test]
fn validating_a_check_derives_its_fields_and_stores_nothing() {
    let (api, shop) = (server(), Shop::new());
    let body =
        json!({"container_id": shop.orders, "rule": "satisfiesExpression", "properties": {"expression": "total > 0"}});
    assert_eq!(api.post("/quality-checks/validate", body)["fields"], json!(["total"]));
    assert_eq!(api.get(&format!("/quality-checks?container={}", shop.orders))["total"], 0);
}

#[test]
fn a_reporter_lists_those_who_hold_a_permission() {
    let shop = Shop::new();
    shop.close();
    let (reporter, author, outsider) = (shop.member("Reporter"), shop.member("Author"), user(server(), "Member", &[]));
    let holds = |query: &str| {
        let users = reporter.get(&format!("/datastores/{}/users?{query}", shop.datastore.id));
        let ids: Vec<&Value> = users.as_array().unwrap().iter().map(|user| &user["id"]).collect();
        [&reporter, &author, &outsider, &shop.datastore.client].map(|who| ids.contains(&&who.get("/users/me")["id"]))
    };
    assert_eq!(holds(""), [true, true, false, true]);
    assert_eq!(holds("permission=Drafter"), [false, true, false, true]);
}
