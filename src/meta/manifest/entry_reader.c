/* Streams the entries of manifests, one after another. */
#include <stdlib.h>

#include "base/containers/array.h"
#include "base/containers/interner.h"
#include "meta/manifest/file.h"

/* Remote manifests that are fetched ahead of the one being read. */
enum { FILES_AHEAD = 8, ENTRIES_BETWEEN_CHECKS = 4096 };

struct cp_entry_reader {
  cp_stored_table *table;
  cpaimon_monitor *monitor;
  const cp_manifest *manifests;
  size_t count;
  cp_entry_choice choice;
  bool is_gathering_deletes;

  size_t position; /* Of the manifest being read. */
  size_t opened;   /* Manifests before this one have been opened or passed over. */
  bool is_started;
  bool skips_fields;
  int64_t entries_read;
  cp_manifest_file files[FILES_AHEAD]; /* By position, in a ring. */
  cp_manifest_file
      model; /* Lends its decoder, since parsing a schema costs more than a small file. */
  cp_record_reader records;
  cp_manifest_entry entry;

  cp_buffer identity;
  cp_interner deleted;
  struct {
    size_t *items; /* By the identity's number, how many ADDs are still to be cancelled. */
    size_t count;
    size_t capacity;
  } pending_deletes;
};

static bool is_wanted(const cp_entry_reader *reader, const cp_manifest *manifest) {
  if (reader->choice == CP_EVERY_ENTRY) return true;
  if (reader->is_gathering_deletes) return manifest->deleted_files > 0;
  return reader->choice == CP_NET_ENTRIES || manifest->added_files > 0;
}

static CP_STATUS start_manifest(cp_entry_reader *reader, cpaimon_error *error) {
  for (; reader->opened < CP_MIN(reader->position + FILES_AHEAD, reader->count); reader->opened++) {
    const cp_manifest *manifest = &reader->manifests[reader->opened];
    if (!is_wanted(reader, manifest)) continue;
    cp_manifest_file *file = &reader->files[reader->opened % FILES_AHEAD];
    CP_TRY(cp_manifest_file_open(reader->table, (const char *)manifest->name.data, manifest->size,
                                 reader->monitor, file, error));
    CP_TRY(cp_manifest_file_fetch(file, error));
  }
  cp_manifest_file *file = &reader->files[reader->position % FILES_AHEAD];
  CP_TRY(cp_source_await(&file->source, reader->monitor, error));
  CP_TRY(cp_manifest_file_prepare(file, cp_manifest_entry_layout, &reader->model, error));
  cp_monitor_add(reader->monitor, CPAIMON_COUNTER_MANIFESTS_READ, 1);
  cp_record_clear(cp_manifest_entry_layout, &reader->entry);
  reader->entries_read = 0;
  reader->is_started = true;
  reader->skips_fields = cp_record_decoder_skips_fields(&file->decoder);
  return cp_record_reader_start(&reader->records, file, error);
}

static void end_manifest(cp_entry_reader *reader, cp_manifest_file *file) {
  if (file->has_other_format || file->decoder.steps == reader->model.decoder.steps) {
    cp_manifest_file_close(file);
    return;
  }
  cp_manifest_file_close(&reader->model);
  cp_source_close(file->source);
  file->source = NULL;
  reader->model = *file;
  *file = (cp_manifest_file){0};
}

static CP_STATUS next_entry(cp_entry_reader *reader, bool *found, cpaimon_error *error) {
  for (*found = false; reader->position < reader->count; reader->position++) {
    const cp_manifest *manifest = &reader->manifests[reader->position];
    if (!is_wanted(reader, manifest)) {
      reader->opened = CP_MAX(reader->opened, reader->position + 1);
      continue;
    }
    if (!reader->is_started) CP_TRY(start_manifest(reader, error));
    if (reader->entries_read % ENTRIES_BETWEEN_CHECKS == 0) {
      CP_TRY(cp_monitor_check(reader->monitor, error));
    }
    cp_manifest_file *file = &reader->files[reader->position % FILES_AHEAD];
    CP_TRY(cp_record_reader_next(&reader->records, &reader->entry, found, error));
    if (*found) {
      reader->entries_read++;
      return cp_manifest_file_add_error_context(
          file, cp_manifest_entry_check(&reader->entry, error), error);
    }
    CP_TRY(cp_manifest_file_check_count(file, manifest->added_files + manifest->deleted_files,
                                        reader->entries_read, error));
    end_manifest(reader, file);
    reader->is_started = false;
  }
  return CPAIMON_OK;
}

