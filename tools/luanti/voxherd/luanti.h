// What the Luanti mod calls besides voxherd.h. Made by cbindgen from tools/luanti/src.

// What Lua is to do.
typedef enum VoxherdLuantiAction {
  // Read the mapblock at `position`. They are numbered from 0.
  VoxherdLuantiAction_Read,
  // Read that one too if it is loaded, to look at.
  VoxherdLuantiAction_Peek,
  // Load the mapblocks that sunlight passes on its way through the one at `position`.
  VoxherdLuantiAction_LoadColumn,
  // Bar the edit `number` if `position` is protected.
  VoxherdLuantiAction_Ask,
  // Write the mapblock `number`, with its light as it is.
  VoxherdLuantiAction_Write,
  // Write it, and recompute its light.
  VoxherdLuantiAction_WriteAndLight,
  // Give `position` the content id `number`, and `param2`.
  VoxherdLuantiAction_Swap,
  // Drop the metadata and the timer at `position`.
  VoxherdLuantiAction_ClearMetadata,
  // Let liquids react to `position`.
  VoxherdLuantiAction_Flow,
} VoxherdLuantiAction;

// What an entry says of a chunk.
typedef enum VoxherdLuantiEntryKind {
  // It has this label.
  VoxherdLuantiEntryKind_Label,
  // It has lost this label.
  VoxherdLuantiEntryKind_LostLabel,
  // This worker has visited it, and the time is worth storing.
  VoxherdLuantiEntryKind_Visit,
  // This worker has visited it, and has no period.
  VoxherdLuantiEntryKind_PlainVisit,
} VoxherdLuantiEntryKind;

// What the mod keeps beside its engine.
typedef struct VoxherdLuanti VoxherdLuanti;

// One thing for Lua to do.
typedef struct VoxherdLuantiStep {
  enum VoxherdLuantiAction action;
  VoxherdPos position;
  uint32_t number;
  uint8_t param2;
} VoxherdLuantiStep;

// What a piece of a visit changes.
typedef struct VoxherdLuantiChanged {
  uint32_t cells;
  uint32_t blocks;
} VoxherdLuantiChanged;

// A label or a visit.
typedef struct VoxherdLuantiEntry {
  enum VoxherdLuantiEntryKind kind;
  const char *name;
  size_t length;
  // The game time.
  double seconds;
} VoxherdLuantiEntry;

// The two headers that this library was built with. The mod works only with the same.
const char *voxherd_luanti_headers(void);

// A new state. `reports_changes` says whether `voxherd_luanti_changed` will hear of every change.
struct VoxherdLuanti *voxherd_luanti_open(bool reports_changes);

// Frees a state. NULL is allowed.
void voxherd_luanti_close(struct VoxherdLuanti *state);

// `VOXHERD_OK` while work is due, under way or not yet written; else `VOXHERD_NONE`.
VoxherdStatus voxherd_luanti_is_busy(VoxherdEngine *engine, struct VoxherdLuanti *state);

// Finds where VoxelManips keep their cells, from one of the mapblock at `corner` that holds
// `expected`. Returns `VOXHERD_NONE` if that is not certain.
VoxherdStatus voxherd_luanti_find_layout(VoxherdEngine *engine,
                                         struct VoxherdLuanti *state,
                                         const void *manip,
                                         VoxherdPos corner,
                                         const VoxherdCell *expected);

// The cells of a live VoxelManip, or NULL if it has none or no layout was found.
VoxherdCell *voxherd_luanti_cells_of(const struct VoxherdLuanti *state, const void *manip);

// Says that the mapblock at `corner` has changed.
VoxherdStatus voxherd_luanti_changed(VoxherdEngine *engine,
                                     struct VoxherdLuanti *state,
                                     int32_t x,
                                     int32_t y,
                                     int32_t z);

// Takes the next chunk from the queue, or returns `VOXHERD_NONE`. Unless `voxherd_luanti_begin`
// follows, it is due again after the interval.
VoxherdStatus voxherd_luanti_next_due(VoxherdEngine *engine,
                                      struct VoxherdLuanti *state,
                                      VoxherdChunk *chunk,
                                      bool *is_woken);

