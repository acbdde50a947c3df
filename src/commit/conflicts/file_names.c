#include "commit/conflicts/file_names.h"

typedef struct pair {
  cp_bucket_id bucket;
  size_t name;
} pair;

cpaimon_status cp_file_names_add(cp_file_names *set, cp_bucket_id bucket, cp_bytes name,
                                 cpaimon_error *error) {
  pair added = {bucket};
  CP_TRY(cp_interner_add(&set->names, name, &added.name, error));
  return cp_interner_add(&set->pairs, cp_bytes_of(&added, sizeof added), &(size_t){0}, error);
}

bool cp_file_names_has(const cp_file_names *set, cp_bucket_id bucket, cp_bytes name) {
  pair wanted = {bucket};
  return cp_interner_find(&set->names, name, &wanted.name) &&
         cp_interner_find(&set->pairs, cp_bytes_of(&wanted, sizeof wanted), &(size_t){0});
}

void cp_file_names_destroy(cp_file_names *set) {
  cp_interner_destroy(&set->names);
  cp_interner_destroy(&set->pairs);
}
