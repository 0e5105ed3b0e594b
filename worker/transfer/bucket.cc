#include "worker/transfer/bucket.h"

#include <fcntl.h>

#include <algorithm>

#include "common/json_fields.h"
#include "common/time.h"
#include "worker/transfer/errors.h"

namespace trainyard::transfer {
namespace {

using nlohmann::json;

// From this size on, rclone fetches a file in several streams, for which it has to ask for its size.
constexpr std::uint64_t kLargeBytes = 64 << 20;

bool saysAny(const std::exception& error, std::initializer_list<const char*> phrases) {
  const std::string_view text = error.what();
  return std::ranges::any_of(phrases, [&](const char* words) { return text.find(words) != std::string_view::npos; });
}

bool lacksIdentity(const std::exception& error) {
  return saysAny(error, {"no EC2 IMDS role found", "could not find default credentials"});
}

bool isRefusal(const std::exception& error) {
  return saysAny(error, {"StatusCode: 403", "StatusCode: 401", "Error 403", "Error 401", "ExpiredToken"});
}

Object objectOf(const json& item) {
  const auto time = parseTime(textAt(item, "ModTime"));
  return {textAt(item, "Path"), static_cast<std::uint64_t>(std::max<std::int64_t>(0, item.value("Size", 0LL))),
          time ? std::chrono::nanoseconds(time->time_since_epoch()).count() : 0};
}

json copying(const json& from, const std::string& name, const json& to, const std::string& newName) {
  return {{"srcFs", from}, {"srcRemote", name}, {"dstFs", to}, {"dstRemote", newName}};
}

}  // namespace

Bucket::Bucket(Rclone& rclone, Address address, Use use, fs::path scratch)
    : Store(std::move(scratch)), rclone_(rclone), address_(std::move(address)), use_(use) {}

std::optional<Object> Bucket::find(const std::string& key) {
  try {
    const json reply = json::parse(call("operations/stat", [&](const json& bucket) {
      return json{{"fs", bucket}, {"remote", full(key)}, {"opt", {{"filesOnly", true}, {"noMimeType", true}}}};
    }));
    if (!member(reply, "item").is_object()) return std::nullopt;
    Object object = objectOf(reply["item"]);
    object.key = key;
    return object;
  } catch (const Missing&) {
    return std::nullopt;
  }
}

std::vector<Object> Bucket::listTop(const std::string& folder) { return listing(folder, false); }

std::vector<Object> Bucket::list(const std::string& folder) { return listing(folder, true); }

void Bucket::get(const Object& object, const fs::path& file) {
  call("operations/copyfile", [&](json bucket) {
    if (address_.kind == Address::Kind::S3 && object.size < kLargeBytes) bucket["no_head_object"] = "true";
    json parameters = copying(bucket, full(object.key), Rclone::localFiles(), Rclone::localName(file));
    parameters["_config"] = {{"MultiThreadCutoff", kLargeBytes}};
    return parameters;
  });
}

void Bucket::copy(const std::string& from, const std::string& to) {
  call("operations/copyfile", [&](const json& bucket) { return copying(bucket, full(from), bucket, full(to)); });
}

// The file's own name might not be UTF-8.
void Bucket::put(const fs::path& file, const std::string& key) {
  const File source(file, O_RDONLY);
  call("operations/copyfile", [&](const json& bucket) {
    return copying(Rclone::localFiles(), Rclone::localName(source.lastingPath()), bucket, full(key));
  });
}

void Bucket::remove(const std::string& key) {
  try {
    call("operations/deletefile", [&](const json& bucket) { return json{{"fs", bucket}, {"remote", full(key)}}; });
  } catch (const Missing&) {
  }
}

std::uint64_t Bucket::bytesUnderWay() { return rclone_.bytesUnderWay(this); }

json Bucket::backend(bool anonymous) {
  const Credentials credentials = rclone_.credentials();
  json bucket{{"_root", address_.root},
              {"encoding", kVerbatim},
              {"no_check_bucket", "true"},
              {"env_auth", anonymous ? "false" : "true"}};
  if (address_.kind == Address::Kind::Gcs) {
    bucket.update({{"type", "gcs"}, {"bucket_policy_only", "true"}, {"anonymous", anonymous ? "true" : "false"}});
    if (std::string host = credentials.value({"STORAGE_EMULATOR_HOST"}); !host.empty()) {
      if (host.find("://") == std::string::npos) host.insert(0, "http://");
      bucket["endpoint"] = joinKeys(host, "storage/v1/");
    }
    return bucket;
  }
  const std::string endpoint = credentials.value({"AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"});
  const std::string provider = credentials.value({"RCLONE_S3_PROVIDER"});
  const bool aws = endpoint.empty() || endpoint.find(".amazonaws.com") != std::string::npos;
  bucket.update({{"type", "s3"},
                 {"provider", !provider.empty() ? provider
                              : aws             ? "AWS"
                                                : "Other"},
                 {"region", credentials.value({"AWS_REGION"})},
                 {"use_multipart_etag", "false"},  // see --ignore-checksum
                 {"chunk_size", "8M"},
                 {"copy_cutoff", "512M"},         // larger copies within the bucket go in parallel parts
                 {"disable_checksum", "true"}});  // each part has its own; one of the whole takes a pass of its own
  writeMember(bucket, "endpoint", endpoint);
  return bucket;
}

std::string Bucket::call(const std::string& method, const Parameters& parameters) {
  try {
    return rclone_.call(method, parameters(backend(public_)), this);
  } catch (const Missing&) {
    throw;
  } catch (const GivenUp&) {
    throw;
  } catch (const std::runtime_error& error) {
    public_ = false;
    if (isRefusal(error)) {
      throw std::runtime_error("the bucket " + address_.root +
                               " refuses access; check the Secret or the service account's role: " + error.what());
    }
    if (!lacksIdentity(error)) throw;
  }
  try {
    if (use_ == Use::Read) {
      std::string reply = rclone_.call(method, parameters(backend(true)), this);
      public_ = true;
      return reply;
    }
  } catch (const std::runtime_error& error) {
    if (!isRefusal(error)) throw;
  }
  throw std::runtime_error("there are no credentials for the bucket " + address_.root +
                           "; set secretName, or a serviceAccountName that has a cloud identity");
}

std::vector<Object> Bucket::listing(const std::string& folder, bool deep) {
  const std::string start = full(folder);
  std::string reply;
  try {
    reply = call("operations/list", [&](const json& bucket) {
      const json options{{"recurse", deep}, {"filesOnly", deep}, {"noMimeType", true}};
      return json{{"fs", bucket}, {"remote", start}, {"opt", options}};
    });
  } catch (const Missing&) {
    return {};
  }
  // Each item is dropped once it is read: there may be millions.
  std::vector<Object> objects;
  const json rest = json::parse(reply, [&](int depth, json::parse_event_t event, const json& item) {
    if (depth != 2 || event != json::parse_event_t::object_end) return true;
    Object& object = objects.emplace_back(objectOf(item));
    object.key.erase(0, start.empty() ? 0 : start.size() + 1);
    if (member(item, "IsDir") == true) object.key += "/";
    return false;
  });
  return objects;
}

}  // namespace trainyard::transfer
