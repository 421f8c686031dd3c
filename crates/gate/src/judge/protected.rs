//! Paths where any change waits for a person.

use driveby_core::RepoPath;

use super::rule::Rule;
use crate::files::{has_extension, is_below, is_lockfile, is_prose_file};
use crate::words::{is_one_of, words};

const AUTH_WORDS: &str = "auth authn authz oauth oidc openid saml sso ldap kerberos jwt jwks login \
    logout signin signup mfa totp otp webauthn passkey password passwords passwd credential \
    credentials secret secrets csrf xsrf cors security htpasswd netrc";
const AUTH_STEMS: &str = "authentic authoriz authoris";
const CRYPTO_WORDS: &str = "tls mtls ssl openssl ssh gpg pgp hmac aes rsa ecdsa cert certs \
    certificate certificates keystore keychain keyring signing signer pem";
const CRYPTO_STEMS: &str = "crypt encrypt decrypt bcrypt scrypt cipher";
const PERMISSION_WORDS: &str = "permission permissions perms acl acls rbac abac iam privilege \
    privileges codeowners sudoers htaccess seccomp apparmor selinux entitlements rego";
const CI_DIRS: &str = ".circleci .buildkite .gitlab .gitea .forgejo .woodpecker .teamcity .tekton \
    .azure-pipelines .semaphore .builds .ci ci .husky .githooks githooks git-hooks .devcontainer \
    .vscode .idea";
const CI_STEMS: &str = "gitlab-ci travis drone cirrus appveyor woodpecker azure-pipelines \
    bitbucket-pipelines jenkinsfile cloudbuild buildspec pre-commit-config pre-commit-hooks \
    lefthook \
    renovate renovaterc mergify readthedocs gitpod gitattributes envrc";
const RELEASE_WORDS: &str = "release releases releaserc goreleaser publish deploy deployment \
    deployments dockerfile containerfile procfile bumpversion pypirc fastfile";
const RELEASE_DIRS: &str =
    "helm k8s kubernetes terraform ansible debian packaging homebrew .changeset";
const RELEASE_FILES: &str = "docker-compose.yml docker-compose.yaml compose.yml compose.yaml \
    netlify.toml vercel.json fly.toml wrangler.toml serverless.yml snapcraft.yaml pkgbuild";
const MANIFESTS: &str = "cargo.toml build.rs rust-toolchain rust-toolchain.toml package.json \
    pnpm-workspace.yaml .pnpmfile.cjs .npmrc .yarnrc .yarnrc.yml .nvmrc deno.json deno.jsonc \
    jsr.json bunfig.toml bower.json binding.gyp pyproject.toml setup.py setup.cfg manifest.in \
    pipfile pip.conf uv.toml pixi.toml environment.yml environment.yaml noxfile.py \
    .python-version go.mod go.work gemfile rakefile podfile pom.xml gradle.properties gradlew \
    gradle-wrapper.properties libs.versions.toml composer.json mix.exs pubspec.yaml package.swift \
    cmakelists.txt makefile gnumakefile makefile.am makefile.in justfile taskfile.yml configure.ac \
    meson.build conanfile.txt conanfile.py vcpkg.json build.zig build.zig.zon nuget.config \
    packages.config .tool-versions mise.toml";
const MANIFEST_EXTENSIONS: &str = "gemspec podspec gradle sbt cabal csproj fsproj vbproj nuspec \
    cmake mk bazel bzl nix";
const MIGRATION_DIRS: &str = "migration migrations migrate alembic flyway liquibase";
const AGENT_DIRS: &str = ".claude .claude-plugin .codex .cursor .gemini .windsurf .continue .roo \
    .kiro .junie .agents .agent .amazonq .opencode .clinerules .openhands .augment";
const AGENT_STEMS: &str =
    "agents agent claude gemini qwen skill copilot-instructions llms llms-full";
const AGENT_FILES: &str = ".cursorrules .windsurfrules .clinerules .roorules .rules .goosehints \
    .mcp.json mcp.json opencode.json .aider.conf.yml conventions.md";

type Test = fn(&RepoPath) -> bool;

const PROTECTED: [(Rule, Test, &str); 10] = [
    (Rule::Auth, is_auth, "bears on authentication or secrets"),
    (Rule::Crypto, is_crypto, "bears on cryptography"),
    (Rule::Permissions, is_permissions, "bears on permissions"),
    (Rule::Ci, is_ci, "runs or steers automation"),
    (Rule::Release, is_release, "is release machinery"),
    (Rule::Lockfile, is_lockfile, "is a lockfile"),
    (Rule::Manifest, is_manifest, "defines the build or its dependencies"),
    (Rule::Migration, is_migration, "is a migration"),
    (Rule::AgentInstructions, is_agent_instructions, "instructs agents"),
    (Rule::OwnConfig, is_own_config, "configures driveby"),
];

/// Each rule that protects `path`, and why.
pub(super) fn rules_for(path: &RepoPath) -> impl Iterator<Item = (Rule, &'static str)> {
    PROTECTED.iter().filter(|(_, test, _)| test(path)).map(|&(rule, _, why)| (rule, why))
}

