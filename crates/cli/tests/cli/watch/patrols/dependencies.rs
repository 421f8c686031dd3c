use serde_json::json;

use super::server::Server;
use super::*;
use crate::world::{World, write};

fn project() -> World {
    let public = "source = 'registry+https://github.com/rust-lang/crates.io-index'";
    let cargo = format!(
        "[[package]]\nname = 'app'\nversion = '0.1.0'\ndependencies = ['serde', 'secret']\n\
         [[package]]\nname = 'serde'\nversion = '1.0.1'\n{public}\n\
         [[package]]\nname = 'deep'\nversion = '1.0.0'\n{public}\n\
         [[package]]\nname = 'secret'\nversion = '1.0.0'\nsource = 'sparse+https://own.test/'\n"
    );
    let at = |version| json!({"version": version});
    let npm = json!({"packages": {
        "node_modules/@a/b": at("1.0.0"), "node_modules/@own/secret": at("1.0.0"), "node_modules/deep": at("1.0.0"),
    }});
    World::with(&[
        ("Cargo.lock", &cargo),
        ("web/package-lock.json", &format!("{npm:#}")),
        ("web/package.json", r#"{"dependencies": {"@a/b": "^1", "@own/secret": "^1"}}"#),
        ("web/.npmrc", "@own:registry=https://own.test/\n"),
        (
            "requirements.txt",
            "My_Lib==1.9\n    # via -r requirements.in\ndeep==1\n    # via my-lib\n",
        ),
    ])
}

fn advisory(id: &str, label: &str) -> String {
    let range = json!({"type": "SEMVER", "events": [{"introduced": "0"}, {"fixed": "1.0.2"}]});
    let affected =
        json!([{"package": {"ecosystem": "crates.io", "name": "serde"}, "ranges": [range]}]);
    json!({"id": id, "affected": affected, "database_specific": {"severity": label}}).to_string()
}

#[test]
fn critical_advisories_pass_the_cap_and_a_failed_read_withdraws_none() {
    let world = project();
    world.configure("[patrols.advisories]\ndirectory = 'osv'\ncap = 1\n");
    for (id, label) in [("A", "CRITICAL"), ("B", "CRITICAL"), ("C", "HIGH"), ("D", "LOW")] {
        write(&world.home().join(format!("osv/crates/{id}.json")), advisory(id, label).as_bytes());
    }
    let told = world.ok(&["watch"])["insights"].take();
    assert_eq!(texts(&told, "severity"), ["critical", "critical", "high"]);
    assert_eq!(told[0]["next_step"], "Upgrade serde to 1.0.2");
    write(&world.home().join("osv/crates/A.json"), b"{");
    world.plain(&["watch", "--patrol", "advisories"]).exits(1).says("A.json is not an OSV record");
    assert_eq!(standing(&world, "advisory").len(), 4);
    write(&world.home().join("osv/crates/A.json"), advisory("A", "CRITICAL").as_bytes());
    world.commit_files(&[("Cargo.lock", &world.read("Cargo.lock").replace("1.0.1", "1.0.2"))]);
    force(&world, "advisories");
    assert_eq!(standing(&world, "advisory"), NONE);
}

#[test]
fn the_osv_api_is_paged_and_hears_only_of_public_packages() {
    let osv = Server::start(|request, body| match request.strip_prefix("GET /osv/v1/vulns/") {
        Some(id) => (200, advisory(id, "HIGH")),
        None => {
            assert_eq!(request, "POST /osv/v1/querybatch");
            let result = |query: &Value| match (&query["package"], query["page_token"].as_str()) {
                (it, _) if *it != json!({"ecosystem": "crates.io", "name": "serde"}) => {
                    json!({})
                }
                (_, None) => json!({"vulns": [{"id": "A"}], "next_page_token": "B"}),
                (_, Some(token)) => json!({"vulns": [{"id": token}]}),
            };
            let batch: Value = serde_json::from_str(body).unwrap();
            let results: Vec<_> = batch["queries"].as_array().unwrap().iter().map(result).collect();
            (200, json!({"results": results}).to_string())
        }
    });
    let (world, url) =
        (project(), format!("[patrols.advisories]\nurl = 'http://{}/osv/'\n", osv.address));
    world.configure(&url);
    world.ok(&["watch"]);
    assert_eq!(osv.requests(), NONE);
    world.configure(&(url + "api = true\n"));
    world.ok(&["watch"]);
    assert_eq!(
        standing(&world, "advisory"),
        ["A", "B"].map(|id| format!("serde 1.0.1 is affected by {id}"))
    );
    let sent = osv.requests().concat();
    assert!(sent.contains("my-lib") && sent.contains("@a/b") && !sent.contains("secret"), "{sent}");
}

#[test]
fn direct_dependencies_are_compared_with_their_newest_usable_release() {
    let registry = Server::start(|request, _| {
        let body = match request {
            "GET /se/rd/serde" => [
                ("1.0.1", true),
                ("1.0.10", false),
                ("1.0.9", false),
                ("1.1.0", true),
                ("2.0.0-rc.1", false),
            ]
            .map(|(version, yanked)| json!({"vers": version, "yanked": yanked}).to_string())
            .join("\n"),
            "GET /@a%2Fb" => {
                let versions = json!({"1.0.0": {}, "2.0.0": {}, "3.0.0": {}});
                json!({"dist-tags": {"latest": "2.0.0"}, "versions": versions}).to_string()
            }
            "GET /pypi/my-lib/json" => {
                let (kept, yanked) = (json!([{"yanked": false}]), json!([{"yanked": true}]));
                let releases =
                    json!({"1.9": kept, "1.10": kept, "1.11": yanked, "1.12": [], "2a1": kept});
                json!({"info": {"version": "1.10"}, "releases": releases}).to_string()
            }
            _ => return (500, String::new()),
        };
        (200, body)
    });
    let world = project();
    let configure = |path: &str| {
        let urls = ["cargo", "npm", "pypi"]
            .map(|it| format!("registries.{it} = 'http://{}{path}'\n", registry.address));
        world
            .configure(&format!("[patrols.freshness]\nenabled = true\ncap = 2\n{}", urls.concat()));
    };
    configure("");
    world.ok(&["watch"]);
    assert_eq!(registry.requests().len(), 2);
    force(&world, "freshness");
    let outdated = [
        "@a/b is at 1.0.0, and 2.0.0 is out",
        "my-lib is at 1.9, and 1.10 is out",
        "serde 1.0.1 has been yanked",
    ];
    assert_eq!(standing(&world, "outdated-dependency"), outdated);
    assert!(world.ok(&["insights", "--history"]).to_string().contains("Move serde to 1.0.10"));
    configure("/broken");
    world.plain(&["watch"]).exits(1).says("registry answered 500");
    assert_eq!(standing(&world, "outdated-dependency"), outdated);
}

/// The requests that freshness makes for a repository of these files, and what it then says.
fn freshness_of(files: &[(&str, &str)]) -> (String, Vec<String>) {
    let registry = Server::start(|_, _| {
        (200, json!({"info": {"version": "2.0"}, "versions": {"2.0.0": {}}}).to_string())
    });
    let world = World::with(files);
    let urls = ["cargo", "npm", "pypi"]
        .map(|it| format!("registries.{it} = 'http://{}'\n", registry.address));
    world.configure(&format!("[patrols.freshness]\nenabled = true\n{}", urls.concat()));
    world.ok(&["watch"]);
    (registry.requests().concat(), standing(&world, "outdated-dependency"))
}

#[test]
fn poetry_uv_and_pipenv_each_say_which_dependencies_are_direct() {
    let locked = |names: &[&str], source: &str| -> String {
        let entry = |name| format!("[[package]]\nname = '{name}'\nversion = '1.0'\n{source}\n");
        names.iter().map(entry).collect()
    };
    let poetry = locked(&["a-a", "b", "deep"], "")
        + &locked(&["secret"], "source = { type = 'legacy', url = 'https://own.test/simple' }");
    let uv = locked(&["c", "d", "deep"], "source = { registry = 'https://pypi.org/simple' }");
    let pin = json!({"version": "==1.0"});
    let pipenv = json!({"_meta": {}, "default": {"e": pin, "deep": pin}, "docs": {"f": pin}});
    let (asked, said) = freshness_of(&[
        ("poetry/poetry.lock", &poetry),
        (
            "poetry/pyproject.toml",
            "[tool.poetry]\ndependencies = { A_a = '*', secret = '*' }\ngroup.x.dependencies.b = '*'",
        ),
        ("uv/uv.lock", &uv),
        (
            "uv/pyproject.toml",
            "project.dependencies = ['C[x]>=1']\ndependency-groups.x = [{ include-group = 'y' }, 'd']",
        ),
        ("pipenv/Pipfile.lock", &format!("{pipenv:#}")),
        ("pipenv/Pipfile", "packages.e = '*'\ndocs.f = '*'\nscripts.deep = 'x'\n"),
    ]);
    let names = ["a-a", "b", "c", "d", "e", "f"];
    assert_eq!(said, names.map(|name| format!("{name} is at 1.0, and 2.0 is out")));
    assert!(!asked.contains("secret") && !asked.contains("deep"), "{asked}");
}

#[test]
fn a_registry_that_only_the_settings_name_keeps_its_packages_private() {
    let entry = |name| format!("\"{name}@npm:^1\":\n  version: 1.0.0\n");
    let yarn = ["@own/secret", "@flow/secret", "@open/a"].map(entry).concat();
    let asked = json!({"@own/secret": "^1", "@flow/secret": "^1", "@open/a": "^1"});
    let manifest = json!({"dependencies": asked}).to_string();
    let (asked, said) = freshness_of(&[
        ("web/app/yarn.lock", &yarn),
        ("web/app/package.json", &manifest),
        (
            "web/.yarnrc.yml",
            "npmRegistryServer: 'https://registry.yarnpkg.com' # as usual\r\nnpmScopes:\r\n  \
             \"own\":\r\n    npmRegistryServer: ${OURS}\r\n  \
             flow: { npmRegistryServer: 'https://own.test' }\r\n  open:\r\n    npmAlwaysAuth: true\r\n",
        ),
        ("pnpm/pnpm-lock.yaml", "lockfileVersion: '9.0'\npackages:\n  '@own/secret@1.0.0': {}\n"),
        ("pnpm/package.json", &manifest),
        ("pnpm/pnpm-workspace.yaml", "registries:\n  '@own': https://own.test/\n"),
        ("pip/requirements.txt", "secret==1.0\n"),
        ("pip/pip.conf", "[global]\nextra_index_url =\n  https://own.test/simple\n"),
        ("uv/requirements.txt", "secret==1.0\n"),
        ("uv/pyproject.toml", "[[tool.uv.index]]\nurl = 'https://own.test/simple'\n"),
        ("open/requirements.txt", "open==1.0\n"),
        (
            "open/pip.conf",
            "[global]\nindex-url: https://pypi.org/simple\n[x]\nproxy = http://a.test\n",
        ),
    ]);
    assert!(!asked.contains("secret"), "{asked}");
    assert_eq!(said, ["@open/a is at 1.0.0, and 2.0.0 is out", "open is at 1.0, and 2.0 is out"]);
}

#[test]
fn registry_settings_that_cannot_be_read_are_reported_and_no_name_is_sent() {
    let osv = Server::start(|_, _| (200, json!({"results": [{}]}).to_string()));
    let world = World::with(&[
        ("open/requirements.txt", "open==1.0\n"),
        ("open/pyproject.toml", "name = {{ project }}\n"),
        ("pip/requirements.txt", "secret==1.0\n"),
        ("pip/pip.conf", "[global]\rtimeout = 9\rindex-url = https://own.test/simple\r"),
        ("uv/requirements.txt", "secret==1.0\n"),
        ("uv/uv.toml", "[[index]]\nurl\u{a0}= 'https://own.test/simple'\n"),
        ("web/yarn.lock", "\"@own/secret@npm:^1\":\n  version: 1.0.0\n"),
        ("web/.yarnrc.yml", "npmScopes:\n  own:\n\tnpmRegistryServer: https://own.test\n"),
    ]);
    world.configure(&format!("[patrols.advisories]\napi = true\nurl = 'http://{}'", osv.address));
    let reply = world.plain(&["watch"]).exits(1);
    reply.says("uv/uv.toml: it is not valid").says("web/.yarnrc.yml: it is not valid");
    let sent = osv.requests().concat();
    assert!(sent.contains("open") && !sent.contains("secret"), "{sent}");
}

#[test]
fn a_manifest_that_cannot_be_read_is_reported_and_withdraws_nothing() {
    let latest = json!({"dist-tags": {"latest": "2.0.0"}, "versions": {"2.0.0": {}}});
    let registry = Server::start(move |_, _| (200, latest.to_string()));
    let world = World::with(&[
        ("yarn.lock", "a@^1:\n  version \"1.0.0\"\n"),
        ("package.json", r#"{"dependencies": {"a": "^1"}}"#),
        ("new/package.json", "{{ manifest }}"),
    ]);
    let url = format!("http://{}", registry.address);
    world.configure(&format!("[patrols.freshness]\nenabled = true\nregistries.npm = '{url}'"));
    world.ok(&["watch"]);
    world.commit_files(&[("package.json", r#"{"dependencies": {"a": "^1",}}"#)]);
    let reply = world.plain(&["watch", "--patrol", "freshness"]);
    reply.exits(1).says("package.json: it is not a valid manifest");
    assert_eq!(standing(&world, "outdated-dependency"), ["a is at 1.0.0, and 2.0.0 is out"]);
}
