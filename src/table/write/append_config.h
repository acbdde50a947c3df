/* The options that choose which files of an append table a compaction rewrites, and how. */
#pragma once

#include "base/options.h"

typedef struct cp_append_config {
  int64_t least_files;     /* So many small files are worth merging. */
  double small_file_ratio; /* A file under this share of the target size is small. */
  double deleted_ratio;    /* A file with over this share of its rows deleted is rewritten. */
  bool rewrites_all;       /* In a full compaction. */
  bool orders_buckets;     /* A table with buckets keeps the rows of each in their order. */

  cp_bytes clustering_columns; /* Names with commas between, borrowed from the options. Or empty. */
  bool clusters_on_curve;      /* A z-order, which also stands in for a Hilbert curve. */
  bool clusters_incrementally; /* Sorted runs lie in levels above 0. */
} cp_append_config;

CP_STATUS cp_append_config_parse(const cp_options *options, cp_append_config *out,
                                 cpaimon_error *error);
