# One Perfetto trace of the job, with its ranks on one clock.
extends: base
replaceable: [perfetto, perfetto_packets, verdict, perfetto_files]

transforms:
  perfetto:         {type: perfetto_plan, inputs: [diagnosis]}
  perfetto_packets: {type: perfetto_encoder, inputs: {plan: perfetto, events: timeline}}

sinks:
  verdict:        {type: verdict, inputs: [assessment]}
  perfetto_files: {type: perfetto_writer, inputs: {plan: perfetto, chunks: perfetto_packets}}
  kernel_check:
    type: kernel_table_check
    inputs: {kernels: [kernel_rows, db_kernels], statistics: op_statistics, step_times: step_times}
