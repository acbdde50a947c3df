#include "io/auth/signing.h"
#include "io/http/dates.h"
#include "io/remote/buckets.h"
#include "io/remote/change/change.h"
#include "io/remote/change/encryption.h"
#include "io/settings.h"

typedef struct oss_store {
  cp_http_store base;
  const char *bucket;
  const char *endpoint;
  const char *region; /* NULL if it cannot be told. */
  cp_addressing addressing;
} oss_store;

static CP_STATUS fetch_credential(void *context, cpaimon_monitor *monitor, cp_lease **out,
                                  cpaimon_error *error) {
  (void)monitor;
  const oss_store *store = context;
  const cp_options *settings = &store->base.settings;
  cp_keys keys = {cp_setting(settings, "accesskeyid"), cp_setting(settings, "accesskeysecret"),
                  cp_setting(settings, "securitytoken")};
  if (keys.id == NULL && keys.secret == NULL) {
    keys = (cp_keys){cp_environment("OSS_ACCESS_KEY_ID"), cp_environment("OSS_ACCESS_KEY_SECRET"),
                     cp_environment("OSS_SESSION_TOKEN")};
  }
  if ((keys.id == NULL) != (keys.secret == NULL)) {
    return cp_fail(error, CPAIMON_INVALID,
                   "set both fs.oss.accessKeyId and fs.oss.accessKeySecret, or neither");
  }
  if (keys.id != NULL && store->region == NULL) {
    return cp_fail(error, CPAIMON_INVALID, "the endpoint names no region: set fs.oss.region");
  }
  return cp_credential_create(keys, CP_NEVER_EXPIRES, out, error);
}

/* From "oss-cn-hangzhou.aliyuncs.com", which may have "-internal" before its first dot, or from
 * "cn-hangzhou.oss.aliyuncs.com". Empty for any other. */
static cp_bytes region_of(const char *endpoint) {
  static const char internal[] = "-internal";
  const char *host = (const char *)cp_url_authority(endpoint).data;
  cp_bytes label = cp_bytes_of(host, strcspn(host, ".:/"));
  if (cp_starts_with(host, "oss-") && !cp_starts_with(host, "oss-accelerate")) {
    label = cp_bytes_of(host + 4, label.size - 4);
  } else if (!cp_starts_with(host + label.size, ".oss.")) {
    label.size = 0;
  }
  const uint8_t *suffix = memmem(label.data, label.size, internal, strlen(internal));
  return suffix == NULL ? label : cp_bytes_of(label.data, (size_t)(suffix - label.data));
}

static CP_STATUS configure(cp_http_store *base, const cp_options *options, cp_location_parts place,
                           cpaimon_error *error) {
  oss_store *store = (oss_store *)base;
  const cp_options *settings = &base->settings;
  static const char *const prefixes[] = {"fs.oss.", "oss.", "hadoop.fs.oss.", NULL};
  CP_TRY(cp_settings_gather(options, prefixes, &base->settings, error));

  /* A bucket's name has no dot, so one starts an endpoint: oss://bucket.endpoint/key. The keys go
   * only to the endpoint in the options, whatever a location says. */
  const uint8_t *dot = memchr(place.authority.data, '.', place.authority.size);
  if (dot != NULL) place.authority.size = (size_t)(dot - place.authority.data);
  CP_TRY(cp_keep_bucket_name(base, place.authority, &store->bucket, error));
  const char *endpoint = cp_setting(settings, "endpoint");
  if (endpoint == NULL) return cp_fail(error, CPAIMON_INVALID, "OSS needs fs.oss.endpoint");
  CP_TRY(cp_url_parse(&base->arena, endpoint, "https", "fs.oss.endpoint", &store->endpoint, error));
  base->store.endpoint = store->endpoint;

  store->addressing = cp_usual_addressing(store->endpoint, store->bucket);
  if (cp_is_true(cp_setting(settings, "sld.enabled"))) store->addressing = CP_ADDRESS_BY_PATH;
  if (cp_is_true(cp_setting(settings, "cname.enabled")) && !strstr(endpoint, ".aliyuncs.com")) {
    store->addressing = CP_ADDRESS_BY_CNAME;
  }
  base->credentials.fetch = fetch_credential;
  CP_TRY(cp_configure_oss_encryption(base, error));

  store->region = cp_setting(settings, "region");
  cp_bytes named = region_of(store->endpoint);
  if (store->region != NULL || named.size == 0) return CPAIMON_OK;
  store->region = CP_TRY_ALLOC(cp_arena_copy(&base->arena, named), error);
  return CPAIMON_OK;
}

static void prepare(cp_store_operation *operation, cp_request *request) {
  const oss_store *store = (const oss_store *)operation->store;
  cp_address_bucket(request, operation, store->endpoint, store->bucket, store->addressing);
  if (cp_operation_is_change(operation)) cp_prepare_oss_change(operation, store->bucket);
  /* Or a range that goes past the end would bring the whole object. */
  if (operation->call.range.into != NULL) {
    cp_request_set_header(request, "x-oss-range-behavior", "standard");
  }
  const cp_keys *keys = cp_keys_of(operation->credential);
  if (keys->id == NULL) return;
  cp_sign_for_oss(request, &(cp_signer){keys, store->region, cp_now_millis()}, store->bucket,
                  operation->kind == CP_STORE_LIST ? "" : operation->key);
}

static cp_retry_decision classify_failure(cp_store_operation *operation) {
  const cp_reply *reply = &operation->call.reply;
  operation->has_stale_credential = cp_reply_reason_is(reply, "SecurityTokenExpired");
  return cp_reply_reason_is(reply, "RequestTimeout") ? CP_RETRY_AFTER_PAUSE : CP_RETRY_BY_STATUS;
}

static CP_STATUS read_page(const cp_store_operation *operation, cp_listing *out,
                           cp_buffer *next_token, cpaimon_error *error) {
  return cp_read_bucket_page(operation, true, out, next_token, error);
}

const cp_dialect cp_oss_dialect = {
    .store_size = sizeof(oss_store),
    .configure = configure,
    .prepare = prepare,
    .classify_failure = classify_failure,
    .read_status = cp_read_status_headers,
    .read_page = read_page,
    .changes = &cp_oss_changes,
    .how_to_log_in = "set fs.oss.accessKeyId and fs.oss.accessKeySecret"};
