#include "table/own_files.h"

#include "base/text/encoding.h"
#include "io/io.h"
#include "io/location/location.h"

#define DIGITS "0123456789"
enum { UUID_SIZE = 36, LONGEST_NAME = 1024 };

const char *const cp_naming_options[] = {"data-file.prefix",
                                         "changelog-file.prefix",
                                         "data-file.path-directory",
                                         "data-file.external-paths",
                                         "global-index.external-path",
                                         "metadata.iceberg.storage",
                                         NULL};

cpaimon_status cp_naming_settings_add(cp_names *settings, const cp_options *options,
                                      cpaimon_error *error) {
  for (const cpaimon_option *option = options->items; option < options->items + options->count;
       option++) {
    for (const char *const *key = cp_naming_options; *key != NULL; key++) {
      if (strcmp(*key, option->key) != 0) continue;
      const char *setting =
          CP_TRY_ALLOC(cp_arena_format(&settings->text, "%s=%s", *key, option->value), error);
      CP_TRY(cp_names_add(settings, setting, error));
    }
  }
  return CPAIMON_OK;
}

/* NULL if the setting is of another option. */
static const char *value_of(const char *setting, const char *key) {
  return cp_starts_with(setting, key) && setting[strlen(key)] == '=' ? setting + strlen(key) + 1
                                                                     : NULL;
}

static bool is_uuid(const char *text) {
  for (int i = 0; i < UUID_SIZE; i++) {
    bool is_dash = i == 8 || i == 13 || i == 18 || i == 23;
    if (text[i] == '\0' || strchr(is_dash ? "-" : DIGITS "abcdef", text[i]) == NULL) return false;
  }
  return true;
}

/* What follows the last UUID in the name, or NULL. */
static const char *after_uuid(const char *name) {
  const char *rest = NULL;
  for (; *name != '\0'; name++) {
    if (is_uuid(name)) rest = name + UUID_SIZE;
  }
  return rest;
}

/* A UUID, perhaps a counter, and only such suffixes as Paimon adds: a copy named `.bak` is not. */
static bool is_generated(const char *name) {
  static const char *const SUFFIXES[] = {
      "parquet", "orc", "avro",   "csv", "json", "text", "row",  "blob",  "vector",  "lance",
      "vortex",  "lz4", "mosaic", "gz",  "gzip", "zst",  "zstd", "index", "sidecar", "snappy"};
  const char *rest = after_uuid(name);
  if (rest == NULL) return false;
  if (*rest == '-') rest += 1 + strspn(rest + 1, DIGITS);
  if (*rest != '\0' && *rest != '.') return false;
  rest += *rest == '.';
  for (cp_bytes suffix; cp_take_item(&rest, '.', &suffix);) {
    bool is_known = false;
    for (size_t i = 0; i < CP_COUNT_OF(SUFFIXES); i++) {
      is_known |= cp_bytes_equal(suffix, cp_bytes_of_text(SUFFIXES[i]));
    }
    if (!is_known) return false;
  }
  return true;
}

bool cp_is_journal_name(const char *name) {
  size_t size = strlen(CP_JOURNAL_PREFIX);
  return cp_starts_with(name, CP_JOURNAL_PREFIX) && is_uuid(name + size) &&
         name[size + UUID_SIZE] == '\0';
}

static bool is_numbered(const char *name, const char *prefix) {
  if (!cp_starts_with(name, prefix)) return false;
  name += strlen(prefix);
  return *name != '\0' && name[strspn(name, DIGITS)] == '\0';
}

static bool is_data_name(const cp_names *settings, const char *name) {
  bool has_prefix = cp_starts_with(name, "data-") || cp_starts_with(name, "changelog-") ||
                    cp_starts_with(name, "compacted-changelog-") || cp_starts_with(name, "index-");
  for (size_t i = 0; i < settings->count; i++) {
    const char *prefix = value_of(settings->items[i], "data-file.prefix");
    if (prefix == NULL) prefix = value_of(settings->items[i], "changelog-file.prefix");
    has_prefix |= prefix != NULL && cp_starts_with(name, prefix);
  }
  return has_prefix && is_generated(name);
}

typedef enum place {
  ELSEWHERE,
  BETWEEN, /* It leads to the table's folders, and has no files. */
  PARTITION,
  BUCKET,
  SCHEMAS,
  BRANCH_SCHEMAS,
  SNAPSHOTS,
  CHANGELOGS,
  TAGS,
  TAG_MARKS,
  CONSUMERS,
  SERVICES,
  MANIFESTS,
  GENERATED,
  ICEBERG
} place;

