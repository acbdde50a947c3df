#include "io/remote/s3.h"

#include "io/auth/aws.h"
#include "io/auth/aws_profile.h"
#include "io/auth/signing.h"
#include "io/http/dates.h"
#include "io/http/xml.h"
#include "io/remote/buckets.h"
#include "io/remote/change/change.h"
#include "io/remote/change/encryption.h"
#include "io/settings.h"

typedef struct s3_store {
  cp_http_store base;
  const char *bucket;
  const char *endpoint; /* NULL for that of the bucket's region. */
  cp_addressing addressing;
  bool requester_pays;
  cp_region first_region;
  cp_aws_login login;
  cp_region region; /* Only the I/O thread touches it, and corrects it when told to. */
} s3_store;

/* A region goes into host names, so it must be a plain word. */
static bool set_region(cp_region *region, cp_bytes name) {
  if (!cp_is_word(name, "-_") || name.size >= sizeof region->name) return false;
  memcpy(region->name, name.data, name.size);
  region->name[name.size] = '\0';
  return true;
}

static bool looks_like_region(cp_bytes label) {
  return label.size > 4 && label.data[2] == '-' && label.data[label.size - 2] == '-';
}

bool cp_s3_parse_endpoint(const char *endpoint, cp_region *region) {
  cp_bytes authority = cp_url_authority(endpoint);
  const char *host = (const char *)authority.data;
  const char *domain = memmem(host, authority.size, ".amazonaws.com", strlen(".amazonaws.com"));
  if (domain == NULL) return false;
  bool is_plain = cp_starts_with(endpoint, "https://s3.");
  cp_bytes label;
  for (int count = 0; host < domain && cp_take_item(&host, '.', &label); count++) {
    if (label.size > 3 && memcmp(label.data, "s3-", 3) == 0) {
      label = cp_bytes_of(label.data + 3, label.size - 3);
    }
    if (looks_like_region(label)) {
      set_region(region, label);
    } else if (count > 0) {
      is_plain = false;
    }
  }
  return is_plain;
}

static CP_STATUS choose_endpoint(s3_store *store, const cp_options *profile, cpaimon_error *error) {
  const cp_options *settings = &store->base.settings;
  const char *region = cp_setting(settings, "endpoint.region", "region");
  const char *fallback = cp_or(cp_environment("AWS_REGION", "AWS_DEFAULT_REGION"),
                               cp_or(cp_setting(profile, "region"), "us-east-1"));
  if (!set_region(&store->region, cp_bytes_of_text(cp_or(region, fallback)))) {
    return cp_fail(error, CPAIMON_INVALID, "s3.region must be a name such as us-east-1");
  }
  const char *endpoint = cp_or(cp_setting(settings, "endpoint"),
                               cp_or(cp_environment("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"),
                                     cp_setting(profile, "endpoint_url")));
  if (endpoint == NULL) return CPAIMON_OK;
  const char *scheme =
      cp_options_is(settings, "connection.ssl.enabled", "false") ? "http" : "https";
  CP_TRY(cp_url_parse(&store->base.arena, endpoint, scheme, "s3.endpoint", &endpoint, error));
  if (!cp_s3_parse_endpoint(endpoint, &store->region)) store->endpoint = endpoint;
  return CPAIMON_OK;
}

static cp_addressing choose_addressing(const s3_store *store) {
  const char *by_path = cp_setting(&store->base.settings, "path-style-access", "path.style.access");
  if (cp_is_true(by_path)) return CP_ADDRESS_BY_PATH;
  return cp_usual_addressing(cp_or(store->endpoint, "https://s3.amazonaws.com"), store->bucket);
}

static CP_STATUS configure(cp_http_store *base, const cp_options *options, cp_location_parts place,
                           cpaimon_error *error) {
  s3_store *store = (s3_store *)base;
  CP_TRY(cp_keep_bucket_name(base, place.authority, &store->bucket, error));
  const char *prefixes[] = {
      CP_TRY_ALLOC(cp_arena_format(&base->arena, "s3.bucket.%s.", store->bucket), error),
      CP_TRY_ALLOC(cp_arena_format(&base->arena, "fs.s3a.bucket.%s.", store->bucket), error),
      "s3.",
      "s3a.",
      "fs.s3a.",
      "fs.s3.",
      "hadoop.fs.s3a.",
      NULL};
  CP_TRY(cp_settings_gather(options, prefixes, &base->settings, error));

  cp_options profile = {0};
  cpaimon_status status =
      cp_aws_profile_read(cp_aws_chosen_profile(&base->settings), &profile, error);
  /* Files that we may not read matter only if credentials are sought in them. */
  if (status != CPAIMON_NO_MEMORY) status = choose_endpoint(store, &profile, error);
  cp_options_destroy(&profile);
  CP_TRY(status);

  store->addressing = choose_addressing(store);
  store->requester_pays = cp_is_true(cp_setting(&base->settings, "requester.pays.enabled"));
  /* A bucket's name is unique among all regions of a domain. */
  base->store.endpoint = cp_or(store->endpoint, cp_aws_domain(store->region.name));
  store->first_region = store->region;
  store->login = (cp_aws_login){&base->settings, base->http, store->first_region.name};
  base->credentials.fetch = cp_aws_fetch_credential;
  base->credentials.context = &store->login;
  /* Over TLS a signed MD5 is enough, and spares a second pass over every byte. */
  base->signs_content = store->endpoint != NULL && cp_starts_with(store->endpoint, "http://");
  return cp_configure_s3_encryption(base, error);
}

