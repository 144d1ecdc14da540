// The C interface of voxherd. Made by cbindgen from tools/capi/src; docs/c-api.md is its manual.
//
// - A call returns VOXHERD_OK, VOXHERD_NONE or a negative error, which voxherd_last_error explains.
// - One thread at a time may use an engine.
// - No pointer that is passed in is kept. One that is not NULL must be aligned, and valid for its
//   type and count. NULL is an error, unless the count is 0 or the function allows it.
// - A struct that starts with `size` may grow. Zero it, and set `size` to its sizeof.
// - Game time is in milliseconds.

#ifndef VOXHERD_H
#define VOXHERD_H

#include <stddef.h>
#include <stdint.h>

// In a side mask: the face towards -z is exposed.
#define VOXHERD_SIDE_NEG_Z 1

// Towards +z.
#define VOXHERD_SIDE_POS_Z 2

// Towards +x.
#define VOXHERD_SIDE_POS_X 4

// Towards -x.
#define VOXHERD_SIDE_NEG_X 8

// Towards +y.
#define VOXHERD_SIDE_POS_Y 16

// Towards -y.
#define VOXHERD_SIDE_NEG_Y 32

// The node of space that was never generated.
#define VOXHERD_NODE_IGNORE 0

// The node `air`.
#define VOXHERD_NODE_AIR 1

// A world, and the engine that runs workers on it.
typedef struct VoxherdEngine VoxherdEngine;

// Mapblocks that are ready to load or to hand over. Any thread may make and free one.
typedef struct VoxherdLoad VoxherdLoad;

// A world at one moment. Any thread may use it while the engine goes on. Until it is freed, the
// store stays locked and the space of what it sees is not reused.
typedef struct VoxherdSnapshot VoxherdSnapshot;

// How a call ended. Errors are negative, and later releases may add some.
typedef int32_t VoxherdStatus;

// A cell's position.
typedef struct VoxherdPos {
  int32_t x;
  int32_t y;
  int32_t z;
} VoxherdPos;

// Bytes of one kind on one cell, such as a chest's contents.
typedef struct VoxherdAttachment {
  struct VoxherdPos position;
  // Kinds under 128 are those of worlds converted from other programs.
  uint8_t kind;
  // To `voxherd_attach`, NULL says to drop them.
  const void *data;
  size_t length;
} VoxherdAttachment;

// The cells from `min` to `max`, ends included. In its arrays x changes fastest, then y, then z.
typedef struct VoxherdBox {
  struct VoxherdPos min;
  struct VoxherdPos max;
} VoxherdBox;

// A UTF-8 string that ends in a NUL.
typedef const char *VoxherdString;

// A chunk, in chunk coordinates.
typedef struct VoxherdChunk {
  int32_t x;
  int32_t y;
  int32_t z;
} VoxherdChunk;

// What a cell holds.
typedef struct VoxherdCell {
  uint16_t node;
  // Day light + 16 * night light.
  uint8_t light;
  uint8_t param2;
} VoxherdCell;

// Something that a generator placed. Its box may reach into other chunks.
typedef struct VoxherdDecoration {
  VoxherdString name;
  struct VoxherdBox cells;
} VoxherdDecoration;

// A chunk that the host generated.
typedef struct VoxherdNewChunk {
  uint32_t size;
  struct VoxherdChunk chunk;
  // These four are as in `voxherd_write_box`, for the box of `voxherd_chunk_cells`.
  const uint16_t *nodes;
  const uint8_t *light;
  const uint8_t *param2;
  size_t count;
  // The biomes that occur in it.
  const VoxherdString *biomes;
  size_t biome_count;
  const struct VoxherdDecoration *decorations;
  size_t decoration_count;
} VoxherdNewChunk;

// Bytes that the engine lends, followed by a NUL that `length` does not count. They are valid
// until that engine next lends some, or is closed.
typedef struct VoxherdBytes {
  const char *data;
  size_t length;
} VoxherdBytes;

