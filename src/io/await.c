#include "io/await.h"

typedef struct arrival {
  pthread_mutex_t lock;
  pthread_cond_t changed;
  bool has_happened; /* Guarded by `lock`. */
} arrival;

static void announce(void *context) {
  arrival *event = context;
  pthread_mutex_lock(&event->lock);
  event->has_happened = true;
  pthread_cond_signal(&event->changed);
  pthread_mutex_unlock(&event->lock);
}

static bool wait_briefly(arrival *event) {
  pthread_mutex_lock(&event->lock);
  if (!event->has_happened) cp_condition_wait(&event->changed, &event->lock, CP_POLL_MILLIS);
  bool has_happened = event->has_happened;
  pthread_mutex_unlock(&event->lock);
  return has_happened;
}

cpaimon_status cp_source_await(cp_source **source, cpaimon_monitor *monitor, cpaimon_error *error) {
  arrival event = {.lock = PTHREAD_MUTEX_INITIALIZER};
  cp_condition_init(&event.changed);
  cpaimon_status status = CPAIMON_OK;
  if (!cp_source_is_ready(*source, (cp_waker){announce, &event})) {
    while (status == CPAIMON_OK && !wait_briefly(&event)) status = cp_monitor_check(monitor, error);
  }
  if (status != CPAIMON_OK) { /* Only closing withdraws the waker. */
    cp_source_close(*source);
    *source = NULL;
  }
  pthread_cond_destroy(&event.changed);
  pthread_mutex_destroy(&event.lock);
  return status;
}
