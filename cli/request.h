/* From flags to a scan. */
#ifndef CLI_REQUEST_H
#define CLI_REQUEST_H

#include "session.h"

/* Opens the session's table, and says what to read of it. */
STATUS request_prepare(session *run, cpaimon_scan_options *out, cpaimon_error *error);

/* The same, and makes the session's scan of it. */
STATUS request_scan(session *run, cpaimon_error *error);

#endif
