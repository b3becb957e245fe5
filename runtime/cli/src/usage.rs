//! `whorl usage`.

use anyhow::Result;
use reqwest::Method;
use serde_json::Value;

use crate::client::{Client, Connection};
use crate::table;

#[derive(clap::Args)]
#[command(after_help = crate::client::ADMIN_HELP)]
pub struct Arguments {
    /// Only this tenant
    #[arg(long)]
    tenant: Option<String>,
    /// What to group by, besides the tenant: any of day, month, model, provider, project, key, user, prompt, route and eval
    #[arg(long, default_value = "day", value_name = "A,B")]
    by: String,
    /// The first day, in each tenant's own calendar
    #[arg(long, value_name = "YYYY-MM-DD")]
    from: Option<String>,
    /// The last day, included
    #[arg(long, value_name = "YYYY-MM-DD")]
    to: Option<String>,
    /// Print CSV that is safe to open in a spreadsheet
    #[arg(long, conflicts_with = "json")]
    csv: bool,
    #[command(flatten)]
    connection: Connection,
}

pub fn run(
    Arguments {
        tenant,
        by,
        from,
        to,
        csv,
        connection,
    }: Arguments,
) -> Result<()> {
    let client = Client::admin(&connection)?;
    let mut url = client.url(&["v1", "admin", "usage"])?;
    let options = [
        ("tenant", tenant),
        ("by", Some(by)),
        ("from", from),
        ("to", to),
        ("format", csv.then(|| "csv".into())),
    ];
    url.query_pairs_mut().extend_pairs(
        options
            .into_iter()
            .filter_map(|(name, value)| Some((name, value?))),
    );
    let report = client.send_to(Method::GET, url, None)?.success()?;
    match &report {
        Value::String(csv) => print!("{csv}"),
        _ if connection.json => println!("{report}"),
        _ => table::print(
            report
                .get("data")
                .and_then(Value::as_array)
                .map_or(&[], Vec::as_slice),
        ),
    }
    Ok(())
}
