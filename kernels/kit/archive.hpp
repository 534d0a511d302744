// How values pass from step to step. Only one version of one app ever reads what it has written.
//
// A file holds a value's numbers in their order, as they lie in memory. A vector is preceded by its length,
// unless it ends the file. So the file of a vector is just its values, and can be a part of an output.
//
// A small value may be text instead, which needs no file: the same numbers, with a space after each.
#pragma once

#include <algorithm>
#include <cstring>

#include "kernels/kit/description.hpp"
#include "kernels/kit/fields.hpp"
#include "kernels/kit/files.hpp"

namespace tg {

// Names a value that lies in a file. A pack gets the files that its stage names, and the files that the job's
// state names are kept.
template <typename T>
struct Shared {
  std::string file;

  explicit operator bool() const { return !file.empty(); }
};

namespace detail {

// Reads or writes one value. Both go through the same calls, in the same order.
class Archive {
 public:
  static constexpr std::size_t most_text_bytes = 1024;

  Archive() : is_text_(true) {}
  explicit Archive(std::string text) : is_reading_(true), is_text_(true), buffer_(std::move(text)) {}
  Archive(traygrid::Outputs& outputs, std::string file) : outputs_(&outputs), file_(std::move(file)) {}
  explicit Archive(const traygrid::Source& source) : is_reading_(true), source_(&source) {}

  template <typename T>
  void write(const T& value) {
    pass(value, true);
  }
  template <typename T>
  T read() {
    T value{};
    pass(value, true);
    return value;
  }

  // Ends the writing of a file.
  void flush() {
    outputs_->append(file_, std::as_bytes(std::span(buffer_)));
    buffer_.clear();
  }
  // Ends the writing of text. Gives nothing if the value is too long for that, or has strings that are not
  // ASCII.
  std::optional<std::string> text() const { return overflows_ ? std::nullopt : std::optional(buffer_); }
  // Those that were named by what has been written.
  const std::vector<std::string>& files() const { return files_; }

 private:
  static constexpr std::size_t buffer_bytes = 1 << 16;

  template <typename T>
  void pass(Shared<T>& shared, bool is_last) {
    pass(shared.file, is_last);
    if (shared) files_.push_back(shared.file);
  }

  // Only what is being written can be constant, and that is not changed.
  template <typename T>
  void pass(const T& value, bool is_last) {
    pass(const_cast<T&>(value), is_last);
  }

  template <typename T>
  void pass(T& value, bool is_last) {
    if constexpr (Scalar<T>) {
      is_text_ ? pass_as_text(value) : pass_bytes(&value, sizeof value);
    } else if constexpr (Complex<T>) {
      pass(reinterpret_cast<std::array<typename T::value_type, 2>&>(value), false);
    } else if constexpr (Optional<T>) {
      bool has_value = value.has_value();
      pass(has_value, false);
      if (has_value) pass(value ? *value : value.emplace(), is_last);
    } else if constexpr (HasStoredForm<T>) {
      auto form = is_reading_ ? decltype(value.stored())() : value.stored();
      pass(form, is_last);
      if (is_reading_) value = T::restored(form);
    } else if constexpr (requires { typename T::mapped_type; }) {
      std::vector<std::pair<typename T::key_type, typename T::mapped_type>> entries(value.begin(),
                                                                                    value.end());
      pass(entries, is_last);
      if (is_reading_) value = T(entries.begin(), entries.end());
    } else if constexpr (std::ranges::range<T>) {
      pass_range(value, is_last);
    } else {
      constexpr std::size_t count = std::tuple_size_v<FieldsOf<T>>;
      for_each_field(value,
                     [&](auto& field, std::size_t place) { pass(field, is_last && place + 1 == count); });
    }
  }

