// Prints the size and blocks of a Sponge .schem of version 1 to 3, as EngineHub's SchematicJS reads them:
// {"size": [w, h, l], "blocks": {"minecraft:stone": [count, checksum]}}. Air is counted too.
import { readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { decode, Int } from "@enginehub/nbt-ts";
import { loadSchematic } from "@enginehub/schematicjs";

if (process.argv.length !== 3) {
  console.error("usage: node schem.js FILE");
  process.exit(2);
}
const root = decode(gunzipSync(readFileSync(process.argv[2])), { useMaps: true }).value;
// Some files of version 1 have no Version tag, which the library needs. Later ones have a DataVersion.
if (root.has("BlockData") && !root.has("Version") && !root.has("DataVersion")) root.set("Version", new Int(1));
const schematic = loadSchematic(root);
const { width, height, length } = schematic;
const blocks = {};
for (const { x, y, z } of schematic) {
  // The library drops the namespace, so a mod's block is printed as Minecraft's.
  const sums = (blocks[`minecraft:${schematic.getBlock({ x, y, z }).type}`] ??= [0, 0]);
  sums[0] += 1;
  sums[1] = (sums[1] + (y * length + z) * width + x) >>> 0;
}
console.log(JSON.stringify({ size: [width, height, length], blocks }));
