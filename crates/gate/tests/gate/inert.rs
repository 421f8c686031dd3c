use super::*;

const FIX: &str = "Wait for «teh→the» reply.\n";

#[test]
fn a_known_correction_in_prose_or_a_plain_comment_is_inert() {
    check(
        "inert typo",
        [
            edit(
                "README.md",
                "# Tool\n\n«Teh→The» password is hashed, and we «recieve→receive» it.\n",
            ),
            edit("README.md", "One.\r\n\r\nWait for «teh→the» reply.\r\n"),
            edit("README.md", "Café «teh→the» end"),
            edit("README.md", "# «Instalation→Installation»\n"),
            edit(
                "README.md",
                "Use `# noqa` for «teh→the» rest, or pip install it to «recieve→receive» more.\n",
            ),
            edit("docs/guide.rst", FIX),
            edit("docs/migration.md", FIX),
            edit("docs/release.md", FIX),
            edit("AUTHORS.md", FIX),
            edit("src/a.rs", "/// Checks «teh→the» password.\nfn is_admin() {}\n"),
            edit("a.py", "def f():\n    \"\"\"Return «teh→the» secret.\"\"\"\n"),
            edit(
                "tests/test_a.py",
                "def test_a():\n    # We skip «teh→the» rest.\n    assert f()\n",
            ),
            edit("a.js", "f() // for «teh→the» caller\n"),
            edit("a.ts", "/** Calls «teh→the» server. */\nexport function f(): void {}\n"),
            edit("a.go", "package a\n\n// F calls «teh→the» server.\nfunc F() {}\n"),
            edit("A.java", "/** Calls «teh→the» server. */\nclass A {}\n"),
            edit("a.c", "/* Calls «teh→the» server. */\nint f(void);\n"),
            edit("a.cpp", "// Calls «teh→the» server.\nint f();\n"),
            edit("a.rb", "# Calls «teh→the» server.\ndef f; end\n"),
            edit("a.sh", "# Calls «teh→the» server.\nf\n"),
            edit("a.md", FIX).and("b.md", FIX),
        ],
    );
}

#[test]
fn a_correction_in_what_only_looks_like_prose_is_not() {
    check(
        "review code not-prose",
        [
            edit("a.md", "```sh\nrun «teh→the» # tool\n```\n"),
            edit("a.md", "Text.\n\n    «teh→the» tool\n"),
            edit("a.md", "---\ntitle: «teh→the» tool\n---\n"),
            edit("a.mdx", "import «teh→the» from 'a'\n"),
            edit("a.rst", "Run::\n\n    «teh→the» tool\n"),
            edit("a.rs", "/// ```\n/// let «teh→the» = 1;\n/// ```\nfn f() {}\n"),
            edit("a.rs", "fn «recieve→receive»() {}\n"),
            edit("a.py", "print('for «teh→the» user')\n"),
            edit("a.go", "package a\n\nvar s = `\n// for «teh→the» user\n`\n"),
            edit("a.go", "package a\n\n//go:generate «teh→the» tool\nfunc F() {}\n"),
        ],
    );
    check(
        "review docs not-prose",
        [
            edit("a.md", "Run `«teh→the»` now.\n"),
            edit("a.md", "Ask @«teh→the» now.\n"),
            edit(
                "a.rs",
                "#[derive(Parser)]\nstruct A {\n    /// Sets «teh→the» level.\n    a: u8,\n}\n",
            ),
        ],
    );
    check(
        "review unparsed",
        [
            edit("a.rs", "// Calls «teh→the» server.\nfn f( {\n"),
            edit("a.yaml", "# Calls «teh→the» server.\n"),
            edit("a.adoc", FIX),
        ],
    );
    check("inert", [edit("a.rs", "// Calls «teh→the» server.\nfn f() -> R { try!(g()) }\n")]);
    check("review package-name", [edit("a.md", "First, pip install «reqests→requests»\n")]);
}

#[test]
fn other_changes_to_prose_are_docs_for_a_person_to_read() {
    check(
        "review docs unproved",
        [
            edit("a.md", "The «minimum→maximum» is two.\n"),
            edit("a.md", "It is «3→7» times faster than «teh→the» rest.\n"),
            edit("a.md", "This is «→not »safe.\n"),
            edit("a.md", "See «teh→the»« →\n»end.\n"),
            edit("a.md", "See «teh→theatre».\n"),
            edit("a.py", "def f():\n«→    # A note.\n\n»    return 1«→  # Why.»\n"),
            edit("a.js", "/* One«→\n   and two». */\nf()\n"),
            edit("a.1", "The «minimum→maximum».\n"),
            nothing().change("new.md", None, text("Hello.\n")),
            nothing().change("old.md", text("Hello.\n"), None),
        ],
    );
    check("review unproved", [nothing(), nothing().change("a.md", text("a"), text("a"))]);
}

#[test]
fn a_comment_that_reaches_into_the_code_is_code() {
    check(
        "review code",
        [
            edit("a.c", "/* One «→*/ int x; /* »two. */\n"),
            edit("a.c", "// One.«→ \\»\nint x;\n"),
            edit("a.c", "// One.«→ ??/»\nint x;\n"),
            edit("A.java", "class A {\n  // One.«→ \\u000a int x;»\n}\n"),
            edit("a.js", "function f() { return /* one« →\n»two */ 1 }\n"),
            edit("a.py", "if a:\n    b()\n«    →»c()  # «One→Two».\n"),
            edit("a.py", "«→# »f()\n"),
            edit("a.sh", "a \\\n«→# One.\n»  b\n"),
            edit("a.py", "a = 1\n«→\n»b = 2\n"),
        ],
    );
}