// One cell of a change.
typedef struct VoxherdChangedCell {
  struct VoxherdPos position;
  // What it held before the first of the merged changes.
  struct VoxherdCell old;
  // The job that changed it last, or 0.
  uint64_t job;
  // The name of the worker that changed it last. It is empty if that was no worker.
  struct VoxherdBytes worker;
} VoxherdChangedCell;

// What space that was never written reads as.
typedef uint32_t VoxherdUnwritten;

// Which chunks around a player are tracked.
typedef uint32_t VoxherdTracker;

// A set of those who change cells.
typedef uint32_t VoxherdCauses;

// Whether something is on. 0 is its default.
typedef uint32_t VoxherdSwitch;

// How the engine's threads rank against the host's. Only Linux lets threads differ.
typedef uint32_t VoxherdPriority;

// How to open an engine. A field that is 0 has its default, given in brackets.
typedef struct VoxherdOptions {
  uint32_t size;
  // The side of a chunk in mapblocks of 16 cells, at most 16. [the store's own, or 5]
  uint32_t chunk_size;
  // 1 lets a store of another chunk size open, at the price of its labels.
  uint32_t purge_to_resize;
  // A store keeps the choice that it was made with.
  VoxherdUnwritten unwritten;
  // No chunk wholly outside is tracked, and `ignore` outside fails no worker. [the whole world]
  struct VoxherdBox bounds;
  VoxherdTracker tracker;
  // In cells. [190]
  uint32_t viewing_range;
  // The lowest cell of a zone.
  int32_t zone_min_y;
  // The highest cell of a zone.
  int32_t zone_max_y;
  // The odd sides, in zones, of the generated, loaded, active and current squares. [9, 5, 3, 1]
  uint32_t zone_sides[4];
  // The chunks in a batch, at most 4,096. [16]
  uint32_t batch_chunks;
  // The threads that compute, at most 1,024. [all cores but one]
  uint32_t threads;
  // The real time after which a tick publishes no further batch. [1,000]
  uint32_t tick_budget_us;
  // Changes of these causes are not kept for `voxherd_poll_change`.
  VoxherdCauses ignored_causes;
  // Seeds the chance rolls.
  uint64_t seed;
  // Between two scans of a chunk for due work. [10,000]
  uint64_t interval_ms;
  // Between two commits. [5,000]
  uint64_t commit_interval_ms;
  // Between two zones loading for one player. [100]
  uint64_t zone_load_every_ms;
  // How long a zone stays loaded after it left every player's range. [10,000]
  uint64_t zone_unload_after_ms;
  // The bytes of uncommitted leaves that a store holds in memory. [128 MiB]
  uint64_t world_memory;
  // The bytes of finished work that may wait to be published. [64 MiB]
  uint64_t engine_memory;
  // The bytes that are kept to undo jobs. [256 MiB]
  uint64_t undo_memory;
  // [a store's own choice, or on]
  VoxherdSwitch side_masks;
  // Of the engine's threads.
  VoxherdPriority priority;
  // 1 keeps no cells in the engine; see `voxherd_next_due`.
  uint32_t no_copy;
  // 1 keeps what `voxherd_changed_cells` gives, at some 40 bytes a changed cell until it is polled.
  uint32_t change_details;
} VoxherdOptions;

// All that has happened to one leaf of 32 x 32 x 32 cells since it was last polled. In both masks,
// bit x of word 32 * z + y is the cell at `corner` + (x, y, z).
typedef struct VoxherdChange {
  uint32_t size;
  VoxherdCauses causes;
  // The leaf's version after the last of the changes.
  uint64_t version;
  // The leaf's lowest cell.
  struct VoxherdPos corner;
  // How many changes were merged into this one.
  uint32_t batches;
  // The cells whose node, light or param2 changed.
  uint32_t cells[1024];
  // The cells whose side mask changed.
  uint32_t sides[1024];
} VoxherdChange;

// What a tier event is about. Pass over a kind that you do not know.
typedef uint32_t VoxherdPlace;

// How near to a player a chunk or zone is. Each tier includes those before it.
typedef uint32_t VoxherdTier;

