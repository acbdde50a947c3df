#include "meta/history.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/platform/lock.h"
#include "meta/folders.h"
#include "meta/json.h"
#include "meta/refresh.h"
#include "meta/service.h"

enum { MOST_LISTINGS = 10, MOST_CONSUMER_READS = 10, CONSUMER_PAUSE_MILLIS = 50 };
/* The pauses double, so a rollback gets about twice the longest. */
enum { FIRST_ROLLBACK_PAUSE_MILLIS = 10, LONGEST_ROLLBACK_PAUSE_MILLIS = 640 };

/* Ids are reused after a rollback, so only the same bytes make the same snapshot. */
static CP_STATUS parse_snapshot(cp_stored_table *table, cp_bytes json, cp_snapshot **out,
                                cpaimon_error *error) {
  cp_lock(&table->lock);
  cp_snapshot *recent = table->recent;
  bool is_same = recent != NULL && cp_bytes_equal(json, cp_bytes_of_text(recent->json));
  if (is_same) *out = CP_RETAIN(recent);
  cp_unlock(&table->lock);
  if (is_same) return CPAIMON_OK;

  CP_TRY(cp_snapshot_parse(json, out, error));
  cp_lock(&table->lock);
  recent = table->recent;
  table->recent = CP_RETAIN(*out);
  cp_unlock(&table->lock);
  cp_snapshot_release(recent);
  return CPAIMON_OK;
}

static CP_STATUS ask_numbered(cp_stored_table *table, const char *folder, int64_t id,
                              cpaimon_monitor *monitor, cp_small_file *out, cpaimon_error *error) {
  return cp_small_file_fetch(table, monitor, out, error, "%s/%s/%s-%" PRId64, table->branch_root,
                             folder, folder, id);
}

static CP_STATUS await_numbered(cp_stored_table *table, cp_small_file *file, int64_t id,
                                cp_snapshot **out, cpaimon_error *error) {
  cp_snapshot *snapshot = NULL;
  CP_TRY(cp_small_file_await(file, error));
  if (file->exists) CP_TRY(parse_snapshot(table, file->bytes, &snapshot, error));
  if (snapshot != NULL && snapshot->id != id) {
    cp_snapshot_release(snapshot);
    return cp_fail(error, CPAIMON_CORRUPT, "its id differs from its name");
  }
  *out = snapshot;
  return CPAIMON_OK;
}

static CP_STATUS read_numbered(cp_stored_table *table, const char *folder, int64_t id,
                               cpaimon_monitor *monitor, cp_snapshot **out, cpaimon_error *error) {
  cp_small_file file = {0};
  cpaimon_status status = ask_numbered(table, folder, id, monitor, &file, error);
  if (status == CPAIMON_OK) status = await_numbered(table, &file, id, out, error);
  return cp_small_file_finish(&file, status, error);
}

static CP_STATUS read_hint(cp_stored_table *table, const char *folder, bool wants_latest,
                           cpaimon_monitor *monitor, int64_t *out, cpaimon_error *error) {
  *out = wants_latest ? cp_stored_table_take_latest_hint(table) : 0;
  if (*out > 0) return CPAIMON_OK;
  cp_small_file file = {0};
  cpaimon_status status =
      cp_small_file_read(table, monitor, &file, error, "%s/%s/%s", table->branch_root, folder,
                         wants_latest ? "LATEST" : "EARLIEST");
  *out = cp_hint_parse(&file);
  return cp_small_file_finish(&file, status, error);
}

