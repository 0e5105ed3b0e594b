#include "operator/kube/base64.h"

#include <openssl/evp.h>

#include <cctype>
#include <stdexcept>
#include <vector>

namespace trainyard::kube {

std::string encodeBase64(const std::string& bytes) {
  std::vector<unsigned char> text((bytes.size() + 2) / 3 * 4 + 1);
  const int size = EVP_EncodeBlock(text.data(), reinterpret_cast<const unsigned char*>(bytes.data()),
                                   static_cast<int>(bytes.size()));
  return {text.begin(), text.begin() + size};
}

std::string decodeBase64(const std::string& text) {
  std::vector<unsigned char> digits(text.begin(), text.end());
  std::erase_if(digits, [](unsigned char letter) { return std::isspace(letter) != 0; });
  std::vector<unsigned char> bytes(digits.size());
  int size = EVP_DecodeBlock(bytes.data(), digits.data(), static_cast<int>(digits.size()));
  // OpenSSL counts the padding as bytes.
  for (auto digit = digits.rbegin(); digit != digits.rend() && *digit == '='; ++digit) --size;
  if (size < 0) throw std::runtime_error("not valid base64");
  return {bytes.begin(), bytes.begin() + size};
}

}  // namespace trainyard::kube