static bool is_text(cp_bytes path, const char *text) {
  return cp_bytes_equal(path, cp_bytes_of_text(text));
}

/* Takes the first part of a path. */
static cp_bytes take_part(cp_bytes *path) {
  const uint8_t *slash = memchr(path->data, '/', path->size);
  size_t size = slash != NULL ? (size_t)(slash - path->data) : path->size;
  cp_bytes part = cp_bytes_of(path->data, size);
  size += slash != NULL;
  *path = cp_bytes_of(path->data + size, path->size - size);
  return part;
}

static bool starts(cp_bytes text, const char *prefix) {
  return text.size >= strlen(prefix) && memcmp(text.data, prefix, strlen(prefix)) == 0;
}

static place data_place(cp_bytes path) {
  for (;;) {
    cp_bytes part = take_part(&path);
    if (path.size == 0 && starts(part, "bucket-")) {
      cp_bytes number = cp_bytes_of(part.data + strlen("bucket-"), part.size - strlen("bucket-"));
      if (is_text(number, "postpone") || cp_parse_int64(number, &(int64_t){0})) return BUCKET;
    }
    if (memchr(part.data, '=', part.size) == NULL) return ELSEWHERE;
    if (path.size == 0) return PARTITION;
  }
}

static place branch_place(cp_bytes path, bool is_main) {
  static const struct {
    const char *path;
    place place;
  } FOLDERS[] = {{"snapshot", SNAPSHOTS}, {"changelog", CHANGELOGS},
                 {"tag", TAGS},           {"tag/tag-success-file", TAG_MARKS},
                 {"consumer", CONSUMERS}, {"service", SERVICES}};
  if (is_text(path, "schema")) return is_main ? SCHEMAS : BRANCH_SCHEMAS;
  for (size_t i = 0; i < CP_COUNT_OF(FOLDERS); i++) {
    if (is_text(path, FOLDERS[i].path)) return FOLDERS[i].place;
  }
  return ELSEWHERE;
}

static place place_by_setting(const char *setting, cp_bytes path) {
  const char *storage = value_of(setting, "metadata.iceberg.storage");
  if (storage != NULL && cp_equal_ignoring_case(storage, "table-location")) {
    return is_text(path, "metadata") ? ICEBERG : ELSEWHERE;
  }
  const char *folder = value_of(setting, "data-file.path-directory");
  if (folder == NULL) return ELSEWHERE;
  for (cp_bytes wanted; cp_take_item(&folder, '/', &wanted);) {
    if (path.size == 0) return BETWEEN;
    if (wanted.size > 0 && !cp_bytes_equal(wanted, take_part(&path))) return ELSEWHERE;
  }
  return path.size == 0 ? BETWEEN : data_place(path);
}

static place place_of(const cp_names *settings, cp_bytes path) {
  if (is_text(path, "manifest")) return MANIFESTS;
  if (is_text(path, "index") || is_text(path, "statistics")) return GENERATED;
  cp_bytes rest = path;
  if (is_text(take_part(&rest), "branch")) {
    if (rest.size > 0 && !starts(take_part(&rest), "branch-")) return ELSEWHERE;
    return rest.size == 0 ? BETWEEN : branch_place(rest, false);
  }
  place found = branch_place(path, true);
  if (found == ELSEWHERE) found = data_place(path);
  for (size_t i = 0; i < settings->count && found == ELSEWHERE; i++) {
    found = place_by_setting(settings->items[i], path);
  }
  return found;
}

bool cp_is_own_directory(const cp_names *settings, const char *path) {
  return place_of(settings, cp_bytes_of_text(path)) != ELSEWHERE;
}

