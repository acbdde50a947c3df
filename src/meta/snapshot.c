#include "meta/snapshot.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/text/load_json.h"
#include "meta/json.h"

static const char *const COMMIT_KINDS[] = {[CP_COMMIT_APPEND] = "APPEND",
                                           [CP_COMMIT_COMPACT] = "COMPACT",
                                           [CP_COMMIT_OVERWRITE] = "OVERWRITE",
                                           [CP_COMMIT_ANALYZE] = "ANALYZE"};

const char *cp_commit_kind_name(cp_commit_kind kind) { return COMMIT_KINDS[kind]; }

static CP_STATUS read_commit_kind(cp_snapshot *snapshot, const json_t *json, cpaimon_error *error) {
  const char *name = "";
  CP_TRY(cp_json_text(&snapshot->arena, json, "commitKind", &name, error));
  for (size_t kind = 0; kind < CP_COUNT_OF(COMMIT_KINDS); kind++) {
    if (strcmp(name, COMMIT_KINDS[kind]) != 0) continue;
    snapshot->commit_kind = (cp_commit_kind)kind;
    return CPAIMON_OK;
  }
  return cp_fail(error, CPAIMON_UNSUPPORTED, "the commit kind '%s' is not supported", name);
}

/* The name is joined to one of the table's folders, which it must not leave. */
static CP_STATUS read_file_name(cp_snapshot *snapshot, const json_t *json, const char *key,
                                const char **out, cpaimon_error *error) {
  CP_TRY(cp_json_text(&snapshot->arena, json, key, out, error));
  const char *name = *out;
  if (name != NULL && (name[0] == '\0' || strchr(name, '/') != NULL || strcmp(name, "..") == 0)) {
    return cp_fail(error, CPAIMON_CORRUPT, "'%s' is '%s', which is no file's name", key, name);
  }
  return CPAIMON_OK;
}

static CP_STATUS read_manifest_names(cp_snapshot *snapshot, const json_t *json,
                                     cpaimon_error *error) {
  const struct {
    cp_manifest_name *file;
    const char *name_key;
    const char *size_key;
  } files[] = {{&snapshot->base_list, "baseManifestList", "baseManifestListSize"},
               {&snapshot->delta_list, "deltaManifestList", "deltaManifestListSize"},
               {&snapshot->changelog_list, "changelogManifestList", "changelogManifestListSize"},
               {&snapshot->index_manifest, "indexManifest", NULL}};
  for (size_t i = 0; i < CP_COUNT_OF(files); i++) {
    cp_manifest_name *file = files[i].file;
    CP_TRY(read_file_name(snapshot, json, files[i].name_key, &file->name, error));
    file->size = -1;
    if (files[i].size_key) CP_TRY(cp_json_int64(json, files[i].size_key, &file->size, error));
    if (file->size < 0) file->size = -1;
  }
  return CPAIMON_OK;
}

static CP_STATUS read_numbers(cp_snapshot *snapshot, const json_t *json, cpaimon_error *error) {
  const struct {
    int64_t *value;
    const char *key;
    int64_t absent;
  } numbers[] = {{&snapshot->id, "id", 0},
                 {&snapshot->schema_id, "schemaId", 0},
                 {&snapshot->commit_identifier, "commitIdentifier", 0},
                 {&snapshot->time_millis, "timeMillis", 0},
                 {&snapshot->total_record_count, "totalRecordCount", 0},
                 {&snapshot->delta_record_count, "deltaRecordCount", 0},
                 {&snapshot->changelog_record_count, "changelogRecordCount", -1},
                 {&snapshot->watermark, "watermark", CP_NO_WATERMARK},
                 {&snapshot->next_row_id, "nextRowId", -1}};
  for (size_t i = 0; i < CP_COUNT_OF(numbers); i++) {
    *numbers[i].value = numbers[i].absent;
    CP_TRY(cp_json_int64(json, numbers[i].key, numbers[i].value, error));
  }
  snapshot->states_watermark = cp_json_member(json, "watermark") != NULL;
  if (snapshot->id < 1 || snapshot->id > CP_MAX_SNAPSHOT_ID) {
    return cp_fail(error, CPAIMON_CORRUPT, "%" PRId64 " is no snapshot's id", snapshot->id);
  }
  if (snapshot->schema_id < 0) return cp_fail(error, CPAIMON_CORRUPT, "'schemaId' is negative");
  return CPAIMON_OK;
}

