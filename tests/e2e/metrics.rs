//! `/metrics`.

use std::process::Command;

use futures::future::join_all;
use serde_json::json;
use whorl_e2e::{App, Stores, on_backends};

use crate::caps::{at_a_cent, project_key, spend, spendthrift};

async fn counts_are_right_across_instances(stores: Stores) {
    let provider = spendthrift(false).await;
    let app = stores.app(&at_a_cent(&provider)).await;
    let (server, web) = (
        app.tenant("acme", json!({})).await,
        project_key(&app, "acme", "web").await,
    );
    join_all((0..40).map(|n| spend(if n < 30 { &server } else { &web }, 2, json!({})))).await;
    server
        .get("/v1/traces/some-id")
        .await
        .refused(404, "no trace");
    server
        .get("/no/such/route")
        .await
        .refused(404, "no such route");

    let text = app.admin.get("/metrics").await.text;
    let chat = r#"route="/v1/chat/completions",method="POST",status="200""#;
    for line in [
        &format!("whorl_requests_total{{{chat}}} 40"),
        &format!(r#"whorl_request_duration_seconds_bucket{{{chat},le="+Inf"}} 40"#),
        r#"whorl_requests_total{route="/v1/traces/{id}",method="GET",status="404"} 1"#,
        r#"whorl_requests_total{route="unmatched",method="GET",status="404"} 1"#,
        r#"whorl_tenant_requests_total{tenant="acme",status="2xx"} 40"#,
        r#"whorl_tenant_requests_total{tenant="acme",status="4xx"} 1"#,
        r#"whorl_model_tokens_total{model="small",kind="output"} 80"#,
        r#"whorl_model_cost_usd_total{model="small"} 0.8"#,
        r#"whorl_tenant_tokens_total{tenant="acme",project="none"} 360"#,
        r#"whorl_tenant_cost_usd_total{tenant="acme",project="web"} 0.2"#,
    ] {
        assert!(
            text.lines().any(|found| found == line),
            "{line} is not in\n{text}"
        );
    }
}

on_backends!([Embedded, Redis]: counts_are_right_across_instances);

#[tokio::test]
#[cfg_attr(missing = "promtool", ignore = "needs `promtool`")]
async fn the_exposition_passes_promtool() {
    let provider = spendthrift(false).await;
    let app = App::start(&at_a_cent(&provider)).await;
    spend(&app.tenant("acme", json!({})).await, 2, json!({}))
        .await
        .ok();
    let has_call =
        async || Some(app.admin.get("/metrics").await.text).filter(|text| text.contains("acme"));

    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(
        &file,
        whorl_e2e::eventually("the call is counted", has_call).await,
    )
    .unwrap();
    let checked = Command::new("promtool")
        .args(["check", "metrics"])
        .stdin(file.reopen().unwrap())
        .output()
        .unwrap();
    assert!(checked.status.success(), "{checked:?}");
}

#[tokio::test]
async fn names_past_the_first_200_are_folded_into_other() {
    let app = App::start("").await;
    let call = async |n| {
        app.tenant(&format!("t{n}"), json!({}))
            .await
            .get("/v1/usage")
            .await
            .ok()
    };
    join_all((0..203).map(call)).await;
    let folded = r#"whorl_tenant_requests_total{tenant="other",status="2xx"} 3"#;
    let scrape = async || {
        let text = app.admin.get("/metrics").await.text;
        let has_all = text.matches(r#"{tenant="t"#).count() == 200 && text.contains(folded);
        has_all.then_some(())
    };
    whorl_e2e::eventually("200 tenants are named, and three are folded", scrape).await;
}
