/* Walks the runs of a section side by side, a window of keys at a time. It reads only what orders
 * the records. */
#ifndef CP_READ_MERGER_H
#define CP_READ_MERGER_H

#include "merge/groups.h"
#include "read/run_reader.h"
#include "read/units.h"

/* Every record of some keys. A zeroed one is empty. */
typedef struct cp_window {
  cp_piece *pieces; /* In the order of the records' numbers. */
  size_t piece_count;
  cp_vector ordered; /* The keys first. */
  cp_groups groups;
} cp_window;

void cp_window_destroy(cp_window *window);

typedef struct cp_merger {
  cp_arena arena;
  const cp_reading *reading;
  cp_run_reader *runs;
  size_t run_count;
  cp_run_columns columns;
  size_t window_rows;
  /* Positions among the ordered columns, or -1 where the files' metadata makes one needless. */
  int32_t numbers_at;
  int32_t kinds_at;
  bool has_deeper_levels; /* So the rule for lookup tables has work to do. */
  bool is_crowded;        /* Too many runs for each to keep a descriptor. */
  bool is_columnar;       /* All of its files are. */
} cp_merger;

/* `values` is a ROW of the fields that the caller will read for every record, or NULL. `out` must
 * be destroyed even on failure, and after its windows. */
CP_STATUS cp_merger_init(cp_merger *out, const cp_overlap *overlap, const cp_type *values,
                         cpaimon_error *error);
void cp_merger_destroy(cp_merger *merger);

/* Fills the zeroed `out` if it can; the caller destroys it, even on failure. CP_FINISHED comes with
 * no window. */
CP_STATUS cp_merger_next(cp_merger *merger, cp_waker waker, cp_window *out, cp_progress *progress,
                         cpaimon_error *error);

#endif
