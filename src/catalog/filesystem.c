#include "catalog/filesystem.h"

#define DATABASE_SUFFIX ".db"

static const char *root_of(const cp_catalog *catalog) { return catalog->state; }

static cpaimon_status list_databases(cp_catalog *catalog, cpaimon_monitor *monitor, cp_names *out,
                                     cpaimon_error *error) {
  cp_listing listing = {0};
  CP_TRY(cp_io_list(catalog->io, root_of(catalog), monitor, &listing, error));
  cpaimon_status status = CPAIMON_OK;
  if (!listing.exists) {
    status = cp_fail(error, CPAIMON_NOT_FOUND, "the warehouse %s does not exist", root_of(catalog));
  }
  for (size_t i = 0; i < listing.count && status == CPAIMON_OK; i++) {
    const char *folder = listing.items[i].name;
    if (!listing.items[i].is_directory || !cp_ends_with(folder, DATABASE_SUFFIX)) continue;
    size_t size = strlen(folder) - strlen(DATABASE_SUFFIX);
    const char *name = cp_arena_copy(&listing.names, cp_bytes_of(folder, size));
    status = name == NULL ? cp_fail_no_memory(error) : cp_names_add(out, name, error);
  }
  cp_listing_destroy(&listing);
  return status;
}

/* A folder is a table if it has a schema. */
static cpaimon_status add_if_table(cp_catalog *catalog, const char *database_folder,
                                   const char *name, cpaimon_monitor *monitor, cp_names *out,
                                   cpaimon_error *error) {
  cpaimon_status status;
  cp_text folder = {0};
  cp_listing schemas = {0};
  cp_text_format(&folder, "%s/%s/schema", database_folder, name);
  CP_TRY_OR(done, cp_text_check(&folder, error));
  CP_TRY_OR(done, cp_io_list(catalog->io, folder.data, monitor, &schemas, error));
  for (size_t i = 0; i < schemas.count; i++) {
    if (!cp_starts_with(schemas.items[i].name, "schema-")) continue;
    status = cp_names_add(out, name, error);
    break;
  }

done:
  cp_listing_destroy(&schemas);
  cp_text_destroy(&folder);
  return status;
}

static cpaimon_status list_tables(cp_catalog *catalog, const char *database,
                                  cpaimon_monitor *monitor, cp_names *out, cpaimon_error *error) {
  CP_TRY(cp_name_check("database", database, error));
  cpaimon_status status;
  cp_text folder = {0};
  cp_listing listing = {0};
  cp_text_format(&folder, "%s/%s" DATABASE_SUFFIX, root_of(catalog), database);
  CP_TRY_OR(done, cp_text_check(&folder, error));
  CP_TRY_OR(done, cp_io_list(catalog->io, folder.data, monitor, &listing, error));
  if (!listing.exists) status = cp_fail(error, CPAIMON_NOT_FOUND, "%s is missing", folder.data);
  for (size_t i = 0; i < listing.count && status == CPAIMON_OK; i++) {
    if (!listing.items[i].is_directory) continue;
    status = add_if_table(catalog, folder.data, listing.items[i].name, monitor, out, error);
  }

done:
  cp_listing_destroy(&listing);
  cp_text_destroy(&folder);
  return status;
}

static cpaimon_status find_table(cp_catalog *catalog, const char *database, const char *table,
                                 cpaimon_monitor *monitor, cp_arena *arena, cp_table_entry *out,
                                 cpaimon_error *error) {
  (void)monitor;
  CP_TRY(cp_name_check("database", database, error));
  CP_TRY(cp_name_check("table", table, error));
  out->location =
      cp_arena_format(arena, "%s/%s" DATABASE_SUFFIX "/%s", root_of(catalog), database, table);
  return out->location == NULL ? cp_fail_no_memory(error) : CPAIMON_OK;
}

cpaimon_status cp_filesystem_catalog_connect(cp_catalog *catalog, cpaimon_monitor *monitor,
                                             cpaimon_error *error) {
  static const cp_catalog_methods METHODS = {list_databases, list_tables, find_table, NULL};
  (void)monitor;
  if (catalog->warehouse[0] == '\0')
    return cp_fail(error, CPAIMON_INVALID, "no warehouse is given");
  const char *root;
  CP_TRY(cp_location_normalize(&catalog->arena, catalog->warehouse, &root, error));
  catalog->methods = &METHODS;
  catalog->state = (void *)root;
  return CPAIMON_OK;
}
