#include "io/lock.h"

#include "base/thread.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void take(void) { pthread_mutex_lock(&lock); }
static void watch_forks(void) { pthread_atfork(take, cp_io_unlock, cp_io_unlock); }

void cp_io_lock(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, watch_forks);
  take();
}

void cp_io_unlock(void) { pthread_mutex_unlock(&lock); }

void cp_io_wait(pthread_cond_t *condition, int64_t most_millis) {
  cp_condition_wait(condition, &lock, most_millis);
}
