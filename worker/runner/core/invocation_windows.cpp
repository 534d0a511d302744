#include "worker/runner/core/invocation_windows.hpp"

#include <algorithm>
#include <sstream>

#include "common/base/error.hpp"
#include "common/base/text.hpp"
#include "common/os/api_windows.hpp"
#include "common/os/host.hpp"

namespace traygrid::runner {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t longest_line = 32'766;
constexpr std::size_t longest_shell_line = 8191;
// No quoting keeps these harmless, for a batch file reads its arguments anew wherever it uses them.
constexpr std::string_view shell_syntax = "\"%!^&|<>\r\n";

std::vector<std::string> entries_of(const std::string& list) {
  std::vector<std::string> entries;
  std::istringstream stream(replace_all(list, "\"", ""));
  for (std::string entry; std::getline(stream, entry, path_separator);) {
    if (!entry.empty()) entries.push_back(entry);
  }
  return entries;
}

// Making it absolute also drops the dots and spaces that Windows would ignore at its end.
fs::path file_if_there(const fs::path& name) {
  const DWORD attributes = ::GetFileAttributesW(name.c_str());
  const bool is_file = attributes != INVALID_FILE_ATTRIBUTES && (attributes & FILE_ATTRIBUTE_DIRECTORY) == 0;
  return is_file ? fs::absolute(name) : fs::path();
}

// As the shell does: in the working folder, and then along PATH.
fs::path find_program(const Process& process) {
  const fs::path name = process.argv.front();
  std::vector<std::string> folders{""};
  if (!name.has_parent_path())
    std::ranges::move(entries_of(process.environment.at("PATH")), std::back_inserter(folders));
  std::vector<std::string> endings = entries_of(process.environment.at("PATHEXT"));
  endings.insert(name.has_extension() ? endings.begin() : endings.end(), "");
  for (const std::string& folder : folders) {
    for (const std::string& ending : endings) {
      fs::path found = file_if_there((process.folder / folder / name) += lower_case(ending));
      if (!found.empty()) return found;
    }
  }
  throw not_found("{}; send it with --input, or a command of the shell's as cmd /c \"...\"",
                  name.has_parent_path() ? "there is no such file on the worker, or its sandbox hides it"
                                         : "it is not on the worker's PATH");
}

std::string batch_argument(const std::string& word) {
  if (word.find_first_of(shell_syntax) != std::string::npos) {
    throw bad_input(
        "a batch file would take '{}' for part of a command, since it has one of \" % ! ^ & | < > or a line "
        "break; run the program itself, or have the file read the value from a variable",
        excerpt(word));
  }
  const bool is_plain = !word.empty() && std::ranges::all_of(word, [](char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 ||
           std::string_view("-+_.:/\\").find(letter) != std::string_view::npos;
  });
  return is_plain ? word : '"' + word + '"';
}

// With /s, the shell takes what is between the outer quotation marks as it stands.
Invocation in_shell(const std::string& text) {
  const fs::path shell =
      fs::path(environment_variable("SystemRoot").value_or(R"(C:\Windows)")) / "System32" / "cmd.exe";
  return {shell, widen(fmt::format(R"(cmd.exe /d /s /c "{}")", text))};
}

Invocation of_batch_file(const fs::path& file, std::span<const std::string> arguments) {
  if (file.string().find('%') != std::string::npos)
    throw bad_input("the path of a batch file cannot have a % in it");
  std::string text = '"' + file.string() + '"';
  for (const std::string& argument : arguments) text += ' ' + batch_argument(argument);
  return in_shell(text);
}

Invocation of_program(const fs::path& program, std::vector<std::string> words) {
  const std::string ending = lower_case(program.extension().string());
  if (ending == ".bat" || ending == ".cmd") return of_batch_file(program, std::span(words).subspan(1));
  const bool is_shell = lower_case(program.filename().string()) == "cmd.exe";
  if (is_shell && words.size() == 3 && lower_case(words[1]) == "/c") return in_shell(words[2]);
  words.front() = program.string();
  return {program, join_command_line(words)};
}

}  // namespace

Invocation invocation_of(const Process& process) {
  Invocation invocation = of_program(find_program(process), process.argv);
  const std::size_t longest = invocation.program.filename() == "cmd.exe" ? longest_shell_line : longest_line;
  if (invocation.command_line.size() > longest)
    throw bad_input(
        "its arguments are longer than the {} characters that Windows passes on; put them in a file",
        longest);
  return invocation;
}

}  // namespace traygrid::runner