// A chunk or zone is at another tier than when it was last polled.
typedef struct VoxherdTierEvent {
  uint32_t size;
  VoxherdPlace place;
  // Its coordinates, in chunks or in zones.
  int32_t x;
  int32_t y;
  int32_t z;
  VoxherdTier old_tier;
  VoxherdTier new_tier;
} VoxherdTierEvent;

// Rules to run once over a box.
typedef struct VoxherdJob {
  uint32_t size;
  // 1 keeps nothing to undo it with.
  uint32_t no_undo;
  // The text of a rule file.
  VoxherdString rules;
  struct VoxherdBox cells;
  // Seeds the chance rolls. With 0, each job rolls differently.
  uint64_t seed;
} VoxherdJob;

// How far a job is. From `VOXHERD_JOB_DONE` on, it has ended.
typedef uint32_t VoxherdJobState;

// What a job has published so far.
typedef struct VoxherdJobStatus {
  uint32_t size;
  VoxherdJobState state;
  // The steps that are done, of `total`.
  uint64_t done;
  uint64_t total;
  uint64_t cells_changed;
  // The cells that it left because something else had changed them since; for an undo, also
  // those that are protected.
  uint64_t cells_kept;
  // The chunks of its box that the world does not hold, and that it skipped.
  uint64_t chunks_missing;
  // 1 if all that it changed is on record for `voxherd_undo_job`.
  uint64_t can_undo;
  // Why it failed, or "".
  struct VoxherdBytes error;
} VoxherdJobStatus;

// A chunk on which a worker is due.
typedef struct VoxherdDue {
  uint32_t size;
  struct VoxherdChunk chunk;
  // Its cells. All of them within the bounds must be handed over, or its workers fail.
  struct VoxherdBox cells;
  // Those and all that a worker may test or move into. A mapblock of these that is not handed
  // over passes no test and takes no move.
  struct VoxherdBox around;
} VoxherdDue;

// One cell that a visit changes.
typedef struct VoxherdEdit {
  struct VoxherdPos position;
  // What it held when it was handed over.
  struct VoxherdCell before;
  // What it is to hold. Recomputing the light is up to the host.
  struct VoxherdCell after;
  // The edits of one group follow each other. Write them only if each of their cells still has
  // the node and param2 from `before`: moves have tied them.
  uint32_t group;
} VoxherdEdit;

// The order of a section's cells. In both, x changes fastest.
typedef uint32_t VoxherdOrder;

// One mapblock of 16 x 16 x 16 cells as the host keeps it. With neither `ids` nor `words`, every
// cell holds `table[0]`.
typedef struct VoxherdSection {
  // Its lowest cell. Each part is a multiple of 16.
  struct VoxherdPos corner;
  VoxherdOrder order;
  // The node of each id: the section's palette, or that of all the host's ids.
  const uint16_t *table;
  size_t table_count;
  // NULL, or 4,096 ids.
  const uint16_t *ids;
  // NULL, or ids of `bits` each, from the lowest bits of each word, and none across two words.
  const uint64_t *words;
  size_t word_count;
  // NULL for `filled_light` everywhere, or 4,096 bytes.
  const uint8_t *light;
  // NULL for zeros, or 4,096 bytes.
  const uint8_t *param2;
  // From 1 to 16.
  uint32_t bits;
  uint8_t filled_light;
} VoxherdSection;

// An engine's state, and its totals since it was opened.
typedef struct VoxherdStats {
  uint32_t size;
  // 1 while workers are paused because the last commit failed.
  uint32_t paused;
  // The game time. A store that is opened again goes on from that of its last commit.
  uint64_t time_ms;
  uint64_t players;
  // The chunks that exist and are at least loaded.
  uint64_t tracked_chunks;
  // The chunks that are due and not yet in a batch.
  uint64_t queue_length;
  uint64_t chunks_visited;
  uint64_t cells_changed;
  // The times that a worker failed on a chunk.
  uint64_t failures;
  // The commits that the engine made by itself.
  uint64_t commits;
  uint64_t uncommitted_bytes;
  // The number of the last purge of labels, which a store keeps; 0 if there was none.
  uint64_t purge_seq;
} VoxherdStats;