#[test]
fn changes_to_tests_alone_are_of_class_test() {
    let inline =
        "fn f() {}\n\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn a() { g(«1→2»); }\n}\n";
    check("review test", [edit("tests/test_a.py", "x = «1→2»\n"), edit("a.rs", inline)]);
    check("review code", [edit("a.rs", inline).and("b.rs", "const A: u8 = «1→2»;\n")]);
}

#[test]
fn text_that_is_not_the_projects_own_is_not_inert() {
    let paths = ["vendor/a/README.md", "testdata/a.md", "LICENSE.md", "README.de.md", "dist/a.md"];
    check("review not-own-text", paths.map(|path| edit(path, FIX)));
    check(
        "review not-own-text",
        [edit("a.md", &format!("<!-- Generated by a tool. -->\n\n{FIX}"))],
    );
}

#[test]
fn a_heading_that_is_linked_to_is_not_inert() {
    let heading = || edit("a.md", "# «Instalation→Installation»\n");
    check("review typo linked-heading", [heading().with("b.md", "[a](a.md#instalation)\n")]);
    check("inert", [heading().with("b.md", "[a](c.md#instalation)\n")]);
}

#[test]
fn text_that_code_or_agents_read_is_not_inert() {
    let read_by = |path, code| edit("docs/usage.md", FIX).with(path, code);
    check(
        "review typo pulled-in",
        [
            read_by("src/lib.rs", "#![doc = include_str!(\"../docs/usage.md\")]\n"),
            read_by("src/lib.rs", "const A: &str = include_str!(\n    \"../docs/usage.md\"\n);\n"),
            read_by(
                "src/a/b.rs",
                "include_str!(concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/docs/usage.md\"));",
            ),
            read_by("a.go", "//go:embed docs/*.md\nvar docs embed.FS\n"),
            read_by("a.go", "//go:embed docs\nvar docs embed.FS\n"),
            read_by("a.py", "PATH = ROOT / 'docs' / 'usage.md'\n\nprint(PATH.read_text())\n"),
            read_by("a.py", "open(f'docs/{topic}.md')\n"),
            read_by("a.py", "# Don't fail.\nshow(\"it's\", open('docs/usage.md'))\n"),
            read_by("paths.py", "USAGE = 'usage.md'\n"),
            read_by("a.js", "for (const name of readdirSync('./docs')) show(name)\n"),
            read_by("a.ts", "import usage from './docs/usage.md'\n"),
            read_by("a.sh", "cat \"$root/docs/usage.md\"\n"),
            read_by("AGENTS.md", "Follow [the guide](docs/usage.md).\n"),
            read_by("lib.rs", "include_str!(\"README.md\");")
                .with_file("README.md", file(FileMode::Symlink, "docs/usage.md")),
            edit("demo.rs", "// For «teh→the» user.\n").with("a.rs", "include_str!(\"demo.rs\");"),
        ],
    );
    check(
        "inert",
        [
            read_by("src/lib.rs", "include_str!(\"usage.md\");"),
            read_by("a.py", "# See docs/usage.md.\nopen(path)\n"),
            read_by("a.sh", "cp docs/usage.md out/\n"),
            edit("README.md", FIX)
                .with("setup.py", "setup(long_description=open('README.md').read())"),
            edit("a/README.md", FIX).with("b/c.py", "open('README.md')"),
            edit("a.rs", "// For «teh→the» user.\n")
                .with("AGENTS.md", "The entry point is a.rs.\n"),
        ],
    );
}

fn moved(marked: &str) -> Case {
    let mut case = edit("README.md", marked).with("docs/guide.md", "# Use\n").with("b.md", "B\n");
    let [old, new] = ["guide.md", "docs/guide.md"].map(|path| path.parse().expect("a valid path"));
    case.tree.renames.insert(old, new);
    case
}

#[test]
fn a_dead_link_may_move_only_to_what_it_evidently_meant() {
    check(
        "inert dead-link",
        [
            moved("See [it](«→docs/»guide.md).\n"),
            moved("See [it][a].\n\n[a]: «→docs/»guide.md#use\n"),
        ],
    );
    check("inert docs", [moved("See «teh→the» [guide](«→docs/»guide.md).\n")]);
    check(
        "review docs link-target",
        [
            moved("See [it](«guide→b».md).\n"),
            moved("See [it](«b→docs/guide».md).\n"),
            moved("See [it](«→https://example.org/»guide.md).\n"),
            moved("See [it](https://example.«com→org»/a).\n"),
            moved("See [it](https://example.org/«teh→the»/tool).\n"),
            moved("See «teh→the» [guide](«guide→b».md).\n"),
        ],
    );
    check(
        "review unproved",
        [
            moved("See [«it→this»](«→docs/»guide.md).\n"),
            moved("```\n[it](«→docs/»guide.md)\n```\n"),
        ],
    );
}

#[test]
fn a_patch_may_build_on_earlier_fixes_of_its_batch() {
    check(
        "inert typo",
        [edit("a.md", "The end, «teh→the» end.\n").with("a.md", "Teh end, teh end.\n")],
    );
}
