#include "base/versioned.h"

#include <string.h>

/* No release will have a struct this large, so such a size was never set. */
enum { LARGEST_STRUCT = 4096 };

static size_t size_of(const void *theirs) {
  size_t size;
  memcpy(&size, theirs, sizeof size);
  return size;
}

cpaimon_status cp_versioned_read(const void *theirs, void *ours, size_t our_size,
                                 cpaimon_error *error) {
  memset(ours, 0, our_size);
  if (theirs == NULL) return CPAIMON_OK;
  size_t size = size_of(theirs);
  if (size < sizeof size || size > LARGEST_STRUCT) {
    return cp_fail(error, CPAIMON_INVALID,
                   "struct_size is %zu: start from the struct's _INIT macro", size);
  }
  for (size_t i = our_size; i < size; i++) {
    if (((const uint8_t *)theirs)[i] != 0) {
      return cp_fail(error, CPAIMON_UNSUPPORTED,
                     "an option is set that only a later release of cpaimon knows");
    }
  }
  memcpy(ours, theirs, CP_MIN(size, our_size));
  return CPAIMON_OK;
}

void cp_versioned_write(const void *ours, size_t our_size, void *theirs) {
  const size_t lead = sizeof(size_t);
  size_t size = CP_MIN(size_of(theirs), our_size);
  if (size > lead) memcpy((uint8_t *)theirs + lead, (const uint8_t *)ours + lead, size - lead);
}
