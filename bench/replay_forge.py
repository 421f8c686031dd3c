"""A real Gitea on a loopback port, from which a replay reads the default branch and its checks."""

import contextlib
import json
import pathlib
import secrets
import socket
import subprocess
import sys
import urllib.request
from collections.abc import Iterator
from typing import NamedTuple

ROOT = pathlib.Path(__file__).resolve().parent.parent
SERVE = ROOT / "crates/testkit/src/gitea/serve.sh"
PROGRAM = ROOT / "target/tools/bin/gitea"
LONGEST_SUMMARY = 500


class Forge(NamedTuple):
    host: str
    token: str
    # The file that holds its default branch.
    main: pathlib.Path
    # By commit, as bench/record-checks prints them.
    checks: dict[str, dict[str, str]]

    @property
    def remote(self) -> str:
        return f"http://{self.host}/boss/app.git"

    def post(self, path: str, body: dict[str, str]) -> None:
        headers = {"authorization": f"token {self.token}", "content-type": "application/json"}
        address = f"http://{self.host}/api/v1/{path}"
        request = urllib.request.Request(address, json.dumps(body).encode(), headers)
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request).close()

    def receive(self, clone: str, last: str) -> None:
        """All at once, since Gitea takes seconds over each push."""
        login = f"http.extraHeader=Authorization: token {self.token}"
        push = ["push", "--quiet", self.remote, f"{last}:refs/heads/main"]
        subprocess.check_call(["git", "-C", clone, "-c", login, "-c", "http.proxy=", *push])

    def land(self, commit: str) -> None:
        self.main.write_text(f"{commit}\n")
        if check := self.checks.get(commit):
            summary = check["summary"][-LONGEST_SUMMARY:]
            status = {"context": "tests", "state": check["state"], "description": summary}
            self.post(f"repos/boss/app/statuses/{commit}", status)


def wait_for(port: int, server: subprocess.Popen[str]) -> None:
    while server.returncode is None:
        with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return
        with contextlib.suppress(subprocess.TimeoutExpired):
            server.wait(0.2)
    sys.exit(f"Gitea did not start. scripts/install-gitea installs it as {PROGRAM}")


@contextlib.contextmanager
def serving(recording: str) -> Iterator[Forge]:
    rows = map(json.loads, pathlib.Path(recording).read_text().splitlines())
    checks = {row["commit"]: row for row in rows}
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = ["sh", str(SERVE), str(PROGRAM), str(port), secrets.token_hex()]
    # The server ends when its input is closed.
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as it:
        assert it.stdout
        token = it.stdout.readline().strip()
        wait_for(port, it)
        stored = pathlib.Path(f"/proc/{it.pid}/cwd/data/gitea-repositories/boss/app.git")
        forge = Forge(f"127.0.0.1:{port}", token, stored / "refs/heads/main", checks)
        forge.post("user/repos", {"name": "app", "default_branch": "main"})
        yield forge
