// What the C tests share.

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "voxherd.h"

#define CHECK(holds) \
  do { \
    if (!(holds)) { \
      fprintf(stderr, "line %d: %s\nlast error: %s\n", __LINE__, #holds, voxherd_last_error()); \
      exit(1); \
    } \
  } while (0)
#define OK(call) CHECK((call) == VOXHERD_OK)
#define NONE(call) CHECK((call) == VOXHERD_NONE)
// The call fails with VOXHERD_ERROR_<code>, and the message has these words.
#define FAILS(call, code, words) \
  CHECK((call) == VOXHERD_ERROR_##code && strstr(voxherd_last_error(), words))

enum { CHUNK_CELLS = 80 * 80 * 80 };

static const VoxherdChunk HOME = {0, 0, 0};
static const VoxherdBox HOME_CELLS = {{-32, -32, -32}, {47, 47, 47}};
