// Each function, used as it is meant to be.

#include "check.h"

static VoxherdEngine *e;
static uint16_t stone, nodes[CHUNK_CELLS];
static VoxherdBytes text;

static void start(const char *store, const VoxherdOptions *options) {
  voxherd_close(e);
  OK(voxherd_open(store, options, &e));
  OK(voxherd_register_node(e, "t:stone", &stone));
}

static void put(int x, int y, int z, uint16_t node) {
  OK(voxherd_write_cells(e, &(VoxherdPos){x, y, z}, &(VoxherdCell){node, 0, 0}, 1));
}

static uint16_t node_at(int x, int y, int z) {
  VoxherdCell cell;
  OK(voxherd_read_cells(e, &(VoxherdPos){x, y, z}, &cell, 1));
  return cell.node;
}

static void boxes_keep_their_order_across_leaves(void) {
  start(NULL, NULL);
  VoxherdBox box = {{-1, 30, 5}, {0, 32, 6}};
  uint16_t in[12], out[13] = {[12] = 999};
  uint8_t light[12], param2[12], light_out[12], param2_out[12];
  for (int i = 0; i < 12; i++) {
    in[i] = i % 5 ? stone : VOXHERD_NODE_AIR, light[i] = i, param2[i] = 100 + i;
  }
  OK(voxherd_write_box(e, box, in, light, param2, 12));
  OK(voxherd_read_box(e, box, out, light_out, param2_out, 13));
  CHECK(!memcmp(in, out, sizeof in) && out[12] == 999);
  CHECK(!memcmp(light, light_out, 12) && !memcmp(param2, param2_out, 12));
  VoxherdCell cell;
  OK(voxherd_read_cells(e, &(VoxherdPos){0, 31, 6}, &cell, 1));
  CHECK(cell.node == stone && cell.light == 9 && cell.param2 == 109);

  VoxherdPos open = {0, 31, 6};
  cell = (VoxherdCell){.node = VOXHERD_NODE_AIR};
  OK(voxherd_write_cells(e, &open, &cell, 1));
  OK(voxherd_set_node_defs(e, "[nodes]\n't:stone' = { light_source = 7 }"));
  OK(voxherd_relight(e, (VoxherdBox){open, open}));
  OK(voxherd_read_cells(e, &open, &cell, 1));
  CHECK(cell.light == 0x66);

  OK(voxherd_evict(e, HOME_CELLS));
  CHECK(node_at(0, 31, 6) == VOXHERD_NODE_IGNORE);
  OK(voxherd_node_name(e, stone, &text));
  CHECK(text.length == 7 && !strcmp(text.data, "t:stone"));
  NONE(voxherd_node_name(e, stone + 1, &text));
}

static void each_side_has_its_bit_and_follows_the_definitions(void) {
  const VoxherdPos beside[6] = {{0, 0, -1}, {0, 0, 1}, {1, 0, 0}, {-1, 0, 0}, {0, 1, 0}, {0, -1, 0}};
  const uint8_t bits[6] = {VOXHERD_SIDE_NEG_Z, VOXHERD_SIDE_POS_Z, VOXHERD_SIDE_POS_X,
                           VOXHERD_SIDE_NEG_X, VOXHERD_SIDE_POS_Y, VOXHERD_SIDE_NEG_Y};
  VoxherdBox around = {{-1, -1, -1}, {1, 1, 1}};
  uint8_t sides[27];
  start(NULL, &(VoxherdOptions){.size = sizeof(VoxherdOptions), .unwritten = VOXHERD_UNWRITTEN_AIR});
  put(0, 0, 0, stone);
  for (int i = 0; i < 6; i++) {
    put(beside[i].x, beside[i].y, beside[i].z, stone);
    OK(voxherd_read_sides(e, around, sides, 27));
    CHECK(sides[13] == 63 - bits[i] && sides[0] == 0);
    put(beside[i].x, beside[i].y, beside[i].z, VOXHERD_NODE_AIR);
  }
  OK(voxherd_set_node_defs(e, "[nodes]\n't:stone' = { empty = true }"));
  OK(voxherd_read_sides(e, around, sides, 27));
  CHECK(sides[13] == 0);
}

static void changes_wait_merged_by_leaf(void) {
  start(NULL, &(VoxherdOptions){.size = sizeof(VoxherdOptions), .unwritten = VOXHERD_UNWRITTEN_AIR});
  put(33, 2, 3, stone);
  put(-5, 5, 5, stone);
  for (int i = 0; i < 100; i++) put(36, 7, 9, i % 2 ? stone : VOXHERD_NODE_AIR);

  VoxherdChange change = {.size = sizeof change};
  OK(voxherd_poll_change(e, &change));
  CHECK(change.corner.x == 32 && change.corner.y == 0 && change.causes == VOXHERD_CAUSE_HOST);
  CHECK(change.batches == 100 && change.version >= 100);
  for (int word = 0; word < 1024; word++) {
    uint32_t expected = word == 32 * 3 + 2 ? 1 << 1 : word == 32 * 9 + 7 ? 1 << 4 : 0;
    CHECK(change.cells[word] == expected && change.sides[word] == expected);
  }
  OK(voxherd_poll_change(e, &change));
  CHECK(change.corner.x == -32 && change.batches == 1);
  NONE(voxherd_poll_change(e, &change));
}

