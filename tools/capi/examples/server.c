// A small server loop for a host with its own storage. A player walks east over flat land and
// back. The host loads chunks as they come into range, and saves and evicts them as they leave.
//
//   cargo build --release -p voxherd-capi
//   cc tools/capi/examples/server.c -Itools/capi/include target/release/libvoxherd_capi.a -lm

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "voxherd.h"

enum { SIDE = 80, CELLS = SIDE * SIDE * SIDE, CHUNKS = 6 };

static const char RULES[] =
    "tags = ['grassy']\n"
    "[[finder]]\n"
    "biomes = ['plain']\n"
    "add_labels = ['grassy']\n"
    "[[worker]]\n"
    "name = 'snow'\n"
    "needed_labels = ['grassy']\n"
    "replace = { air = 'game:snow' }\n"
    "where = [{ at = 'below', is = 'game:turf' }]\n"
    "remove_labels = ['grassy']\n";

// The host's own storage: a row of chunks along x. Cells and labels are saved together.
static struct {
  uint16_t nodes[CELLS];
  char *labels;
  size_t length;
} saved[CHUNKS];

static VoxherdEngine *engine;
static uint16_t turf;
static int generated, loaded, sent;

// Returns whether the status is VOXHERD_OK, as opposed to VOXHERD_NONE.
static int check(VoxherdStatus status) {
  if (status < 0) {
    fprintf(stderr, "voxherd: %s\n", voxherd_last_error());
    exit(1);
  }
  return status == VOXHERD_OK;
}

static void load(VoxherdChunk chunk, VoxherdBox box) {
  uint16_t *nodes = saved[chunk.x].nodes;
  if (saved[chunk.x].labels) {
    check(voxherd_write_box(engine, box, nodes, NULL, NULL, CELLS));
    check(voxherd_import_labels(engine, chunk, saved[chunk.x].labels, saved[chunk.x].length));
    loaded++;
    return;
  }
  for (int i = 0; i < CELLS; i++) {
    nodes[i] = box.min.y + i / SIDE % SIDE <= 0 ? turf : VOXHERD_NODE_AIR;
  }
  const char *biome = "plain";
  VoxherdNewChunk made = {.size = sizeof made, .chunk = chunk, .nodes = nodes, .count = CELLS,
                          .biomes = &biome, .biome_count = 1};
  check(voxherd_add_generated(engine, &made));
  generated++;
}

static void unload(VoxherdChunk chunk, VoxherdBox box) {
  VoxherdBytes labels;
  check(voxherd_read_box(engine, box, saved[chunk.x].nodes, NULL, NULL, CELLS));
  check(voxherd_export_labels(engine, chunk, &labels));
  char *copy = realloc(saved[chunk.x].labels, labels.length);
  if (!copy) exit(1);
  saved[chunk.x].labels = memcpy(copy, labels.data, labels.length);
  saved[chunk.x].length = labels.length;

  check(voxherd_evict(engine, box));
  check(voxherd_import_labels(engine, chunk, NULL, 0));
}

static void take_events(void) {
  // A real server would turn these into packets for the players nearby.
  VoxherdChange change = {.size = sizeof change};
  while (check(voxherd_poll_change(engine, &change))) {
    for (int cell = 0; cell < 32 * 32 * 32; cell++) sent += change.cells[cell / 32] >> cell % 32 & 1;
  }
  VoxherdTierEvent event = {.size = sizeof event};
  while (check(voxherd_poll_tier(engine, &event))) {
    int was = event.old_tier >= VOXHERD_TIER_LOADED, is = event.new_tier >= VOXHERD_TIER_LOADED;
    if (event.place != VOXHERD_PLACE_CHUNK || was == is) continue;
    VoxherdChunk chunk = {event.x, event.y, event.z};
    VoxherdBox box;
    check(voxherd_chunk_cells(engine, chunk, &box));
    (is ? load : unload)(chunk, box);
  }
}

int main(void) {
  VoxherdOptions options = {
      .size = sizeof options,
      .bounds = {{-32, -32, -32}, {CHUNKS * SIDE - 33, 47, 47}},
      .viewing_range = 40,
      .ignored_causes = VOXHERD_CAUSE_HOST | VOXHERD_CAUSE_GENERATOR,
  };
  check(voxherd_open(NULL, &options, &engine));
  check(voxherd_register_node(engine, "game:turf", &turf));
  check(voxherd_add_rules(engine, RULES));

  for (int frame = 0; frame <= 4000; frame++) {
    check(voxherd_move_player(engine, 1, 400 - 0.2 * abs(frame - 2000), 1, 0));
    check(voxherd_tick(engine, (uint64_t)frame * 50));
    take_events();
    // A real server sleeps for the rest of its frame, and the engine works meanwhile.
    check(voxherd_drain(engine));
  }

  VoxherdStats stats = {.size = sizeof stats};
  check(voxherd_stats(engine, &stats));
  printf("Chunks generated: %d\nChunks loaded again: %d\n", generated, loaded);
  printf("Cells changed: %" PRIu64 "\nCells sent: %d\n", stats.cells_changed, sent);
  voxherd_close(engine);
  for (int i = 0; i < CHUNKS; i++) free(saved[i].labels);
  return 0;
}
