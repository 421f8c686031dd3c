//! Addresses and secrets that come from the environment.

use driveby_forge::{Credential, ForgeError, Secret};

use super::values::Script;

/// `None` if it is unset or blank.
pub(crate) fn variable(name: &str) -> Option<String> {
    cleaned(&std::env::var_os(name)?.to_string_lossy()).map(Into::into)
}

/// A value that was read from a file brings that file's BOM and line end along.
fn cleaned(value: &str) -> Option<&str> {
    Some(value.trim_start_matches('\u{feff}').trim()).filter(|value| !value.is_empty())
}

/// A table's `token_command`, or else the token in the variable called `name`.
pub(super) fn token(
    service: &str,
    command: Option<&Script>,
    name: &str,
) -> Result<Credential, ForgeError> {
    if let Some(Script(command)) = command {
        return Ok(Credential::Command(command.clone()));
    }
    match variable(name) {
        Some(token) => Ok(Credential::Token(Secret::new(token))),
        None => Err(ForgeError::Credential(format!("there is no {service} token in {name}"))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bom_and_line_ends_are_no_part_of_a_value() {
        for value in ["key", " key\n", "\u{feff}key\r\n"] {
            assert_eq!(cleaned(value), Some("key"), "{value:?}");
        }
        for value in ["", " \n", "\u{feff}\r\n"] {
            assert_eq!(cleaned(value), None, "{value:?}");
        }
    }
}
