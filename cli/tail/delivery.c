#include "tail/delivery.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include "signals.h"
#include "tail/rotation.h"

enum { LONGEST_PAUSE_MILLIS = 100 };

cpaimon_status delivery_keep_earlier(session *run, cpaimon_error *error) {
  const destination *to = &run->output;
  struct stat status;
  if (!call_has(&run->call, FLAG_CONSUMER) || call_has(&run->call, FLAG_STATE_FILE) ||
      to->path == NULL || strncmp(to->path, "/dev/std", 8) == 0 || stat(to->path, &status) != 0 ||
      !S_ISREG(status.st_mode) || status.st_size == 0) {
    return CPAIMON_OK;
  }
  return rotation_set_aside(to->path, &(output_state){0}, error);
}

static bool has_unread_bytes(int descriptor) {
  struct stat status;
  int size = 0;
  return fstat(descriptor, &status) == 0 && S_ISFIFO(status.st_mode) &&
         ioctl(descriptor, FIONREAD, &size) == 0 && size > 0;
}

cpaimon_status delivery_wait(session *run, cpaimon_error *error) {
  destination *to = &run->output;
  if (!call_has(&run->call, FLAG_CONSUMER)) return CPAIMON_OK;
  TRY(destination_sync(to, error));
  /* What is still in a pipe is lost when its reader ends. */
  for (int pause = 1; has_unread_bytes(fileno(to->file)); pause += pause < LONGEST_PAUSE_MILLIS) {
    struct pollfd end = {fileno(to->file), 0, 0};
    if (poll(&end, 1, pause) > 0 && has_unread_bytes(end.fd)) {
      errno = to->write_errno = EPIPE;
      return fail_on_file(error, "write", to->path != NULL ? to->path : "standard output");
    }
    if (was_interrupted()) return fail(error, CPAIMON_CANCELLED, "cancelled");
  }
  return CPAIMON_OK;
}