/* Only a commit needs these, so a malformed one counts as absent and fails no read. */
static CP_STATUS read_lineage(cp_snapshot *snapshot, const json_t *json, cpaimon_error *error) {
  const json_t *properties = cp_json_member(json, "properties");
  const char *number = json_string_value(cp_json_member(properties, CP_MAX_SEQUENCE_PROPERTY));
  if (number == NULL || !cp_parse_int64(cp_bytes_of_text(number), &snapshot->max_sequence)) {
    snapshot->max_sequence = -1;
  }
  snapshot->version = json_integer_value(cp_json_member(json, "version"));
  const char *uuid = json_string_value(cp_json_member(json, "uuid"));
  if (uuid != NULL) snapshot->uuid = CP_TRY_ALLOC(cp_arena_text(&snapshot->arena, uuid), error);
  return CPAIMON_OK;
}

static CP_STATUS read_snapshot(cp_snapshot *snapshot, const json_t *json, cp_bytes text,
                               cpaimon_error *error) {
  static const char *const REQUIRED[] = {
      "id", "schemaId", "baseManifestList", "deltaManifestList", "commitKind", "timeMillis", NULL};
  CP_TRY(cp_json_require(json, REQUIRED, error));
  CP_TRY(read_numbers(snapshot, json, error));
  CP_TRY(read_manifest_names(snapshot, json, error));
  CP_TRY(read_commit_kind(snapshot, json, error));
  CP_TRY(read_file_name(snapshot, json, "statistics", &snapshot->statistics, error));
  CP_TRY(read_lineage(snapshot, json, error));
  snapshot->commit_user = "";
  CP_TRY(cp_json_text(&snapshot->arena, json, "commitUser", &snapshot->commit_user, error));
  CP_TRY(cp_json_text(&snapshot->arena, json, "operation", &snapshot->operation, error));
  CP_TRY(cp_json_text(&snapshot->arena, json, "writerVersion", &snapshot->writer_version, error));
  snapshot->json = CP_TRY_ALLOC(cp_arena_copy(&snapshot->arena, text), error);
  return CPAIMON_OK;
}

static CP_STATUS create(const json_t *json, cp_bytes text, cp_snapshot **out,
                        cpaimon_error *error) {
  cp_snapshot *snapshot = CP_TRY_ALLOC(calloc(1, sizeof *snapshot), error);
  cpaimon_status status = read_snapshot(snapshot, json, text, error);
  return CP_HAND_OVER(status, out, snapshot, cp_snapshot_release(snapshot));
}

cpaimon_status cp_snapshot_parse(cp_bytes json, cp_snapshot **out, cpaimon_error *error) {
  json_t *object;
  CP_TRY(cp_json_parse_object(json, &object, error));
  cpaimon_status status = create(object, json, out, error);
  json_decref(object);
  return status;
}

cpaimon_status cp_snapshot_from_json(const json_t *json, cp_snapshot **out, cpaimon_error *error) {
  if (!json_is_object(json)) return cp_fail(error, CPAIMON_CORRUPT, "a snapshot is no object");
  char *text = CP_TRY_ALLOC(cp_json_dump(json, JSON_COMPACT), error);
  cpaimon_status status = create(json, cp_bytes_of_text(text), out, error);
  free(text);
  return status;
}

void cp_snapshot_release(cp_snapshot *snapshot) {
  if (snapshot == NULL || !cp_refcount_release(&snapshot->owners)) return;
  cp_arena_destroy(&snapshot->arena);
  free(snapshot);
}