  template <typename Values>
  void pass_range(Values& values, bool is_last) {
    using Value = typename Values::value_type;
    if constexpr (!Array<Values>) {
      std::uint64_t length = values.size();
      if (!is_last || is_text_ || !Dense<Value>) {
        pass(length, false);
      } else if (is_reading_) {
        length = bytes_left() / sizeof(Value);
      }
      if (is_reading_ && length > bytes_left()) throw std::length_error("a stored value is cut short");
      if (is_reading_) values.resize(length);
    }
    if constexpr (Dense<Value>) {
      if (!is_text_ || std::is_same_v<Value, char>)
        return pass_bytes(values.data(), values.size() * sizeof(Value));
    }
    for (auto next = values.begin(); next != values.end() && !overflows_; ++next) pass(*next, false);
  }

  template <typename T>
  void pass_as_text(T& value) {
    std::conditional_t<std::is_floating_point_v<T>, T, std::int64_t> number{};
    if (!is_reading_) {
      std::string text = text_of(static_cast<decltype(number)>(value)) + ' ';
      return pass_bytes(text.data(), text.size());
    }
    const auto [end, error] =
        std::from_chars(buffer_.data() + used_, buffer_.data() + buffer_.size(), number);
    if (error != std::errc() || *end != ' ') throw std::length_error("a stored value is cut short");
    used_ = end + 1 - buffer_.data();
    value = static_cast<T>(number);
  }

  std::uint64_t bytes_left() const {
    return buffer_.size() - used_ + (is_text_ ? 0 : source_->size() - offset_);
  }

  void pass_bytes(void* data, std::size_t size) {
    const std::span bytes(static_cast<char*>(data), size);
    if (is_reading_) return read_bytes(bytes);
    if (is_text_) {
      overflows_ |= buffer_.size() + size > most_text_bytes ||
                    std::ranges::any_of(bytes, [](char letter) { return letter < ' ' || letter > '~'; });
      if (overflows_) return;
    } else if (buffer_.size() + size > buffer_bytes) {
      flush();
      if (size > buffer_bytes) return outputs_->append(file_, std::as_bytes(bytes));
    }
    buffer_.append(bytes.data(), size);
  }

  void read_bytes(std::span<char> bytes) {
    if (bytes.size() > bytes_left()) throw std::length_error("a stored value is cut short");
    const std::size_t buffered = buffer_.copy(bytes.data(), bytes.size(), used_);
    used_ += buffered;
    bytes = bytes.subspan(buffered);
    if (bytes.empty()) return;
    const bool is_large = bytes.size() >= buffer_bytes;
    buffer_.resize(is_large ? 0 : std::min<std::uint64_t>(buffer_bytes, source_->size() - offset_));
    const std::span<char> target = is_large ? bytes : buffer_;
    source_->read(offset_, std::as_writable_bytes(target));
    offset_ += target.size();
    used_ = buffer_.copy(bytes.data(), bytes.size());
  }

  bool is_reading_ = false;
  bool is_text_ = false;
  bool overflows_ = false;
  std::string buffer_;
  std::size_t used_ = 0;  // So much of the buffer has been read.
  const traygrid::Source* source_ = nullptr;
  std::uint64_t offset_ = 0;  // So much of the source has been read.
  traygrid::Outputs* outputs_ = nullptr;
  std::string file_;
  std::vector<std::string> files_;
};

// Traygrid compares two runs' files by the ends of their names: those of floats or doubles within a
// tolerance, and others exactly. The lengths of vectors among them read as numbers that are all but zero.
template <typename T>
constexpr const char* ending_for() {
  constexpr Numbers numbers = numbers_of<T>();
  if (numbers.has_others || numbers.has_floats == numbers.has_doubles) return "";
  return numbers.has_floats ? ".f32" : ".f64";
}

}  // namespace detail

template <typename T>
void store(traygrid::Outputs& outputs, const std::string& file, const T& value) {
  detail::Archive archive(outputs, file);
  archive.write(value);
  archive.flush();
}

template <typename T>
T load(const traygrid::Source& source) {
  return detail::Archive(source).read<T>();
}

}  // namespace tg
