use driveby_watch::lockfile::{Format, Package};

/// One line for each package. A BOM and CRLF must make no difference.
fn read(name: &str, text: &str) -> Vec<String> {
    let format = Format::of(&name.parse().unwrap()).unwrap();
    let packages = format.read(text.as_bytes()).unwrap();
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    assert_eq!(format.read(windows.as_bytes()).unwrap(), packages);
    let line = |Package { name, version, line, source, checksums, has_install_script, .. }| {
        let digests = String::from_iter(checksums.iter().map(|it| format!(" {}", it.digest)));
        let script = if has_install_script == Some(true) { " script" } else { "" };
        format!("{line} {name} {version} {source:?}{digests}{script}")
    };
    packages.into_iter().map(line).collect()
}

#[test]
fn cargo_keeps_checksums_in_the_entry_or_at_the_end() {
    let text = r#"[[package]]
name = "app"
version = "0.1.0"

[[package]]
name = "pad"
version = "1.0.0"
source = "sparse+https://crates.example/index/"

[metadata]
"checksum pad 1.0.0 (sparse+https://crates.example/index/)" = "AB"
"#;
    let expected = ["2 app 0.1.0 Local", r#"6 pad 1.0.0 Registry("crates.example") ab"#];
    assert_eq!(read("Cargo.lock", text), expected);
}

#[test]
fn npm_is_read_nested_and_flat_by_published_name() {
    let nested = r#"{"dependencies": {
  "alias": {
    "version": "npm:@s/pad@1.0.0", "dependencies": {
      "deep": {
        "version": "github:a/deep#123"}}}}}"#;
    assert_eq!(
        read("package-lock.json", nested),
        ["2 @s/pad 1.0.0 Default", r#"4 deep  Git("github.com/a/deep")"#]
    );
    let flat = r#"{"packages": {
  "node_modules/a/node_modules/@s/b": {
    "version": "2.0.0", "integrity": "sha512-X=", "hasInstallScript": true},
  "node_modules/own": {
    "resolved": "packages/own", "link": true}}}"#;
    assert_eq!(read("package-lock.json", flat), ["2 @s/b 2.0.0 Default X= script", "4 own  Local"]);
}

#[test]
fn both_yarn_formats_are_read() {
    let classic = r#"# yarn lockfile v1

"@s/pad@^1.0.0", "@s/pad@^1.1.0":
  version "1.2.0"
  resolved "https://npm.example/@s/pad/-/pad-1.2.0.tgz#abc"
  integrity sha512-X=
  dependencies:
    version "^9"
"#;
    assert_eq!(read("yarn.lock", classic), [r#"3 @s/pad 1.2.0 Registry("npm.example") X="#]);
    let later = r#"__metadata:
  version: 8
  cacheKey: 10c0

"pad@npm:^1.0.0, pad@npm:^1.1.0":
  version: 1.2.0
  resolution: "pad@npm:1.2.0"
  checksum: 10c0/ab
"#;
    assert_eq!(read("yarn.lock", later), ["5 pad 1.2.0 Default ab"]);
}

#[test]
fn pnpm_names_packages_in_three_ways() {
    let keys = [
        ("5.4", "/@s/a_b/1.0.0_peer@2.0.0"),
        ("'6.0'", "/@s/a_b@1.0.0(peer@2.0.0)"),
        ("'9.0'", "'@s/a_b@1.0.0'"),
    ];
    for (version, key) in keys {
        let text = format!(
            "lockfileVersion: {version}\npackages:\n\n  {key}:\n    resolution: {{integrity: sha512-X=}}\n    \
             requiresBuild: true\nsnapshots:\n  other@1.0.0: {{}}\n"
        );
        assert_eq!(read("pnpm-lock.yaml", &text), ["4 @s/a_b 1.0.0 Default X= script"]);
    }
}

#[test]
fn python_names_are_normalised_in_every_format() {
    let poetry = r#"[[package]]
name = "Left_Pad"
version = "1.0"
files = [{file = "a.whl", hash = "sha256:aa"}]
[package.source]
type = "legacy"
url = "https://py.example/simple"
"#;
    let uv = r#"[[package]]
name = "left-pad"
version = "1.0"
source = { registry = "https://py.example/simple" }
wheels = [{ url = "https://py.example/a.whl", hash = "sha256:aa", size = 1 }]
"#;
    let pipenv = r#"{"_meta": {"sources": [{"name": "own", "url": "https://py.example/simple"}]}, "default": {
  "left.pad": {
    "hashes": ["sha256:aa"], "index": "own", "version": "==1.0"}}}"#;
    let pinned = "-i https://py.example/simple\nLeft-Pad[x]==1.0 ; os_name == 'nt' \\\n  --hash=sha256:aa  # why\nloose>=1\nany==1.*\n";
    for (name, text) in [
        ("poetry.lock", poetry),
        ("uv.lock", uv),
        ("Pipfile.lock", pipenv),
        ("requirements/dev.txt", pinned),
    ] {
        assert_eq!(read(name, text), [r#"2 left-pad 1.0 Registry("py.example") aa"#], "{name}");
    }
    let urls = "a @ git+https://git.example/o/a.git@v1\n-e git+ssh://git@git.example/o/b#egg=b\n";
    assert_eq!(
        read("requirements.txt", urls),
        [r#"1 a  Git("git.example/o/a")"#, r#"2 b  Git("git.example/o/b")"#]
    );
}

#[test]
fn a_damaged_lockfile_is_an_error_and_not_an_empty_list() {
    use Format::{Cargo, Npm, Pipenv, Pnpm, Poetry, Uv, Yarn};
    for format in [Cargo, Npm, Yarn, Pnpm, Poetry, Uv, Pipenv] {
        assert!(
            format.read(b"<<<<<<< HEAD\n").is_err() && format.read(b"a\0").is_err(),
            "{format:?}"
        );
    }
}

#[test]
fn comments_and_a_document_marker_in_yaml_change_nothing() {
    let yarn = "---\n\"pad@npm:^1\": # ours\n  version: 1.2.0  # checked\n";
    assert_eq!(read("yarn.lock", yarn), ["2 pad 1.2.0 Default"]);
    let pnpm = "---\nlockfileVersion: 9 # new\npackages: # all\n  pad@1.2.0: # checked\n    \
                resolution: {integrity: sha512-X=} # too\n";
    assert_eq!(read("pnpm-lock.yaml", pnpm), ["4 pad 1.2.0 Default X="]);
}

#[test]
fn an_error_says_what_is_wrong_and_where() {
    for (format, text, words) in [
        (Format::Requirements, "# Pinned\ra==1\rb==2\r", "bare CR"),
        (Format::Yarn, "# yarn lockfile v1\ra@^1:\r  version \"1.0.0\"\r", "bare CR"),
        (Format::Pnpm, "lockfileVersion: '9.0'\rpackages:\r  a@1.0.0: {}\r\n", "bare CR"),
        (Format::Cargo, "\n[[package]]\nname = 'a'\n", "line 2, column 1: missing field `version`"),
    ] {
        let error = format.read(text.as_bytes()).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }
}