// One worker's totals, and the real time of a visit over its last 1,024 batches.
typedef struct VoxherdWorkerStats {
  uint32_t size;
  // 1 if the parameters let it run.
  uint32_t enabled;
  struct VoxherdBytes name;
  uint64_t visits;
  uint64_t cells_changed;
  uint64_t min_ns;
  uint64_t median_ns;
  uint64_t mean_ns;
  uint64_t max_ns;
} VoxherdWorkerStats;

// The host: a write, an eviction or new node definitions.
#define VOXHERD_CAUSE_HOST 1

// A worker.
#define VOXHERD_CAUSE_WORKER 2

// A generated chunk.
#define VOXHERD_CAUSE_GENERATOR 4

// A job, or the undoing of one.
#define VOXHERD_CAUSE_JOB 8

// A chunk, whether it exists or not.
#define VOXHERD_PLACE_CHUNK 0

// A zone, whose y is 0.
#define VOXHERD_PLACE_ZONE 1

// It has not begun.
#define VOXHERD_JOB_WAITING 0

// It has begun.
#define VOXHERD_JOB_RUNNING 1

// All of it is published.
#define VOXHERD_JOB_DONE 2

// It was cancelled. What was published stays.
#define VOXHERD_JOB_CANCELLED 3

// It met an error. What was published stays.
#define VOXHERD_JOB_FAILED 4

// Then y, and z slowest, as in a box and in Luanti.
#define VOXHERD_ORDER_XYZ 0

// Then z, and y slowest, as in Minecraft.
#define VOXHERD_ORDER_XZY 1

// A cube of chunks, by `viewing_range`.
#define VOXHERD_TRACKER_NEIGHBOURHOOD 0

// Squares of zones, by the `zone_` options.
#define VOXHERD_TRACKER_ZONES 1

// `ignore`, for generated terrain.
#define VOXHERD_UNWRITTEN_IGNORE 0

// `air`, for tile maps.
#define VOXHERD_UNWRITTEN_AIR 1

// On.
#define VOXHERD_ON 1

// Off.
#define VOXHERD_OFF 2

// A host that keeps every core busy leaves them a tenth.
#define VOXHERD_PRIORITY_LOWER 0

// As the thread that opens the engine.
#define VOXHERD_PRIORITY_SAME 1

// Such a host leaves them a seventieth.
#define VOXHERD_PRIORITY_LOWEST 2

// Done.
#define VOXHERD_OK 0

// No error, but there is no such thing: no event, label, player, pin, worker, job or command.
#define VOXHERD_NONE 1

// A pointer is NULL.
#define VOXHERD_ERROR_NULL -1

// A string is not UTF-8.
#define VOXHERD_ERROR_UTF8 -2

// An array has too few items, or a struct's `size` is wrong.
#define VOXHERD_ERROR_SIZE -3

// A value is not allowed: an option, tier, position, node id or tag, or time going back.
#define VOXHERD_ERROR_ARGUMENT -4

// Rules or node definitions have a mistake, or a parameter is not declared.
#define VOXHERD_ERROR_RULES -5

// A limit is reached, such as that of 65,536 node names.
#define VOXHERD_ERROR_LIMIT -6

// The store cannot be opened, read or written.
#define VOXHERD_ERROR_STORE -7

// The store is open elsewhere.
#define VOXHERD_ERROR_LOCKED -8

// The disk is full. Workers pause until a commit succeeds.
#define VOXHERD_ERROR_DISK_FULL -9

// A part of the store is damaged.
#define VOXHERD_ERROR_DAMAGED -10

// The system refused something, such as a thread.
#define VOXHERD_ERROR_SYSTEM -11

// A bug in voxherd. The engine refuses every further call but `voxherd_close`.
#define VOXHERD_ERROR_PANIC -12

// Not tracked.
#define VOXHERD_TIER_NONE 0

// Near enough to be generated.
#define VOXHERD_TIER_GENERATED 1

// Near enough to be kept in memory, and worked.
#define VOXHERD_TIER_LOADED 2

// Near enough to be seen moving.
#define VOXHERD_TIER_ACTIVE 3

