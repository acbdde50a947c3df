/* The records of one bucket that wait on local disk, as runs of blocks. In a key table each run is
 * sorted. One thread at a time; many spills share one scratch file. */
#pragma once

#include "write/buffer/block.h"
#include "write/rows.h"
#include "write/spec.h"

/* What the spills of one writer have in common. */
typedef struct cp_spill_area {
  const cp_write_spec *spec;
  cp_memory *memory;
  cp_scratch *scratch;
  size_t block_bytes;
  const cp_type *record;
  cp_field_positions keys; /* What each run is sorted by. There may be none. */
} cp_spill_area;

/* Empty when zeroed. */
typedef struct cp_spill {
  struct {
    struct cp_spilled_block {
      cp_block block;
      bool starts_run;
    } *items;
    size_t count;
    size_t capacity;
  } blocks;
  size_t bytes;
  size_t merge_bytes; /* The size of one block of each run. */
} cp_spill;

/* Adds a run, whose rows take about `row_bytes` each. */
CP_STATUS cp_spill_add(cp_spill *spill, const cp_spill_area *area, cp_row_list rows,
                       size_t row_bytes, cpaimon_error *error);

typedef CP_STATUS (*cp_window_visitor)(void *context, cp_row_list rows, size_t row_bytes,
                                       cpaimon_error *error);
/* Reads everything back in windows of about `window_bytes`. An append table's
 * rows keep their order. A key table's windows follow each other in key order, and each has all the
 * records of its keys, run after run. */
CP_STATUS cp_spill_read(const cp_spill *spill, const cp_spill_area *area, size_t window_bytes,
                        cp_window_visitor visit, void *context, cpaimon_error *error);
/* These two leave the spill empty. The first also frees its space on disk. */
void cp_spill_discard(cp_spill *spill, const cp_spill_area *area);
void cp_spill_destroy(cp_spill *spill);
