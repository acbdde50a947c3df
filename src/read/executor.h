/* Runs the units of a read on the pool, and hands their batches over in order.
 *
 * A unit takes short steps, one at a time. A step may put new units before its own in the order, or
 * begin a chunk: one batch in the making. Each of the unit's lanes, usually a column, then works on
 * the chunks in turn, apart from the other lanes. So one row group fills many cores, and a unit
 * that waits for storage holds none. The oldest unit always runs; later ones run while the memory
 * budget and the queue of finished batches have room. */
#ifndef CP_READ_EXECUTOR_H
#define CP_READ_EXECUTOR_H

#include "base/monitor.h"
#include "base/runtime.h"
#include "base/thread.h"
#include "column/vector.h"

/* The first member of a unit's own struct, from calloc. The executor frees it. */
typedef struct cp_chunk {
  cp_vector batch; /* Dropped if it ends up with no rows. */
  /* Frees what else it holds, once the lanes are through. May be NULL. */
  void (*release)(struct cp_chunk *chunk);
  /* Set for a chunk that proved too large for one batch. The consumer then calls it in place of
   * taking `batch`, until it leaves `out` zeroed, and only then is the chunk released. */
  cpaimon_status (*next_piece)(struct cp_chunk *chunk, cp_vector *out, cpaimon_error *error);

  /* The executor's. */
  struct cp_chunk *next;
  size_t number;
  size_t lanes_left;
  size_t bytes;
  bool is_finished;
} cp_chunk;

void cp_chunk_destroy(cp_chunk *chunk);

typedef enum cp_progress {
  CP_WORKING, /* Call again. */
  CP_WAITING, /* The waker will be called. */
  CP_FINISHED
} cp_progress;

typedef struct cp_unit cp_unit;

/* What a step hands back, even if it fails. A unit makes chunks or other units, never both. */
typedef struct cp_step {
  cp_waker waker; /* Given. */
  cp_progress progress;
  cp_chunk *chunk;
  cp_unit *spawned; /* Newest first: use cp_step_spawn. */
} cp_step;

typedef struct cp_unit_methods {
  cpaimon_status (*step)(cp_unit *unit, cp_step *step, cpaimon_error *error);
  cpaimon_status (*run_lane)(cp_unit *unit, size_t lane, cp_chunk *chunk, cpaimon_error *error);
  /* After a chunk's last lane. May be NULL. */
  cpaimon_status (*finish_chunk)(cp_unit *unit, cp_chunk *chunk, cpaimon_error *error);
  void (*destroy)(cp_unit *unit);
} cp_unit_methods;

/* The first member of each kind of unit. */
struct cp_unit {
  const cp_unit_methods *methods;
  size_t lane_count;
  /* Set by the unit once its steps no longer just start fetches. Until then it goes before older
   * work, so that requests are in flight while that is decoded. */
  bool is_decoding;
  cp_unit *spawned_before;
};

static inline void cp_step_spawn(cp_step *step, cp_unit *unit) {
  unit->spawned_before = step->spawned;
  step->spawned = unit;
}

typedef struct cp_executor_options {
  const cp_runtime *runtime;
  cp_memory *memory; /* The read's account. */
  cpaimon_monitor *monitor;
  bool is_remote;
  bool may_end_early; /* Under a limit it looks further ahead only as units run out. */
} cp_executor_options;

typedef struct cp_executor cp_executor;

/* Takes `root`, even on failure. Borrows the options' members. Starts nothing. */
CP_STATUS cp_executor_create(const cp_executor_options *options, cp_unit *root, cp_executor **out,
                             cpaimon_error *error);
/* Works until the next batch is there. At the end `out` stays zeroed. A unit's failure is reported
 * in its place in the order. */
CP_STATUS cp_executor_next(cp_executor *executor, cp_vector *out, cpaimon_error *error);
/* At any point. Accepts NULL. */
void cp_executor_destroy(cp_executor *executor);

#endif
