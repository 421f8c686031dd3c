//! An App: its key, its tokens and its signed commits.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use driveby_core::{Encoding, FileChange, FileMode, FileVersion, Patch};
use driveby_fakes::FakeGithub;
use driveby_forge::{Credential, ForgeError, GitAccess, Landing, UnsignedCommit};
use serde_json::Value;

use super::site::Site;
use crate::post;

/// How many tokens were issued, and how many requests were turned down, since the last call.
fn exchanges_and_refusals(site: &Site) -> (usize, usize) {
    let requests = site.github.take_requests();
    let exchanges = requests.iter().filter(|it| it.path.ends_with("access_tokens")).count();
    (exchanges, requests.iter().filter(|it| it.status == 401).count())
}

fn commit(message: &str, path: &str, after: Option<(FileMode, &[u8])>) -> UnsignedCommit {
    let version = |(mode, bytes): (FileMode, &[u8])| FileVersion { mode, bytes: bytes.into() };
    let before = after.is_none().then(|| version((FileMode::Regular, b"")));
    let change = FileChange { path: path.parse().unwrap(), before, after: after.map(version) };
    UnsignedCommit { message: format!("{message}\n"), patch: Patch { changes: vec![change] } }
}

/// In a clone of its own, with nothing but the header that the adapter gives.
fn git(site: &Site, access: &GitAccess, arguments: &[&str]) -> Result<Vec<u8>, String> {
    let output = (Command::new("git").args(arguments).current_dir(site.state.path()))
        .env_clear()
        .env("PATH", std::env::var_os("PATH").unwrap())
        .envs([("GIT_TERMINAL_PROMPT", "0"), ("GIT_CONFIG_NOSYSTEM", "1"), ("GIT_DIR", "clone")])
        .envs([("GIT_CONFIG_COUNT", "1"), ("GIT_CONFIG_KEY_0", "http.extraHeader")])
        .env("GIT_CONFIG_VALUE_0", format!("Authorization: {}", access.authorization.expose()))
        .output()
        .unwrap();
    if output.status.success() {
        Ok(output.stdout)
    } else {
        Err(String::from_utf8_lossy(&output.stderr).into())
    }
}

#[test]
fn a_key_is_read_in_either_form_and_as_windows_saves_it() {
    let github = FakeGithub::start();
    let keys = github.install_app();
    let untidy = keys.pkcs1_file.with_extension("txt");
    let text = fs::read_to_string(&keys.pkcs1_file).unwrap().replace('\n', "\r\n");
    fs::write(&untidy, Encoding::Utf16Le.encode(&text).unwrap()).unwrap();
    for (id, key_file) in
        [(&keys.id, keys.pkcs1_file), (&keys.client_id, keys.pkcs8_file), (&keys.id, untidy)]
    {
        let site = Site::with(|github| {
            github.install_app();
            Credential::App { id: id.clone(), key_file }
        });
        assert_eq!(site.clients().forge.me(), Ok(FakeGithub::APP.into()));
    }
}

#[test]
fn a_bad_key_or_id_is_named_and_not_shown() {
    let mut site = Site::as_app();
    let keys = site.github.install_app();
    let pem = fs::read_to_string(&keys.pkcs1_file).unwrap();
    let line = pem.lines().nth(3).unwrap();
    for (id, text, words) in [
        ("4242", pem.replace(line, ""), "damaged"),
        ("4242", "-----BEGIN PRIVATE KEY-----MAA=-----END PRIVATE KEY-----".into(), "no RSA key"),
        ("4242", pem.replace(line, "!"), "damaged"),
        ("4242", pem.replace("RSA", "ENCRYPTED"), "passphrase"),
        ("4242", line.into(), "no private key"),
        ("1", pem.clone(), "Issuer"),
    ] {
        fs::write(&keys.pkcs8_file, text).unwrap();
        site.credential = Credential::App { id: id.into(), key_file: keys.pkcs8_file.clone() };
        let Err(ForgeError::Credential(why)) = site.clients().forge.repository() else {
            panic!("{words}")
        };
        assert!(why.contains(words) && !why.contains(line) && !why.contains("eyJ"), "{why}");
    }
}

#[test]
fn a_clock_that_is_hours_out_costs_one_refusal() {
    for skew in [-3 * 3600, 3 * 3600] {
        let site = Site::as_app();
        site.github.configure(|it| it.clock_skew = skew);
        assert!(site.clients().forge.repository().unwrap().can_push);
        assert_eq!(exchanges_and_refusals(&site), (1, 1));
        site.clients().forge.repository().unwrap();
        assert_eq!(exchanges_and_refusals(&site), (0, 0));
    }
}

