/* Moving a group of a bucket's files to the output level. The files are neighbours in key order.
 * This is where new keys are looked up, old rows are deleted, and changelogs are made. */
#pragma once

#include "write/compact/key_files.h"
#include "write/compact/pick.h"
#include "write/deletions/deletions.h"
#include "write/files/run_writer.h"

/* What the groups of one bucket share. */
typedef struct cp_bucket_compaction {
  const cp_compaction_job *job;
  cp_bucket_reader reader;
  cp_pick pick;
  cp_key_file *files; /* For each of the pick's. */
  size_t file_count;
  bool drops_retractions;
  cp_deletions *deletions; /* NULL unless the table has deletion vectors. */
  cp_run_writer data;
  cp_run_writer changelog; /* Its layout is NULL if this compaction makes none. */
} cp_bucket_compaction;

typedef struct cp_key_group {
  cp_key_file **files;
  size_t count;
  bool
      must_rewrite; /* Else a lone file only changes its level, unless a lookup changes its rows. */
} cp_key_group;

CP_STATUS cp_compact_key_group(cp_bucket_compaction *bucket, const cp_key_group *group,
                               cpaimon_error *error);
