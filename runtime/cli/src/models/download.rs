//! Downloads a pinned file, and goes on from where an earlier try has ended.

use std::fs::{self, File};
use std::io::{self, IsTerminal, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use indicatif::{HumanBytes, ProgressBar, ProgressStyle};
use reqwest::StatusCode;
use reqwest::blocking::Client;
use reqwest::header::RANGE;
use whorl_weights::Source;

use super::source::is_pinned;

/// Where a download is kept, whole or not.
pub fn path(source: &Source, folder: &Path) -> PathBuf {
    folder.join(source.sha256)
}

/// The file's content, once it has its checksum. `owner` is what the progress bar calls its model.
pub fn fetch(url: &str, source: &Source, owner: &str, folder: &Path) -> Result<Vec<u8>> {
    let path = path(source, folder);
    let mut file = File::options().create(true).append(true).open(&path)?;
    let progress = ProgressBar::new(source.bytes).with_message(format!("{owner}/{}", source.name));
    progress.set_style(ProgressStyle::with_template(
        "{msg} {wide_bar} {bytes}/{total_bytes}, {eta} left",
    )?);
    if !io::stderr().is_terminal() {
        eprintln!(
            "Downloading {}, {}",
            progress.message(),
            HumanBytes(source.bytes)
        );
    }

    // It tries again for as long as each try gets further than the one before.
    let client = Client::builder().build()?;
    let mut held = file.metadata()?.len();
    while held < source.bytes {
        let result = append(&client, url, source.bytes, &mut file, &progress);
        let before = std::mem::replace(&mut held, file.metadata()?.len());
        if held <= before {
            progress.finish_and_clear();
            result.with_context(|| format!("cannot download {url}"))?;
            bail!("{url} has ended after {held} of {} bytes", source.bytes);
        }
    }
    progress.finish_and_clear();

    let bytes = fs::read(&path)?;
    if !is_pinned(source, &bytes) {
        fs::remove_file(&path)?;
        bail!("{url} does not have the SHA-256 checksum {}", source.sha256);
    }
    Ok(bytes)
}

fn append(
    client: &Client,
    url: &str,
    whole: u64,
    file: &mut File,
    progress: &ProgressBar,
) -> Result<()> {
    let held = file.metadata()?.len();
    let mut response = client
        .get(url)
        .header(RANGE, format!("bytes={held}-"))
        .send()?;
    let status = response.status();
    ensure!(status.is_success(), "the server has answered {status}");

    // A server that knows no ranges sends all of it.
    if status != StatusCode::PARTIAL_CONTENT {
        io::copy(&mut response.by_ref().take(held), &mut io::sink())?;
    }
    progress.set_position(held);
    io::copy(&mut progress.wrap_read(response).take(whole - held), file)?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader, Write};
    use std::net::TcpListener;
    use std::thread::{self, JoinHandle};

    use tempfile::TempDir;

    use super::*;

    /// The standard's own example, `abc`.
    const SOURCE: Source = Source {
        name: "file",
        bytes: 3,
        sha256: "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad",
    };

    /// Gives each request the next status, length and body. Returns the ranges that were asked for.
    fn hub(replies: &'static [(u16, u8, &str)]) -> (String, JoinHandle<Vec<String>>) {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}/file", listener.local_addr().unwrap());
        let serve = move |(status, length, body): &(u16, u8, &str)| {
            let (mut stream, _) = listener.accept().unwrap();
            let lines = BufReader::new(&stream).lines().map(Result::unwrap);
            let head = Vec::from_iter(lines.take_while(|line| !line.is_empty()));
            let reply = format!(
                "HTTP/1.1 {status} X\r\nconnection: close\r\ncontent-length: {length}\r\n\r\n{body}"
            );
            stream.write_all(reply.as_bytes()).unwrap();
            head.iter()
                .find_map(|line| line.strip_prefix("range: bytes="))
                .unwrap()
                .to_owned()
        };
        (
            url,
            thread::spawn(move || replies.iter().map(serve).collect()),
        )
    }

    #[test]
    fn a_download_goes_on_from_where_it_broke_off_in_this_run_or_the_last() {
        let folder = TempDir::new().unwrap();
        let (url, ranges) = hub(&[(200, 3, "a"), (503, 0, ""), (206, 2, "b"), (200, 3, "abc")]);
        let failure = fetch(&url, &SOURCE, "", folder.path()).unwrap_err();
        assert!(format!("{failure:#}").contains("503"), "{failure:#}");

        assert_eq!(fetch(&url, &SOURCE, "", folder.path()).unwrap(), b"abc");
        assert_eq!(ranges.join().unwrap(), ["0-", "1-", "1-", "2-"]);
    }

    #[test]
    fn another_file_is_refused_and_not_kept() {
        let folder = TempDir::new().unwrap();
        let (url, _) = hub(&[(200, 6, "<html>"), (200, 3, "abc")]);
        let failure = fetch(&url, &SOURCE, "", folder.path()).unwrap_err();
        assert!(failure.to_string().contains("checksum"), "{failure}");
        assert_eq!(fetch(&url, &SOURCE, "", folder.path()).unwrap(), b"abc");
    }
}