/* What a listing shows may be gone by the time that it is read. */
static CP_STATUS read_listed(cp_stored_table *table, const char *folder, bool wants_latest,
                             cpaimon_monitor *monitor, cp_snapshot **out, cpaimon_error *error) {
  for (int attempt = 0; attempt < MOST_LISTINGS; attempt++) {
    cp_ids ids = {0};
    cp_snapshot *found = NULL;
    cpaimon_status status = cp_folder_list_ids(table, folder, monitor, &ids, error);
    size_t tries = wants_latest ? CP_MIN(ids.count, (size_t)1) : ids.count;
    for (size_t i = 0; i < tries && status == CPAIMON_OK && found == NULL; i++) {
      int64_t id = ids.items[wants_latest ? ids.count - 1 : i];
      status = read_numbered(table, folder, id, monitor, &found, error);
    }
    free(ids.items);
    CP_TRY(status);
    if (found == NULL && ids.count > 0) continue;
    *out = found;
    return CPAIMON_OK;
  }
  return cp_fail(error, CPAIMON_IO, "%s/%s lists files that cannot be found", table->branch_root,
                 folder);
}

/* A hint holds if its file is there and none lies just beyond it. Else `*out` stays NULL. The
 * latest hint may lag, so two are sought beyond it, in case that the first is lost. */
static CP_STATUS follow_hint(cp_stored_table *table, const char *folder, int64_t hint,
                             bool wants_latest, cpaimon_monitor *monitor, cp_snapshot **out,
                             cpaimon_error *error) {
  cpaimon_status status;
  cp_small_file hinted = {0};
  cp_small_file beyond[2] = {0};
  int count = wants_latest ? 2 : hint > 1;
  CP_TRY_OR(done, ask_numbered(table, folder, hint, monitor, &hinted, error));
  for (int i = 0; i < count; i++) {
    int64_t id = wants_latest ? hint + 1 + i : hint - 1;
    CP_TRY_OR(done, ask_numbered(table, folder, id, monitor, &beyond[i], error));
  }
  for (int i = 0; i < count; i++) CP_TRY_OR(done, cp_small_file_await(&beyond[i], error));
  if (!beyond[0].exists && !beyond[1].exists) {
    status = await_numbered(table, &hinted, hint, out, error);
  }

done:
  cp_small_file_destroy(&beyond[0]);
  cp_small_file_destroy(&beyond[1]);
  return cp_small_file_finish(&hinted, status, error);
}

static CP_STATUS read_end(cp_stored_table *table, const char *folder, bool wants_latest,
                          cpaimon_monitor *monitor, int64_t *hint, cp_snapshot **out,
                          cpaimon_error *error) {
  CP_TRY(read_hint(table, folder, wants_latest, monitor, hint, error));
  cp_snapshot *found = NULL;
  if (*hint > 0) CP_TRY(follow_hint(table, folder, *hint, wants_latest, monitor, &found, error));
  if (found == NULL) return read_listed(table, folder, wants_latest, monitor, out, error);
  *out = found;
  return CPAIMON_OK;
}

cpaimon_status cp_snapshot_earliest(cp_stored_table *table, cpaimon_monitor *monitor,
                                    cp_snapshot **out, cpaimon_error *error) {
  return read_end(table, CP_SNAPSHOT_FOLDER, false, monitor, &(int64_t){0}, out, error);
}

cpaimon_status cp_changelog_earliest(cp_stored_table *table, cpaimon_monitor *monitor,
                                     cp_snapshot **out, cpaimon_error *error) {
  return read_end(table, CP_CHANGELOG_FOLDER, false, monitor, &(int64_t){0}, out, error);
}

cpaimon_status cp_changelog_find(cp_stored_table *table, int64_t id, cpaimon_monitor *monitor,
                                 cp_snapshot **out, cpaimon_error *error) {
  return read_numbered(table, CP_CHANGELOG_FOLDER, id, monitor, out, error);
}

/* A hint is written after its snapshot, so one that is ahead of every file shows a loss. But a
 * rollback passes through that state too: old releases move the hint last, and new ones restore a
 * tag's expired snapshot after it. So the state must last before it is an error. */
