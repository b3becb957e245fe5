//! How a definition is refused.

/// What is wrong with a definition, in words for its author.
#[derive(Debug, PartialEq)]
pub struct Invalid(pub String);

/// The result of reading or checking a definition.
pub type Result<T, E = Invalid> = std::result::Result<T, E>;

impl Invalid {
    /// Says where the problem is, such as in which field or step.
    #[must_use]
    pub fn within(self, place: &str) -> Self {
        Self(format!("{place}: {}", self.0))
    }
}

impl From<Invalid> for whorl_types::Error {
    fn from(Invalid(problem): Invalid) -> Self {
        Self::InvalidRequest(problem)
    }
}

impl From<Invalid> for whorl_types::ApiError {
    fn from(Invalid(problem): Invalid) -> Self {
        Self::invalid(problem)
    }
}

/// Returns an [`Invalid`] with the formatted message unless the condition holds.
#[macro_export]
macro_rules! require {
    ($holds:expr, $($problem:tt)*) => {
        if let false = $holds {
            return Err($crate::Invalid(format!($($problem)*)).into());
        }
    };
}

pub(crate) use require;
