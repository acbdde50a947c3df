/* Checking what callers pass. */
#ifndef CP_API_ARGUMENTS_H
#define CP_API_ARGUMENTS_H

#include "base/status.h"

/* Returns from a public function that has an `error` if the argument is NULL. */
#define CP_REQUIRE(argument)                                                           \
  do {                                                                                 \
    if ((argument) == NULL) {                                                          \
      return cp_fail(error, CPAIMON_INVALID, "%s: '%s' is NULL", __func__, #argument); \
    }                                                                                  \
  } while (0)

#endif
