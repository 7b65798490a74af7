readers:
  kernels: {type: op_summary_reader}
transforms:
  slow: {type: filter, inputs: [kernels], where: "duration_us > 500 and not (name == 'a')"}
sinks:
  table:
    type: csv
    scope: job
    inputs: [slow]
    file: slow.csv
