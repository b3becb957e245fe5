//! When a failed attempt is made again.

use std::time::{Duration, SystemTime};

use whorl_types::common::Instant;

const MOST_RETRIES: u32 = 2;
const LONGEST_WAIT: Duration = Duration::from_secs(3600);
const FIRST_CEILING: Duration = Duration::from_millis(500);

/// The wait after `attempts` failures, or `None` to give up.
///
/// It is the provider's `Retry-After`, else full jitter: `random`, from 0 to 1, of a doubling
/// ceiling.
pub fn delay(
    attempts: u32,
    retry_after: Option<Duration>,
    time_left: Duration,
    random: f64,
) -> Option<Duration> {
    if attempts > MOST_RETRIES {
        return None;
    }
    let ceiling = FIRST_CEILING * (1 << attempts.saturating_sub(1));
    Some(retry_after.unwrap_or_else(|| ceiling.mul_f64(random))).filter(|delay| *delay < time_left)
}

/// The wait that a provider's `retry-after-ms` or `Retry-After` asks for, in seconds or as a date.
pub fn asked_wait(
    milliseconds: Option<&str>,
    retry_after: Option<&str>,
    now: Instant,
) -> Option<Duration> {
    let in_units = |text: &str, per_second: f64| {
        Duration::try_from_secs_f64(text.trim().parse::<f64>().ok()? / per_second).ok()
    };
    let until_date = |text| {
        let date = httpdate::parse_http_date(text)
            .ok()?
            .duration_since(SystemTime::UNIX_EPOCH)
            .ok()?;
        Some(date.saturating_sub(Duration::from_millis(now.try_into().ok()?)))
    };
    let wait = milliseconds
        .and_then(|text| in_units(text, 1000.0))
        .or_else(|| in_units(retry_after?, 1.0).or_else(|| until_date(retry_after?)));
    wait.map(|wait| wait.min(LONGEST_WAIT))
}

#[cfg(test)]
mod tests {
    use super::*;

    const MINUTE: Duration = Duration::from_secs(60);

    #[test]
    fn the_ceiling_doubles_and_the_third_failure_is_final() {
        let delays = [1, 2, 3]
            .map(|attempts| delay(attempts, None, MINUTE, 0.5).map(|delay| delay.as_millis()));
        assert_eq!(delays, [Some(250), Some(500), None]);
    }

    #[test]
    fn a_wait_is_read_as_milliseconds_seconds_or_a_date() {
        let wait = |milliseconds, retry_after| {
            asked_wait(milliseconds, Some(retry_after), 2000).map(|wait| wait.as_millis())
        };
        assert_eq!(wait(Some("250"), "9"), Some(250));
        assert_eq!(wait(None, "1.5"), Some(1500));
        assert_eq!(wait(None, "Thu, 01 Jan 1970 00:00:07 GMT"), Some(5000));
        assert_eq!(
            [wait(None, "-1"), wait(None, "NaN"), wait(None, "soon")],
            [None; 3]
        );
    }

    #[test]
    fn retry_after_is_obeyed_only_within_the_timeout() {
        assert_eq!(delay(1, Some(MINUTE / 2), MINUTE, 0.5), Some(MINUTE / 2));
        assert_eq!(delay(1, Some(MINUTE * 2), MINUTE, 0.5), None);
    }
}
