/* One lock for the brief sections of remote storage. It is held across fork, so a child never
 * inherits it locked. Call nothing that blocks or calls back while holding it. */
#ifndef CP_IO_LOCK_H
#define CP_IO_LOCK_H

#include <pthread.h>
#include <stdint.h>

void cp_io_lock(void);
void cp_io_unlock(void);
/* Gives the lock up while it waits. */
void cp_io_wait(pthread_cond_t *condition, int64_t most_millis);

#endif