// A player is in it.
#define VOXHERD_TIER_CURRENT 4

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// Sets or drops `count` attachments, all or nothing. A worker with `clear_metadata` drops all that
// is attached to a cell whose node it changes.
VoxherdStatus voxherd_attach(struct VoxherdEngine *engine,
                             const struct VoxherdAttachment *attachments,
                             size_t count);

// Lends all that is attached to the cells of a box, until the next call.
VoxherdStatus voxherd_attachments(struct VoxherdEngine *engine,
                                  struct VoxherdBox cells,
                                  const struct VoxherdAttachment **attachments,
                                  size_t *count);

// Writes all that is visible as a new, compact store in `folder`, which must be missing or empty,
// and returns when that is durable. The engine's threads go on meanwhile. After an error the folder
// holds no store. To go on ticking too, save a snapshot on another thread.
VoxherdStatus voxherd_save_to(struct VoxherdEngine *engine, VoxherdString folder);

// Takes a snapshot of all that is visible, which costs next to nothing. After an error `*snapshot`
// is NULL.
VoxherdStatus voxherd_snapshot(struct VoxherdEngine *engine, struct VoxherdSnapshot **snapshot);

// As voxherd_save_to, for a snapshot.
VoxherdStatus voxherd_snapshot_save_to(const struct VoxherdSnapshot *snapshot,
                                       VoxherdString folder);

// Frees a snapshot. NULL is allowed.
void voxherd_snapshot_free(struct VoxherdSnapshot *snapshot);

// The chunk that a cell is in.
VoxherdStatus voxherd_chunk_of(struct VoxherdEngine *engine,
                               struct VoxherdPos cell,
                               struct VoxherdChunk *chunk);

// The cells of a chunk, as far as the world goes.
VoxherdStatus voxherd_chunk_cells(struct VoxherdEngine *engine,
                                  struct VoxherdChunk chunk,
                                  struct VoxherdBox *cells);

// Reads the cells at `count` positions.
VoxherdStatus voxherd_read_cells(struct VoxherdEngine *engine,
                                 const struct VoxherdPos *positions,
                                 struct VoxherdCell *cells,
                                 size_t count);

// Writes the cells at `count` positions, all or nothing. Of two writes to one cell the later wins.
VoxherdStatus voxherd_write_cells(struct VoxherdEngine *engine,
                                  const struct VoxherdPos *positions,
                                  const struct VoxherdCell *cells,
                                  size_t count);

// Reads a box into arrays of `count` items. `light` and `param2` may be NULL.
VoxherdStatus voxherd_read_box(struct VoxherdEngine *engine,
                               struct VoxherdBox cells,
                               uint16_t *nodes,
                               uint8_t *light,
                               uint8_t *param2,
                               size_t count);

// Writes a box from arrays of `count` items, all or nothing. `light` and `param2` may be NULL for
// zeros. This is how a host with its own storage loads cells.
VoxherdStatus voxherd_write_box(struct VoxherdEngine *engine,
                                struct VoxherdBox cells,
                                const uint16_t *nodes,
                                const uint8_t *light,
                                const uint8_t *param2,
                                size_t count);

// Reads the side masks of a box, as `VOXHERD_SIDE_` bits, into an array of `count` items.
VoxherdStatus voxherd_read_sides(struct VoxherdEngine *engine,
                                 struct VoxherdBox cells,
                                 uint8_t *sides,
                                 size_t count);

// Removes the mapblocks (16 x 16 x 16 cells) that lie wholly in a box, so that they are unwritten
// again. Labels stay.
VoxherdStatus voxherd_evict(struct VoxherdEngine *engine, struct VoxherdBox cells);

// Recomputes day and night light in a box and wherever that reaches. A node with no definition is
// opaque.
VoxherdStatus voxherd_relight(struct VoxherdEngine *engine, struct VoxherdBox cells);

// Takes a chunk that the host generated, and runs the finders on it. Cells that were written
// there before stay.
VoxherdStatus voxherd_add_generated(struct VoxherdEngine *engine,
                                    const struct VoxherdNewChunk *chunk);

