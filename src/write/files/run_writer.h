/* From records in their final order to the data files of one bucket, each begun when the last has
 * reached the target size. In a key table the files are one sorted run. This step knows nothing of
 * where the records come from: a buffer, or a read. One thread at a time, which may be a pool's. */
#pragma once

#include "read/batches/batches.h"
#include "write/files/layout.h"
#include "write/files/sink.h"
#include "write/rows.h"

/* Set the members above `file`, which are borrowed, and zero that. */
typedef struct cp_run_writer {
  cp_file_sink *sink;
  const cp_file_layout *layout;
  cp_entry_list *list; /* Of the sink's changes. It gets each file. */
  cp_bytes partition;
  int32_t bucket;
  /* 0 takes the spec's. Rewritten files keep their partition's, which the table may have left. */
  int32_t total_buckets;
  bool is_compaction;
  /* The number of an append table's next row. A key table's records have their own. */
  int64_t next_sequence;

  struct cp_open_file *file;
} cp_run_writer;

/* Appends rows of the spec's `record` type, which take about `row_bytes` each in vectors. A key
 * table's rows come in key order, and all of a key's in one call. */
CP_STATUS cp_run_writer_write(cp_run_writer *writer, cp_row_list rows, size_t row_bytes,
                              cpaimon_monitor *monitor, cpaimon_error *error);
/* Appends all the rows of a batch. */
CP_STATUS cp_run_writer_write_batch(cp_run_writer *writer, const cp_vector *batch,
                                    cpaimon_monitor *monitor, cpaimon_error *error);
/* Appends every batch, and ends the open file. Closes `batches`, even on failure. */
CP_STATUS cp_run_writer_write_all(cp_run_writer *writer, cp_batches *batches,
                                  cpaimon_monitor *monitor, cpaimon_error *error);
/* Ends the row group if the open file holds more than `bytes` in memory. */
CP_STATUS cp_run_writer_trim(cp_run_writer *writer, size_t bytes, cpaimon_error *error);
/* Ends the open file, if there is one. More rows may follow. */
CP_STATUS cp_run_writer_end(cp_run_writer *writer, cpaimon_error *error);
/* Removes the open file, if there is one. */
void cp_run_writer_abort(cp_run_writer *writer);
