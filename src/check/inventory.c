#include "check/inventory.h"

#include <stdlib.h>

#include "base/containers/array.h"

cpaimon_status cp_numbers_add(cp_numbers *numbers, uint32_t number, cpaimon_error *error) {
  CP_TRY(CP_LIST_MAKE_ROOM(numbers, error));
  numbers->items[numbers->count++] = number;
  return CPAIMON_OK;
}

cpaimon_status cp_inventory_add(cp_inventory *inventory, const char *location, const char *role,
                                uint32_t *file, cpaimon_error *error) {
  const char *slash = strrchr(location, '/');
  size_t number, directory_size = slash != NULL ? (size_t)(slash - location) : 0;
  CP_TRY(cp_interner_add(&inventory->directories, cp_bytes_of(location, directory_size), &number,
                         error));
  uint32_t directory = (uint32_t)number;
  cp_buffer *key = &inventory->scratch;
  cp_buffer_truncate(key, 0);
  cp_buffer_append(key, &directory, sizeof directory);
  cp_buffer_add(key, slash != NULL ? slash + 1 : location);
  CP_TRY(cp_buffer_check(key, error));
  CP_TRY(CP_LIST_MAKE_ROOM(&inventory->files, error));
  CP_TRY(cp_interner_add(&inventory->names, cp_buffer_bytes(key), &number, error));
  if (number == inventory->files.count) {
    inventory->files.items[inventory->files.count++] = (cp_needed_file){role, -1, -1, directory};
  }
  *file = (uint32_t)number;
  return CPAIMON_OK;
}

cpaimon_status cp_inventory_use(cp_inventory *inventory, uint32_t file, uint32_t first_root,
                                uint32_t last_root, cpaimon_error *error) {
  uint32_t *last_use = &inventory->files.items[file].last_use;
  cp_file_use *last = *last_use > 0 ? &inventory->uses.items[*last_use - 1] : NULL;
  if (last != NULL && last->first_root <= first_root && first_root <= last->last_root + 1) {
    last->last_root = CP_MAX(last->last_root, last_root);
    return CPAIMON_OK;
  }
  CP_TRY(CP_LIST_MAKE_ROOM(&inventory->uses, error));
  inventory->uses.items[inventory->uses.count++] = (cp_file_use){first_root, last_root, *last_use};
  *last_use = (uint32_t)inventory->uses.count;
  return CPAIMON_OK;
}

cp_bytes cp_inventory_name(const cp_inventory *inventory, uint32_t file) {
  cp_bytes key = inventory->names.items[file];
  return cp_bytes_of(key.data + sizeof(uint32_t), key.size - sizeof(uint32_t));
}

void cp_inventory_locate(const cp_inventory *inventory, uint32_t file, cp_buffer *out) {
  cp_bytes directory = inventory->directories.items[inventory->files.items[file].directory];
  cp_bytes name = cp_inventory_name(inventory, file);
  cp_buffer_append(out, directory.data, directory.size);
  cp_buffer_add_char(out, '/');
  cp_buffer_append(out, name.data, name.size);
}

void cp_inventory_mark_users(const cp_inventory *inventory, uint32_t file, uint64_t *roots) {
  for (uint32_t at = inventory->files.items[file].last_use; at > 0;) {
    const cp_file_use *use = &inventory->uses.items[at - 1];
    for (uint32_t root = use->first_root; root <= use->last_root; root++) {
      roots[root / 64] |= UINT64_C(1) << (root % 64);
    }
    at = use->previous;
  }
}

void cp_inventory_destroy(cp_inventory *inventory) {
  for (size_t i = 0; i < inventory->roots.count; i++) {
    cp_snapshot_release(inventory->roots.items[i].snapshot);
  }
  free(inventory->roots.items);
  free(inventory->files.items);
  free(inventory->uses.items);
  cp_interner_destroy(&inventory->directories);
  cp_interner_destroy(&inventory->names);
  cp_buffer_destroy(&inventory->scratch);
  *inventory = (cp_inventory){0};
}