static CP_STATUS read_latest(cp_stored_table *table, cpaimon_monitor *monitor, cp_snapshot **out,
                             cpaimon_error *error) {
  int64_t last_found_id = INT64_MAX;
  for (int64_t pause = FIRST_ROLLBACK_PAUSE_MILLIS;; pause *= 2) {
    int64_t hint;
    cp_snapshot *found;
    CP_TRY(read_end(table, CP_SNAPSHOT_FOLDER, true, monitor, &hint, &found, error));
    if (found == NULL) CP_TRY(cp_stored_table_check_exists(table, monitor, error));
    if (found == NULL && hint == 0) {
      CP_TRY(read_hint(table, CP_SNAPSHOT_FOLDER, false, monitor, &hint, error));
    }
    int64_t found_id = found != NULL ? found->id : 0;
    if (found_id >= hint) {
      *out = found;
      return CPAIMON_OK;
    }
    cp_snapshot_release(found);
    if (found_id < last_found_id) { /* Snapshots are still being deleted. */
      last_found_id = found_id;
      pause = FIRST_ROLLBACK_PAUSE_MILLIS;
    }
    if (pause > LONGEST_ROLLBACK_PAUSE_MILLIS) {
      return cp_fail(error, CPAIMON_CORRUPT,
                     "table '%s' has lost snapshot %" PRId64 ": %s/snapshot/snapshot-%" PRId64
                     " is missing, though the hint beside it names it",
                     table->name, hint, table->branch_root, hint);
    }
    CP_TRY(cp_monitor_sleep(monitor, pause, error));
  }
}

cpaimon_status cp_snapshot_latest(cp_stored_table *table, cpaimon_monitor *monitor,
                                  cp_snapshot **out, cpaimon_error *error) {
  cpaimon_status status =
      CP_SERVICE_CALL(table->service, latest_snapshot, table->branch, monitor, out, error);
  if (status != CPAIMON_UNSUPPORTED) return status;
  return read_latest(table, monitor, out, error);
}

/* For a look-up that the files have already answered with nothing. */
static CP_STATUS absent_is_fine(cpaimon_status status) {
  return status == CPAIMON_UNSUPPORTED || status == CPAIMON_NOT_FOUND ? CPAIMON_OK : status;
}

cpaimon_status cp_snapshot_find(cp_stored_table *table, int64_t id, cpaimon_monitor *monitor,
                                cp_snapshot **out, cpaimon_error *error) {
  *out = NULL;
  if (id < 1) return CPAIMON_OK;
  CP_TRY(read_numbered(table, CP_SNAPSHOT_FOLDER, id, monitor, out, error));
  if (*out != NULL) return CPAIMON_OK;
  CP_TRY(absent_is_fine(
      CP_SERVICE_CALL(table->service, snapshot, table->branch, id, monitor, out, error)));
  if (*out != NULL && (*out)->id != id) { /* A server takes a number for a tag's name, too. */
    cp_snapshot_release(*out);
    *out = NULL;
  }
  return CPAIMON_OK;
}

cpaimon_status cp_snapshot_load(cp_stored_table *table, int64_t id, cpaimon_monitor *monitor,
                                cp_snapshot **out, cpaimon_error *error) {
  cp_snapshot *found;
  CP_TRY(cp_snapshot_find(table, id, monitor, &found, error));
  if (found != NULL) {
    *out = found;
    return CPAIMON_OK;
  }
  cp_ids ids = {0};
  cpaimon_status status = cp_folder_list_ids(table, CP_SNAPSHOT_FOLDER, monitor, &ids, error);
  if (status == CPAIMON_OK && ids.count == 0) {
    status = cp_fail(error, CPAIMON_NOT_FOUND,
                     "table '%s' has no snapshot %" PRId64 ": it has none at all", table->name, id);
  } else if (status == CPAIMON_OK) {
    status =
        cp_fail(error, CPAIMON_NOT_FOUND,
                "snapshot %" PRId64 " of table '%s' %s; its snapshots are %" PRId64 " to %" PRId64,
                id, table->name, id > 0 && id < ids.items[0] ? "has expired" : "does not exist",
                ids.items[0], ids.items[ids.count - 1]);
  }
  free(ids.items);
  return status;
}

