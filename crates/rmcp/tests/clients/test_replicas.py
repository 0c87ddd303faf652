"""Two server processes and one store. STORE_SERVER names it, if not redis-server."""

import asyncio
import json
import os
import resource
import socket
import subprocess
import time
from collections import Counter
from urllib.parse import urlsplit

import pytest

pytestmark = pytest.mark.anyio

POLICY = {
    "format": 1,
    "tools": {"find": {}},
    "agents": {"scout": {}},
    "credentials": {
        "writer": {"agent": "scout"},
        "trial": {"agent": "scout", "calls_per_hour": 100},
    },
}
META = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientCapabilities": {},
}


class Store:
    """A store that keeps its counts across a crash."""

    def __init__(self, folder):
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        self.url = f"redis://127.0.0.1:{port}"
        self.command = [
            os.environ.get("STORE_SERVER", "redis-server"),
            *("--bind", "127.0.0.1", "--port", str(port), "--dir", folder),
            *("--appendonly", "yes", "--appendfsync", "always"),
        ]

    def start(self):
        self.process = subprocess.Popen(self.command, stdout=subprocess.PIPE, text=True)
        assert any("Ready to accept" in line for line in self.process.stdout)

    def stop(self):
        self.process.kill()
        self.process.wait()


@pytest.fixture
def store(tmp_path):
    # Counts start again on the hour.
    if (left := 3600 - time.time() % 3600) < 60:
        time.sleep(left)
    store = Store(tmp_path)
    store.start()
    yield store
    store.stop()


@pytest.fixture
def replicas(servers, store):
    # Each call below has a connection of its own.
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most, 8192), most))
    servers.write(POLICY)
    return [urlsplit(servers.start("--redis", store.url)) for _ in range(2)]


async def call(url, credential, together=None):
    """Return "ran" or the refusal's code. An SDK is too slow to make calls collide."""
    params = {"name": "find", "_meta": META}
    body = json.dumps(
        {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
    )
    reader, writer = await asyncio.open_connection(url.hostname, url.port)
    if together:
        await together.wait()
    writer.write(
        f"POST {url.path} HTTP/1.0\r\nhost: {url.netloc}\r\n"
        f"authorization: Bearer {credential}-secret\r\n"
        "accept: application/json, text/event-stream\r\n"
        "content-type: application/json\r\nmcp-protocol-version: 2026-07-28\r\n"
        "mcp-method: tools/call\r\nmcp-name: find\r\n"
        f"content-length: {len(body)}\r\n\r\n{body}".encode()
    )
    answer = await asyncio.wait_for(reader.read(), 120)
    writer.close()
    result = json.loads(answer.partition(b"data: ")[2])["result"]
    text = json.loads(result["content"][0]["text"])
    return text["code"] if result["isError"] else "ran"


async def test_exactly_100_of_1000_concurrent_calls_get_through(replicas):
    together = asyncio.Barrier(1000)
    calls = (call(replicas[i % 2], "trial", together) for i in range(1000))
    assert Counter(await asyncio.gather(*calls)) == {"ran": 100, "RATE_LIMITED": 900}


async def test_a_stop_and_restart_of_the_store_is_survived(replicas, store):
    seen, workers = Counter(), replicas * 4

    async def work(url):
        while (outcome := await call(url, "trial")) != "RATE_LIMITED":
            seen[outcome] += 1
            if outcome == "ran" and seen["ran"] == 40:
                store.stop()

    async with asyncio.timeout(120), asyncio.TaskGroup() as group:
        for url in workers:
            group.create_task(work(url))
        while seen["METER_UNAVAILABLE"] < 50:
            await asyncio.sleep(0.01)
        for url in replicas:
            assert await call(url, "trial") == "METER_UNAVAILABLE"
            assert await call(url, "writer") == "ran"
        assert seen["ran"] <= 40 + len(workers)
        store.start()

    assert set(seen) == {"ran", "METER_UNAVAILABLE"}
    # A call under way at the crash may have counted without an answer.
    assert 100 - len(workers) <= seen["ran"] <= 100
