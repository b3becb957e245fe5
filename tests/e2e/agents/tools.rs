//! HTTP tools.

use whorl_e2e::{PROVIDER_KEY, eventually};

use super::*;

fn cities(names: &[&str]) -> Vec<Vec<Block>> {
    let calls = names
        .iter()
        .map(|name| call((*name).to_owned().leak(), "weather", json!({"city": name})));
    vec![calls.collect(), text("Done.")]
}

#[tokio::test]
async fn parallel_calls_run_together() {
    let tool = Provider::always(Script::json(200, json!("sunny")).after(0, Step::Hold)).await;
    let (_app, client) = app_with(&playing(cities(&["Oslo", "Rome"])).await, &tool).await;
    let release = async {
        eventually("both are under way", async || {
            (tool.calls() == 2).then_some(())
        })
        .await;
        tool.release();
    };
    assert_eq!(
        tokio::join!(run(&client, json!({})), release).0.ok()["answer"],
        "Done."
    );
}

#[tokio::test]
async fn a_result_is_bounded_in_size_and_time_and_a_failure_is_a_turn() {
    let tool = Provider::start(|_, request| match request.path.as_str() {
        "/weather?city=long" => Script::stream(vec!["é".repeat(5000); 100]),
        "/weather?city=slow" => Script::json(200, json!("late")).after(0, Step::Hold),
        "/weather?city=cut" => Script::stream(["half"])
            .after(1, Step::Pause(std::time::Duration::from_millis(100)))
            .after(2, Step::Reset),
        _ => Script::json(
            500,
            json!(format!("{} has no {PROVIDER_KEY}", request.path)),
        ),
    })
    .await;
    let model = playing(cities(&["long", "slow", "cut", "a&b=../c"])).await;
    let app = App::start(
        &(config(&model, &tool) + "method = \"GET\"\ntimeout_seconds = 3\nmax_result_bytes = 101"),
    )
    .await;
    assert_eq!(
        run(&app.tenant("acme", json!({})).await, json!({}))
            .await
            .ok()["answer"],
        "Done."
    );
    let expected = [
        &format!("{}\n[cut after 101 bytes]", "é".repeat(50)),
        "The tool failed.\n\nit did not answer within 3 s",
        "The tool failed.\n\nits answer broke off",
        "The tool failed.\n\nit answered 500: \"/weather?city=a%26b%3D..%2Fc has no [REDACTED]\"",
    ];
    assert_eq!(results(&model), expected);
}

#[tokio::test]
async fn a_tool_may_be_kept_to_some_tenants() {
    let model = playing(vec![text("Hi.")]).await;
    let app = App::start(&(config(&model, &sunny().await) + "tenants = [\"acme\"]")).await;
    run(&app.tenant("acme", json!({})).await, json!({}))
        .await
        .ok();
    run(&app.tenant("other", json!({})).await, json!({}))
        .await
        .refused(400, "declared no tool `weather`");
}

#[tokio::test]
async fn a_schema_with_a_look_ahead_refuses_no_valid_arguments_and_still_checks_the_rest() {
    let tool = sunny().await;
    let calls = vec![
        call("a", "mail", json!({"to": "ann@shop.example"})),
        call("b", "mail", json!({"to": 7})),
    ];
    let model = playing(vec![calls, text("Sent.")]).await;
    let mail = format!(
        r#"[tools.mail]
        url = "{}"
        description = "Sends mail"
        parameters.type = "object"
        parameters.properties.to = {{ type = "string", format = "email", pattern = '^(?!\.)(?!.*\.\.)[\w.]+@[\w.]+$' }}"#,
        tool.url
    );
    let app = App::start(&(model.config("openai_compat") + &mail)).await;
    let client = app.tenant("acme", json!({})).await;
    let reply = run(&client, json!({"tools": ["mail"]})).await.ok();
    assert_eq!(
        column(&reply["steps"][0]["tool_calls"], "outcome"),
        json!(["ok", "refused"])
    );
    assert_eq!(tool.calls(), 1);
}
