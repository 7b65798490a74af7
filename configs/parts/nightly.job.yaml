transforms:
  profile: {type: run_profiler, inputs: {analysis: diagnosis, digests: digest}}
sinks:
  profile_file: {type: run_profile_writer, inputs: [profile]}