static cp_file_role role_in(const cp_names *settings, place where, const char *name) {
  bool is_hint = strcmp(name, "LATEST") == 0 || strcmp(name, "EARLIEST") == 0, is_own = false;
  switch (where) {
    case SCHEMAS: return is_numbered(name, "schema-") ? CP_ROLE_SCHEMA : CP_ROLE_FOREIGN;
    case BRANCH_SCHEMAS:
      return is_numbered(name, "schema-") ? CP_ROLE_BRANCH_SCHEMA : CP_ROLE_FOREIGN;
    case BUCKET: return is_data_name(settings, name) ? CP_ROLE_DATA : CP_ROLE_UNSURE;
    case GENERATED: return is_generated(name) ? CP_ROLE_DATA : CP_ROLE_FOREIGN;
    case MANIFESTS: return is_generated(name) ? CP_ROLE_MANIFEST : CP_ROLE_FOREIGN;
    case SNAPSHOTS:
      is_own = is_hint || is_numbered(name, "snapshot-") || cp_is_journal_name(name);
      break;
    case CHANGELOGS: is_own = is_hint || is_numbered(name, "changelog-"); break;
    case TAGS: is_own = cp_starts_with(name, "tag-"); break;
    case CONSUMERS: is_own = cp_starts_with(name, "consumer-"); break;
    case SERVICES: is_own = cp_starts_with(name, "service-"); break;
    case TAG_MARKS:
    case PARTITION: is_own = cp_ends_with(name, "_SUCCESS"); break;
    case ICEBERG:
      is_own = cp_ends_with(name, ".metadata.json") || strcmp(name, "version-hint.text") == 0 ||
               (after_uuid(name) != NULL && cp_ends_with(name, ".avro"));
      break;
    default: break;
  }
  return is_own ? CP_ROLE_HISTORY : CP_ROLE_FOREIGN;
}

/* Copies the name that `.NAME.crc` or `.NAME.UUID.tmp` stands beside. */
static bool unhide(const char *name, char out[LONGEST_NAME]) {
  size_t size = strlen(name), suffix = strlen(".tmp");
  const char *rest = after_uuid(name);
  if (rest != NULL && strcmp(rest, ".tmp") == 0) {
    suffix += UUID_SIZE + 1;
  } else if (!cp_ends_with(name, ".crc")) {
    return false;
  }
  if (name[0] != '.' || size <= suffix + 1 || size >= LONGEST_NAME) return false;
  memcpy(out, name + 1, size - suffix - 1);
  out[size - suffix - 1] = '\0';
  return true;
}

cp_file_role cp_file_role_of(const cp_names *settings, const char *path) {
  const char *slash = strrchr(path, '/');
  if (slash == NULL) return CP_ROLE_FOREIGN;
  place where = place_of(settings, cp_bytes_of(path, (size_t)(slash - path)));
  char beside[LONGEST_NAME];
  if (!unhide(slash + 1, beside)) return role_in(settings, where, slash + 1);
  /* What a test of a store's conditional puts leaves, if it is cut short. */
  if (where != ELSEWHERE && strcmp(beside, "probe") == 0 && cp_ends_with(path, ".tmp")) {
    return CP_ROLE_DATA;
  }
  return role_in(settings, where, beside) < CP_ROLE_UNSURE ? CP_ROLE_DATA : CP_ROLE_FOREIGN;
}

bool cp_is_checksum_of_data(const cp_names *settings, const char *path) {
  const char *slash = strrchr(path, '/');
  char beside[LONGEST_NAME];
  if (slash == NULL || !cp_ends_with(path, ".crc") || !unhide(slash + 1, beside)) return false;
  cp_file_role role =
      role_in(settings, place_of(settings, cp_bytes_of(path, (size_t)(slash - path))), beside);
  return role == CP_ROLE_DATA || role == CP_ROLE_MANIFEST;
}

bool cp_is_temporary_name(const char *name) {
  char beside[LONGEST_NAME];
  return cp_ends_with(name, ".tmp") && unhide(name, beside);
}

static const char *external_folders(const char *setting) {
  const char *list = value_of(setting, "data-file.external-paths");
  return list != NULL ? list : value_of(setting, "global-index.external-path");
}

bool cp_has_external_files(const cp_names *settings) {
  for (size_t i = 0; i < settings->count; i++) {
    if (external_folders(settings->items[i]) != NULL) return true;
  }
  return false;
}

bool cp_is_own_external_file(const cp_names *settings, cp_arena *arena, const char *location) {
  const char *name = strrchr(location, '/');
  if (name == NULL || !is_generated(name + 1)) return false;
  for (size_t i = 0; i < settings->count; i++) {
    const char *list = external_folders(settings->items[i]);
    for (cp_bytes item; list != NULL && cp_take_item(&list, ',', &item);) {
      const char *folder = item.size > 0 ? cp_arena_copy(arena, item) : NULL;
      if (folder != NULL && cp_location_normalize(arena, folder, &folder, NULL) == CPAIMON_OK &&
          cp_location_lies_in(location, folder)) {
        return true;
      }
    }
  }
  return false;
}
