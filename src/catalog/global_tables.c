#include "catalog/global_tables.h"

#include "system/rows.h"

static cp_catalog *catalog_of(const cp_system_read *read) { return (cp_catalog *)read->context; }

static cpaimon_status list_catalog_options(cp_system_read *read, cpaimon_error *error) {
  const cp_options *options = &catalog_of(read)->options;
  for (size_t i = 0; i < options->count; i++) {
    cpaimon_option option = cp_option_shown(options->items[i]);
    cp_put_text(read, option.key);
    cp_put_text(read, option.value);
    CP_TRY(cp_row_end(read, error));
  }
  return CPAIMON_OK;
}

static const cp_system_table TABLES[] = {
    {.name = "catalog_options",
     .columns =
         (const cp_system_column[]){
             {"key", "STRING NOT NULL", 1}, {"value", "STRING NOT NULL"}, {NULL}},
     .start = list_catalog_options},
};

static bool is_allowed(const cp_catalog *catalog, const cp_system_table *table) {
  return table->start != list_catalog_options ||
         cp_options_is(&catalog->options, "catalog-options-table.enabled", "true");
}

cpaimon_status cp_global_tables_list(const cp_catalog *catalog, cp_names *out,
                                     cpaimon_error *error) {
  for (size_t i = 0; i < CP_COUNT_OF(TABLES); i++) {
    if (is_allowed(catalog, &TABLES[i])) CP_TRY(cp_names_add(out, TABLES[i].name, error));
  }
  return CPAIMON_OK;
}

const cp_system_table *cp_global_table_find(const cp_catalog *catalog, const char *name) {
  for (size_t i = 0; i < CP_COUNT_OF(TABLES); i++) {
    const cp_system_table *table = &TABLES[i];
    if (cp_equal_ignoring_case(name, table->name) && is_allowed(catalog, table)) return table;
  }
  return NULL;
}
