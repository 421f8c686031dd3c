#!/usr/bin/env python3
"""Fills a new home's SQLite store as a large team would have, in about a minute.

Usage: bench/fleet-seed.py DIR [LINES [REPOS]]     by default 1,000,000 lines and 50 repositories

It makes DIR/home, which is the DRIVEBY_HOME, and DIR/repos/app-N. There is one finding for every
10 lines and one cluster for every 30. The records are copies of ones that $DRIVEBY itself has made.
Nothing is queued, so an engine has nothing to do. Clustering is lexical, to spare it the embedding.
`driveby store move` takes the store to PostgreSQL.
"""

import hashlib
import itertools
import json
import os
import random
import sqlite3
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

Json = dict[str, Any]

DAY = 24 * 3600
NOW = int(time.time())
START = NOW - 60 * DAY
TOKENS = 100
CAP = 5
STATES = {
    "landed": 45,
    "obsolete": 14,
    "declined": 10,
    "bounced": 10,
    "duplicate": 8,
    "opinion": 8,
    "refused": 3,
    "held": 2,
}
TOOLS = [
    "cargo",
    "npm",
    "pytest",
    "docker",
    "terraform",
    "gradle",
    "eslint",
    "bazel",
    "psql",
    "helm",
    "make",
    "nix",
]
TROUBLES = [
    "{tool} hangs for {n} minutes on {thing}",
    "{tool} fails on {thing} unless it is run twice, exit {n}",
    "the docs for {thing} name a {tool} flag that is gone since version {n}",
    "{thing} is flaky under {tool}, about one run in {n}",
    "{tool} prints {n} warnings about {thing} and hides the real error",
]
ASIDES = ["", " again", ", lost most of an hour", " on a fresh checkout", " in CI too"]


def run(*command: str, cwd: Path) -> None:
    subprocess.run(command, cwd=cwd, check=True, stdout=subprocess.DEVNULL)


def driveby(*arguments: str, cwd: Path) -> None:
    run(os.environ["DRIVEBY"], *arguments, cwd=cwd)


def git(*arguments: str, cwd: Path) -> None:
    run("git", "-c", "user.name=bench", "-c", "user.email=b@example.invalid", *arguments, cwd=cwd)


def dumps(record: Json) -> str:
    return json.dumps(record, separators=(",", ":"))


def make_repos(root: Path, count: int) -> None:
    """Each is enrolled, and the first has a fix that has landed."""
    for number in range(1, count + 1):
        repo = root / "repos" / f"app-{number}"
        repo.mkdir(parents=True)
        git("init", "-q", "-b", "main", cwd=repo)
        git("remote", "add", "origin", f"https://git.example/acme/app-{number}.git", cwd=repo)
        misspelt = "rec" + "ieve"
        (repo / "README.md").write_text(f"# App\n\nYou will {misspelt} a mail for each order.\n")
        git("add", ".", cwd=repo)
        git("commit", "-qm", "Start", cwd=repo)
        if number == 1:
            driveby("sweep", cwd=repo)
            names = ["git", "branch", "--list", "driveby/*", "--format=%(refname:short)"]
            git(
                "merge", "-q", subprocess.check_output(names, cwd=repo, text=True).strip(), cwd=repo
            )
            driveby("run", "--once", cwd=repo)
        else:
            driveby("nominate", "README.md:1", "the title could say more", cwd=repo)


