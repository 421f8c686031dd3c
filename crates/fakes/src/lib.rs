//! Stand-ins for hosted forges, on loopback ports. For tests only.
//!
//! Each keeps state, and the forges serve real git repositories. Exchanges with GitHub and Linear
//! are held to their published schemas, which `scripts/fetch-api-schemas` provides.

mod git;
pub mod github;
pub mod gitlab;
pub mod graphql;
mod http;
pub mod linear;
pub mod openapi;
mod served;
mod upload;

pub use github::FakeGithub;
pub use gitlab::FakeGitlab;
pub use linear::FakeLinear;
pub use upload::Upload;

/// The text of a schema that `scripts/fetch-api-schemas` has fetched.
pub fn published_schema(name: &str) -> String {
    let path = format!("{}/../../target/tools/schemas/{name}", env!("CARGO_MANIFEST_DIR"));
    std::fs::read_to_string(path).unwrap_or_else(|error| {
        panic!("no schema {name} ({error}): run `scripts/fetch-api-schemas target/tools`")
    })
}
