"""Starts example servers. SERVER names the program, and CASES the output of cases.py."""

import json
import os
import subprocess
from pathlib import Path

import pytest

TOKENS = {f"{name}-secret": name for name in ("writer", "reader", "trial")}


class Servers:
    """Server processes that follow one policy file."""

    def __init__(self, folder):
        self.policy, self.tokens = folder / "policy.json", folder / "tokens.json"
        self.tokens.write_text(json.dumps(TOKENS))
        self.processes = []

    def start(self, *options):
        """Return the URL of a new one."""
        command = [os.environ["SERVER"], self.policy, self.tokens, "127.0.0.1:0"]
        with self.policy.with_name("log").open("a") as log:
            process = subprocess.Popen(
                [*command, *options], stdout=subprocess.PIPE, stderr=log, text=True
            )
        self.processes.append(process)
        line = process.stdout.readline()
        assert line.startswith("listening on "), self.log()
        return line.split()[-1]

    def write(self, policy):
        self.policy.write_text(json.dumps(policy))

    def log(self):
        return self.policy.with_name("log").read_text()


@pytest.fixture
def servers(tmp_path):
    servers = Servers(tmp_path)
    yield servers
    for process in servers.processes:
        process.kill()
        process.communicate()


@pytest.fixture
def anyio_backend():
    return "asyncio"


def pytest_generate_tests(metafunc):
    """Run a test that takes `work` or `listed` once for each such case."""
    for kind in {"work", "listed"} & set(metafunc.fixturenames):
        cases = json.loads(Path(os.environ["CASES"]).read_bytes())[kind]
        metafunc.parametrize(kind, list(cases.values()), ids=list(cases))
