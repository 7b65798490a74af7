# Each capture's longest idle gaps, and the longest of the whole job.
plugins: [build/idle_gaps.so]
readers:
  kernels: {type: op_summary_reader}
  ranges: {type: op_range_reader}
transforms:
  gaps: {type: idle_gaps, inputs: {kernels: kernels, host: ranges}}
  longest: {type: top, inputs: [gaps], scope: job, by: duration_us, count: 20}
sinks:
  rank_gaps: {type: csv, inputs: [gaps], file: idle_gaps.csv}
  job_gaps: {type: csv, inputs: [longest], scope: job, file: idle_gaps.csv}