static void tier_events_wait_merged_by_place(void) {
  VoxherdTierEvent event = {.size = sizeof event};
  uint64_t far, near, brief;
  start(NULL, NULL);
  OK(voxherd_pin(e, HOME_CELLS, VOXHERD_TIER_LOADED, &far));
  OK(voxherd_pin(e, (VoxherdBox){{500, 0, 0}, {500, 0, 0}}, VOXHERD_TIER_LOADED, &brief));
  OK(voxherd_tick(e, 1));
  OK(voxherd_pin(e, HOME_CELLS, VOXHERD_TIER_ACTIVE, &near));
  OK(voxherd_unpin(e, brief));
  NONE(voxherd_unpin(e, brief));
  OK(voxherd_tick(e, 2));
  OK(voxherd_poll_tier(e, &event));
  CHECK(event.place == VOXHERD_PLACE_CHUNK && event.x == 0);
  CHECK(event.old_tier == VOXHERD_TIER_NONE && event.new_tier == VOXHERD_TIER_ACTIVE);
  NONE(voxherd_poll_tier(e, &event));
}

static void zones_have_the_sides_asked_for(void) {
  VoxherdOptions options = {.size = sizeof options, .tracker = VOXHERD_TRACKER_ZONES,
                            .zone_max_y = 10, .zone_sides = {7, 0, 0, 0}};
  VoxherdTierEvent event = {.size = sizeof event};
  int zones[5] = {0};
  start(NULL, &options);
  OK(voxherd_move_player(e, 9, 100, 0, -100));
  for (int frame = 0; frame < 100; frame++) OK(voxherd_tick(e, frame * 50));
  while (voxherd_poll_tier(e, &event) == VOXHERD_OK) {
    zones[event.new_tier] += event.place == VOXHERD_PLACE_ZONE;
  }
  CHECK(zones[1] == 49 - 25 && zones[2] == 25 - 9 && zones[3] == 9 - 1 && zones[4] == 1);
  VoxherdChunk chunk;
  VoxherdTier tier;
  OK(voxherd_chunk_of(e, (VoxherdPos){100, 0, -100}, &chunk));
  OK(voxherd_chunk_tier(e, chunk, &tier));
  CHECK(chunk.x == 1 && chunk.y == 0 && chunk.z == -1 && tier == VOXHERD_TIER_CURRENT);
  OK(voxherd_remove_player(e, 9));
  NONE(voxherd_remove_player(e, 9));
}

static void workers_follow_finders_and_parameters(void) {
  uint64_t pin, time;
  VoxherdOptions options = {.size = sizeof options, .ignored_causes = VOXHERD_CAUSE_GENERATOR};
  start(NULL, &options);
  OK(voxherd_add_rules(e, "tags = ['ruin']\nparams = { mode = 'off' }\n"
                          "[[finder]]\ndecorations = 'tower'\nadd_labels = 'ruin'\n"
                          "[[worker]]\nname = 'moss'\nenabled_when = { mode = 'on' }\n"
                          "needed_labels = 'ruin'\nreplace = { 't:stone' = 't:moss' }"));
  for (int i = 0; i < CHUNK_CELLS; i++) nodes[i] = i < 7 ? stone : VOXHERD_NODE_AIR;
  VoxherdDecoration tower = {"tower", {{40, 0, 0}, {50, 5, 5}}};
  OK(voxherd_add_generated(e, &(VoxherdNewChunk){.size = sizeof(VoxherdNewChunk), .nodes = nodes,
                                                 .count = CHUNK_CELLS, .decorations = &tower,
                                                 .decoration_count = 1}));
  OK(voxherd_label(e, (VoxherdChunk){1, 0, 0}, "ruin", &time));
  OK(voxherd_pin(e, HOME_CELLS, VOXHERD_TIER_LOADED, &pin));
  OK(voxherd_tick(e, 10));
  OK(voxherd_drain(e));
  CHECK(node_at(-32, -32, -32) == stone);

  OK(voxherd_set_param(e, "mode", "on"));
  OK(voxherd_param(e, "mode", &text));
  CHECK(!strcmp(text.data, "on"));
  NONE(voxherd_param(e, "other", &text));
  OK(voxherd_tick(e, 20));
  OK(voxherd_drain(e));
  OK(voxherd_node_name(e, node_at(-32, -32, -32), &text));
  CHECK(!strcmp(text.data, "t:moss"));
  VoxherdChange change = {.size = sizeof change};
  OK(voxherd_poll_change(e, &change));
  CHECK(change.causes == VOXHERD_CAUSE_WORKER && change.cells[0] == 127);
  NONE(voxherd_poll_change(e, &change));

  VoxherdStats stats = {.size = sizeof stats};
  VoxherdWorkerStats worker = {.size = sizeof worker};
  OK(voxherd_stats(e, &stats));
  CHECK(stats.time_ms == 20 && stats.tracked_chunks == 1 && stats.cells_changed == 7);
  OK(voxherd_worker_stats(e, 0, &worker));
  CHECK(!strcmp(worker.name.data, "moss") && worker.enabled && worker.visits == 1 && worker.max_ns);
  NONE(voxherd_worker_stats(e, 1, &worker));
  OK(voxherd_unregister_worker(e, "moss"));
  NONE(voxherd_unregister_worker(e, "moss"));

  // The state and the labels go from one engine to another.
  VoxherdEngine *other;
  VoxherdBytes copy;
  OK(voxherd_open(NULL, NULL, &other));
  OK(voxherd_export_state(e, &text));
  OK(voxherd_import_state(other, text.data, text.length));
  OK(voxherd_export_state(other, &copy));
  CHECK(text.length > 0 && copy.length == text.length && !memcmp(copy.data, text.data, text.length));
  OK(voxherd_export_labels(e, HOME, &text));
  OK(voxherd_import_labels(other, HOME, text.data, text.length));
  OK(voxherd_label(other, HOME, "ruin", &time));
  OK(voxherd_import_labels(other, HOME, NULL, 0));
  NONE(voxherd_label(other, HOME, "ruin", &time));
  voxherd_close(other);
}

