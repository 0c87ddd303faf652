"""The official Python client against the example server."""

import copy
import json
from contextlib import AsyncExitStack, asynccontextmanager

import anyio
import pytest
from mcp import Client
from mcp.client.oauth import BearerAuth
from mcp.types import ToolListChangedNotification

MODES = {"2026-07-28": "auto", "2025-11-25": "legacy"}

pytestmark = [pytest.mark.anyio, pytest.mark.parametrize("version", MODES)]


@asynccontextmanager
async def connect(url, credential, version, **options):
    auth = BearerAuth(f"{credential}-secret")
    with anyio.fail_after(120):
        async with Client(url, auth=auth, mode=MODES[version], **options) as client:
            assert client.protocol_version == version
            yield client


async def names(client):
    found, cursor = [], None
    while True:
        page = await client.list_tools(cursor=cursor)
        found += [tool.name for tool in page.tools]
        if (cursor := page.next_cursor) is None:
            return found


async def answer(client, name, arguments):
    result = await client.call_tool(name, arguments)
    assert not result.is_error, result
    return result.structured_content


async def assert_runs(client, call):
    echo = {"tool": call["name"], "arguments": call["arguments"], "provider": None}
    assert await answer(client, **call) == echo
    assert await answer(client, "run_tool", call) == echo


async def assert_refused(client, call):
    for name, arguments in [(call["name"], call["arguments"]), ("run_tool", call)]:
        result = await client.call_tool(name, arguments)
        assert result.is_error
        assert json.loads(result.content[0].text)["code"] == "TOOL_NOT_ALLOWED"


async def test_a_reader_finds_and_runs_a_read_but_no_write(servers, work, version):
    servers.write(work["policy"])
    read = work["read"]
    async with connect(servers.start(), "reader", version) as client:
        assert await names(client) == work["listed"]
        found = await answer(client, "search_tools", {"query": work["query"]})
        assert found["tools"][0]["name"] == read["name"]
        described = await answer(client, "describe_tool", {"name": read["name"]})
        schema = work["policy"]["tools"][read["name"]]["input_schema"]
        assert described["input_schema"] == schema
        assert (await answer(client, "read_tool", read))["tool"] == read["name"]
        await assert_runs(client, read)
        await assert_refused(client, work["write"])


async def test_a_revoked_right_is_lost_on_an_open_connection(servers, work, version):
    servers.write(work["policy"])
    write, changed = work["write"], anyio.Event()

    async def hear(message):
        if isinstance(message, ToolListChangedNotification):
            changed.set()

    url = servers.start() + "?discovery=full"
    async with (
        connect(url, "writer", version, message_handler=hear) as client,
        AsyncExitStack() as stack,
    ):
        if MODES[version] == "auto":
            await stack.enter_async_context(client.listen(tools_list_changed=True))
        assert write["name"] in await names(client)
        await assert_runs(client, write)

        servers.policy.write_text('{"format": 1, "tols": {}}')
        while "tols" not in servers.log():
            await anyio.sleep(0.02)
        await assert_runs(client, write)
        assert not changed.is_set()

        revoked = copy.deepcopy(work["policy"])
        revoked["credentials"]["writer"]["read_only"] = True
        servers.write(revoked)
        await changed.wait()
        assert write["name"] not in await names(client)
        await assert_refused(client, write)


async def test_every_tool_can_be_listed(servers, listed, version):
    servers.write(listed)
    url = servers.start() + "?discovery=full"
    async with connect(url, "writer", version) as client:
        assert await names(client) == sorted(listed["tools"])
