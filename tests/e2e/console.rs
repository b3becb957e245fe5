//! The console and the help widget, in a real browser.

use std::path::PathBuf;
use std::time::Duration;

use serde_json::json;
use whorl_e2e::actor::{self, Block};
use whorl_e2e::app::isolated;
use whorl_e2e::provider::{Received, Step};
use whorl_e2e::{ADMIN_TOKEN, App, Provider, Script, installed, root, scripts};

use crate::cli::run;

const SUPPORTED: &str = "A refund takes up to 10 business days to reach your account [S1].";
const MIXED: &str = "A refund takes up to 10 business days to reach your account [S1]. \
                     Gift cards are refundable [S1]. Every refund comes with a free mug.";
const LIST: &str = "- A refund takes up to **10 business days** to reach your account [S1].\n\
                    - Gift cards are *not* refundable [S1].";
const MARKUP: &str = "See <img src=x onerror=alert(1)> ![a](http://127.0.0.1:9/a.png) [this](javascript:alert) for a mug.";

/// A reply of `dear` costs $1,234.56, and one of `judge` four cents.
const MODELS: &str = "
[models.dear]
provider = 'scripted'
price = { input = 1000, output = 0 }
[models.unpriced]
provider = 'scripted'
[models.judge]
provider = 'scripted'
price = { input = 1000, output = 0 }
[limits]
monthly_tokens = 5_000_000
";

/// A model that does what the last message says.
fn act(request: &Received) -> Script {
    let messages = request.body["messages"].as_array().unwrap();
    let last = messages.last().unwrap().to_string();
    let say = |text: &str| actor::reply(request, &[Block::Text(text.into())]);
    let search = Block::Call {
        id: "call_1",
        name: "memory_search".into(),
        arguments: json!({"query": "gift cards"}),
    };
    match () {
        () if request.body["model"] == "dear" => {
            Script::stream(scripts::openai(&["Yes."], (1_234_560, 1)))
        }
        () if request.body["model"] == "judge" => say(r#"{"score": 0.9, "reason": "Polite."}"#),
        () if request.body["tools"].is_array() && messages.len() == 2 => {
            actor::reply(request, &[Block::Thinking("Look it up."), search])
        }
        () if last.contains("say 400") || last.contains("break off") => actor::act(request),
        () if last.contains("hold the line") => say(SUPPORTED).after(0, Step::Hold),
        () if last.contains("slowly") => {
            say(SUPPORTED).after(1, Step::Pause(Duration::from_millis(700)))
        }
        () if last.contains("run out") => out_of_tokens(say(SUPPORTED)),
        () if last.contains("as a list") => say(LIST),
        () if last.contains("in markup") => say(MARKUP),
        () if last.contains("make things up") => say(MIXED),
        () => say(SUPPORTED),
    }
}

fn out_of_tokens(mut script: Script) -> Script {
    let finish = script.find(r#""stop""#);
    if let Step::Send(frame) = &mut script.steps[finish] {
        *frame = String::from_utf8_lossy(frame)
            .replace(r#""stop""#, r#""length""#)
            .into();
    }
    script
}

pub fn chromium() -> Option<PathBuf> {
    std::env::split_paths(&std::env::var_os("PATH")?)
        .map(|dir| dir.join("chromium"))
        .find(|it| it.exists())
}

#[tokio::test]
#[cfg_attr(
    any(missing = "node", missing = "chromium"),
    ignore = "needs `tsx` and `chromium`"
)]
async fn the_console_and_the_help_widget_work_in_chromium() {
    let provider = Provider::start(|_, request| act(request)).await;
    let small = provider.config("openai_compat");
    let app = App::start(&format!("default_model = 'small'\n{small}{MODELS}")).await;
    let target = json!({"url": app.url, "admin": ADMIN_TOKEN, "executablePath": chromium()});
    let tsx = installed("tests/sdk/node_modules/.bin/tsx");
    let (ok, printed) = run(isolated(tsx, &root().join("tests/sdk"))
        .args(["--test", "browser.test.ts"])
        .env("SUITE_TARGET", target.to_string()))
    .await;
    assert!(ok, "{printed}");
}

#[tokio::test]
async fn the_files_have_a_strict_policy_and_are_sent_again_only_when_they_have_changed() {
    let app = App::start("").await;
    let anyone = app.client(None);
    let page = anyone.get("/console/").await;
    let policy = page.header("content-security-policy").unwrap();
    assert!(policy.starts_with("default-src 'none'"));

    let holder = anyone.with_header("if-none-match", page.header("etag").unwrap());
    assert_eq!(holder.get("/console/").await.status, 304);
    assert_eq!(holder.get("/widget.js").await.status, 200);
    anyone
        .get("/console/absent.js")
        .await
        .refused(404, "no such file");
}
