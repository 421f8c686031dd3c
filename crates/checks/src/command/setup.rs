//! How a repository gets its dependencies, judging by its files.

use std::collections::BTreeSet;

use driveby_core::{Entry, ReadError, RepoPath, Tree};

const DEPENDENCY_FILES: &[&str] = &[
    "Cargo.toml",
    "Cargo.lock",
    "rust-toolchain",
    "rust-toolchain.toml",
    "package.json",
    "package-lock.json",
    "npm-shrinkwrap.json",
    "pnpm-lock.yaml",
    "pnpm-workspace.yaml",
    ".pnpmfile.cjs",
    "yarn.lock",
    "bun.lock",
    "bun.lockb",
    "bunfig.toml",
    "deno.json",
    "deno.lock",
    ".npmrc",
    ".yarnrc",
    ".yarnrc.yml",
    ".nvmrc",
    ".node-version",
    "pyproject.toml",
    "setup.py",
    "setup.cfg",
    "uv.lock",
    "uv.toml",
    "poetry.lock",
    "poetry.toml",
    "pdm.lock",
    "pylock.toml",
    "Pipfile",
    "Pipfile.lock",
    "environment.yml",
    ".python-version",
    "go.mod",
    "go.sum",
    "go.work",
    "go.work.sum",
    ".go-version",
    "Gemfile",
    "Gemfile.lock",
    ".ruby-version",
    "pom.xml",
    "build.gradle",
    "build.gradle.kts",
    "settings.gradle",
    "settings.gradle.kts",
    "gradle.lockfile",
    "gradle.properties",
    "gradle-wrapper.properties",
    "libs.versions.toml",
    "composer.json",
    "composer.lock",
    "mix.exs",
    "mix.lock",
    "packages.lock.json",
    "global.json",
    ".tool-versions",
    "mise.toml",
    ".mise.toml",
];
/// Requirements for these are not what a check needs, and often conflict with those that it does.
const OTHER_PURPOSES: &[&str] =
    &["doc", "docs", "min", "minimum", "prod", "production", "release", "rtd"];

/// Whether a change to this file may change what `setup` installs.
pub fn is_dependency_input(path: &RepoPath) -> bool {
    let name = path.file_name();
    let dir = path.segments().nth_back(1);
    DEPENDENCY_FILES.contains(&name)
        || is_wanted_requirements(name)
        || match (dir, path.extension()) {
            (_, Some("gemspec" | "csproj"))
            | (Some("requirements"), Some("txt" | "in"))
            | (Some("patches"), Some("patch")) => true,
            (_, Some("txt" | "in")) => {
                name.contains("requirements") || name.starts_with("constraints")
            }
            (Some(".cargo"), _) => matches!(name, "config" | "config.toml"),
            (Some(".bundle"), _) => name == "config",
            _ => false,
        }
}

pub struct ProposedSetup {
    /// It installs what the files in the root ask for, if they ask for anything.
    pub command: Option<String>,
    /// Names a manifest that it could not go by, and why.
    pub omission: Option<String>,
}

pub fn propose_setup(tree: &dyn Tree) -> Result<ProposedSetup, ReadError> {
    let files = tree.list(None)?.into_iter().filter(|entry| entry.entry != Entry::Directory);
    let root = Root { tree, files: files.map(|entry| entry.name).collect() };
    let project = root.text("pyproject.toml")?;
    let parsed = project.parse::<toml::Table>();
    let omission = parsed.as_ref().err().map(|error| {
        let before = project.bytes().take(error.span().map_or(0, |span| span.start));
        let line = 1 + before.filter(|&byte| byte == b'\n').count();
        format!("pyproject.toml:{line} is not valid TOML: {}", error.message().trim())
    });
    let steps = [
        root.first_of(&[("Cargo.lock", "cargo fetch --locked"), ("Cargo.toml", "cargo fetch")]),
        root.javascript()?,
        root.python(&parsed.unwrap_or_default()),
        root.first_of(&[("go.sum", "go mod download")]),
        root.first_of(&[(
            "Gemfile.lock",
            "bundle config set --local path vendor/bundle && bundle install",
        )]),
    ];
    let steps: Vec<_> = steps.into_iter().flatten().collect();
    Ok(ProposedSetup { command: (!steps.is_empty()).then(|| steps.join(" && ")), omission })
}

struct Root<'a> {
    tree: &'a dyn Tree,
    files: BTreeSet<String>,
}

impl Root<'_> {
    fn first_of(&self, commands: &[(&str, &str)]) -> Option<String> {
        let found = commands.iter().find(|(file, _)| self.files.contains(*file));
        found.map(|&(_, command)| command.to_owned())
    }

    fn text(&self, name: &str) -> Result<String, ReadError> {
        let Ok(path) = RepoPath::new(name) else { return Ok(String::new()) };
        Ok(self.tree.read(&path)?.and_then(|file| file.text()).unwrap_or_default())
    }

    fn javascript(&self) -> Result<Option<String>, ReadError> {
        let yarn = match self.files.contains(".yarnrc.yml") {
            true => "yarn install --immutable",
            false => "yarn install --frozen-lockfile",
        };
        let locked = self.first_of(&[
            ("pnpm-lock.yaml", "pnpm install --frozen-lockfile"),
            ("yarn.lock", yarn),
            ("bun.lock", "bun install --frozen-lockfile"),
            ("bun.lockb", "bun install --frozen-lockfile"),
            ("package-lock.json", "npm ci"),
            ("npm-shrinkwrap.json", "npm ci"),
        ]);
        if locked.is_some() {
            return Ok(locked);
        }
        let manifest = self.text("package.json")?;
        let has_dependencies =
            manifest.contains("\"dependencies\"") || manifest.contains("\"devDependencies\"");
        Ok(has_dependencies.then(|| "npm install --no-package-lock".to_owned()))
    }

    fn python(&self, project: &toml::Table) -> Option<String> {
        let locked = self.first_of(&[
            ("uv.lock", "uv sync --frozen"),
            ("poetry.lock", "POETRY_VIRTUALENVS_IN_PROJECT=true poetry install --no-interaction"),
        ]);
        if locked.is_some() {
            return locked;
        }
        let requirements = self.files.iter().filter(|name| is_wanted_requirements(name));
        let mut arguments: Vec<_> = requirements.map(|name| format!("-r {name}")).collect();
        // Editable, so that a check sees the checkout's code and not a copy of the base.
        let is_package = project.contains_key("build-system") || self.files.contains("setup.py");
        if is_package {
            let extras =
                project.get("project").and_then(|project| project.get("optional-dependencies"));
            let names =
                || extras.and_then(toml::Value::as_table).into_iter().flat_map(|it| it.keys());
            let extra = ["test", "tests", "testing", "dev"]
                .into_iter()
                .find_map(|wanted| names().find(|name| name.eq_ignore_ascii_case(wanted)));
            arguments.push(extra.map_or("-e .".to_owned(), |extra| format!("-e '.[{extra}]'")));
        }
        (!arguments.is_empty()).then(|| {
            format!("python3 -m venv .venv && .venv/bin/pip install {}", arguments.join(" "))
        })
    }
}

/// The name becomes a shell word, so it must be a plain one.
fn is_wanted_requirements(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    let words: Vec<_> = name.split(['-', '_', '.']).collect();
    name.ends_with(".txt")
        && words.contains(&"requirements")
        && words
            .iter()
            .all(|word| !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric()))
        && !words.iter().any(|word| OTHER_PURPOSES.contains(word))
}