static void commands_say_who_may_run_them(void) {
  uint32_t admin;
  start(NULL, NULL);
  OK(voxherd_command_needs_admin("/chunk_label_add wet", &admin));
  CHECK(admin == 1);
  OK(voxherd_command_needs_admin("/chunk_labels", &admin));
  CHECK(admin == 0);
  NONE(voxherd_command_needs_admin("/me waves", &admin));
  NONE(voxherd_command(e, "/me waves", 0, 0, 0, &text));
  OK(voxherd_register_tag(e, "wet"));
  OK(voxherd_command(e, "/chunk_label_add wet", -33, 48, 127, &text));
  CHECK(strstr(text.data, "LTFfMV8x"));
  OK(voxherd_remove_label(e, (VoxherdChunk){-1, 1, 1}, "wet"));
  NONE(voxherd_remove_label(e, (VoxherdChunk){-1, 1, 1}, "wet"));
}

static void a_store_keeps_what_was_committed(const char *store) {
  VoxherdStats stats = {.size = sizeof stats};
  uint64_t time;
  start(store, NULL);
  OK(voxherd_tick(e, 1234));
  put(1, 1, 1, stone);
  OK(voxherd_register_tag(e, "wet"));
  OK(voxherd_add_label(e, HOME, "wet"));
  OK(voxherd_commit(e));
  put(2, 2, 2, stone);

  start(store, NULL);
  CHECK(node_at(1, 1, 1) == stone && node_at(2, 2, 2) == VOXHERD_NODE_IGNORE);
  OK(voxherd_label(e, HOME, "wet", &time));
  OK(voxherd_purge_labels(e));
  OK(voxherd_stats(e, &stats));
  CHECK(time == 1234 && stats.time_ms == 1234 && stats.purge_seq == 2);
  NONE(voxherd_label(e, HOME, "wet", &time));
}

static void a_backup_has_what_was_visible(const char *store) {
  char now[4096], earlier[4096];
  snprintf(now, sizeof now, "%s-now", store);
  snprintf(earlier, sizeof earlier, "%s-earlier", store);
  VoxherdSnapshot *snapshot;
  start(store, NULL);
  put(3, 3, 3, stone);
  OK(voxherd_snapshot(e, &snapshot));
  put(4, 4, 4, stone);
  OK(voxherd_save_to(e, now));
  OK(voxherd_snapshot_save_to(snapshot, earlier));
  FAILS(voxherd_save_to(e, earlier), STORE, "earlier");
  FAILS(voxherd_snapshot_save_to(NULL, earlier), NULL, "snapshot");
  voxherd_snapshot_free(snapshot);
  voxherd_snapshot_free(NULL);

  start(now, NULL);
  CHECK(node_at(1, 1, 1) == stone && node_at(3, 3, 3) == stone && node_at(4, 4, 4) == stone);
  start(earlier, NULL);
  CHECK(node_at(3, 3, 3) == stone && node_at(4, 4, 4) == VOXHERD_NODE_IGNORE);
}

int main(int argc, char **argv) {
  CHECK(argc == 2 && strchr(voxherd_version(), '.'));
  boxes_keep_their_order_across_leaves();
  each_side_has_its_bit_and_follows_the_definitions();
  changes_wait_merged_by_leaf();
  tier_events_wait_merged_by_place();
  zones_have_the_sides_asked_for();
  workers_follow_finders_and_parameters();
  commands_say_who_may_run_them();
  a_store_keeps_what_was_committed(argv[1]);
  a_backup_has_what_was_visible(argv[1]);
  voxherd_close(e);
  puts("done");
  return 0;
}
