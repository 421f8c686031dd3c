//! Typed ids.

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("{given:?} is not an id such as {prefix}12")]
pub struct InvalidId {
    given: String,
    prefix: char,
}

/// A number that is written with a letter in front, so that one kind is never taken for another.
macro_rules! id {
    ($name:ident, $prefix:literal) => {
        #[derive(
            Clone,
            Copy,
            Debug,
            PartialEq,
            Eq,
            PartialOrd,
            Ord,
            Hash,
            Serialize,
            Deserialize,
            JsonSchema,
        )]
        #[serde(try_from = "String", into = "String")]
        pub struct $name(pub i64);

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(&format!("{}{}", $prefix, self.0))
            }
        }

        impl FromStr for $name {
            type Err = InvalidId;

            fn from_str(given: &str) -> Result<Self, InvalidId> {
                let lower = given.trim().to_ascii_lowercase();
                let number = lower.strip_prefix($prefix).unwrap_or(&lower).parse();
                number.map(Self).map_err(|_| InvalidId { given: given.into(), prefix: $prefix })
            }
        }

        impl TryFrom<String> for $name {
            type Error = InvalidId;

            fn try_from(given: String) -> Result<Self, InvalidId> {
                given.parse()
            }
        }

        impl From<$name> for String {
            fn from(id: $name) -> Self {
                id.to_string()
            }
        }
    };
}

id!(RepoId, 'r');
id!(FindingId, 'f');
id!(AttemptId, 'a');
id!(ProposalId, 'p');
id!(IncomingId, 'i');
id!(FilingId, 'o');
id!(LineId, 'l');
id!(ClusterId, 'c');
id!(InsightId, 'n');

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_id_is_read_with_or_without_its_letter_but_not_with_another() {
        for given in ["f12", "F12", "12", " f12\r"] {
            assert_eq!(given.parse(), Ok(FindingId(12)));
        }
        assert!("p12".parse::<FindingId>().is_err());
    }
}
