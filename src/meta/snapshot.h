/* A snapshot, tag or long-lived changelog file. Immutable; threads may share it. */
#pragma once

#include "base/memory/arena.h"
#include "base/refcount.h"

struct json_t;

typedef enum cp_commit_kind {
  CP_COMMIT_APPEND,
  CP_COMMIT_COMPACT,
  CP_COMMIT_OVERWRITE,
  CP_COMMIT_ANALYZE
} cp_commit_kind;

/* A file in the table's manifest folder. */
typedef struct cp_manifest_name {
  const char *name; /* NULL if there is none. */
  int64_t size;     /* -1 if unknown. */
} cp_manifest_name;

typedef struct cpaimon_snapshot {
  cp_refcount owners;
  cp_arena arena;
  int64_t id;
  int64_t schema_id;
  cp_manifest_name base_list;
  cp_manifest_name delta_list;
  cp_manifest_name changelog_list;
  cp_manifest_name index_manifest;
  cp_commit_kind commit_kind;
  const char *commit_user;
  int64_t commit_identifier;
  int64_t time_millis;
  int64_t total_record_count;
  int64_t delta_record_count;
  int64_t watermark; /* CP_NO_WATERMARK if there is none. */
  /* The file has the member, which Flink sets to CP_NO_WATERMARK for none. */
  bool states_watermark;
  /* The next seven members are -1 or NULL if the file lacks them. */
  int64_t changelog_record_count;
  int64_t next_row_id;
  int64_t max_sequence; /* The property CP_MAX_SEQUENCE_PROPERTY. */
  const char *uuid;
  const char *statistics; /* A file in the table's statistics folder. */
  const char *operation;
  const char *writer_version;
  int64_t version;  /* Of the file's layout; 0 if it states none. */
  const char *json; /* All of the file. Never NULL. */
} cp_snapshot;

/* The version of the files that Paimon writes today. */
enum { CP_SNAPSHOT_VERSION = 3 };

#define CP_NO_WATERMARK INT64_MIN
#define CP_MAX_SEQUENCE_PROPERTY "sequence.generation.max-sequence-number"
/* Ids run from 1 to this, which leaves room to count on from any of them. */
#define CP_MAX_SNAPSHOT_ID (INT64_MAX / 2)

const char *cp_commit_kind_name(cp_commit_kind kind);

CP_STATUS cp_snapshot_parse(cp_bytes json, cp_snapshot **out, cpaimon_error *error);
/* Reads the JSON object of a snapshot or tag file. */
CP_STATUS cp_snapshot_from_json(const struct json_t *json, cp_snapshot **out, cpaimon_error *error);
void cp_snapshot_release(cp_snapshot *snapshot);
