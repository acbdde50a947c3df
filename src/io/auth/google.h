/* Finding an access token for GCS: from the options, or Application Default Credentials. */
#ifndef CP_IO_AUTH_GOOGLE_H
#define CP_IO_AUTH_GOOGLE_H

#include "io/auth/credential.h"

typedef struct cp_google_login {
  const cp_options *settings; /* The `gs.` options, without the prefix. */
  const cp_http *http;
  bool is_emulated; /* So that only credentials in the options are used. */
  bool had_token;   /* If so, to find none is a failure, and no reason to be anonymous. */
} cp_google_login;

/* A cp_lease_holder's fetch, whose context is a cp_google_login. */
CP_STATUS cp_google_fetch_credential(void *context, cpaimon_monitor *monitor, cp_lease **out,
                                     cpaimon_error *error);

#endif
