use driveby_core::insight::Observation;
use serde_json::{Value, json};

use crate::project::{Project, notified_lines, notifies};

/// A lockfile with one package, whose fields `changes` overrides.
fn npm(changes: &Value) -> String {
    let mut entry = json!({ "version": "1.0.0", "integrity": "sha1-Old=", "license": "MIT" });
    entry.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    let packages = json!({ "": { "name": "app" }, "node_modules/pad": entry });
    serde_json::to_string_pretty(&json!({ "lockfileVersion": 3, "packages": packages })).unwrap()
}

fn seen(path: &str, before: &str, after: &str) -> Vec<Observation> {
    let project = Project::with(&[(path, before)]);
    project.commit("Update", &[(path, after)]);
    project.commits().dependency_posture().unwrap()
}

#[test]
fn each_change_of_trust_notifies_until_it_is_undone() {
    let cases = [
        (json!({ "version": "1.0.1", "hasInstallScript": true }), "now runs a script"),
        (json!({ "integrity": "sha1-New=" }), "another checksum for the same version, 1.0.0"),
        (json!({ "version": "2.0.0", "license": "BUSL-1.1" }), "from MIT to BUSL-1.1"),
        (
            json!({ "resolved": "https://me:secret@mirror.example/pad/-/pad-1.0.0.tgz" }),
            "from the registry at mirror.example, not from the public registry",
        ),
    ];
    for (changes, story) in cases {
        let project = Project::with(&[("package-lock.json", &npm(&json!({})))]);
        project.commit("Update", &[("package-lock.json", &npm(&changes))]);
        let found = project.commits().dependency_posture().unwrap();
        assert_eq!(notified_lines(&found), ["package-lock.json:7"], "{story}");
        assert!(found[0].message.contains(story) && project.holds(&found[0]), "{found:?}");
        assert!(!format!("{found:?}").contains("secret"));
        project.commit("Undo", &[("package-lock.json", &npm(&json!({})))]);
        assert!(!project.holds(&found[0]));
        assert!(!project.commits().dependency_posture().unwrap().iter().any(notifies));
    }
}

#[test]
fn ordinary_updates_are_no_news() {
    let plain = npm(&json!({}));
    let script = |version| npm(&json!({ "version": version, "hasInstallScript": true }));
    let first_format = r#"{"lockfileVersion":1,"dependencies":{"pad":{"version":"1.0.0"}}}"#;
    let cases = [
        (&*plain, npm(&json!({ "version": "1.0.1", "integrity": "sha1-New=" }))),
        (&plain, npm(&json!({ "integrity": "sha512-Stronger==" }))),
        (&plain, npm(&json!({ "license": "(mit)" }))),
        (&plain, npm(&json!({ "license": null }))),
        (&plain, "<<<<<<< HEAD\n".into()),
        (&script("1.0.0"), script("1.0.1")),
        (first_format, script("1.0.0")),
    ];
    for (before, after) in cases {
        assert_eq!(seen("package-lock.json", before, &after), [], "{after}");
    }
    assert_eq!(seen("tests/fixtures/package-lock.json", &plain, &script("1.0.0")), []);
    let relicensed = seen("package-lock.json", &plain, &npm(&json!({ "license": "ISC" })));
    assert_eq!(relicensed.iter().map(notifies).collect::<Vec<_>>(), [false]);
}

