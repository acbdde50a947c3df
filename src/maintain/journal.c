#include "maintain/journal.h"

#include "base/platform/random.h"
#include "io/location/location.h"
#include "io/write.h"
#include "meta/folders.h"
#include "table/own_files.h"

#define HEADER "cpaimon-freeing 1\n"

cpaimon_status cp_journal_write(cp_upkeep *upkeep, const cp_candidates *files, cp_names *journals,
                                cpaimon_error *error) {
  const char *root = upkeep->table->location;
  cp_uuid uuid;
  CP_TRY(cp_uuid_create(&uuid, error));
  const char *location = CP_UPKEEP_TEXT(
      upkeep, error, "%s/" CP_SNAPSHOT_FOLDER "/" CP_JOURNAL_PREFIX "%s", root, uuid.text);
  cp_buffer text = {0};
  cp_buffer_add(&text, HEADER);
  for (const cp_candidate *file = files->items; file < files->items + files->count; file++) {
    if (!cp_candidate_is_free(files, file)) continue;
    const char *path = file->location;
    if (cp_location_lies_in(path, root)) path += strlen(root) + 1;
    cp_buffer_append(&text, path, strlen(path) + 1);
  }
  cpaimon_status status = cp_buffer_check(&text, error);
  if (status == CPAIMON_OK && text.size > strlen(HEADER)) {
    status = cp_names_add(journals, location, error);
    if (status == CPAIMON_OK) {
      status = cp_io_put(upkeep->table->io, location, CP_UPLOAD_REPLACE, cp_buffer_bytes(&text),
                         upkeep->monitor, error);
    }
  }
  cp_buffer_destroy(&text);
  return status;
}

static CP_STATUS add_path(const char *path, const char *root, const cp_names *settings,
                          cp_arena *scratch, cp_candidates *out, cpaimon_error *error) {
  if (cp_file_name_check(cp_bytes_of_text(path), NULL) != CPAIMON_OK) return CPAIMON_OK;
  if (path[0] == '/' || cp_location_split(path).scheme.size > 0) {
    if (!cp_is_own_external_file(settings, scratch, path)) return CPAIMON_OK;
  } else {
    cp_file_role role = cp_file_role_of(settings, path);
    if (role != CP_ROLE_DATA && role != CP_ROLE_MANIFEST) return CPAIMON_OK;
    path = CP_TRY_ALLOC(cp_arena_format(scratch, "%s/%s", root, path), error);
  }
  out->has_data_files = true;
  return cp_candidates_add(out, path, -1, false, error);
}

cpaimon_status cp_journal_parse(cp_bytes text, const char *table_location, const cp_names *settings,
                                cp_candidates *out, cpaimon_error *error) {
  size_t at = strlen(HEADER);
  if (text.size < at || memcmp(text.data, HEADER, at) != 0) {
    return cp_fail(error, CPAIMON_UNSUPPORTED, "it is no journal of this release");
  }
  while (at < text.size && memchr(text.data + at, 0, text.size - at) != NULL) {
    const char *path = (const char *)text.data + at;
    cp_arena scratch = {0};
    cpaimon_status status = add_path(path, table_location, settings, &scratch, out, error);
    cp_arena_destroy(&scratch);
    CP_TRY(status);
    at += strlen(path) + 1;
  }
  return CPAIMON_OK;
}

static CP_STATUS read_journal(cp_upkeep *upkeep, const char *location, cp_candidates *out,
                              cp_names *journals, cpaimon_error *error) {
  const cp_names *settings;
  CP_TRY(cp_upkeep_settings(upkeep, &settings, error));
  uint8_t *data = NULL;
  size_t size;
  cpaimon_status status =
      cp_io_read_file(upkeep->table->io, location, upkeep->monitor, &data, &size, error);
  if (status == CPAIMON_OK)
    status =
        cp_journal_parse(cp_bytes_of(data, size), upkeep->table->location, settings, out, error);
  cp_free(data);
  /* Without its journal, a file is an orphan like any other. */
  if (status == CPAIMON_NOT_FOUND || status == CPAIMON_UNSUPPORTED || status == CPAIMON_OVER_LIMIT)
    return CPAIMON_OK;
  CP_TRY(status);
  return cp_names_add(journals, location, error);
}

cpaimon_status cp_journals_read(cp_upkeep *upkeep, cp_candidates *out, cp_names *journals,
                                cpaimon_error *error) {
  const char *folder =
      CP_UPKEEP_TEXT(upkeep, error, "%s/" CP_SNAPSHOT_FOLDER, upkeep->table->location);
  cpaimon_status status;
  cp_listing listing = {0};
  CP_TRY_OR(done, cp_io_list(upkeep->table->io, folder, upkeep->monitor, &listing, error));
  for (size_t i = 0; i < listing.count; i++) {
    const char *name = listing.items[i].name;
    if (!cp_is_journal_name(name)) continue;
    const char *location =
        CP_TRY_ALLOC_OR(done, cp_arena_format(&upkeep->arena, "%s/%s", folder, name), error);
    CP_TRY_OR(done, read_journal(upkeep, location, out, journals, error));
  }
done:
  cp_listing_destroy(&listing);
  return status;
}
