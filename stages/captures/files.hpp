// Listing a capture's files, and giving each the role that its name and its place allow.
#pragma once

#include <initializer_list>
#include <string>

#include "stages/captures/candidate.hpp"

namespace tracemill::captures {

constexpr ProblemKind folder_unreadable{"folder_unreadable", Severity::damage};

/// Adds the files directly in `folder`. Only those of the given origins get a role.
void add_files(Candidate& candidate, const Folder& folder, std::initializer_list<Origin> origins);

/// Like add_files, and adds the files in the folders below, without roles.
void add_tree(Candidate& candidate, const Folder& folder,
              std::initializer_list<Origin> origins = {});

/// Adds what is below `candidate.prof`, and the files directly in it unless it is the capture.
void add_prof_folder(Candidate& candidate);

/// Of a file that is there both plain and compressed, leaves the role to the plain one.
void prefer_plain_files(Candidate& candidate);

}  // namespace tracemill::captures
