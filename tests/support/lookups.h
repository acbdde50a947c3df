/* Looking up all keys of a table. These assert nothing, so any thread may call them, and any
 * allocation may fail. */
#pragma once

#include "support/reads.h"

/* The first batch of a scan, which for a small table has all rows, or those of one split. */
typedef struct test_keys {
  struct ArrowSchema schema;
  struct ArrowArray rows;
  test_digest digest;
} test_keys;

cpaimon_status test_keys_read(cpaimon_table *table, test_keys *out, cpaimon_error *error);
void test_keys_release(test_keys *keys);

/* Fails with CPAIMON_CORRUPT unless the lookup gives those very rows. */
cpaimon_status test_keys_look_up(const test_keys *keys, cpaimon_lookup_cursor *cursor,
                                 cpaimon_error *error);
