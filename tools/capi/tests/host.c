// Claims, waking, jobs, loads, edits and attachments.

#include <stddef.h>

#include "check.h"

enum { AIR = VOXHERD_NODE_AIR, STONE, SAND, SLAB };

static const VoxherdBox BLOCK = {{0, 0, 0}, {15, 15, 15}};
static const uint16_t TABLE[] = {AIR, STONE, SAND};
static const char FALL[] =
    "[[worker]]\nname = 'fall'\nwake_on_change = true\nwork_every = 1000\nreplace = { sand = 'air' }\n"
    "move = { replace = { air = 'sand' }, to = ['below'] }";

static VoxherdEngine *start(VoxherdOptions options) {
  VoxherdEngine *engine;
  uint16_t node;
  uint64_t pin;
  options.size = sizeof options;
  options.chunk_size = 1;
  OK(voxherd_open(NULL, &options, &engine));
  OK(voxherd_register_node(engine, "stone", &node));
  OK(voxherd_register_node(engine, "sand", &node));
  OK(voxherd_register_node(engine, "slab[type=bottom]", &node));
  OK(voxherd_pin(engine, BLOCK, VOXHERD_TIER_LOADED, &pin));
  return engine;
}

// A floor of stone, and sand at (1, 2, 3), in Minecraft's order and packing.
static VoxherdLoad *prepare(void) {
  static uint64_t words[256];
  VoxherdSection section = {.order = VOXHERD_ORDER_XZY, .table = TABLE, .table_count = 3,
                            .words = words, .word_count = 256, .bits = 4, .filled_light = 15};
  VoxherdLoad *load;
  for (int row = 0; row < 16; row++) words[row] = 0x1111111111111111;
  words[2 * 16 + 3] = 0x20;
  OK(voxherd_prepare_load(&section, 1, &load));
  return load;
}

static VoxherdEngine *start_loaded(VoxherdOptions options) {
  VoxherdEngine *engine = start(options);
  VoxherdLoad *load = prepare();
  OK(voxherd_load(engine, load));
  voxherd_load_free(load);
  return engine;
}

static uint16_t node_at(VoxherdEngine *engine, int32_t x, int32_t y, int32_t z) {
  VoxherdPos at = {x, y, z};
  VoxherdCell cell;
  OK(voxherd_read_cells(engine, &at, &cell, 1));
  return cell.node;
}

static void step(VoxherdEngine *engine, uint64_t time_ms) {
  OK(voxherd_tick(engine, time_ms));
  OK(voxherd_drain(engine));
}

static void claims_and_waking(void) {
  VoxherdEngine *engine = start_loaded((VoxherdOptions){
      .side_masks = VOXHERD_OFF, .priority = VOXHERD_PRIORITY_SAME, .change_details = 1,
      .ignored_causes = VOXHERD_CAUSE_HOST});
  VoxherdBox below = {{1, 1, 3}, {1, 1, 3}}, inverted = {{1, 1, 3}, {0, 1, 3}};
  VoxherdChange change = {.size = sizeof change};
  const VoxherdChangedCell *cells;
  uint64_t id;
  size_t count;
  uint8_t sides;
  FAILS(voxherd_read_sides(engine, below, &sides, 1), ARGUMENT, "no side masks");
  FAILS(voxherd_protect(engine, inverted, &id), ARGUMENT, "min is beyond its max");
  OK(voxherd_protect(engine, below, &id));
  OK(voxherd_add_rules(engine, FALL));
  step(engine, 0);
  CHECK(node_at(engine, 1, 2, 3) == SAND);
  OK(voxherd_unprotect(engine, id));
  NONE(voxherd_unprotect(engine, id));
  step(engine, 50);
  CHECK(node_at(engine, 1, 2, 3) == SAND);
  OK(voxherd_wake(engine, below));
  step(engine, 100);
  CHECK(node_at(engine, 1, 2, 3) == AIR && node_at(engine, 1, 1, 3) == SAND);

  OK(voxherd_poll_change(engine, &change));
  OK(voxherd_changed_cells(engine, &cells, &count));
  CHECK(count == 2 && cells[0].position.y == 1 && cells[0].old.node == AIR && cells[0].old.light == 15);
  CHECK(cells[1].position.z == 3 && cells[1].old.node == SAND && cells[1].job == 0);
  CHECK(strcmp(cells[1].worker.data, "fall") == 0 && cells[1].worker.length == 4);
  OK(voxherd_unload(engine, BLOCK));
  CHECK(node_at(engine, 0, 0, 0) == VOXHERD_NODE_IGNORE);
  voxherd_close(engine);
}