// Lends the cells of the change that was polled last, until the next is. It needs the option
// `change_details`.
VoxherdStatus voxherd_changed_cells(struct VoxherdEngine *engine,
                                    const struct VoxherdChangedCell **cells,
                                    size_t *count);

// Opens or makes the store in the folder `store`, or with NULL a world with no files, and starts
// the engine's threads. `options` may be NULL for the defaults. After an error `*engine` is NULL.
VoxherdStatus voxherd_open(VoxherdString store,
                           const struct VoxherdOptions *options,
                           struct VoxherdEngine **engine);

// Ends the engine's threads, discards what is not committed, and frees it. NULL is allowed.
void voxherd_close(struct VoxherdEngine *engine);

// One frame's work, which never waits for workers or the disk. Time going back is an error, and
// then nothing is done. Any other error is of earlier work, and the tick was done all the same.
VoxherdStatus voxherd_tick(struct VoxherdEngine *engine, uint64_t time_ms);

// Waits until all that was due at the last tick is done and visible.
VoxherdStatus voxherd_drain(struct VoxherdEngine *engine);

// Makes all that is visible durable, and returns when it is. With no files it does nothing.
VoxherdStatus voxherd_commit(struct VoxherdEngine *engine);

// Takes the oldest change, or returns `VOXHERD_NONE`. None is dropped: while a leaf's change waits,
// later ones are merged into it, so at most 8 KiB wait for each leaf.
VoxherdStatus voxherd_poll_change(struct VoxherdEngine *engine, struct VoxherdChange *change);

// Takes the oldest tier event, or returns `VOXHERD_NONE`. While a place's event waits, later ones
// are merged into it, and if the place is back at its old tier there is nothing left to tell.
VoxherdStatus voxherd_poll_tier(struct VoxherdEngine *engine, struct VoxherdTierEvent *event);

// Queues a job. From the next tick on it runs on the engine's threads, and is published a few whole
// chunks at a time, whether a player is near or not. No id is 0.
VoxherdStatus voxherd_start_job(struct VoxherdEngine *engine,
                                const struct VoxherdJob *job,
                                uint64_t *id);

// A job's status, or `VOXHERD_NONE`. The last 1,024 that have ended are remembered.
VoxherdStatus voxherd_job(struct VoxherdEngine *engine,
                          uint64_t id,
                          struct VoxherdJobStatus *status);

// Stops a job, or returns `VOXHERD_NONE` if it has ended. From now on it changes nothing; each of
// its chunks is done, or untouched.
VoxherdStatus voxherd_cancel_job(struct VoxherdEngine *engine, uint64_t id);

// Queues a job that takes back one that has ended. It leaves each cell that has changed since.
VoxherdStatus voxherd_undo_job(struct VoxherdEngine *engine, uint64_t id, uint64_t *undo_id);

// Cancels a job and frees what was kept to undo it, or returns `VOXHERD_NONE`.
VoxherdStatus voxherd_forget_job(struct VoxherdEngine *engine, uint64_t id);

// Registers a tag, as `tags` in a rule file does. Registrations are not stored.
VoxherdStatus voxherd_register_tag(struct VoxherdEngine *engine, VoxherdString tag);

// Labels a chunk with a registered tag at the current game time, or refreshes the label.
VoxherdStatus voxherd_add_label(struct VoxherdEngine *engine,
                                struct VoxherdChunk chunk,
                                VoxherdString tag);

// Removes a label, or returns `VOXHERD_NONE`.
VoxherdStatus voxherd_remove_label(struct VoxherdEngine *engine,
                                   struct VoxherdChunk chunk,
                                   VoxherdString tag);

// When a tag was last added to a chunk, or `VOXHERD_NONE` if the chunk has no such label.
VoxherdStatus voxherd_label(struct VoxherdEngine *engine,
                            struct VoxherdChunk chunk,
                            VoxherdString tag,
                            uint64_t *time_ms);

// Deletes all labels and visit times, never cells, and commits.
VoxherdStatus voxherd_purge_labels(struct VoxherdEngine *engine);

