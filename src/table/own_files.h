/* Telling a table's own files from others in its directory, by the names that Paimon gives them. */
#pragma once

#include "base/options.h"
#include "meta/names.h"

/* In the order in which a drop deletes them. */
typedef enum cp_file_role {
  CP_ROLE_SCHEMA,
  CP_ROLE_BRANCH_SCHEMA,
  CP_ROLE_HISTORY, /* Snapshots, tags and the like. */
  CP_ROLE_DATA,
  CP_ROLE_MANIFEST,
  CP_ROLE_UNSURE, /* It lies in a bucket under a strange name, so only a manifest can tell. */
  CP_ROLE_FOREIGN
} cp_file_role;

/* `settings` holds "KEY=VALUE" for each value that any schema of the table gave to one of these.
 * Paths are relative to the table's directory. */
extern const char *const cp_naming_options[];

CP_STATUS cp_naming_settings_add(cp_names *settings, const cp_options *options,
                                 cpaimon_error *error);

cp_file_role cp_file_role_of(const cp_names *settings, const char *path);
bool cp_is_own_directory(const cp_names *settings, const char *path);
/* Whether a location that a manifest gives is one that the table's writers chose. */
bool cp_is_own_external_file(const cp_names *settings, cp_arena *arena, const char *location);
bool cp_has_external_files(const cp_names *settings);

/* Whether it is Hadoop's `.NAME.crc` of a data file or a manifest. */
bool cp_is_checksum_of_data(const cp_names *settings, const char *path);
/* Whether a file's name is that of a write that has not been renamed into place. */
bool cp_is_temporary_name(const char *name);

/* The journal of an expiry, in the snapshot folder, is named by this and a UUID. */
#define CP_JOURNAL_PREFIX ".freeing-"
bool cp_is_journal_name(const char *name);
