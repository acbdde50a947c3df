/* A store made of a caller's callbacks. */
#ifndef CP_IO_CUSTOM_H
#define CP_IO_CUSTOM_H

#include "cpaimon/storage.h"
#include "io/store.h"

struct cpaimon_storage {
  cp_store store;
  cpaimon_storage_options calls; /* Its schemes live in `arena`. */
  cp_arena arena;
};

CP_STATUS cp_custom_create(const cpaimon_storage_options *options, cpaimon_storage **out,
                           cpaimon_error *error);
/* False for NULL. */
bool cp_custom_serves(const cpaimon_storage *storage, cp_bytes scheme);

#endif