// A chunk's labels and visit times, to save with its cells. Every later release reads them.
VoxherdStatus voxherd_export_labels(struct VoxherdEngine *engine,
                                    struct VoxherdChunk chunk,
                                    struct VoxherdBytes *bytes);

// Replaces a chunk's labels and visit times with exported ones. A `length` of 0 forgets them.
VoxherdStatus voxherd_import_labels(struct VoxherdEngine *engine,
                                    struct VoxherdChunk chunk,
                                    const void *data,
                                    size_t length);

// What a host with its own storage saves besides chunks: since when each worker is enabled.
VoxherdStatus voxherd_export_state(struct VoxherdEngine *engine, struct VoxherdBytes *bytes);

// The inverse of `voxherd_export_state`.
VoxherdStatus voxherd_import_state(struct VoxherdEngine *engine, const void *data, size_t length);

// With the option `no_copy`: takes the next chunk from the queue, or returns `VOXHERD_NONE`. One that
// is not handed over before the next call is due again after the interval.
VoxherdStatus voxherd_next_due(struct VoxherdEngine *engine,
                               struct VoxherdDue *due);

// Has the workers visit the chunk that `voxherd_next_due` gave last, on these cells, from the next
// tick on. The load is still to be freed.
VoxherdStatus voxherd_hand_over(struct VoxherdEngine *engine, const struct VoxherdLoad *load);

// Lends the oldest edits that have come back, until the next call; or returns `VOXHERD_NONE`. They
// stay the oldest until `voxherd_finish_edits`. `chunk` may be NULL.
VoxherdStatus voxherd_edits(struct VoxherdEngine *engine,
                            struct VoxherdChunk *chunk,
                            const struct VoxherdEdit **edits,
                            size_t *count);

// Ends the oldest edits, or returns `VOXHERD_NONE`. With 1 for `were_written` the visit counts, and
// its labels are set. With 0 the chunk stays due.
VoxherdStatus voxherd_finish_edits(struct VoxherdEngine *engine, uint32_t were_written);

// Makes `count` sections ready. It needs no engine, so any thread may do it. After an error `*load`
// is NULL.
VoxherdStatus voxherd_prepare_load(const struct VoxherdSection *sections,
                                   size_t count,
                                   struct VoxherdLoad **load);

// Writes every cell of a load, all or nothing. It wakes no worker. The load is still to be freed.
VoxherdStatus voxherd_load(struct VoxherdEngine *engine, const struct VoxherdLoad *load);

// Frees a load. NULL is allowed.
void voxherd_load_free(struct VoxherdLoad *load);

// Evicts a box, and forgets the labels and visit times of the chunks that lie wholly in it. Export
// those first to keep them.
VoxherdStatus voxherd_unload(struct VoxherdEngine *engine, struct VoxherdBox cells);

// Says where a player is, from the next tick on. The first call for an id is that player joining.
VoxherdStatus voxherd_move_player(struct VoxherdEngine *engine,
                                  uint64_t player,
                                  double x,
                                  double y,
                                  double z);

// Says that a player has left, or returns `VOXHERD_NONE`.
VoxherdStatus voxherd_remove_player(struct VoxherdEngine *engine, uint64_t player);

// Keeps the chunks that a box touches at a tier, with no player near, from the next tick on.
VoxherdStatus voxherd_pin(struct VoxherdEngine *engine,
                          struct VoxherdBox cells,
                          VoxherdTier tier,
                          uint64_t *pin);

// Takes a pin away, or returns `VOXHERD_NONE`.
VoxherdStatus voxherd_unpin(struct VoxherdEngine *engine, uint64_t pin);

// A chunk's tier as of the last tick, whether the chunk exists or not.
VoxherdStatus voxherd_chunk_tier(struct VoxherdEngine *engine,
                                 struct VoxherdChunk chunk,
                                 VoxherdTier *tier);

// Sets `*needs_admin` to 1 if only admins should run a chat line, else to 0; or returns
// `VOXHERD_NONE` if the line is no command of voxherd's.
VoxherdStatus voxherd_command_needs_admin(VoxherdString line, uint32_t *needs_admin);

