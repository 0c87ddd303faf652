// The official TypeScript client against the example server.
// SERVER names the program, and CASES the output of cases.py.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { mkdtempDisposableSync, readFileSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { type TestContext, test } from "node:test";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";

type Json = Record<string, unknown>;
type Call = { name: string; arguments: Json };
type Policy = { tools: Record<string, Json>; credentials: Record<string, Json> };
type Work = { policy: Policy; listed: string[]; query: string; read: Call; write: Call };

const { SERVER, CASES } = process.env;
assert(SERVER && CASES);
const program: string = SERVER;
const cases: { work: Record<string, Work>; listed: Record<string, Policy> } = JSON.parse(
  readFileSync(CASES, "utf8"),
);
const CURRENT = "2026-07-28";
const LIMIT = { timeout: 120_000 };

/** Starts a server, and connects to it. Both end with the test. */
async function connect(
  t: TestContext,
  policy: Policy,
  credential: string,
  version: string,
  view = "",
) {
  const folder = mkdtempDisposableSync(join(tmpdir(), "grantline-"));
  const [file, tokens] = [join(folder.path, "policy.json"), join(folder.path, "tokens.json")];
  const save = (policy: Policy) => writeFileSync(file, JSON.stringify(policy));
  save(policy);
  writeFileSync(tokens, JSON.stringify({ secret: credential }));
  const server = spawn(program, [file, tokens, "127.0.0.1:0"], {
    stdio: ["ignore", "pipe", "ignore"],
  });
  const mode = version === CURRENT ? "auto" : "legacy";
  const client = new Client({ name: "test", version: "1" }, { versionNegotiation: { mode } });
  t.after(async () => {
    await client.close();
    server.kill();
    folder.remove();
  });

  const { value: line } = await createInterface(server.stdout)[Symbol.asyncIterator]().next();
  assert(line, "the server did not start");
  const url = new URL(line.replace("listening on ", "") + view);
  const requestInit = { headers: { authorization: "Bearer secret" } };
  await client.connect(new StreamableHTTPClientTransport(url, { requestInit }));
  assert.equal(client.getNegotiatedProtocolVersion(), version);
  return { client, save };
}

async function names(client: Client): Promise<string[]> {
  return (await client.listTools()).tools.map((tool) => tool.name);
}

async function answer(client: Client, call: Call): Promise<Json> {
  const result = await client.callTool(call);
  assert(!result.isError, JSON.stringify(result));
  return result.structuredContent as Json;
}

function bothDoors(call: Call): Call[] {
  return [call, { name: "run_tool", arguments: call }];
}

async function assertRuns(client: Client, call: Call): Promise<void> {
  for (const door of bothDoors(call)) {
    const echo = { tool: call.name, arguments: call.arguments, provider: null };
    assert.deepEqual(await answer(client, door), echo);
  }
}

async function assertRefused(client: Client, call: Call): Promise<void> {
  for (const door of bothDoors(call)) {
    const { isError, content } = await client.callTool(door);
    assert(isError && content[0].type === "text");
    assert.equal(JSON.parse(content[0].text).code, "TOOL_NOT_ALLOWED");
  }
}

for (const version of [CURRENT, "2025-11-25"]) {
  for (const [name, { policy, listed, query, read, write }] of Object.entries(cases.work)) {
    test(`a reader finds and runs a read but no write: ${name}, ${version}`, LIMIT, async (t) => {
      const { client } = await connect(t, policy, "reader", version);
      assert.deepEqual(await names(client), listed);
      const found = await answer(client, { name: "search_tools", arguments: { query } });
      assert.equal((found.tools as Json[])[0].name, read.name);
      const described = await answer(client, {
        name: "describe_tool",
        arguments: { name: read.name },
      });
      assert.deepEqual(described.input_schema, policy.tools[read.name].input_schema);
      assert.equal((await answer(client, { name: "read_tool", arguments: read })).tool, read.name);
      await assertRuns(client, read);
      await assertRefused(client, write);
    });

    test(`a revoked right is lost on an open connection: ${name}, ${version}`, LIMIT, async (t) => {
      const { client, save } = await connect(t, policy, "writer", version, "?discovery=full");
      const changed = Promise.withResolvers<void>();
      client.setNotificationHandler("notifications/tools/list_changed", () => changed.resolve());
      if (version === CURRENT) {
        await client.listen({ toolsListChanged: true });
      }
      assert((await names(client)).includes(write.name));
      await assertRuns(client, write);

      const revoked = structuredClone(policy);
      revoked.credentials.writer.read_only = true;
      save(revoked);
      await changed.promise;
      assert(!(await names(client)).includes(write.name));
      await assertRefused(client, write);
    });
  }

  for (const [name, policy] of Object.entries(cases.listed)) {
    test(`every tool can be listed: ${name}, ${version}`, LIMIT, async (t) => {
      const { client } = await connect(t, policy, "writer", version, "?discovery=full");
      assert.deepEqual((await names(client)).sort(), Object.keys(policy.tools).sort());
    });
  }
}
