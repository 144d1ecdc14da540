// Prints the blocks of each finished chunk in a folder of .mca files, as prismarine-provider-anvil reads them:
// {"x,z": {"minecraft:stone": [count, checksum]}}. Air is left out.
import { mkdtemp, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import minecraftData from "minecraft-data";
import provider from "prismarine-provider-anvil";

const [folder, version] = process.argv.slice(2);
if (process.argv.length !== 4) {
  console.error("usage: node region.js FOLDER VERSION");
  process.exit(2);
}
const Anvil = provider.Anvil(version);
const { nbtChunkToPrismarineChunk } = provider.chunk(version);
const { blocksByStateId } = minecraftData(version);

function isFull(tag) {
  const status = (tag.value.Level ?? tag).value.Status?.value;
  return status === "full" || status === "minecraft:full";
}

// From 1.18 the library fails on the sections just outside the world, which hold light but no blocks.
function dropSectionsWithoutBlocks(tag) {
  const list = tag.value.sections?.value;
  if (list) list.value = list.value.filter((section) => section.block_states);
}

function tally(column) {
  const blocks = {};
  const bottom = column.minY ?? 0;
  const top = bottom + (column.worldHeight ?? 256);
  for (let y = bottom; y < top; y++) {
    for (let z = 0; z < 16; z++) {
      for (let x = 0; x < 16; x++) {
        const { name } = blocksByStateId[column.getBlockStateId({ x, y, z })];
        if (name === "air") continue;
        const sums = (blocks[name] ??= [0, 0]);
        sums[0] += 1;
        sums[1] = (sums[1] + (y + 2048) * 256 + z * 16 + x) >>> 0;
      }
    }
  }
  return Object.fromEntries(Object.entries(blocks).map(([name, sums]) => [`minecraft:${name}`, sums]));
}

// The library opens files for writing and pads them, so it gets copies.
const copies = await mkdtemp(join(tmpdir(), "voxherd-readers-"));
const anvil = new Anvil(copies);
const chunks = {};
try {
  for (const file of (await readdir(folder)).sort()) {
    const region = /^r\.(-?\d+)\.(-?\d+)\.mca$/.exec(file);
    if (!region) continue;
    await writeFile(join(copies, file), await readFile(join(folder, file)));
    for (let slot = 0; slot < 1024; slot++) {
      const x = Number(region[1]) * 32 + (slot & 31);
      const z = Number(region[2]) * 32 + (slot >> 5);
      const tag = await anvil.loadRaw(x, z);
      if (!tag || !isFull(tag)) continue;
      dropSectionsWithoutBlocks(tag);
      chunks[`${x},${z}`] = tally(nbtChunkToPrismarineChunk(tag));
    }
  }
} finally {
  await anvil.close();
  await rm(copies, { recursive: true });
}
console.log(JSON.stringify(chunks));