// Runs a chat line for a caller at a position, admin or not, and gives the text to show; or
// returns `VOXHERD_NONE` if the line is no command of voxherd's.
VoxherdStatus voxherd_command(struct VoxherdEngine *engine,
                              VoxherdString line,
                              double x,
                              double y,
                              double z,
                              struct VoxherdBytes *reply);

// From now on no worker, move or job changes a node or param2 in a box, work in flight included,
// unless it has `ignore_protection`. The host's own writes and light are not held back. Boxes are
// not stored.
VoxherdStatus voxherd_protect(struct VoxherdEngine *engine, struct VoxherdBox cells, uint64_t *id);

// Ends the protection of a box, or returns `VOXHERD_NONE`.
VoxherdStatus voxherd_unprotect(struct VoxherdEngine *engine, uint64_t id);

// Wakes the workers with `wake_on_change` in and near a box, as a change to its cells does.
VoxherdStatus voxherd_wake(struct VoxherdEngine *engine, struct VoxherdBox cells);

// The id of a node name, which is registered if it is new. An id never changes.
VoxherdStatus voxherd_register_node(struct VoxherdEngine *engine,
                                    VoxherdString name,
                                    uint16_t *node);

// Gives a node a second name, which rules may use as a target. A Minecraft host gives each block's
// name to its default state. An alias is not stored.
VoxherdStatus voxherd_alias_node(struct VoxherdEngine *engine, VoxherdString name, uint16_t node);

// Refuses every new node name from now on, so that no worker makes a node which the host lacks. A
// rule with such a target is then a mistake. This is not stored.
VoxherdStatus voxherd_close_names(struct VoxherdEngine *engine);

// The name of a node id, or `VOXHERD_NONE`. Ids have no gaps, and workers register what they write.
VoxherdStatus voxherd_node_name(struct VoxherdEngine *engine,
                                uint16_t node,
                                struct VoxherdBytes *name);

// Replaces all node definitions with those in the text of a nodes file, and recalculates the side
// masks that they affect.
VoxherdStatus voxherd_set_node_defs(struct VoxherdEngine *engine, VoxherdString toml);

// Adds what is in the text of a rule file, all or nothing, from the next tick on. A worker with a
// known name takes that one's place, and a known parameter keeps its value.
VoxherdStatus voxherd_add_rules(struct VoxherdEngine *engine, VoxherdString toml);

// Unregisters a worker, or returns `VOXHERD_NONE`.
VoxherdStatus voxherd_unregister_worker(struct VoxherdEngine *engine, VoxherdString name);

// Removes the finders that are in the text of a rule file, or returns `VOXHERD_NONE` if the engine
// has none of them.
VoxherdStatus voxherd_remove_finders(struct VoxherdEngine *engine, VoxherdString toml);

// What is allowed but probably not meant, a line each: in the rules, and in which chunks are loaded.
VoxherdStatus voxherd_warnings(struct VoxherdEngine *engine,
                               struct VoxherdBytes *lines);

// The names in the rules that match no registered node, a line each.
VoxherdStatus voxherd_unmatched(struct VoxherdEngine *engine, struct VoxherdBytes *lines);

// Gives a declared parameter another value, from the next tick on.
VoxherdStatus voxherd_set_param(struct VoxherdEngine *engine,
                                VoxherdString name,
                                VoxherdString value);

// A parameter's value, or `VOXHERD_NONE`.
VoxherdStatus voxherd_param(struct VoxherdEngine *engine,
                            VoxherdString name,
                            struct VoxherdBytes *value);

// The state and the totals now.
VoxherdStatus voxherd_stats(struct VoxherdEngine *engine, struct VoxherdStats *stats);

// The totals of the worker that runs at `index`, from 0, or `VOXHERD_NONE` past the last.
VoxherdStatus voxherd_worker_stats(struct VoxherdEngine *engine,
                                   size_t index,
                                   struct VoxherdWorkerStats *stats);

// The message of this thread's last error, or "". It is valid until this thread's next error.
const char *voxherd_last_error(void);

// The library's version, such as "0.1.0".
const char *voxherd_version(void);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* VOXHERD_H */
