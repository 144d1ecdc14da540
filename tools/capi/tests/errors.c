// Wrong calls get an error and a message, and leave the engine as it was.

#include <math.h>

#include "check.h"

static VoxherdEngine *e;
static VoxherdBytes text;
static uint16_t node, nodes[CHUNK_CELLS];
static uint64_t number;
static uint8_t bytes[8];
static const VoxherdBox EIGHT = {{0, 0, 0}, {1, 1, 1}};
static VoxherdPos pos;
static VoxherdCell cell = {VOXHERD_NODE_AIR, 0, 0};

#define OPEN(...) \
  voxherd_open(NULL, &(VoxherdOptions){.size = sizeof(VoxherdOptions), __VA_ARGS__}, &other)
#define GENERATE(...) \
  voxherd_add_generated(e, &(VoxherdNewChunk){.size = sizeof(VoxherdNewChunk), __VA_ARGS__})

static void null_pointers(void) {
  voxherd_close(NULL);
  FAILS(voxherd_open(NULL, NULL, NULL), NULL, "engine");
  FAILS(voxherd_tick(NULL, 0), NULL, "engine");
  FAILS(voxherd_register_node(e, NULL, &node), NULL, "name");
  FAILS(voxherd_register_node(e, "t:new", NULL), NULL, "node");
  NONE(voxherd_node_name(e, 2, &text));
  FAILS(voxherd_node_name(e, 0, NULL), NULL, "name");
  FAILS(voxherd_add_rules(e, NULL), NULL, "toml");
  FAILS(voxherd_set_param(e, "a", NULL), NULL, "value");
  FAILS(voxherd_read_cells(e, NULL, &cell, 1), NULL, "positions");
  FAILS(voxherd_read_cells(e, &pos, NULL, 1), NULL, "cells");
  FAILS(voxherd_write_cells(e, &pos, NULL, 1), NULL, "cells");
  OK(voxherd_write_cells(e, NULL, NULL, 0));
  FAILS(voxherd_read_box(e, EIGHT, NULL, NULL, NULL, 8), NULL, "nodes");
  FAILS(voxherd_write_box(e, EIGHT, NULL, NULL, NULL, 8), NULL, "nodes");
  FAILS(voxherd_read_sides(e, EIGHT, NULL, 8), NULL, "sides");
  FAILS(voxherd_add_generated(e, NULL), NULL, "chunk");
  FAILS(GENERATE(.nodes = nodes, .count = CHUNK_CELLS, .biome_count = 1), NULL, "biomes");
  FAILS(voxherd_pin(e, EIGHT, VOXHERD_TIER_LOADED, NULL), NULL, "pin");
  FAILS(voxherd_poll_change(e, NULL), NULL, "change");
  FAILS(voxherd_poll_tier(e, NULL), NULL, "event");
  FAILS(voxherd_export_labels(e, HOME, NULL), NULL, "bytes");
  FAILS(voxherd_import_labels(e, HOME, NULL, 1), NULL, "data");
  FAILS(voxherd_command(e, "/chunk_labels", 0, 0, 0, NULL), NULL, "reply");
  FAILS(voxherd_stats(e, NULL), NULL, "stats");
}

static void bad_text(void) {
  VoxherdEngine *other;
  FAILS(voxherd_open("\xff", NULL, &other), UTF8, "store");
  FAILS(voxherd_register_node(e, "t:\xc3", &node), UTF8, "name");
  FAILS(voxherd_add_label(e, HOME, "\xff"), UTF8, "tag");
  FAILS(voxherd_command(e, "/\xff", 0, 0, 0, &text), UTF8, "line");
  FAILS(voxherd_add_rules(e, "[[worker]]\nname = 'w'\nfind = 'air'\nchanse = 1"), RULES, "chance");
  FAILS(voxherd_set_node_defs(e, "[nodes]\na = { light_source = 99 }"), RULES, "15");
  FAILS(voxherd_set_param(e, "season", "winter"), RULES, "season");
  FAILS(voxherd_register_tag(e, "two words"), ARGUMENT, "two words");
  FAILS(voxherd_add_label(e, HOME, "wet"), ARGUMENT, "not registered");
  FAILS(voxherd_import_labels(e, HOME, "junk", 4), ARGUMENT, "bytes");
  FAILS(voxherd_import_state(e, "junk", 4), ARGUMENT, "bytes");
}

static void short_arrays(void) {
  FAILS(voxherd_read_box(e, EIGHT, nodes, NULL, NULL, 7), SIZE, "8 items");
  FAILS(voxherd_write_box(e, EIGHT, nodes, NULL, NULL, 7), SIZE, "8 items");
  FAILS(voxherd_read_sides(e, EIGHT, bytes, 7), SIZE, "8 items");
  FAILS(GENERATE(.nodes = nodes, .count = CHUNK_CELLS - 1), SIZE, "512000");
  FAILS(voxherd_write_cells(e, &pos, &cell, SIZE_MAX), SIZE, "positions");
  VoxherdBox huge = {{0, 0, 0}, {999, 999, 999}};
  FAILS(voxherd_read_box(e, huge, nodes, NULL, NULL, SIZE_MAX), LIMIT, "smaller boxes");
}

