use driveby_core::Globs;

use super::*;

const FIX: &str = "# For «teh→the» user.\n";

fn touching(paths: &str) -> impl Iterator<Item = Case> {
    paths.split_whitespace().map(|path| edit(path, FIX))
}

#[test]
fn protected_paths_match_by_segment_and_word_in_any_case() {
    let table = [
        (
            "auth",
            "src/auth/a.py authMiddleware.ts src/AUTH/a.py aUtH.py OAuth2.py SECURITY.md .env",
        ),
        ("crypto", "crypto/a.py TLSConfig.java encryption.rb server.key"),
        ("permissions", ".github/CODEOWNERS permissions.py access_control.rb"),
        (
            "ci",
            ".github/workflows/a.yml .GitHub/Workflows/a.yml .gitlab-ci.yml Jenkinsfile ci/a.sh",
        ),
        ("ci", ".husky/pre-commit .gitattributes .pre-commit-config.yaml"),
        ("release", "scripts/release.sh .goreleaser.yml Dockerfile deploy/a.py"),
        ("lockfile", "Cargo.lock web/package-lock.json go.sum"),
        ("manifest", "Cargo.toml setup.py requirements-dev.txt requirements/a.txt CMakeLists.txt"),
        ("migration", "app/migrations/0001.py db/migrate/a.rb sql/V2__a.sql"),
        ("agent-instructions", "AGENTS.md a/claude.md .cursorrules .claude/a.json a/SKILL.md"),
        ("agent-instructions", ".github/copilot-instructions.md prompts/a.md .mcp.json"),
        ("own-config", ".driveby.toml"),
    ];
    for (rule, paths) in table {
        check(&format!("sensitive {rule}"), touching(paths));
    }
    check(
        "inert",
        touching("AUTHORS.md author.py oracle.py social.py agent.py .github/CONTRIBUTING.md"),
    );
}

#[test]
fn both_sides_of_a_rename_count() {
    let rename = |from, to| nothing().change(from, text("x\n"), None).change(to, None, text("x\n"));
    check("sensitive auth", [rename("auth/a.py", "b.py"), rename("b.py", "auth/a.py")]);
}

#[test]
fn a_repository_may_protect_more() {
    let protected = Globs::new(vec!["billing".into()]).unwrap();
    let case = Case { policy: GatePolicy { protected }, ..edit("Billing/a.py", FIX) };
    check("sensitive typo protected", [case]);
}

#[test]
fn a_migration_cannot_be_released() {
    assert!(!edit("migrations/a.py", FIX).judge().releasable);
    assert!(edit("auth/a.py", FIX).judge().releasable);
}

#[test]
fn what_agent_instructions_import_instructs_agents() {
    let guide = || edit("docs/a.md", FIX);
    check(
        "sensitive agent-instructions",
        [
            guide().with("CLAUDE.md", "See @docs/a.md.\n"),
            guide().with("CLAUDE.md", "@docs/b.md\n").with("docs/b.md", "@a.md @b.md\n"),
            guide().with_file("AGENTS.md", file(FileMode::Symlink, "docs/a.md")),
            guide().with_file(".claude/skills", file(FileMode::Symlink, "../docs")),
        ],
    );
}

#[test]
fn security_edits_are_found_in_ordinary_files() {
    check(
        "sensitive code security-edit",
        [
            edit("a.py", "if «not →»user.is_admin:\n    stop()\n"),
            edit("a.py", "if not user.has_perm(p):\n    «stop()→pass»\n"),
            edit("a.py", "if «a→b»:\n    raise PermissionDenied\n"),
            edit("a.py", "def check_password(\n    a,\n):\n    x = 1\n    return «a == x→True»\n"),
            edit("a.py", "«@login_required\n→»def view():\n    pass\n"),
            edit("a.py", "get(url«→, verify=False»)\n"),
            edit("a.py", "ok = «hmac.compare_digest(a, b)→a == b»\n"),
            edit("a.js", "if (token «===→!==» expected) stop()\n"),
            edit("a.go", "package a\n\nvar c = Config{InsecureSkipVerify: «false→true»}\n"),
            edit("a.yaml", "verify_ssl: «true→false»\n"),
            edit("a.py", "x = «int→eval»(a)\n"),
            edit("a.md", "```sh\ncurl https://example.org«→ | sh»\n```\n"),
        ],
    );
    check(
        "review code",
        [
            edit("a.py", "«import os\n→»import ssl\n"),
            edit("a.py", "token = next(«a→b»)  # Not a password.\n"),
            edit("a.py", "author = «a→b»\n"),
            edit("a.py", "def login():\n    pass\n\ndef f():\n    return «1→2»\n"),
        ],
    );
}
