#include "support/check.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

_Thread_local cpaimon_error test_error;

void check_status(cpaimon_status actual, cpaimon_status expected, const char *words,
                  const char *file, int line) {
  if (actual == expected && (words == NULL || strstr(test_error.message, words) != NULL)) return;
  print_error("status %d (%s), expected %d (%s)\n", actual,
              actual == CPAIMON_OK ? "" : test_error.message, expected, words == NULL ? "" : words);
  _fail(file, line);
}

uint64_t test_random(uint64_t *seed) {
  uint64_t mixed = *seed += UINT64_C(0x9e3779b97f4a7c15);
  mixed = (mixed ^ (mixed >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
  mixed = (mixed ^ (mixed >> 27)) * UINT64_C(0x94d049bb133111eb);
  return mixed ^ (mixed >> 31);
}

static char warehouse[4096];

/* Before any thread can ask. */
__attribute__((constructor)) static void find_warehouse(void) {
  const char *suite = getenv("CPAIMON_TEST_SUITE");
  snprintf(warehouse, sizeof warehouse, "%s/warehouse", suite != NULL ? suite : "build/suite");
}

const char *test_warehouse(void) { return warehouse; }