// Begins to read that chunk, whose mapblock at x, y, z is loaded.
VoxherdStatus voxherd_luanti_begin(VoxherdEngine *engine,
                                   struct VoxherdLuanti *state,
                                   int32_t x,
                                   int32_t y,
                                   int32_t z);

// The lowest cell of the mapblock to give next. With `VOXHERD_NONE` the chunk is with the workers.
VoxherdStatus voxherd_luanti_next_block(VoxherdEngine *engine,
                                        struct VoxherdLuanti *state,
                                        VoxherdPos *corner);

// Gives that mapblock, or NULL if there is none. Without `has_bytes`, only its nodes are right.
// With `VOXHERD_NONE` it must be given again: after the content id `*lacking` has been named, or if
// that is -1, with its light and param2.
VoxherdStatus voxherd_luanti_give_block(VoxherdEngine *engine,
                                        struct VoxherdLuanti *state,
                                        const VoxherdCell *cells,
                                        bool has_bytes,
                                        int32_t *lacking);

// Lends what to ask and read for the next piece of the oldest edits: nothing, if they are all
// written. Returns `VOXHERD_NONE` if no edits wait. A piece stays the next until it is patched.
VoxherdStatus voxherd_luanti_next_piece(VoxherdEngine *engine,
                                        struct VoxherdLuanti *state,
                                        bool asks_protection,
                                        const struct VoxherdLuantiStep **steps,
                                        size_t *count);

// Leaves out an edit of that piece, and all that moves have tied to it.
VoxherdStatus voxherd_luanti_bar(VoxherdEngine *engine, struct VoxherdLuanti *state, size_t number);

// Compares that piece with its mapblocks, one pointer for each that was to be read or looked at.
// The latter may be NULL. Changes them, and lends what to write. Without `has_light`, their light
// is not used.
VoxherdStatus voxherd_luanti_patch(VoxherdEngine *engine,
                                   struct VoxherdLuanti *state,
                                   VoxherdCell *const *blocks,
                                   bool has_light,
                                   struct VoxherdLuantiChanged *changed,
                                   const struct VoxherdLuantiStep **steps,
                                   size_t *count);

// Replaces a tracked chunk's labels, and looks for due work there. Of a worker's two visit times
// the later stays.
VoxherdStatus voxherd_luanti_set_labels(VoxherdEngine *engine,
                                        struct VoxherdLuanti *state,
                                        VoxherdChunk chunk,
                                        const struct VoxherdLuantiEntry *entries,
                                        size_t count);

// Drops all that is known of a chunk that is no longer tracked.
VoxherdStatus voxherd_luanti_forget(VoxherdEngine *engine,
                                    struct VoxherdLuanti *state,
                                    VoxherdChunk chunk);

// As `voxherd_finish_edits`. Lends what that has changed of the chunk's labels and visits.
VoxherdStatus voxherd_luanti_finish_edits(VoxherdEngine *engine,
                                          struct VoxherdLuanti *state,
                                          bool were_written,
                                          VoxherdChunk *chunk,
                                          const struct VoxherdLuantiEntry **entries,
                                          size_t *count);

// Names a content id. `optics` is the light that it gives, plus 16 if it passes light and 32 if it
// passes sunlight. `flow` is 0 for a solid,
// 1 for what a liquid floods, 2 for a source and 3 for a flowing liquid.
VoxherdStatus voxherd_luanti_add_node(VoxherdEngine *engine,
                                      struct VoxherdLuanti *state,
                                      uint16_t content,
                                      const char *name,
                                      size_t length,
                                      uint8_t optics,
                                      uint8_t flow);

// Finds the mistakes of a rule file that need no game to see. Lends JSON with its tags and finders.
VoxherdStatus voxherd_luanti_check_rules(VoxherdEngine *engine,
                                         VoxherdString source,
                                         bool is_path,
                                         VoxherdBytes *outline);

// As `voxherd_add_rules`. An alias stands for its node, as everywhere in Luanti.
VoxherdStatus voxherd_luanti_add_rules(VoxherdEngine *engine,
                                       struct VoxherdLuanti *state,
                                       VoxherdString source,
                                       bool is_path);

// Version 0.1.0
