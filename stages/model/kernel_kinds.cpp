#include "tracemill/ascend/kernel_kinds.hpp"

#include <algorithm>
#include <array>

#include "stages/database/files.hpp"
#include "tracemill/ascend/capture.hpp"
#include "tracemill/ascend/hccl.hpp"
#include "tracemill/text.hpp"

namespace tracemill {
namespace {

constexpr auto conversion_types = std::to_array<std::string_view>(
    {"Cast", "TransData", "TransDataRNN", "Transpose", "TransposeD", "TensorMove", "ViewCopy",
     "AsStrided", "Identity", "MemcpyAsync"});

/// Chips with one kind of core call every task AI_CORE, so there only the type tells.
constexpr auto matrix_words =
    std::to_array<std::string_view>({"matmul", "gemm", "conv2d", "conv3d", "convolution",
                                     "attention", "fullyconnection", "dynamicrnn", "dynamicgru"});

bool is_matrix_type(std::string_view type) {
  const std::string lower = to_lower(type);
  return std::ranges::any_of(matrix_words,
                             [&](std::string_view word) { return contains(lower, word); });
}

}  // namespace

KernelKind kind_of(const Kernel& kernel) {
  if (hccl::is_operator(kernel)) return KernelKind::communication;
  if (hccl::communicates(kernel)) return KernelKind::drives_communication;
  if (kernel.core == "AI_CPU") return KernelKind::aicpu;
  if (std::ranges::count(conversion_types, kernel.type.view()) > 0) return KernelKind::conversion;
  if (kernel.core == "MIX_AIC") return KernelKind::matrix;
  if (kernel.core == "AI_VECTOR_CORE" || kernel.core == "MIX_AIV") return KernelKind::vector;
  // At Level0 a kernel has no type, but is named after one.
  const bool has_type = !kernel.type.empty() && kernel.type != "N/A";
  if (is_matrix_type((has_type ? kernel.type : kernel.name).view())) return KernelKind::matrix;
  if (kernel.core != "AI_CORE") return KernelKind::other;
  return kernel.cube_fops.value_or(0) > 0 ? KernelKind::matrix : KernelKind::vector;
}

std::string_view to_string(KernelKind kind) {
  constexpr auto names =
      std::to_array<std::string_view>({"communication", "drives_communication", "matrix", "vector",
                                       "conversion", "aicpu", "other"});
  return names.at(static_cast<std::size_t>(kind));
}

bool has_partial_kernels(const CaptureOutcome& outcome) {
  if (outcome.capture == nullptr) return false;
  const std::vector<InputFile>& files = outcome.capture->files;
  return std::ranges::any_of(outcome.problems, [&](const Problem& problem) {
    if (problem.severity != Severity::damage) return false;
    if (problem.code.starts_with("raw_") || problem.code == "kernel_rows_missing" ||
        database::costs_timing(problem)) {
      return true;
    }
    const auto file = std::ranges::find(files, problem.place.file, &InputFile::name);
    return file != files.end() &&
           (file->role == role::op_summary || file->role == role::kernel_details);
  });
}

}  // namespace tracemill