#[test]
fn a_fork_that_the_manifest_puts_in_a_packages_place_may_have_another_checksum() {
    let alias = |name| format!(r#"{{"resolutions": {{"{name}": "npm:fork@1.0.0"}}}}"#);
    let cases = [
        ("{}".into(), alias("pad"), false),
        ("{}".into(), alias("left-pad"), true),
        ("{}".into(), alias("pad").replace("fork", "pad"), true),
        (alias("pad"), alias("pad") + "\n", true),
    ];
    for (before, after, expected) in cases {
        let [old, new] = [json!({}), json!({ "integrity": "sha1-New=" })].map(|it| npm(&it));
        let project = Project::with(&[("package-lock.json", &old), ("package.json", &before)]);
        project.commit("Update", &[("package-lock.json", &new), ("package.json", &after)]);
        let found = project.commits().dependency_posture().unwrap();
        assert_eq!(Vec::from_iter(found.iter().map(notifies)), [expected], "{after}");
    }
}

#[test]
fn more_wheels_are_no_news_but_a_replaced_one_is() {
    let pinned = |hashes: &[&str]| {
        format!(
            "pad==1.0{}\n",
            String::from_iter(hashes.iter().map(|it| format!(" --hash=sha256:{it}")))
        )
    };
    let count = |hashes| seen("requirements.txt", &pinned(&["aa", "bb"]), &pinned(hashes)).len();
    assert_eq!([count(&["aa", "bb", "cc"]), count(&["aa"]), count(&["aa", "cc"])], [0, 0, 1]);
}

#[test]
fn a_git_source_is_news_once_and_not_for_each_revision() {
    let lock = |source: &str| {
        format!("[[package]]\nname = \"pad\"\nversion = \"1.0.0\"\nsource = \"{source}\"\n")
    };
    let registry = lock("registry+https://github.com/rust-lang/crates.io-index");
    let at =
        |revision: &str| lock(&format!("git+https://git.example/a/pad?rev={revision}#{revision}"));
    assert_eq!(notified_lines(&seen("Cargo.lock", &registry, &at("1"))), ["Cargo.lock:2"]);
    assert_eq!(seen("Cargo.lock", &at("1"), &at("2")), []);
    assert_eq!(seen("Cargo.lock", &at("1"), &registry), []);
}

#[test]
fn a_script_that_is_only_newly_recorded_or_comes_with_a_new_tool_does_not_interrupt() {
    let (plain, empty) = (npm(&json!({})), r#"{"lockfileVersion":3,"packages":{}}"#);
    let cases = [
        (&*plain, "1.0.0", "peer", false),
        (&plain, "1.0.1", "dev", true),
        (empty, "1.0.0", "dev", false),
        (empty, "1.0.0", "optional", false),
        (empty, "1.0.0", "peer", true),
    ];
    for (before, version, kind, expected) in cases {
        let after = npm(&json!({ "version": version, kind: true, "hasInstallScript": true }));
        let found = seen("package-lock.json", before, &after);
        assert_eq!(Vec::from_iter(found.iter().map(notifies)), [expected], "{after}");
    }
}

#[test]
fn a_package_known_for_its_script_and_a_tools_licence_do_not_interrupt() {
    let cases = [
        ("fsevents", json!({ "version": "1.0.1", "hasInstallScript": true })),
        ("pad", json!({ "version": "2.0.0", "dev": true, "license": "BUSL-1.1" })),
    ];
    for (name, changes) in cases {
        let [before, after] = [json!({}), changes].map(|it| npm(&it).replace("pad", name));
        let found = seen("package-lock.json", &before, &after);
        assert_eq!(Vec::from_iter(found.iter().map(notifies)), [false], "{name}");
    }
}

#[test]
fn checksums_are_compared_across_registries_but_not_with_an_archive() {
    for (url, expected) in
        [("a.example/pad/-/pad-1.0.0.tgz", true), ("a.example/tarball/v1", false)]
    {
        let after = npm(&json!({ "integrity": "sha1-New=", "resolved": format!("https://{url}") }));
        let found = seen("package-lock.json", &npm(&json!({})), &after);
        assert_eq!(found.iter().any(|it| it.message.contains("another checksum")), expected);
    }
}

#[test]
fn a_source_interrupts_only_if_the_manifest_does_not_show_it() {
    let fork = npm(&json!({ "resolved": "git+ssh://git@git.example/ann/pad.git#1" }));
    for (wanted, expected) in [("ann/pad#1", false), ("^1.0.0", true)] {
        let project = Project::with(&[("package-lock.json", &npm(&json!({})))]);
        let manifest = json!({ "dependencies": { "pad": wanted } }).to_string();
        project.commit("Update", &[("package-lock.json", &fork), ("package.json", &manifest)]);
        let found = project.commits().dependency_posture().unwrap();
        assert_eq!(Vec::from_iter(found.iter().map(notifies)), [expected], "{wanted}");
    }
    for (wanted, expected) in [("git+https://git.example/ann/pad", false), ("ann/pad#1", true)] {
        let manifest = json!({ "dependencies": { "pad": wanted } }).to_string();
        let project =
            Project::with(&[("package-lock.json", &npm(&json!({}))), ("package.json", &manifest)]);
        project.commit("Only lock it", &[("package-lock.json", &fork)]);
        assert_eq!(project.commits().dependency_posture().unwrap().iter().any(notifies), expected);
    }
    let found = seen("requirements.txt", "pad==1.0\n", "pad @ git+https://git.example/ann/pad\n");
    assert_eq!(Vec::from_iter(found.iter().map(notifies)), [false]);
}

#[test]
fn a_script_that_comes_back_with_a_revert_is_told_once() {
    let script = npm(&json!({ "version": "1.0.1", "hasInstallScript": true }));
    let project = Project::with(&[("package-lock.json", &script)]);
    project.commit("Go back", &[("package-lock.json", &npm(&json!({})))]);
    project.commit("Revert", &[("package-lock.json", &script)]);
    assert_eq!(project.commits().dependency_posture().unwrap(), []);
}

#[test]
fn what_comes_with_a_dependency_that_somebody_chose_does_not_interrupt() {
    let (plain, empty) = (npm(&json!({})), r#"{"lockfileVersion":3,"packages":{}}"#);
    let script = json!({ "version": "1.0.1", "hasInstallScript": true });
    let cases = [
        (empty, script.clone(), false),
        (&plain, script, true),
        (empty, json!({ "resolved": "git+ssh://git@git.example/ann/pad.git#1" }), false),
        (empty, json!({ "resolved": "https://a.example/pad/-/pad-1.0.0.tgz" }), true),
    ];
    for (before, changes, expected) in cases {
        let project = Project::with(&[("package-lock.json", before)]);
        project.commit("Add", &[("package-lock.json", &npm(&changes)), ("package.json", "{}")]);
        let found = project.commits().dependency_posture().unwrap();
        assert_eq!(Vec::from_iter(found.iter().map(notifies)), [expected], "{changes}");
    }
}

#[test]
fn a_script_beside_a_package_for_each_platform_does_not_interrupt() {
    let script = npm(&json!({ "version": "1.0.1", "hasInstallScript": true }));
    for (binary, expected) in [("@pad/linux-x64", false), ("@other/linux-x64", true)] {
        let mut after: Value = serde_json::from_str(&script).unwrap();
        after["packages"][format!("node_modules/{binary}")] = json!({ "version": "1.0.1" });
        let found = seen("package-lock.json", &npm(&json!({})), &after.to_string());
        assert_eq!(Vec::from_iter(found.iter().map(notifies)), [expected], "{binary}");
    }
}

#[test]
fn a_formatter_changes_no_checksum() {
    let lock = |resolution: &str| {
        format!("lockfileVersion: '9.0'\npackages:\n  pad@1.0.0:\n    resolution:{resolution}\n")
    };
    let spread = lock("\n      {\n        integrity: sha512-Same==,\n      }");
    let count = |after| seen("pnpm-lock.yaml", &spread, &lock(after)).len();
    assert_eq!([" {integrity: sha512-Same==}", " {integrity: sha512-Else==}"].map(count), [0, 1]);
}

#[test]
fn a_registry_that_the_manifest_names_and_a_source_that_cargo_found_do_not_interrupt() {
    let lock =
        |source| format!("[[package]]\nname = 'pad'\nversion = '1.0.0'\nsource = {source}\n");
    let python =
        ["{ registry = 'https://pypi.org/simple' }", "{ registry = 'https://py.example/cpu' }"];
    let rust = [
        "'registry+https://github.com/rust-lang/crates.io-index'",
        "'git+https://git.example/a/pad#1'",
    ];
    let cases = [
        ("uv.lock", python, ("pyproject.toml", "url = 'https://py.example/cpu'\n"), false),
        ("uv.lock", python, ("pyproject.toml", "name = 'app'\n"), true),
        ("Cargo.lock", rust, ("lib/Cargo.toml", "[dependencies]\n"), false),
        ("Cargo.lock", rust, ("lib/a.rs", "\n"), true),
    ];
    for (path, [before, after], other, expected) in cases {
        let project = Project::with(&[(path, &lock(before))]);
        project.commit("Update", &[(path, &lock(after)), other]);
        let found = project.commits().dependency_posture().unwrap();
        assert_eq!(Vec::from_iter(found.iter().map(notifies)), [expected], "{other:?}");
    }
}

#[test]
fn a_manifest_asks_for_an_index_only_beside_the_file_and_not_by_its_homepage() {
    let (own, shared) = ("py.example/cpu", "gitlab.com/api/v4/projects/6/packages/pypi/simple");
    for (manifest, named, index, expected) in [
        ("pyproject.toml", own, own, false),
        ("examples/pyproject.toml", own, own, true),
        ("pyproject.toml", shared, shared, false),
        ("pyproject.toml", "gitlab.com/ann/shop", shared, true),
    ] {
        let named = format!("url = 'https://{named}'\n");
        let project = Project::with(&[("requirements.txt", "pad==1.0\n"), (manifest, &named)]);
        let extra = format!("--extra-index-url https://{index}\npad==1.0\n");
        project.commit("Update", &[("requirements.txt", &extra)]);
        let found = project.commits().dependency_posture().unwrap();
        assert_eq!(Vec::from_iter(found.iter().map(notifies)), [expected], "{manifest} {named}");
    }
}

#[test]
fn a_setup_script_excuses_only_the_source_that_it_names() {
    let fork = npm(&json!({ "resolved": "git+ssh://git@git.example/ann/pad.git#1" }));
    for (setup, expected) in [("'git+https://git.example/ann/pad'", false), ("version='2'", true)] {
        let project =
            Project::with(&[("package-lock.json", r#"{"lockfileVersion":3,"packages":{}}"#)]);
        project.commit("Add", &[("package-lock.json", &fork), ("lib/setup.py", setup)]);
        let found = project.commits().dependency_posture().unwrap();
        assert_eq!(Vec::from_iter(found.iter().map(notifies)), [expected], "{setup}");
    }
}

#[test]
fn an_index_in_a_requirements_file_interrupts_unless_it_was_reviewed() {
    let extra = "--extra-index-url https://py.example/cpu\npad==1.0\n";
    for (subject, expected) in [("Update", true), ("Update (#7)", false)] {
        let project = Project::with(&[("requirements.txt", "pad==1.0\n")]);
        project.commit(subject, &[("requirements.txt", extra)]);
        let found = project.commits().dependency_posture().unwrap();
        assert_eq!(Vec::from_iter(found.iter().map(notifies)), [expected], "{subject}");
    }
}

#[test]
fn a_mirror_is_new_only_once_and_a_further_copy_is_not_said_to_have_moved() {
    let lock = |entries: &[(&str, &str)]| {
        let packages = entries.iter().map(|(path, host)| {
            let name = path.rsplit('/').next().unwrap();
            let address = format!("https://{host}/{name}/-/{name}-1.0.0.tgz");
            (format!("node_modules/{path}"), json!({ "version": "1.0.0", "resolved": address }))
        });
        json!({ "lockfileVersion": 3, "packages": Value::from_iter(packages) }).to_string()
    };
    let (public, mirror, private) = ("registry.npmjs.org", "mirror.example", "own.example");
    let cases: [(_, _, &[_], _, _); 7] = [
        (public, public, &[("pad", "registry.npmmirror.com")], false, "now comes from"),
        (public, public, &[("pad", "registry.npmmirror.com.example")], true, "now comes from"),
        ("gitlab.com", public, &[("pad", "gitlab.com")], true, "now comes from"),
        (public, public, &[("pad", mirror)], true, "now comes from"),
        (mirror, public, &[("pad", mirror)], false, "now comes from"),
        (mirror, private, &[("pad", mirror)], true, "now comes from"),
        (public, public, &[("pad", public), ("a/node_modules/pad", mirror)], true, "one more copy"),
    ];
    for (other, was, now, expected, story) in cases {
        let [before, after] =
            [&[("pad", was)], now].map(|it| lock(&[&[("a", other)], it].concat()));
        let found = seen("package-lock.json", &before, &after);
        assert_eq!(Vec::from_iter(found.iter().map(notifies)), [expected], "{other} {was} {now:?}");
        assert!(found[0].message.contains(story), "{found:?}");
    }
    let before = lock(&[("a", mirror), ("pad", public)]);
    let after = lock(&[("a", mirror), ("a/node_modules/pad", mirror), ("pad", "other.example")]);
    let found = seen("package-lock.json", &before, &after);
    assert!(found.iter().any(|it| notifies(it) && it.message.contains("other.example")));
}

#[test]
fn a_submodule_brings_new_packages_but_does_not_excuse_a_replaced_one() {
    let (plain, empty) = (npm(&json!({})), r#"{"lockfileVersion":3,"packages":{}}"#);
    let fork = npm(&json!({ "resolved": "git+ssh://git@git.example/ann/pad.git#1" }));
    for (before, expected) in [(empty, false), (&plain, true)] {
        let project = Project::with(&[("package-lock.json", before)]);
        let last = project.commit("Update", &[("package-lock.json", &fork)]);
        project.git(&["update-index", "--add", "--cacheinfo", &format!("160000,{last},lib")]);
        project.git(&["commit", "--amend", "--no-edit"]);
        let found = project.commits().dependency_posture().unwrap();
        assert_eq!(Vec::from_iter(found.iter().map(notifies)), [expected]);
    }
}

/// Each entry is a name, a source and the checksum of its one wheel.
fn uv(entries: &[(&str, &str, &str)]) -> String {
    String::from_iter(entries.iter().map(|(name, source, hash)| {
        let wheel = format!("{{ url = 'https://files.example/{name}.whl', hash = 'sha256:{hash}' }}");
        format!("[[package]]\nname = '{name}'\nversion = '1'\nsource = {{ {source} }}\nwheels = [{wheel}]\n")
    }))
}

#[test]
fn a_registry_that_was_trusted_already_may_have_builds_of_its_own() {
    let [gpu, cpu, mirror] =
        ["gpu", "cpu", "mirror"].map(|it| format!("registry = 'https://{it}.example/simple'"));
    let before = uv(&[("pad", &gpu, "aa"), ("ink", &cpu, "cc")]);
    for (source, expected) in [(&gpu, true), (&cpu, false), (&mirror, true)] {
        let found = seen("uv.lock", &before, &uv(&[("pad", source, "bb"), ("ink", &cpu, "cc")]));
        assert_eq!(found.iter().any(|it| it.message.contains("another checksum")), expected);
    }
    let public = "registry = 'https://pypi.org/simple'";
    let [private, confused] = [(&*gpu, "aa"), (public, "bb")]
        .map(|(source, hash)| uv(&[("pad", source, hash), ("ink", public, "cc")]));
    assert!(seen("uv.lock", &private, &confused)[0].message.contains("another checksum"));
    let both = uv(&[("pad", &gpu, "aa"), ("pad", &cpu, "bb")]);
    assert_eq!(seen("uv.lock", &both, &format!("{both}\n")), []);
}

#[test]
fn a_release_of_what_was_pinned_or_from_the_same_publisher_is_no_news() {
    let index = "--extra-index-url https://wheels.example/simple\nink==1.0\n";
    let pinned = format!("{index}pad @ git+https://git.example/a/pad@1\n");
    assert_eq!(seen("requirements.txt", &pinned, &format!("{index}pad==1.0\n")), []);
    let from = |owner: &str, tag: &str| {
        let source =
            format!("url = 'https://git.example/{owner}/pad/releases/download/{tag}/pad.whl'");
        uv(&[("pad", &source, tag)])
    };
    assert_eq!(seen("uv.lock", &from("ann", "aa"), &from("ann", "bb")), []);
    for other in [from("bob", "bb"), from("ann", "../../../../bob/pad/releases/download/bb")] {
        assert_eq!(notified_lines(&seen("uv.lock", &from("ann", "aa"), &other)).len(), 1);
    }
}

#[test]
fn a_manifest_excuses_only_the_host_that_it_names() {
    for (named, expected) in [("gpu.example", false), ("gpu.examples", true)] {
        let manifest = format!("https://{named}/simple");
        let project = Project::with(&[("uv.lock", &uv(&[])), ("pyproject.toml", &manifest)]);
        let after = uv(&[("pad", "registry = 'https://gpu.example/simple'", "aa")]);
        project.commit("Update", &[("uv.lock", &after)]);
        let found = project.commits().dependency_posture().unwrap();
        assert_eq!(Vec::from_iter(found.iter().map(notifies)), [expected], "{named}");
    }
}

#[test]
fn an_extra_index_is_not_said_to_serve_what_it_is_only_asked_for() {
    let after = "--extra-index-url https://wheels.example/simple\npad==1.0\n";
    let found = seen("requirements.txt", "pad==1.0\n", after);
    assert!(found[0].message.ends_with("pad is now looked for in the registry at wheels.example"));
    assert!(notifies(&found[0]));
}

#[test]
fn another_version_of_the_lockfile_that_the_clone_lacks_is_no_fault() {
    let lock = |version| npm(&json!({ "version": version, "hasInstallScript": version > "2" }));
    let project = Project::with(&[("package-lock.json", &lock("1.0.0"))]);
    project.commit("Update", &[("package-lock.json", &lock("1.1.0"))]);
    let project = project.watched_from_here();
    project.lose("main~:package-lock.json");
    project.commit("Update", &[("package-lock.json", &lock("3.0.0"))]);
    let found = project.commits().dependency_posture().unwrap();
    assert_eq!(Vec::from_iter(found.iter().map(notifies)), [true]);
    project.commit("Update", &[("package-lock.json", &lock("4.0.0"))]);
    project.lose("main:package-lock.json");
    assert!(project.holds(&found[0]) && project.goes_on_holding(&found[0]));
    assert_eq!(project.commits().dependency_posture().unwrap(), found);
}

#[test]
fn a_makers_other_index_has_other_builds_but_its_releases_never_change() {
    let uv = |index: &str, hash: &str| {
        format!(
            "[[package]]\nname = 'pad'\nversion = '1.0'\nsource.registry = 'https://{index}'\n\
             wheels = [{{url = 'https://{index}/pad.whl', hash = 'sha256:{hash}'}}]\n"
        )
    };
    let poetry = |index: &str, hash: &str| {
        format!(
            "[[package]]\nname = 'pad'\nversion = '1.0'\n\
             source = {{type = 'legacy', url = 'https://{index}'}}\n\
             files = [{{file = 'pad.whl', hash = 'sha256:{hash}'}}]\n"
        )
    };
    let pipenv = |index: &str, hash: &str| {
        let meta = json!({"sources": [{"name": "own", "url": format!("https://{index}")}]});
        let pad = json!({"version": "==1.0", "index": "own", "hashes": [format!("sha256:{hash}")]});
        json!({"_meta": meta, "default": {"pad": pad}}).to_string()
    };
    let pinned = |index: &str, hash: &str| {
        format!("--index-url https://{index}\npad==1.0 --hash=sha256:{hash}\n")
    };
    let (cpu, trial) = ("download.pytorch.org/whl/cpu", "download.pytorch.org/whl/test/cpu");
    for (was, now, expected) in [
        ("pypi.org/simple", cpu, false),
        (trial, cpu, false),
        (trial, trial, false),
        (cpu, cpu, true),
        (cpu, "pypi.org/simple", true),
        ("pypi.org/simple", "mirrors.aliyun.com/pypi/simple", true),
        ("py.example/test", "py.example/test", true),
        ("py.example/test", "py.example/cpu", true),
    ] {
        type Writer = fn(&str, &str) -> String;
        let formats: [(_, Writer); 4] = [
            ("uv.lock", uv),
            ("poetry.lock", poetry),
            ("Pipfile.lock", pipenv),
            ("requirements.txt", pinned),
        ];
        for (name, lock) in formats {
            let found = seen(name, &lock(was, "aa"), &lock(now, "bb"));
            assert_eq!(found.iter().any(notifies), expected, "{name} {was} {now}");
        }
    }
    for (host, expected) in [
        ("download-r2.pytorch.org", false),
        ("other.example", true),
        ("other.example\\@download.pytorch.org", true),
    ] {
        let after = uv(cpu, "bb").replace(&format!("{cpu}/pad"), &format!("{host}/pad"));
        let found = seen("uv.lock", &uv("pypi.org/simple", "aa"), &after);
        assert_eq!(found.iter().any(notifies), expected, "{host}");
    }
    // An extra index may well not have the package.
    for (was, now) in [("pypi.org/simple", cpu), (trial, cpu), (trial, trial)] {
        let lock = |index, hash| pinned(index, hash).replace("--index", "--extra-index");
        let found = seen("requirements.txt", &lock(was, "aa"), &lock(now, "bb"));
        assert!(found.iter().any(notifies), "{was} {now}");
    }
    for (index, expected) in [(trial, false), (cpu, true)] {
        let lock = |hash| poetry(&format!("{index}/pad.whl"), hash).replace("legacy", "url");
        let found = seen("poetry.lock", &lock("aa"), &lock("bb"));
        assert_eq!(Vec::from_iter(found.iter().map(notifies)), [expected], "{index}");
    }
}

#[test]
fn each_index_of_a_requirements_file_is_judged_by_itself() {
    let before = "--extra-index-url https://m.example/simple\npad==1.0\n";
    for option in ["--extra-index-url ", "--find-links=", "-f "] {
        for host in ["a.example", "z.example", "test.pypi.org"] {
            let added = format!("{option}https://{host}/simple\n");
            let project = Project::with(&[("requirements.txt", before)]);
            project.commit("Update", &[("requirements.txt", &format!("{added}{before}"))]);
            let found = project.commits().dependency_posture().unwrap();
            assert_eq!(notified_lines(&found), ["requirements.txt:3"], "{added}");
            assert!(found[0].message.ends_with(&format!("looked for in the registry at {host}")));
            project.commit("Add", &[("requirements.txt", &format!("ink==1\n{added}{before}"))]);
            assert!(project.holds(&found[0]), "{added}");
            project.commit("Undo", &[("requirements.txt", before)]);
            assert!(!project.holds(&found[0]), "{added}");
            let alone = format!("{added}pad==1.0\n");
            assert_eq!(seen("requirements.txt", &format!("{added}{before}"), &alone), []);
        }
    }
    assert_eq!(seen("requirements.txt", before, &format!("-f ./wheels\n{before}")), []);
}

#[test]
fn a_file_on_another_host_than_its_index_is_a_new_source() {
    let lock = |index: &str, version: &str, host: &str| {
        format!(
            "[[package]]\nname = 'pad'\nversion = '{version}'\nsource.registry = 'https://{index}'\n\
             wheels = [{{url = 'https://{host}/{version}/pad.whl', hash = 'sha256:aa'}}]\n"
        )
    };
    let (public, files) = ("pypi.org/simple", "files.pythonhosted.org");
    let (own, maker) = ("py.example/simple", "download.pytorch.org/whl");
    let (anns, bobs) =
        ("github.com/ann/pad/releases/download", "github.com/bob/pad/releases/download");
    let cases: [(_, _, _, &[bool]); 10] = [
        (public, files, files, &[]),
        (public, files, "other.example", &[true]),
        (public, files, "files.pythonhosted.org.example", &[true]),
        (public, files, "mirrors.aliyun.com", &[false]),
        (own, "py.example", files, &[]),
        (own, "cdn.example", "cdn.example", &[]),
        (own, anns, anns, &[]),
        (own, anns, bobs, &[true]),
        (maker, "download.pytorch.org", "download-r2.pytorch.org", &[]),
        (maker, "download.pytorch.org", "other.example", &[true]),
    ];
    for (index, was, now, expected) in cases {
        let found = seen("uv.lock", &lock(index, "1", was), &lock(index, "2", now));
        assert_eq!(Vec::from_iter(found.iter().map(notifies)), expected, "{index} {now}");
    }
    let found = seen("uv.lock", &lock(public, "1", files), &lock(public, "1", "other.example"));
    let story = "has a file from the registry at other.example, but names the public registry";
    assert!(found[0].message.ends_with(story), "{found:?}");
}

#[test]
fn an_address_is_taken_for_the_host_that_would_be_asked() {
    for url in [
        "https://other.example\\@registry.npmjs.org/pad/-/pad-1.0.1.tgz",
        "https://other.example/pad/-/pad-1.0.1.tgz?file://",
    ] {
        let after = npm(&json!({ "version": "1.0.1", "resolved": url }));
        let found = seen("package-lock.json", &npm(&json!({})), &after);
        assert!(
            found.iter().any(|it| notifies(it) && it.message.contains("at other.example")),
            "{url}"
        );
    }
}

#[test]
fn a_weaker_checksum_for_the_same_version_is_logged_without_interrupting() {
    let strong = npm(&json!({ "integrity": "sha512-Stronger==" }));
    let found = seen("package-lock.json", &strong, &npm(&json!({})));
    assert_eq!(Vec::from_iter(found.iter().map(notifies)), [false]);
    assert!(found[0].message.contains("only a weaker checksum"), "{found:?}");
    assert_eq!(seen("package-lock.json", &strong, &npm(&json!({ "version": "1.0.1" }))), []);
}
