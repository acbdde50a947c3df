#include "state_file.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <unistd.h>

#include "destination.h"
#include "text.h"

cpaimon_status state_file_load(const char *path, const char **position, cpaimon_error *error) {
  char *text;
  size_t size;
  if (!read_file(path, CPAIMON_POSITION_SIZE + 1, &text, &size)) {
    return errno == ENOENT ? CPAIMON_OK : fail_on_file(error, "read the state file", path);
  }
  if (size > 0) *position = trim(text);
  return CPAIMON_OK;
}

/* Makes a rename durable, where the file system can. */
static void sync_folder_of(const char *path) {
  char copy[PATH_MAX];
  snprintf(copy, sizeof copy, "%s", path);
  int descriptor = open(dirname(copy), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (descriptor < 0) return;
  fsync(descriptor);
  close(descriptor);
}

cpaimon_status state_file_save(const char *path, const char *position, cpaimon_error *error) {
  /* One fixed name, so that kills do not leave a litter of temporary files. */
  char temporary[PATH_MAX];
  if (snprintf(temporary, sizeof temporary, "%s.tmp", path) >= (int)sizeof temporary) {
    return fail(error, CPAIMON_INVALID, "the path '%s' is too long", path);
  }
  unlink(temporary);
  destination to = {.file = fopen(temporary, "wbxe"), .path = path, .is_regular_file = true};
  if (to.file == NULL) return fail_on_file(error, "write", path);
  to.temporary = temporary;
  fprintf(to.file, "%s\n", position);
  cpaimon_status status = destination_sync(&to, error);
  if (status == CPAIMON_OK) status = destination_commit(&to, error);
  destination_close(&to);
  sync_folder_of(path);
  return status;
}