/// Odd capitals must not hide a word, so runs of letters are tried whole as well.
fn path_words(path: &RepoPath) -> impl Iterator<Item = &str> {
    words(path.as_str()).chain(path.as_str().split(|c: char| !c.is_alphabetic()))
}

fn has_word(path: &RepoPath, list: &str) -> bool {
    path_words(path).any(|word| is_one_of(word, list))
}

fn has_stem(path: &RepoPath, stems: &str) -> bool {
    let starts = |word: &str, stem: &str| {
        word.get(..stem.len()).is_some_and(|s| s.eq_ignore_ascii_case(stem))
    };
    path_words(path).any(|word| stems.split(' ').any(|stem| starts(word, stem)))
}

fn has_pair(path: &RepoPath, first: &str, second: &str) -> bool {
    let mut pairs = words(path.as_str()).zip(words(path.as_str()).skip(1));
    pairs.any(|(a, b)| is_one_of(a, first) && is_one_of(b, second))
}

/// The file name up to its first dot, without a leading one.
fn stem(path: &RepoPath) -> &str {
    path.file_name().trim_start_matches('.').split('.').next().unwrap_or_default()
}

fn is_auth(path: &RepoPath) -> bool {
    let is_environment = path.file_name().starts_with('.') && is_one_of(stem(path), "env");
    has_word(path, AUTH_WORDS)
        || has_stem(path, AUTH_STEMS)
        || has_pair(path, "sign log", "in")
        || has_pair(path, "api access", "key keys token tokens")
        || is_environment
}

fn is_crypto(path: &RepoPath) -> bool {
    has_word(path, CRYPTO_WORDS)
        || has_stem(path, CRYPTO_STEMS)
        || has_extension(path, "key crt cer csr p12 pfx jks")
}

fn is_permissions(path: &RepoPath) -> bool {
    has_word(path, PERMISSION_WORDS)
        || has_pair(path, "access", "control")
        || is_one_of(path.file_name(), "owners owners_aliases")
        || !is_prose_file(path) && has_word(path, "policy policies roles")
}

fn is_ci(path: &RepoPath) -> bool {
    // The rest of `.github` is community documents and templates.
    let is_github_automation = is_below(path, ".github")
        && (is_below(path, "workflows actions scripts") || !is_prose_file(path));
    is_github_automation
        || is_below(path, CI_DIRS) && !(is_prose_file(path) && is_below(path, "doc docs"))
        || !is_prose_file(path) && is_one_of(stem(path), CI_STEMS)
        || is_one_of(path.file_name(), "action.yml action.yaml")
}

fn is_release(path: &RepoPath) -> bool {
    !is_prose_file(path)
        && !is_one_of(stem(path), "releases release_notes release-notes")
        && (has_word(path, RELEASE_WORDS)
            || is_below(path, RELEASE_DIRS)
            || is_one_of(path.file_name(), RELEASE_FILES)
            || has_extension(path, "tf tfvars"))
}

pub(super) fn is_manifest(path: &RepoPath) -> bool {
    let lists_packages =
        has_extension(path, "txt in pip") && has_word(path, "requirements constraints");
    is_one_of(path.file_name(), MANIFESTS)
        || has_extension(path, MANIFEST_EXTENSIONS)
        || matches!(path.file_name(), "BUILD" | "WORKSPACE")
        || path.file_name().ends_with(".gradle.kts")
        || is_below(path, ".cargo .mvn")
        || lists_packages
}

/// A guide to migrating between versions is not one.
fn is_migration(path: &RepoPath) -> bool {
    let name = path.file_name();
    let is_numbered = name.trim_start_matches(['V', 'v']).starts_with(|c: char| c.is_ascii_digit());
    !is_prose_file(path)
        && (is_below(path, MIGRATION_DIRS)
            || has_word(path, "migration migrations")
            || has_extension(path, "sql") && (is_numbered || has_word(path, "migrate up down"))
            || is_one_of(name, "schema.rb structure.sql"))
}

/// Asked of every file in the repository, so the cheap tests come first.
pub(super) fn is_agent_instructions(path: &RepoPath) -> bool {
    let name = path.file_name();
    let is_hidden = path.as_str().starts_with('.') || path.as_str().contains("/.");
    if is_hidden && is_below(path, AGENT_DIRS) || has_extension(path, "mdc prompt prompty") {
        return true;
    }
    if !is_prose_file(path) {
        return (is_hidden || has_extension(path, "json")) && is_one_of(name, AGENT_FILES);
    }
    is_one_of(stem(path), AGENT_STEMS)
        || is_one_of(name, AGENT_FILES)
        || name.split('.').skip(1).any(|part| is_one_of(part, "instructions prompt chatmode agent"))
        || has_pair(path, "system", "prompt")
        || is_below(path, "prompts skills") && !is_below(path, "doc docs")
        || is_below(path, "agents subagents")
            && !is_below(path, "doc docs")
            && !is_one_of(stem(path), "readme changelog")
        || is_below(path, ".github") && is_below(path, "instructions agents chatmodes")
}

fn is_own_config(path: &RepoPath) -> bool {
    path.segments().any(|segment| is_one_of(segment, ".driveby.toml driveby.toml .driveby"))
}
