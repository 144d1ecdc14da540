// A real Minecraft client plays on the server, which this test starts on loopback.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";
import { after, before, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";

import mineflayer from "mineflayer";

const HOST = "127.0.0.1";
const SERVER =
  process.env.VOXHERD_VALENCE ?? fileURLToPath(new URL("../target/debug/voxherd-valence", import.meta.url));
// Turns a hang into a failure. No sound run comes near it.
const PATIENCE = 120_000;
const GRASS_Y = 66;
const CLAIM = 6;
const SEEN = 20;

let server;
let port;
let errors = "";
const bots = [];

async function freePort() {
  const probe = createServer().listen(0, HOST);
  await once(probe, "listening");
  const { port } = probe.address();
  await once(probe.close(), "close");
  return port;
}

async function until(what, holds) {
  const start = Date.now();
  while (!(await holds())) {
    assert.ok(Date.now() - start < PATIENCE, `it never happened: ${what}\n${errors}`);
    await sleep(100);
  }
}

async function join(username) {
  const bot = mineflayer.createBot({ host: HOST, port, username, auth: "offline", version: "1.20.1" });
  bots.push(bot);
  // It stands where it arrives, even before the ground has.
  bot.physicsEnabled = false;
  await once(bot, "messagestr", { signal: AbortSignal.timeout(PATIENCE) });
  const corners = [-SEEN, SEEN].flatMap((x) => [-SEEN, SEEN].map((z) => [x, 0, z]));
  await until("the land arrives", () => corners.every((at) => block(bot, ...at)));
  return bot;
}

function place(bot, x, y, z) {
  return bot.entity.position.clone().set(x, y, z);
}

function block(bot, x, y, z) {
  return bot.blockAt(place(bot, x, y, z), false);
}

async function command(bot, line) {
  const reply = once(bot, "messagestr", { signal: AbortSignal.timeout(PATIENCE) });
  bot.chat(line);
  return (await reply)[0];
}

// Where the client sees a block in the square around the origin, from the grass up.
function find(bot, name) {
  const found = [];
  for (let x = -SEEN; x <= SEEN; x++)
    for (let z = -SEEN; z <= SEEN; z++)
      for (let y = GRASS_Y; y < GRASS_Y + 12; y++)
        if (block(bot, x, y, z)?.name === name) found.push({ x, y, z });
  return found;
}

function isClaimed({ x, z }) {
  return Math.max(Math.abs(x), Math.abs(z)) <= CLAIM;
}

function checksum(bot) {
  let sum = 0;
  for (let z = -SEEN; z <= SEEN; z++)
    for (let y = -64; y < 320; y++)
      for (let x = -SEEN; x <= SEEN; x++)
        sum = (Math.imul(sum, 31) + bot.world.getBlockStateId(place(bot, x, y, z))) >>> 0;
  return sum;
}

before(async () => {
  port = await freePort();
  server = spawn(SERVER, ["--address", `${HOST}:${port}`], { stdio: ["ignore", "pipe", "pipe"] });
  server.stderr.on("data", (text) => (errors += text));
  await once(server.stdout, "data", { signal: AbortSignal.timeout(PATIENCE) });
  await join("owner");
});

after(() => {
  bots.forEach((bot) => bot.end());
  server.kill();
});

test("poured water falls, spreads and is all still there", async () => {
  const [bot] = bots;
  assert.equal(await command(bot, "/pour"), "Poured 27 blocks of water");
  await until("the water lies on the grass", () => {
    const water = find(bot, "water");
    return water.length === 27 && water.every(({ y }) => y <= GRASS_Y + 2);
  });
});

test("a claim keeps out snow, a job and another player, but not its owner", async () => {
  const [bot] = bots;
  assert.match(await command(bot, `/claim ${CLAIM}`), /^Claimed/);
  await command(bot, "/season winter");
  const outside = (2 * SEEN + 1) ** 2 - (2 * CLAIM + 1) ** 2;
  await until("snow covers the meadow", () => find(bot, "snow").length > 0.7 * outside);
  const snow = find(bot, "snow");
  assert.deepEqual(snow.filter(isClaimed), []);
  assert.ok(snow.some(({ x, z }) => x === CLAIM + 1 && Math.abs(z) <= CLAIM));
  await command(bot, "/season off");

  const grass = find(bot, "grass_block").length;
  await command(bot, "/replace 10 grass_block podzol");
  const replaced = 21 ** 2 - (2 * CLAIM + 1) ** 2;
  await until("the job is done", () => find(bot, "podzol").length === replaced);
  assert.deepEqual(find(bot, "podzol").filter(isClaimed), []);
  await command(bot, "/undo");
  await until("the job is undone", () => find(bot, "grass_block").length === grass);
  assert.match(await command(bot, "/replace 10 stone stonne"), /^Refused: .*unknown target/);

  const guest = await join("guest");
  assert.match(await command(guest, "/claim 1"), /^Refused: owner has claimed/);
  await guest.dig(block(guest, 2, GRASS_Y, 0), "ignore");
  // Its answer comes after the server has seen the digging.
  await command(guest, "/shepherd_status");
  await bot.dig(block(bot, 0, GRASS_Y, 2), "ignore");
  await until("the guest sees the owner's hole", () => block(guest, 0, GRASS_Y, 2).name === "air");
  assert.equal(block(bot, 2, GRASS_Y, 0).name, "grass_block");
});

test("the client, the server and the engine end with the same blocks", async () => {
  const [bot] = bots;
  await until("all three agree", async () => {
    const reply = await command(bot, `/checksum ${SEEN}`);
    const own = checksum(bot);
    return reply === `Checksum: server ${own}, engine ${own}`;
  });
  assert.equal(errors, "");
});
