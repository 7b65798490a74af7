#include "stages/captures/msprof_commands.hpp"

#include <algorithm>

#include "tracemill/text.hpp"

namespace tracemill::captures {
namespace {

std::string shell_word(const std::string& word) {
  const auto is_plain = [](char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') ||
           std::string_view("_-+=,./:@").find(c) != std::string_view::npos;
  };
  if (std::all_of(word.begin(), word.end(), is_plain)) return word;
  std::string quoted = "'";
  for (const char c : word)
    quoted += c == '\'' ? std::string_view(R"('\'')") : std::string_view(&c, 1);
  return quoted + '\'';
}

}  // namespace

std::vector<Command> msprof_commands(const std::string& program, const std::string& prof_folder) {
  const std::string output = "--output=" + prof_folder;
  return {{program, "--export=on", output},
          {program, "--analyze=on", "--rule=communication,communication_matrix", output}};
}

std::string as_shell_text(const std::vector<Command>& commands) {
  std::vector<std::string> lines;
  for (Command words : commands) {
    std::transform(words.begin(), words.end(), words.begin(), shell_word);
    lines.push_back(join(words, " "));
  }
  return join(lines, " && ");
}

}  // namespace tracemill::captures
