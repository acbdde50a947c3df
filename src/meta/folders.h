/* Reads and lists a branch's small metadata files, which are named as in snapshot/snapshot-1. */
#pragma once

#include "io/source.h"
#include "meta/stored_table.h"

#define CP_SCHEMA_FOLDER "schema"
#define CP_SNAPSHOT_FOLDER "snapshot"
#define CP_CHANGELOG_FOLDER "changelog"
#define CP_TAG_FOLDER "tag"
#define CP_TAG_MARK_FOLDER "tag-success-file" /* Within the folder of tags. */
#define CP_BRANCH_FOLDER "branch"
#define CP_CONSUMER_FOLDER "consumer"

/* A metadata file that is read whole. Safe to destroy when zeroed. */
typedef struct cp_small_file {
  cp_buffer location;
  cp_source *source;
  bool exists;
  cp_bytes bytes;
} cp_small_file;

/* Starts fetching the file whose location `format` gives, so that round trips can overlap. The
 * caller zeroes `out`, and destroys it even on failure. */
CP_PRINTF(5)
CP_STATUS cp_small_file_fetch(const cp_stored_table *table, cpaimon_monitor *monitor,
                              cp_small_file *out, cpaimon_error *error, const char *format, ...);
/* Waits for the fetch. A missing file is no error: `exists` stays false. */
CP_STATUS cp_small_file_await(cp_small_file *file, cpaimon_error *error);
/* Fetches the file and waits for it. */
CP_PRINTF(5)
CP_STATUS cp_small_file_read(const cp_stored_table *table, cpaimon_monitor *monitor,
                             cp_small_file *out, cpaimon_error *error, const char *format, ...);
/* A hash of the file's bytes, for comparing within this process. Never 0. */
uint64_t cp_small_file_digest(const cp_small_file *file);
void cp_small_file_destroy(cp_small_file *file);
/* Destroys `file` and returns `status`. A failure to parse gets the file's name in its message. */
CP_STATUS cp_small_file_finish(cp_small_file *file, cpaimon_status status, cpaimon_error *error);

/* The id in a file such as LATEST, which has been read; 0 if it is missing or garbled. */
int64_t cp_hint_parse(const cp_small_file *file);

/* Adds the suffixes of what lies in ROOT/FOLDER to `out`, and sorts it. */
CP_STATUS cp_folder_list(const cp_stored_table *table, const char *root, const char *folder,
                         cpaimon_monitor *monitor, cp_names *out, cpaimon_error *error);

/* A list of ids. Starts zeroed. The owner frees `items`. */
typedef struct cp_ids {
  int64_t *items;
  size_t count;
  size_t capacity;
} cp_ids;

/* Fills the zeroed `out` with the suffixes that are numbers, in ascending order. */
CP_STATUS cp_folder_list_ids(const cp_stored_table *table, const char *folder,
                             cpaimon_monitor *monitor, cp_ids *out, cpaimon_error *error);
