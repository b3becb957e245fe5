//! Other gateways, each as it comes: with no keys, budgets or logs, and nothing sent home.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use tempfile::TempDir;
use whorl_e2e::app::{Group, isolated};
use whorl_e2e::{Client, eventually};

use crate::subject::{Server, Subject};

/// The ports from here on are free, since the network is the benchmark's own.
const FIRST_PORT: u16 = 4000;

#[derive(Clone, Copy, Debug)]
pub enum Peer {
    Nginx,
    Portkey,
    LiteLlm,
    TensorZero,
}

impl Peer {
    pub const ALL: [Self; 4] = [Self::Nginx, Self::Portkey, Self::LiteLlm, Self::TensorZero];

    pub fn name(self) -> &'static str {
        ["nginx", "Portkey", "LiteLLM", "TensorZero"][self as usize]
    }

    pub fn is_installed(self) -> bool {
        let probe = [
            "command -v nginx",
            "command -v gateway",
            "command -v litellm",
            "python3 -c 'import tensorzero'",
        ];
        Command::new("sh")
            .args(["-c", probe[self as usize]])
            .output()
            .is_ok_and(|probe| probe.status.success())
    }

    fn port(self) -> u16 {
        FIRST_PORT + self as u16
    }

    pub async fn start(self, upstream: &str) -> Subject {
        let (dir, began) = (TempDir::new().unwrap(), Instant::now());
        let (mut command, log) = (self.command(upstream, dir.path()), dir.path().join("log"));
        let mut process = Group::spawn(
            command
                .stdout(Stdio::null())
                .stderr(fs::File::create(&log).unwrap()),
        );
        let address = eventually("the peer listens", async || {
            assert!(
                process.0.try_wait().unwrap().is_none(),
                "{}",
                fs::read_to_string(&log).unwrap()
            );
            let address = match self {
                Self::TensorZero => fs::read_to_string(dir.path().join("address")).ok()?,
                _ => format!("127.0.0.1:{}", self.port()),
            };
            tokio::net::TcpStream::connect(&address)
                .await
                .ok()
                .map(|_| address)
        });
        let client = Client::new(&format!("http://{}", address.await), Some("sk-made-up"));
        let client = client.with_header("content-type", "application/json");

        let mut subject = Subject::new(self.name(), client);
        match self {
            Self::Portkey => {
                let client = subject.client.with_header("x-portkey-provider", "openai");
                subject.client =
                    client.with_header("x-portkey-custom-host", &format!("{upstream}/v1"));
            }
            Self::TensorZero => {
                subject.path = "/openai/v1/chat/completions";
                subject.model = "tensorzero::model_name::small";
            }
            Self::Nginx | Self::LiteLlm => {}
        }
        subject
            .started(Server::Peer { process, _dir: dir }, began)
            .await
    }

    fn command(self, upstream: &str, dir: &Path) -> Command {
        let (port, port_flag) = (self.port().to_string(), format!("--port={}", self.port()));
        let address = upstream.trim_start_matches("http://");
        let (config, words) = match self {
            Self::Nginx => (
                format!(
                    r#"user root; daemon off; master_process off; pid pid; events {{}}
                       http {{
                         access_log off; client_body_buffer_size 1m; proxy_http_version 1.1;
                         client_body_temp_path .; proxy_temp_path .;
                         fastcgi_temp_path .; scgi_temp_path .; uwsgi_temp_path .;
                         upstream instant {{ server {address}; keepalive 64; }}
                         server {{
                           listen 127.0.0.1:{port};
                           proxy_set_header connection "";
                           location / {{ proxy_pass http://instant; }}
                         }}
                       }}"#
                ),
                vec!["nginx", "-p", ".", "-e", "stderr", "-c", "config"],
            ),
            Self::Portkey => (String::new(), vec!["gateway", "--headless", &port_flag]),
            Self::LiteLlm => (
                format!(
                    "model_list: [{{ model_name: small, litellm_params: \
                     {{ model: openai/small, api_base: '{upstream}/v1', api_key: made-up }} }}]\n\
                     general_settings: {{ master_key: sk-made-up }}"
                ),
                vec![
                    "litellm",
                    "--config",
                    "config",
                    "--host",
                    "127.0.0.1",
                    "--port",
                    &port,
                    "--num_workers",
                    "2",
                ],
            ),
            Self::TensorZero => (
                format!(
                    r#"gateway.disable_pseudonymous_usage_analytics = true
                       gateway.observability.enabled = false
                       models.small.routing = ["instant"]
                       [models.small.providers.instant]
                       type = "openai"
                       model_name = "small"
                       api_base = "{upstream}/v1"
                       api_key_location = "none""#
                ),
                vec!["python3", "-c", TENSORZERO],
            ),
        };
        fs::write(dir.join("config"), config).unwrap();
        let mut command = isolated(words[0], dir);
        command
            .args(&words[1..])
            .env("LITELLM_LOCAL_MODEL_COST_MAP", "True");
        command
    }
}

/// Its package has the gateway only as a library, on a port of its own choosing.
const TENSORZERO: &str = "
import pathlib, signal, tensorzero.tensorzero as native
gateway = native._start_http_gateway(
    config_file='config', clickhouse_url=None, postgres_url=None, valkey_url=None, async_setup=False)
pathlib.Path('address').write_text(gateway.base_url.split('/')[2])
signal.pause()";