class Seeder:
    def __init__(self, db: sqlite3.Connection, repos: int) -> None:
        self.db, self.repos, self.random = db, repos, random.Random(1)
        self.last = dict(db.execute("SELECT name, last FROM counters"))

    def next_id(self, table: str) -> int:
        self.last[table] = self.last.get(table, 0) + 1
        return int(self.last[table])

    def first_row(self, table: str) -> Json:
        rows = self.db.execute(f"SELECT * FROM {table} ORDER BY id LIMIT 1")
        row = dict(zip([column[0] for column in rows.description], rows.fetchone()))
        return row | {"body": json.loads(row["body"])}

    def insert(self, table: str, row: Json) -> None:
        values = [dumps(it) if isinstance(it, dict) else it for it in row.values()]
        marks = ", ".join("?" * len(row))
        self.db.execute(f"INSERT INTO {table} ({', '.join(row)}) VALUES ({marks})", values)

    def agent(self, at: int) -> tuple[str, str]:
        token = f"team-{int(TOKENS * self.random.random() ** 2)}"
        host = self.random.randrange(20)
        return token, f"{token}:codex@ci-{host}/{at // 7200:x}{host:04x}"

    def findings(self, count: int) -> None:
        finding, proposal, event = map(self.first_row, ["findings", "proposals", "events"])
        states = self.random.choices(list(STATES), list(STATES.values()), k=count)
        for place, state in enumerate(states):
            number, at = self.next_id("findings"), START + place * (NOW - START) // count
            repo = 1 + int(self.repos * self.random.random() ** 2)
            token, agent = self.agent(at)
            ids = {"id": f"f{number}", "repo": f"r{repo}"}
            status: Json = {"state": state, "why": "the word is spelt so on purpose"}
            if state == "landed":
                pull = self.next_id("proposals")
                branch = f"driveby/typo-{pull:x}"
                status = finding["body"]["status"] | {"proposal": f"p{pull}", "branch": branch}
                members = [proposal["body"]["members"][0] | {"finding": ids["id"]}]
                body = proposal["body"] | ids | {"id": f"p{pull}", "branch": branch}
                own = {"id": pull, "repo": repo, "branch": branch}
                self.insert("proposals", proposal | own | {"body": body | {"members": members}})
            elif state == "duplicate":
                status = {"state": state, "of": "f1"}
            elif state == "held":
                status = {"state": state, "hold": {"kind": "no-fix", "why": "no one word fits"}}
            times = {"noticed_at": at, "admitted_at": at}
            body = finding["body"] | ids | times
            body |= {"source": "nomination", "nominator": agent, "status": status, "fails_on": None}
            body["location"] = body["location"] | {"path": f"docs/page-{number}.md"}
            body["proof"] = body["proof"] if state == "landed" else None
            defect = "f1" if state == "duplicate" else hashlib.sha256(b"%d" % number).hexdigest()
            own = {"id": number, "repo": repo, "state": state, "defect": defect, "body": body}
            who = {"nominator": agent, "account": f"{token}:any"}
            self.insert("findings", finding | own | times | who)
            for _ in range(3):
                own = {"id": self.next_id("events"), "subject": ids["id"], "finding": number}
                self.insert("events", own | {"at": at, "body": event["body"] | {"at": at}})
        self.db.execute("DELETE FROM finding_counts")
        counts = "SELECT repo, state, count(*) FROM findings GROUP BY 1, 2"
        self.db.execute(f"INSERT INTO finding_counts {counts}")

    def lines(self, count: int, clusters: int) -> None:
        """A few clusters have many lines, and most have few."""
        weights = itertools.accumulate(1 / (rank + 10) for rank in range(clusters))
        homes = self.random.choices(range(1, clusters + 1), cum_weights=list(weights), k=count)

        def row(number: int, home: int) -> tuple[int, str, str, int, int, int, str]:
            at = START + number * (NOW - START) // count
            token, agent = self.agent(at)
            thing = f"module_{hashlib.md5(b'%d' % home).hexdigest()[:6]}"
            text = TROUBLES[home % 5].format(tool=TOOLS[home % 12], thing=thing, n=2 + number % 47)
            body = {
                "channel": "gossip",
                "text": text + ASIDES[number % 5],
                "agent": agent,
                "at": at,
            }
            # Two clusters in three are heard in one repository, and the rest in any.
            repo = 1 + (home if home % 3 else number) % self.repos
            body |= {"repo": f"r{repo}", "commit": f"{at // 3600:040x}"}
            return number, token, agent, at, repo, home, dumps(body)

        columns = "id, channel, token, agent, at, repo, cluster, body"
        insert = f"INSERT INTO lines ({columns}) VALUES (?, 'gossip', ?, ?, ?, ?, ?, ?)"
        self.db.executemany(insert, itertools.starmap(row, enumerate(homes, 1)))
        self.db.execute(
            f"""INSERT INTO active_hours SELECT hour, sum(agents) FROM (
                SELECT at / 3600 AS hour, min(count(DISTINCT agent), {CAP}) AS agents
                FROM lines GROUP BY 1, token) GROUP BY hour"""
        )
        # With no cap on record, driveby makes the tallies itself.
        self.last |= {"lines": count, "clusters": clusters, "spread cap": 0}

    def promotions(self, clusters: int) -> None:
        """Every other one of the largest tenth has a finding."""
        found = "SELECT id, repo FROM findings WHERE state IN ('held', 'declined', 'bounced')"
        findings = self.db.execute(found).fetchall()
        model = {"role": "distiller", "harness": "command", "prompt_digest": "0" * 64}
        run = model | {"tokens": {"input": 4000, "output": 300}}
        for cluster, (finding, repo) in zip(range(1, clusters // 10, 2), findings):
            cited = "SELECT id FROM lines WHERE cluster = ? ORDER BY at LIMIT 12"
            evidence = [f"l{line}" for (line,) in self.db.execute(cited, [cluster])]
            title = f"A step of the {TOOLS[cluster % 12]} build wastes time"
            words = {"title": title, "symptom": "Agents wait or retry.", "next_step": "Time it."}
            draft = words | {"owner": f"r{repo}", "evidence": evidence, "run": run}
            promotion = {"at": NOW, "first_heard": START, "draft": draft, "finding": f"f{finding}"}
            body: Json = {"id": f"c{cluster}", "channel": "gossip", "muted": False}
            body |= {"promotion": promotion, "resolutions": []}
            flags = {"muted": 0, "resolved": 0, "promoted": 1, "lacks_a_finding": 0}
            own = {"id": cluster, "version": 1, "finding": finding, "body": body}
            self.insert("clusters", own | flags)

    def finish(self) -> None:
        self.db.executemany("INSERT OR REPLACE INTO counters VALUES (?, ?)", self.last.items())
        self.db.commit()


def main() -> None:
    if not 2 <= len(sys.argv) <= 4:
        sys.exit(__doc__)
    root = Path(sys.argv[1]).resolve()
    lines = int(sys.argv[2]) if len(sys.argv) > 2 else 1_000_000
    repos = int(sys.argv[3]) if len(sys.argv) > 3 else 50
    home = root / "home"
    home.mkdir(mode=0o700, parents=True)
    limits = f"[limits]\nnominator_per_hour = {repos}\n"
    (home / "config.toml").write_text(f"{limits}[clusters]\nmodel = 'off'\n")
    for name in ["DRIVEBY_URL", "DRIVEBY_DATABASE_URL", "DRIVEBY_INSIDE_AGENT"]:
        os.environ.pop(name, None)
    program = os.environ.get("DRIVEBY", "driveby")
    os.environ["DRIVEBY"] = os.path.abspath(program) if "/" in program else program
    os.environ["DRIVEBY_HOME"] = str(home)
    make_repos(root, repos)

    db = sqlite3.connect(home / "store.db")
    db.executescript("PRAGMA synchronous = OFF; PRAGMA cache_size = -400000")
    seeder, clusters = Seeder(db, repos), max(lines // 30, 1)
    seeder.findings(lines // 10)
    seeder.lines(lines, clusters)
    seeder.promotions(clusters)
    seeder.finish()
    db.close()
    # The first makes the tallies, and the second the vectors.
    driveby("clusters", cwd=root)
    asked = subprocess.run(
        [os.environ["DRIVEBY"], "known", "it hangs"], cwd=root, stdout=subprocess.PIPE, check=False
    )
    if asked.returncode > 1:
        sys.exit(asked.returncode)


if __name__ == "__main__":
    main()
