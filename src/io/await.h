/* Waiting for a source, on a caller's thread. */
#ifndef CP_IO_AWAIT_H
#define CP_IO_AWAIT_H

#include "io/source.h"

/* Returns when every fetch has ended. If the monitor is cancelled first, it closes the source and
 * leaves NULL. */
CP_STATUS cp_source_await(cp_source **source, cpaimon_monitor *monitor, cpaimon_error *error);

#endif
