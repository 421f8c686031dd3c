//! Tokens.

use driveby_engine::commands::{CreatedToken, RevokedToken, TokenView};

use super::{Render, columns};

/// The secret alone, so that `$(driveby token create …)` is the token.
impl Render for CreatedToken {
    fn render(&self) -> String {
        format!("{}\n", self.token)
    }
}

impl Render for Vec<TokenView> {
    fn render(&self) -> String {
        if self.is_empty() {
            return "No tokens. `driveby token create NAME --role ROLE` makes one.\n".into();
        }
        columns(self.iter().map(|TokenView { grant, created_at, .. }| {
            [
                grant.name.to_string(),
                grant.role.to_string(),
                created_at.clone(),
                reach(&grant.repos),
            ]
        }))
    }
}

fn reach(repos: &[String]) -> String {
    if repos.is_empty() { "every repository".into() } else { repos.join(", ") }
}

impl Render for RevokedToken {
    fn render(&self) -> String {
        format!("Revoked {}. Every server refuses it within a second.\n", self.revoked)
    }
}
