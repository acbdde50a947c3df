/* With a consumer, the table records which changes `tail` has delivered. They are not given again,
 * so it records them only once they are safe, and never writes over them. */
#pragma once

#include "session.h"

/* Before the output is opened or replaced: sets aside a file that an earlier run left there. With
 * a state file, the checkpoint does that instead. */
STATUS delivery_keep_earlier(session *run, cpaimon_error *error);

/* After a flush: waits until the rows are on disk, or a pipe's reader has taken them. */
STATUS delivery_wait(session *run, cpaimon_error *error);