static void prepare(cp_store_operation *operation, cp_request *request) {
  const s3_store *store = (const s3_store *)operation->store;
  const char *region = store->region.name;
  const char *endpoint = store->endpoint;
  if (endpoint == NULL) {
    endpoint = cp_request_format(request, "https://s3.%s.%s", region, cp_aws_domain(region));
  }
  cp_address_bucket(request, operation, endpoint, store->bucket, store->addressing);
  if (cp_operation_is_change(operation)) cp_prepare_s3_change(operation, store->bucket);
  if (store->requester_pays) cp_request_set_header(request, "x-amz-request-payer", "requester");
  const cp_keys *keys = cp_keys_of(operation->credential);
  if (keys->id != NULL) cp_sign_for_aws(request, &(cp_signer){keys, region, cp_now_millis()}, "s3");
}

/* The region that a refusal says the bucket is in, or NULL. */
static const char *region_told(cp_reply *reply) {
  const char *region = cp_options_get(&reply->headers, "x-amz-bucket-region");
  if (region != NULL || !cp_reply_reason_is(reply, "AuthorizationHeaderMalformed")) return region;
  static const char *const names[] = {"Region"};
  cpaimon_status status =
      cp_xml_find(&reply->headers.text, cp_reply_body(reply), names, 1, &region, NULL);
  return status == CPAIMON_OK ? region : NULL;
}

/* The store's region will not do for this: another reply may have corrected it since. */
static bool was_meant_for(const cp_request *request, const char *region) {
  const char *signature = cp_or(cp_pairs_get(&request->headers, "authorization"), "");
  return strstr(signature[0] ? signature : request->origin, region) != NULL;
}

static cp_retry_decision classify_failure(cp_store_operation *operation) {
  s3_store *store = (s3_store *)operation->store;
  cp_reply *reply = &operation->call.reply;
  const char *region = reply->code / 100 == 3 || reply->code == 400 ? region_told(reply) : NULL;
  if (region != NULL && !was_meant_for(&operation->call.request, region) &&
      set_region(&store->region, cp_bytes_of_text(region))) {
    return CP_RETRY_ELSEWHERE;
  }
  /* The refusal of a HEAD has no body to give a reason in. */
  bool is_unexplained =
      operation->kind == CP_STORE_STAT && (reply->code == 400 || reply->code == 403);
  operation->has_stale_credential = cp_keys_of(operation->credential)->token != NULL &&
                                    (is_unexplained || cp_reply_reason_is(reply, "ExpiredToken") ||
                                     cp_reply_reason_is(reply, "TokenRefreshRequired") ||
                                     cp_reply_reason_is(reply, "InvalidAccessKeyId"));
  /* A conditional put gets a 409 while another is under way. */
  bool may_pass = cp_reply_reason_is(reply, "RequestTimeout") ||
                  cp_reply_reason_is(reply, "BadDigest") ||
                  cp_reply_reason_is(reply, "ConditionalRequestConflict") ||
                  cp_reply_reason_is(reply, "OperationAborted");
  return may_pass ? CP_RETRY_AFTER_PAUSE : CP_RETRY_BY_STATUS;
}

static CP_STATUS read_page(const cp_store_operation *operation, cp_listing *out,
                           cp_buffer *next_token, cpaimon_error *error) {
  return cp_read_bucket_page(operation, false, out, next_token, error);
}

const cp_dialect cp_s3_dialect = {
    .store_size = sizeof(s3_store),
    .configure = configure,
    .prepare = prepare,
    .classify_failure = classify_failure,
    .read_status = cp_read_status_headers,
    .read_page = read_page,
    .changes = &cp_s3_changes,
    .how_to_log_in = "set s3.access-key and s3.secret-key, or AWS's variables, profile or role"};
