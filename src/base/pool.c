#include "base/pool.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "base/monitor.h"
#include "base/thread.h"

struct cp_pool {
  int threads;
  /* Guarded by `lock`. */
  unsigned generation; /* The process that `workers` run in. */
  pthread_cond_t has_work;
  cp_pool_client *waiting; /* The clients that want a helper, in the order they asked. */
  int started;
  int idle;
  bool is_closing;
  pthread_t workers[];
};

/* One lock serves every pool, so that fork can wait for all workers to finish their steps: the
 * child then inherits no lock that a worker held. It is taken only to join or leave a client. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t worker_left = PTHREAD_COND_INITIALIZER;
static int busy_workers;
static atomic_bool is_forking;

static void before_fork(void) {
  pthread_mutex_lock(&lock);
  if (cp_thread_is_ours()) return; /* A caller's storage back end runs a program. */
  atomic_store(&is_forking, true);
  while (busy_workers > 0) pthread_cond_wait(&worker_left, &lock);
}

static void after_fork_in_parent(void) {
  atomic_store(&is_forking, false);
  pthread_cond_broadcast(&worker_left);
  pthread_mutex_unlock(&lock);
}

static void after_fork_in_child(void) {
  atomic_store(&is_forking, false);
  pthread_cond_init(&worker_left, NULL);
  pthread_mutex_unlock(&lock);
}

static void watch_forks(void) {
  pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
}

static void lock_pool(cp_pool *pool) {
  unsigned generation = cp_fork_generation();
  pthread_mutex_lock(&lock);
  if (pool->generation == generation) return;
  pool->generation = generation;
  pool->started = 0;
  pool->idle = 0;
  pthread_cond_init(&pool->has_work, NULL);
}

cp_pool *cp_pool_create(int threads) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, watch_forks);
  cp_pool *pool = calloc(1, sizeof *pool + (size_t)threads * sizeof(pthread_t));
  if (pool == NULL) return NULL;
  pool->threads = threads;
  pool->generation = cp_fork_generation();
  pthread_cond_init(&pool->has_work, NULL);
  return pool;
}

void cp_pool_destroy(cp_pool *pool) {
  if (pool == NULL) return;
  lock_pool(pool);
  pool->is_closing = true;
  pthread_cond_broadcast(&pool->has_work);
  pthread_mutex_unlock(&lock);
  for (int i = 0; i < pool->started; i++) pthread_join(pool->workers[i], NULL);
  pthread_cond_destroy(&pool->has_work);
  free(pool);
}

int cp_pool_threads(const cp_pool *pool) { return pool == NULL ? 1 : pool->threads; }

/* The link that points to `client`, or with NULL the last one. */
static cp_pool_client **link_to(cp_pool *pool, const cp_pool_client *client) {
  cp_pool_client **link = &pool->waiting;
  while (*link != client) link = &(*link)->next;
  return link;
}

static void set_wanted(cp_pool *pool, cp_pool_client *client, int wanted) {
  if (client->wanted > 0 && wanted == 0) *link_to(pool, client) = client->next;
  if (client->wanted == 0 && wanted > 0) {
    client->next = NULL;
    *link_to(pool, NULL) = client;
  }
  client->wanted = wanted;
}

static void help(cp_pool *pool, cp_pool_client *client) {
  set_wanted(pool, client, client->wanted - 1);
  client->running++;
  busy_workers++;
  pthread_mutex_unlock(&lock);
  bool has_more = true;
  while (has_more && !atomic_load_explicit(&is_forking, memory_order_relaxed)) {
    has_more = client->work(client);
  }
  pthread_mutex_lock(&lock);
  if (has_more) set_wanted(pool, client, client->wanted + 1);
  client->running--;
  busy_workers--;
  pthread_cond_broadcast(&worker_left);
}

static void run_worker(void *context) {
  cp_pool *pool = context;
  pthread_mutex_lock(&lock);
  while (!pool->is_closing) {
    if (atomic_load(&is_forking)) {
      pthread_cond_wait(&worker_left, &lock);
    } else if (pool->waiting != NULL) {
      help(pool, pool->waiting);
    } else {
      pool->idle++;
      pthread_cond_wait(&pool->has_work, &lock);
      pool->idle--;
    }
  }
  pthread_mutex_unlock(&lock);
}

void cp_pool_request(cp_pool *pool, cp_pool_client *client, int helpers) {
  helpers = CP_MIN(helpers, cp_pool_threads(pool) - 1);
  if (helpers <= 0) return;
  lock_pool(pool);
  set_wanted(pool, client, CP_MIN(client->wanted + helpers, pool->threads - 1));
  for (int i = 0; i < helpers; i++) {
    if (i < pool->idle) {
      pthread_cond_signal(&pool->has_work);
    } else if (pool->started < pool->threads - 1) {
      /* If it cannot start, the client's owner does the work. */
      pool->started += cp_thread_start(&pool->workers[pool->started], run_worker, pool);
    }
  }
  pthread_mutex_unlock(&lock);
}

void cp_pool_leave(cp_pool *pool, cp_pool_client *client) {
  if (cp_pool_threads(pool) == 1) return;
  lock_pool(pool);
  set_wanted(pool, client, 0);
  while (client->running > 0) {
    pthread_cond_wait(&worker_left, &lock);
    set_wanted(pool, client, 0);
  }
  pthread_mutex_unlock(&lock);
}
