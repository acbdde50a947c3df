/* Replacing live files of an append table: a read that feeds a write. Compaction, sorting, deletes
 * and updates all build on it. */
#pragma once

#include "write/files/live_read.h"
#include "write/files/run_writer.h"

/* What all the rewrites of one increment share. Immutable once open; threads may share it. */
typedef struct cp_rewriter {
  cp_file_sink *sink;
  cp_increment *increment; /* One of the sink's changes. New files are COMPACT in `compacted`. */
  /* The type of the batches below: the table's columns, and then with row tracking `_ROW_ID` and
   * `_SEQUENCE_NUMBER`. A null sequence number stands for the snapshot that commits the row. */
  const cp_type *record;
  cp_file_layout layout;
  cp_runtime *runtime; /* The spec's threads, and half of its memory. */
} cp_rewriter;

/* Borrows both. The caller zeroes `out`, and destroys it even on failure. */
CP_STATUS cp_rewriter_open(cp_file_sink *sink, cp_increment *increment, cpaimon_monitor *monitor,
                           cp_rewriter *out, cpaimon_error *error);
void cp_rewriter_destroy(cp_rewriter *rewriter);

/* Live files of one bucket, in the order in which their rows are read. All of it is borrowed. */
typedef struct cp_rewrite {
  /* At least one. In a bucketed table they must be neighbours by sequence number, because the new
   * files are numbered from the first one on. */
  const cp_manifest_entry *const *files;
  size_t file_count;
  /* The partition's index files. The deletion vectors among them are applied. */
  const cp_index_entry *indexes;
  size_t index_count;
  cp_runtime *runtime; /* For the read. NULL takes the rewriter's. */
} cp_rewrite;

/* Adds a DELETE for each file to the increment, and an ADD for each new one. The caller then takes
 * the files' deletion vectors out of their indexes, and awaits the sink. */
CP_STATUS cp_rewriter_run(const cp_rewriter *rewriter, const cp_rewrite *rewrite,
                          cpaimon_monitor *monitor, cpaimon_error *error);

/* The steps of that, for callers with more to do between them. */

/* Batches of `record`. They borrow the rewriter and the monitor. */
CP_STATUS cp_rewriter_read(const cp_rewriter *rewriter, const cp_rewrite *rewrite,
                           cpaimon_monitor *monitor, cp_batches **out, cpaimon_error *error);
/* A writer of `record` rows to the bucket of `first`, numbered from that file's least sequence
 * number on. Feed it with cp_run_writer_write_batch, and then end or abort it. */
cp_run_writer cp_rewriter_output(const cp_rewriter *rewriter, const cp_manifest_entry *first);
/* Adds only the DELETEs. */
CP_STATUS cp_rewriter_remove(const cp_rewriter *rewriter, const cp_rewrite *rewrite,
                             cpaimon_error *error);