#[test]
fn a_token_is_kept_privately_for_the_next_process() {
    let site = Site::as_app();
    (0..3).for_each(|_| drop(site.clients().forge.repository().unwrap()));
    assert_eq!(exchanges_and_refusals(&site), (1, 0));
    let files = fs::read_dir(site.state.path()).unwrap().map(|entry| entry.unwrap().path());
    let holders = files.filter(|file| fs::read_to_string(file).is_ok_and(|it| it.contains("ghs_")));
    let modes: Vec<u32> =
        holders.map(|it| it.metadata().unwrap().permissions().mode() & 0o777).collect();
    assert_eq!(modes, [0o600]);
}

#[test]
fn a_token_near_its_end_is_not_used_again() {
    let site = Site::as_app();
    site.github.configure(|it| it.token_lifetime = 60);
    let forge = site.clients().forge;
    assert_ne!(
        forge.git_access(None).unwrap().authorization,
        forge.git_access(None).unwrap().authorization
    );
    assert_eq!(exchanges_and_refusals(&site), (2, 0));
}

#[test]
fn a_write_that_meets_an_expired_token_is_made_once_with_a_new_one() {
    let site = Site::as_app();
    let tracker = site.clients().tracker;
    tracker.me().unwrap();
    site.github.configure(|it| it.clock_skew = 2 * 3600);
    site.github.take_requests();
    tracker.create_issue(&post("a", "b"), &[]).unwrap();
    assert_eq!((exchanges_and_refusals(&site).0, site.github.issues().len()), (1, 1));
}

#[test]
fn only_our_own_app_is_a_writer() {
    let forge = Site::as_app();
    let is_writer = |login: &str| forge.clients().forge.is_writer(&login.into()).unwrap();
    assert_eq!([FakeGithub::APP, "other[bot]", "driveby"].map(is_writer), [true, false, false]);
}

#[test]
fn signed_commits_are_fetched_pushed_and_landed_where_signatures_are_required() {
    let site = Site::as_app();
    site.github.configure(|it| it.add_rule("main", "required_signatures", Value::Null));
    let (forge, binary) = (site.clients().forge, b"\xff\0a\r\n");
    let commits = [
        commit("Add", "docs/é.md", Some((FileMode::Regular, "naïve".as_bytes()))),
        commit("Run", "bin/run", Some((FileMode::Executable, binary))),
        commit("Link", "link", Some((FileMode::Symlink, b"bin/run"))),
        commit("Remove", "README.md", None),
    ];
    let signed = forge.sign(&site.main(), &commits).unwrap();
    assert_eq!((signed.len(), site.github.branches().len()), (4, 1));

    let (access, head) = (forge.git_access(None).unwrap(), signed[3].as_str());
    let git = |arguments: &[&str]| git(&site, &access, arguments);
    git(&["init", "--bare"]).unwrap();
    git(&["fetch", &access.url, head]).unwrap();
    assert_eq!(git(&["log", "--format=%s", head]).unwrap(), b"Remove\nLink\nRun\nAdd\nBegin\n");
    let listed = git(&["ls-tree", "-r", "--format=%(objectmode) %(objectsize)", head]).unwrap();
    assert_eq!(listed, b"100755 5\n100644 6\n120000 7\n");
    assert_eq!(git(&["cat-file", "blob", &format!("{head}:bin/run")]).unwrap(), binary);
    git(&["push", &access.url, &format!("{head}:refs/heads/fix")]).unwrap();

    let unsigned = site.propose("other");
    assert!(matches!(forge.land(unsigned.link.number, &unsigned.head), Ok(Landing::Refused(_))));
    assert_eq!(forge.land(site.open("fix").link.number, &signed[3]), Ok(Landing::Merged));

    site.github.configure(|it| it.add_rule("new*", "creation", Value::Null));
    assert!(
        git(&["push", &access.url, &format!("{head}:refs/heads/new")])
            .unwrap_err()
            .contains("GH013")
    );
    site.github.revoke_tokens();
    assert!(git(&["ls-remote", &access.url]).is_err());
}

#[test]
fn a_commit_that_is_not_verified_is_an_error() {
    let (app, bot) = (Site::as_app(), Site::as_bot());
    app.github.configure(|it| it.signs_commits = false);
    for (site, words) in [(app, "did not sign"), (bot, "only for an App")] {
        let outcome =
            site.clients().forge.sign(&site.main(), &[commit("Remove", "README.md", None)]);
        assert!(
            matches!(&outcome, Err(ForgeError::Rejected(why)) if why.contains(words)),
            "{outcome:?}"
        );
    }
}