static void bad_values(void) {
  VoxherdEngine *other = e;
  FAILS(OPEN(.tracker = 2), ARGUMENT, "tracker");
  CHECK(other == NULL);
  FAILS(OPEN(.unwritten = 2), ARGUMENT, "unwritten");
  FAILS(OPEN(.purge_to_resize = 2), ARGUMENT, "purge_to_resize");
  FAILS(OPEN(.ignored_causes = 16), ARGUMENT, "ignored_causes");
  FAILS(OPEN(.chunk_size = 17), ARGUMENT, "17");
  FAILS(OPEN(.threads = 5000), ARGUMENT, "threads");
  FAILS(OPEN(.viewing_range = UINT32_MAX), ARGUMENT, "viewing_range");
  FAILS(OPEN(.tracker = VOXHERD_TRACKER_ZONES, .zone_sides = {8}), ARGUMENT, "odd");
  FAILS(OPEN(.tracker = VOXHERD_TRACKER_ZONES, .zone_sides = {1}), ARGUMENT, "radii");
  FAILS(OPEN(.tracker = VOXHERD_TRACKER_ZONES, .zone_min_y = 1), ARGUMENT, "heights");

  FAILS(voxherd_pin(e, EIGHT, VOXHERD_TIER_NONE, &number), ARGUMENT, "tier");
  FAILS(voxherd_pin(e, EIGHT, 5, &number), ARGUMENT, "tier");
  FAILS(voxherd_evict(e, (VoxherdBox){HOME_CELLS.max, HOME_CELLS.min}), ARGUMENT, "min");
  FAILS(voxherd_evict(e, (VoxherdBox){{INT32_MIN, 0, 0}, {INT32_MAX, 0, 0}}), ARGUMENT, "outside");
  FAILS(voxherd_move_player(e, 1, NAN, 0, 0), ARGUMENT, "NaN");
  FAILS(voxherd_write_cells(e, &(VoxherdPos){INT32_MAX, 0, 0}, &cell, 1), ARGUMENT, "outside");
  FAILS(voxherd_write_cells(e, &pos, &(VoxherdCell){999, 0, 0}, 1), ARGUMENT, "999");
  VoxherdChunk beyond = {INT32_MAX, INT32_MIN, 0};
  VoxherdBox box;
  FAILS(voxherd_chunk_cells(e, beyond, &box), ARGUMENT, "outside");
  FAILS(voxherd_add_label(e, beyond, "worker_failed"), ARGUMENT, "outside");
  FAILS(GENERATE(.chunk = beyond, .nodes = nodes, .count = CHUNK_CELLS), ARGUMENT, "outside");
  OK(voxherd_tick(e, 100));
  FAILS(voxherd_tick(e, 99), ARGUMENT, "back");
}

static void nothing_was_changed(void) {
  VoxherdChange change = {.size = sizeof change};
  VoxherdTierEvent event = {.size = sizeof event};
  NONE(voxherd_poll_change(e, &change));
  NONE(voxherd_poll_tier(e, &event));
}

static void struct_sizes(void) {
  VoxherdEngine *other;
  FAILS(voxherd_open(NULL, &(VoxherdOptions){0}, &other), SIZE, "sizeof");
  FAILS(voxherd_open(NULL, &(VoxherdOptions){.size = UINT32_MAX}, &other), SIZE, "sizeof");

  // A poll that is refused loses no event.
  VoxherdChange change = {.size = sizeof change - 1};
  OK(voxherd_write_cells(e, &pos, &cell, 1));
  FAILS(voxherd_poll_change(e, &change), SIZE, "change");
  change.size++;
  OK(voxherd_poll_change(e, &change));

  // A program that was built with the header of a later release.
  struct { VoxherdOptions known; uint64_t later; } options = {{.size = sizeof options}, 0};
  OK(voxherd_open(NULL, (VoxherdOptions *)&options, &other));
  voxherd_close(other);
  options.later = 1;
  FAILS(voxherd_open(NULL, (VoxherdOptions *)&options, &other), ARGUMENT, "later");
  struct { VoxherdStats known; uint64_t later; } stats = {{.size = sizeof stats}, 7};
  OK(voxherd_stats(e, (VoxherdStats *)&stats));
  CHECK(stats.known.size == sizeof stats.known && stats.known.time_ms == 100 && stats.later == 7);
}

static void too_many_names(void) {
  char name[32];
  for (int id = 2; id < 65536; id++) {
    sprintf(name, "t:%d", id);
    OK(voxherd_register_node(e, name, &node));
  }
  FAILS(voxherd_register_node(e, "t:more", &node), LIMIT, "65,536");
}

static void stores_that_cannot_open(const char *store, const char *file) {
  VoxherdEngine *first, *other;
  OK(voxherd_open(store, NULL, &first));
  FAILS(voxherd_open(store, NULL, &other), LOCKED, store);
  voxherd_close(first);
  VoxherdOptions options = {.size = sizeof options, .chunk_size = 4};
  FAILS(voxherd_open(store, &options, &other), STORE, "chunk size");
  options.purge_to_resize = 1;
  OK(voxherd_open(store, &options, &other));
  voxherd_close(other);
  FAILS(voxherd_open(file, NULL, &other), STORE, file);
}

int main(int argc, char **argv) {
  CHECK(argc == 2 && !*voxherd_last_error());
  OK(voxherd_open(NULL, NULL, &e));
  null_pointers();
  bad_text();
  short_arrays();
  bad_values();
  nothing_was_changed();
  struct_sizes();
  too_many_names();
  stores_that_cannot_open(argv[1], argv[0]);
  voxherd_close(e);
  puts("done");
  return 0;
}