static void jobs_and_attachments(void) {
  VoxherdEngine *engine = start_loaded((VoxherdOptions){.ignored_causes = VOXHERD_CAUSE_HOST});
  VoxherdJob job = {.size = sizeof job, .cells = {{0, 0, 0}, {3, 3, 31}},
                    .rules = "[[worker]]\nname = 'w'\nclear_metadata = true\nreplace = { stone = 'slab' }"};
  VoxherdJobStatus status = {.size = sizeof status};
  VoxherdChange change = {.size = sizeof change};
  VoxherdAttachment chests[] = {{{0, 0, 0}, 200, "gold", 4}, {{9, 0, 0}, 200, "", 0}, {{1, 0, 0}, 200, NULL, 0}};
  const VoxherdAttachment *listed;
  const VoxherdChangedCell *cells;
  uint64_t id, undo;
  size_t count;
  OK(voxherd_attach(engine, chests, 3));
  FAILS(voxherd_alias_node(engine, "sand", SLAB), ARGUMENT, "another node");
  OK(voxherd_alias_node(engine, "slab", SLAB));
  OK(voxherd_close_names(engine));

  OK(voxherd_start_job(engine, &job, &id));
  FAILS(voxherd_undo_job(engine, id, &undo), ARGUMENT, "has not ended");
  step(engine, 0);
  OK(voxherd_job(engine, id, &status));
  CHECK(status.state == VOXHERD_JOB_DONE && status.done == 2 && status.total == 2);
  CHECK(status.cells_changed == 64 && status.chunks_missing == 1 && status.can_undo == 1);
  CHECK(node_at(engine, 3, 0, 15) == SLAB && node_at(engine, 4, 0, 15) == STONE);
  OK(voxherd_poll_change(engine, &change));
  CHECK(change.causes == VOXHERD_CAUSE_JOB);
  FAILS(voxherd_changed_cells(engine, &cells, &count), ARGUMENT, "change_details");
  OK(voxherd_attachments(engine, BLOCK, &listed, &count));
  CHECK(count == 1 && listed[0].position.x == 9 && listed[0].length == 0);

  NONE(voxherd_cancel_job(engine, id));
  OK(voxherd_undo_job(engine, id, &undo));
  step(engine, 50);
  OK(voxherd_attachments(engine, BLOCK, &listed, &count));
  CHECK(node_at(engine, 3, 0, 15) == STONE && count == 2 && memcmp(listed[0].data, "gold", 4) == 0);
  OK(voxherd_forget_job(engine, id));
  NONE(voxherd_job(engine, id, &status));

  OK(voxherd_start_job(engine, &job, &id));
  OK(voxherd_cancel_job(engine, id));
  step(engine, 100);
  OK(voxherd_job(engine, id, &status));
  CHECK(status.state == VOXHERD_JOB_CANCELLED && node_at(engine, 3, 0, 15) == STONE);
  job.rules = "[[worker]]\nname = 'w'\nreplace = { stone = 'snad' }";
  FAILS(voxherd_start_job(engine, &job, &id), RULES, "did you mean \"sand\"");
  voxherd_close(engine);
}

static void no_copy(void) {
  VoxherdEngine *engine = start((VoxherdOptions){.no_copy = 1});
  VoxherdLoad *load = prepare();
  VoxherdDue due = {.size = sizeof due};
  VoxherdChunk chunk;
  const VoxherdEdit *edits;
  size_t count;
  OK(voxherd_add_rules(engine, FALL));
  FAILS(voxherd_hand_over(engine, load), ARGUMENT, "no chunk is due");
  step(engine, 0);
  OK(voxherd_next_due(engine, &due));
  CHECK(due.chunk.x == 0 && due.cells.max.y == 15 && due.around.min.y == -2 && due.around.min.x == 0);
  OK(voxherd_hand_over(engine, load));
  voxherd_load_free(load);
  NONE(voxherd_next_due(engine, &due));
  NONE(voxherd_edits(engine, &chunk, &edits, &count));
  step(engine, 50);
  OK(voxherd_edits(engine, &chunk, &edits, &count));
  CHECK(count == 2 && edits[0].group == edits[1].group && chunk.y == 0);
  CHECK(edits[0].position.y == 1 && edits[0].before.node == AIR && edits[0].after.node == SAND);
  OK(voxherd_finish_edits(engine, 1));
  NONE(voxherd_finish_edits(engine, 1));
  CHECK(node_at(engine, 0, 0, 0) == VOXHERD_NODE_IGNORE);
  voxherd_close(engine);
}

static void warnings_and_mistakes(void) {
  static const char FINDER[] = "tags = ['t']\n[[finder]]\nbiomes = ['b']\nadd_labels = ['t']";
  static const uint16_t IDS[4096] = {3};
  VoxherdEngine *engine = start((VoxherdOptions){0});
  VoxherdSection section = {.table = TABLE, .table_count = 3, .ids = IDS};
  VoxherdLoad *load;
  VoxherdBytes lines;
  OK(voxherd_add_rules(engine, "[[worker]]\nname = 'w'\nwork_every = 1\nreplace = { stoen = 'air' }"));
  OK(voxherd_warnings(engine, &lines));
  CHECK(strstr(lines.data, "work_every is 1 s"));
  OK(voxherd_unmatched(engine, &lines));
  CHECK(strstr(lines.data, "\"stoen\" matched nothing; the nearest node is \"stone\""));
  OK(voxherd_add_rules(engine, FINDER));
  OK(voxherd_remove_finders(engine, FINDER));
  NONE(voxherd_remove_finders(engine, FINDER));
  FAILS(voxherd_prepare_load(&section, 1, &load), ARGUMENT, "has the id 3");
  CHECK(load == NULL);
  voxherd_close(engine);
}

// What lies after the options of a program that was built with the first header is not read.
static void first_options(void) {
  VoxherdOptions options = {.size = offsetof(VoxherdOptions, undo_memory), .priority = 99};
  VoxherdEngine *engine;
  OK(voxherd_open(NULL, &options, &engine));
  voxherd_close(engine);
  options.size = sizeof options;
  FAILS(voxherd_open(NULL, &options, &engine), ARGUMENT, "priority");
}

int main(void) {
  (void)HOME;
  (void)HOME_CELLS;
  claims_and_waking();
  jobs_and_attachments();
  no_copy();
  warnings_and_mistakes();
  first_options();
  puts("done");
}