cpaimon_status cp_tag_find(cp_stored_table *table, const char *name, cpaimon_monitor *monitor,
                           cp_snapshot **out, cpaimon_error *error) {
  *out = NULL;
  CP_TRY(cp_name_check("tag", name, error));
  cp_small_file file = {0};
  cpaimon_status status =
      cp_small_file_read(table, monitor, &file, error, "%s/tag/tag-%s", table->branch_root, name);
  if (file.exists) {
    status = parse_snapshot(table, file.bytes, out, error);
  } else if (status == CPAIMON_OK) {
    status = absent_is_fine(
        CP_SERVICE_CALL(table->service, tag, table->branch, name, monitor, out, error));
  }
  return cp_small_file_finish(&file, status, error);
}

cpaimon_status cp_tag_load(cp_stored_table *table, const char *name, cpaimon_monitor *monitor,
                           cp_snapshot **out, cpaimon_error *error) {
  cp_snapshot *found;
  CP_TRY(cp_tag_find(table, name, monitor, &found, error));
  if (found != NULL) {
    *out = found;
    return CPAIMON_OK;
  }
  cp_names tags = {0};
  cpaimon_status status = cp_tag_list(table, monitor, &tags, error);
  if (status == CPAIMON_OK) {
    status = cp_fail(error, CPAIMON_NOT_FOUND, "table '%s' has no tag '%s'", table->name, name);
    cp_names_explain(&tags, name, "tags", error);
  }
  cp_names_destroy(&tags);
  return status;
}

cpaimon_status cp_tag_list(cp_stored_table *table, cpaimon_monitor *monitor, cp_names *out,
                           cpaimon_error *error) {
  cpaimon_status status =
      CP_SERVICE_CALL(table->service, list_tags, table->branch, monitor, out, error);
  if (status != CPAIMON_OK && status != CPAIMON_UNSUPPORTED) return status;
  /* A server knows nothing of the tags that a writer makes by itself. */
  return cp_folder_list(table, table->branch_root, CP_TAG_FOLDER, monitor, out, error);
}

static CP_STATUS parse_consumer(cp_bytes text, int64_t *next_id, cpaimon_error *error) {
  json_t *json;
  CP_TRY(cp_json_parse_object(text, &json, error));
  cpaimon_status status = cp_json_int64(json, "nextSnapshot", next_id, error);
  json_decref(json);
  if (status == CPAIMON_OK && (*next_id < 1 || *next_id > CP_MAX_SNAPSHOT_ID)) {
    return cp_fail(error, CPAIMON_CORRUPT, "'nextSnapshot' is no snapshot's id");
  }
  return status;
}

cpaimon_status cp_consumer_read(cp_stored_table *table, const char *name, cpaimon_monitor *monitor,
                                int64_t *next_id, cp_buffer *text, cpaimon_error *error) {
  CP_TRY(cp_name_check("consumer", name, error));
  /* The file is overwritten in place, so a read may find half of it. */
  for (int attempt = 1;; attempt++) {
    *next_id = 0;
    cp_small_file file = {0};
    cpaimon_status status = cp_small_file_read(table, monitor, &file, error,
                                               "%s/consumer/consumer-%s", table->branch_root, name);
    if (file.exists) status = parse_consumer(file.bytes, next_id, error);
    if (file.exists && status == CPAIMON_OK && text != NULL) {
      cp_buffer_append(text, file.bytes.data, file.bytes.size);
      status = cp_buffer_check(text, error);
    }
    status = cp_small_file_finish(&file, status, error);
    if (status != CPAIMON_CORRUPT || attempt == MOST_CONSUMER_READS) return status;
    CP_TRY(cp_monitor_sleep(monitor, CONSUMER_PAUSE_MILLIS, error));
  }
}
