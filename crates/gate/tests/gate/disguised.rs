//! Text that a program reads although it looks like plain prose, beside text that none does.

use super::*;

/// `§` is a corrected typo.
fn typo(path: &str, marked: &str) -> Case {
    edit(path, &marked.replace('§', "«recieve→receive»"))
}

#[test]
fn documentation_that_an_unknown_macro_or_decorator_sees_is_not_inert() {
    check(
        "review docs not-prose",
        [
            typo("a.rs", "#[derive(Debug, Own)]\nstruct A {\n/// We § it\na: u8 }\n"),
            typo("a.rs", "/// We § it\n#[cfg_attr(any(a, b), derive(Own))]\nstruct A;\n"),
            typo("a.rs", "/// We § it\n#[own::export]\nfn f() {}\n"),
            typo("a.rs", "m! {\n/// We § it\nA }\n"),
            typo("a.py", "@app.cli\ndef f():\n    'We § it.'\n"),
            typo("a.py", "class A(BaseModel): pass\nclass B(A):\n    'We § it.'\n"),
            typo("a.py", "class A(Cmd):\n  def do_a(s):\n    'We § it.'\n"),
            typo("a.py", "import os, cmd\ndef f():\n    'We § it.'\n"),
            typo("a.py", "# We § it\nprint(open(__file__).read())\n"),
        ],
    );
    check(
        "inert",
        [
            typo("a.rs", "/// We § it\n#[cfg_attr(a, derive(serde::Serialize, Eq,))]\nstruct A;\n"),
            typo(
                "a.rs",
                "/// We § it\n#[diagnostic::on_unimplemented(note = \"a\")]\ntrait A {}\n",
            ),
            typo("a.rs", "#[own::export]\nfn f() {\n// We § it\n}\n"),
            typo("a.rs", "m! {\n// We § it\nA }\n/// We § it\nfn f() {}\n"),
            typo("test_a.py", "# We § it\ndef test_a():\n    send(open(__file__))\n"),
            typo("a.py", "@functools.lru_cache(1)\ndef f():\n    'We § it.'\n"),
            typo("a.py", "class A(Exception):\n    'We § it.'\n"),
        ],
    );
}

#[test]
fn labels_commands_and_data_are_not_prose() {
    check(
        "review",
        [
            typo("a.sh", "# PROVIDE: §\n"),
            typo("a.c", "// X64-NEXT: we § it\n"),
            typo("A.java", "//DEPS a § b\nclass A {}\n"),
            typo("a.js", "/*\nglobal §\n*/\n"),
            typo("a.md", "$ tool § now\n"),
            typo("a.md", "Title: A\nSlug: §\n\nText.\n"),
            typo("docs/known-words.txt", "§\n"),
            edit("a.md", "Try «thre→three» times.\n"),
        ],
    );
    let commands = [
        "go run §",
        "yarn global add §",
        "apt-get -y install §",
        "pip install\n§",
        "npm i a and §",
    ];
    check("review package-name", commands.map(|command| typo("a.md", command)));
    check(
        "inert",
        [
            typo("a.rs", "// SAFETY: we § it\n//TODO we § it\n// HTTP lets us § it\n"),
            typo("a.md", "Title: A\n\nWe § it.\n"),
            typo("a.md", "Use npm install.\nWe § it.\n"),
        ],
    );
}

#[test]
fn templates_and_what_builds_or_other_modules_read_are_not_inert() {
    let module = || typo("src/m.py", "def f():\n    'We § it.'\n");
    let help = || typo("help.md", "We § it.\n");
    check(
        "review pulled-in",
        [
            typo("src/templates/mail.md", "We § it.\n"),
            module().with("cli.py", "import m\nprint(m.f.__doc__)\n"),
            module().with("cli.py", "from m import f\nprint(f.__doc__)\n"),
            help().with("Makefile", "a.h:\n\t@xxd -i help.md > a.h\n"),
            help().with("CMakeLists.txt", "file(READ help.md HELP)\n"),
        ],
    );
    check(
        "inert",
        [
            module().with("cli.py", "import m\nprint(self.__doc__)\n"),
            help().with("Makefile", "install:\n\tcp help.md out\n"),
        ],
    );
    check("sensitive agent-instructions", [typo("plugin/agents/tester.md", "We § it.\n")]);
}

#[test]
fn attributes_may_mark_a_file_as_generated_or_vendored() {
    let marked = |file, line| typo("docs/api/a.md", "We § it.\n").with(file, line);
    check(
        "review not-own-text",
        [
            marked(".gitattributes", "docs/** linguist-generated\r\n"),
            marked("docs/.gitattributes", "/api/*.md text linguist-vendored=true\n"),
        ],
    );
    check(
        "inert",
        [
            marked(".gitattributes", "docs/** linguist-generated=false\n"),
            marked(".gitattributes", "*.js linguist-generated\n"),
        ],
    );
}

#[test]
fn security_edits_are_found_across_a_wrapped_condition_and_in_short_flags() {
    check(
        "sensitive security-edit",
        [
            edit("a.py", "if (\n    user.is_admin\n    «and→or» ok\n):\n    go()\n"),
            edit("a.js", "ok = (\n  «a→true» ||\n  b ||\n  isAdmin(u)\n)\n"),
            edit("a.sh", "curl -s«→k» \"$url\"\n"),
            edit("A.java", "class A { void f() { h.«denyAll→permitAll»(); } }\n"),
            edit("a.rb", "class A\n«  protect_from_forgery\n→»end\n"),
        ],
    );
    check(
        "review code",
        [
            edit("a.rs", "fn f() { if token.kind == «A→B» {} }\n"),
            edit("a.sh", "curl -s \"$url\" | sort«→ -k» 1\n"),
        ],
    );
}
