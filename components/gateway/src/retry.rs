//! When a failed attempt is made again.

use std::time::Duration;

const MOST_RETRIES: u32 = 2;
const FIRST_CEILING: Duration = Duration::from_millis(500);

/// The wait after `attempts` failures, or `None` to give up.
///
/// It is the provider's `Retry-After`, else full jitter: `random`, from 0 to 1, of a doubling ceiling.
pub fn delay(attempts: u32, retry_after: Option<Duration>, time_left: Duration, random: f64) -> Option<Duration> {
    if attempts > MOST_RETRIES {
        return None;
    }
    let ceiling = FIRST_CEILING * (1 << attempts.saturating_sub(1));
    Some(retry_after.unwrap_or_else(|| ceiling.mul_f64(random))).filter(|delay| *delay < time_left)
}

#[cfg(test)]
mod tests {
    use super::*;

    const MINUTE: Duration = Duration::from_secs(60);

    #[test]
    fn the_ceiling_doubles_and_the_third_failure_is_final() {
        let delays = [1, 2, 3].map(|attempts| delay(attempts, None, MINUTE, 0.5).map(|delay| delay.as_millis()));
        assert_eq!(delays, [Some(250), Some(500), None]);
    }

    #[test]
    fn retry_after_is_obeyed_only_within_the_timeout() {
        assert_eq!(delay(1, Some(MINUTE / 2), MINUTE, 0.5), Some(MINUTE / 2));
        assert_eq!(delay(1, Some(MINUTE * 2), MINUTE, 0.5), None);
    }
}