static CP_STATUS identify(cp_entry_reader *reader, cp_bytes *out, cpaimon_error *error) {
  cp_buffer_truncate(&reader->identity, 0);
  cp_manifest_entry_identify(&reader->entry, &reader->identity);
  *out = cp_bytes_of(reader->identity.data, reader->identity.size);
  return cp_buffer_check(&reader->identity, error);
}

static CP_STATUS gather_deletes(cp_entry_reader *reader, cpaimon_error *error) {
  reader->is_gathering_deletes = true;
  for (;;) {
    bool found;
    CP_TRY(next_entry(reader, &found, error));
    if (!found) break;
    if (reader->entry.kind != CP_ENTRY_DELETE) continue;
    cp_bytes identity;
    size_t number;
    CP_TRY(identify(reader, &identity, error));
    CP_TRY(CP_LIST_MAKE_ROOM(&reader->pending_deletes, error));
    CP_TRY(cp_interner_add(&reader->deleted, identity, &number, error));
    if (number == reader->pending_deletes.count)
      reader->pending_deletes.items[reader->pending_deletes.count++] = 0;
    reader->pending_deletes.items[number]++;
  }
  reader->is_gathering_deletes = false;
  reader->position = reader->opened = 0;
  return CPAIMON_OK;
}

/* A DELETE follows its ADD, so one that is still pending when it comes has cancelled nothing. */
static CP_STATUS survives(cp_entry_reader *reader, bool *out, cpaimon_error *error) {
  bool is_add = *out = reader->entry.kind == CP_ENTRY_ADD;
  if (reader->deleted.count == 0 || (!is_add && reader->choice == CP_LIVE_ENTRIES)) {
    return CPAIMON_OK;
  }
  cp_bytes identity;
  size_t number;
  CP_TRY(identify(reader, &identity, error));
  if (cp_interner_find(&reader->deleted, identity, &number) &&
      reader->pending_deletes.items[number] > 0) {
    reader->pending_deletes.items[number]--;
    *out = !is_add;
  }
  return CPAIMON_OK;
}

cpaimon_status cp_entry_reader_open(cp_stored_table *table, const cp_manifest *manifests,
                                    size_t count, cp_entry_choice choice, cpaimon_monitor *monitor,
                                    cp_entry_reader **out, cpaimon_error *error) {
  cp_entry_reader *reader = CP_TRY_ALLOC(malloc(sizeof *reader), error);
  *reader = (cp_entry_reader){table, monitor, manifests, count, choice};
  cpaimon_status status = choice != CP_EVERY_ENTRY ? gather_deletes(reader, error) : CPAIMON_OK;
  return CP_HAND_OVER(status, out, reader, cp_entry_reader_close(reader));
}

cpaimon_status cp_entry_reader_next(cp_entry_reader *reader, const cp_manifest_entry **out,
                                    cpaimon_error *error) {
  bool found, is_chosen = true;
  do {
    CP_TRY(next_entry(reader, &found, error));
    if (found && reader->choice != CP_EVERY_ENTRY) CP_TRY(survives(reader, &is_chosen, error));
  } while (found && !is_chosen);
  *out = found ? &reader->entry : NULL;
  return CPAIMON_OK;
}

size_t cp_entry_reader_position(const cp_entry_reader *reader) { return reader->position; }

const cp_manifest *cp_entry_reader_partly_known(const cp_entry_reader *reader) {
  return reader->skips_fields ? &reader->manifests[reader->position] : NULL;
}

void cp_entry_reader_close(cp_entry_reader *reader) {
  if (reader == NULL) return;
  cp_block_reader_destroy(&reader->records.blocks);
  for (size_t i = 0; i < FILES_AHEAD; i++) cp_manifest_file_close(&reader->files[i]);
  cp_manifest_file_close(&reader->model);
  cp_buffer_destroy(&reader->identity);
  cp_interner_destroy(&reader->deleted);
  free(reader->pending_deletes.items);
  free(reader);
}
