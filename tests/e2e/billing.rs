//! Usage rows and reports, over HTTP and through `whorl usage` and `whorl tenant`.

use serde_json::{Value, json};
use tempfile::TempDir;
use whorl_e2e::app::whorl;
use whorl_e2e::{ADMIN_TOKEN, App, Stores, on_backends};

use crate::caps::{at_a_cent, project_key, spend, spendthrift};
use crate::cli::run;
use crate::support::column;

const HOSTILE: &str = "=cmd|'/c calc'!A1";

/// `acme` has spent 1, 2 and 4 cents, and `other` 8.
async fn app_with_usage(stores: &Stores) -> App {
    let provider = spendthrift(false).await;
    let app = stores.app(&at_a_cent(&provider)).await;
    let (server, other) = (
        app.tenant("acme", json!({})).await,
        app.tenant("other", json!({})).await,
    );
    let web = project_key(&app, "acme", "web").await;
    for (client, cents, user) in [
        (&web, 1, "ann"),
        (&web, 2, HOSTILE),
        (&server, 4, "ann"),
        (&other, 8, "ann"),
    ] {
        spend(client, cents, json!({"user": user})).await.ok();
    }
    app
}

async fn report(app: &App, query: &str, fields: [&str; 2]) -> Value {
    let lines = app
        .admin
        .get(&format!("/v1/admin/usage?{query}"))
        .await
        .ok()["data"]
        .take();
    lines
        .as_array()
        .unwrap()
        .iter()
        .map(|line| json!(fields.map(|field| &line[field])))
        .collect()
}

async fn rows_are_paged_name_users_only_by_pseudonym_and_outlive_their_tenant(stores: Stores) {
    let app = app_with_usage(&stores).await;
    app.admin.delete("/v1/admin/tenants/acme").await.ok();
    let first = app
        .admin
        .get("/v1/admin/usage/events?tenant=acme&limit=2")
        .await;
    let cursor = first.ok()["next_cursor"].take();
    let second = app
        .admin
        .get(&format!(
            "/v1/admin/usage/events?tenant=acme&after={}",
            cursor.as_str().unwrap()
        ))
        .await
        .ok();
    let rows = first.ok()["data"].take();
    assert_eq!(
        (column(&rows, "usd"), column(&second["data"], "usd")),
        (json!(["0.01", "0.02"]), json!(["0.04"]))
    );
    assert_eq!(
        (
            &rows[0]["project"],
            &rows[0]["total_tokens"],
            &rows[0]["user"]
        ),
        (&json!("web"), &json!(11), &second["data"][0]["user"])
    );
    assert!(
        !first.text.contains("ann")
            && rows[0]["key_id"].is_string()
            && second["next_cursor"].is_null()
    );
}

async fn reports_sum_by_each_dimension_within_each_tenant(stores: Stores) {
    let app = app_with_usage(&stores).await;
    assert_eq!(
        report(&app, "by=model", ["tenant", "usd"]).await,
        json!([["acme", "0.07"], ["other", "0.08"]])
    );
    assert_eq!(
        report(&app, "tenant=acme&by=project", ["project", "calls"]).await,
        json!([[null, 1], ["web", 2]])
    );
    assert_eq!(
        report(&app, "tenant=acme&by=month,user", ["user", "usd"]).await,
        json!([[HOSTILE, "0.02"], ["ann", "0.05"]])
    );
    assert_eq!(
        report(&app, "to=2020-01-01", ["day", "usd"]).await,
        json!([])
    );
    app.admin
        .get("/v1/admin/usage?by=colour")
        .await
        .refused(400, "`by`");
    app.admin
        .get("/v1/admin/usage?from=yesterday")
        .await
        .refused(400, "`from`");
}

async fn erasing_a_user_unlinks_their_rows_in_that_tenant_alone_and_keeps_the_sums(stores: Stores) {
    let app = app_with_usage(&stores).await;
    app.admin
        .with_header("x-whorl-tenant", "acme")
        .delete("/v1/users/ann")
        .await
        .ok();
    let lines = report(&app, "by=user", ["user", "usd"]).await;
    assert!(
        lines[1][0].as_str().unwrap().starts_with("usr_") && lines[1][1] == "0.05",
        "{lines}"
    );
    assert_eq!(lines[2], json!(["ann", "0.08"]));
}

#[tokio::test]
async fn the_command_line_sets_caps_makes_keys_and_reports_as_a_table_and_as_safe_csv() {
    let (app, dir) = (
        app_with_usage(&Stores::EMBEDDED).await,
        TempDir::new().unwrap(),
    );
    let command = async |line: &str| {
        let (ok, printed) = run(whorl(dir.path()).args(line.split(' ')).args([
            "--url",
            &app.url,
            "--key",
            ADMIN_TOKEN,
        ]))
        .await;
        assert!(ok, "{line}: {printed}");
        printed
    };
    let json = async |line| serde_json::from_str::<Value>(&command(line).await).unwrap();
    command("tenant set new --daily-usd 2.50 --daily-tokens 9 --time-zone -03:00").await;
    command("tenant set new --project web --monthly-tokens 7").await;
    let set = json("tenant set new --daily-tokens none --json").await;
    assert_eq!(
        (&set["limits"], &set["project_limits"]),
        (
            &json!({"daily_tokens": null, "daily_usd": "2.5"}),
            &json!({"web": {"monthly_tokens": 7}})
        )
    );
    let key = json("tenant key new --project web --json").await;
    assert_eq!(
        app.client(key["key"].as_str())
            .get("/v1/usage?scope=project")
            .await
            .ok()["month"]["token_limit"],
        7
    );
    command(&format!(
        "tenant revoke new {}",
        key["id"].as_str().unwrap()
    ))
    .await;
    assert_eq!(json("tenant keys new --json").await, json!([]));
    assert_eq!(
        column(&json("tenant list --json").await, "id"),
        json!(["acme", "new", "other"])
    );

    assert!(
        command("usage --by model")
            .await
            .lines()
            .nth(1)
            .unwrap()
            .split_whitespace()
            .take(3)
            .eq(["acme", "small", "3"])
    );
    let csv = command("usage --tenant acme --by user --csv").await;
    assert!(
        csv.starts_with("\u{feff}tenant,user,calls,")
            && csv.contains(&format!("\nacme,'{HOSTILE},1,10,0,0,2,12,0.02,")),
        "{csv}"
    );
}

on_backends! {
    [Embedded, Redis, Postgres]:
    rows_are_paged_name_users_only_by_pseudonym_and_outlive_their_tenant,
    reports_sum_by_each_dimension_within_each_tenant,
    erasing_a_user_unlinks_their_rows_in_that_tenant_alone_and_keeps_the_sums,
}
