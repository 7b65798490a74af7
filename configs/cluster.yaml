# Job-wide results only: the cluster files, the findings and the report. It rewrites no timeline.
extends: base
replaceable: [comm_groups, packed_ops, packed_links, profile, verdict, report, profile_file,
  cluster_groups, cluster_step_times, cluster_communication, cluster_matrix]

readers:
  # A database has a row for each kernel and counter. MFU needs these, with or without the prefix.
  db_rows:
    counters: [aic_mac_time, aic_total_cycles, aic_total_time, aic_cube_fops,
               mac_time, total_cycles, total_time, cube_fops]

transforms:
  packed_ops:   {type: cluster_operator_packer, inputs: [comm_ops]}
  packed_links: {type: cluster_link_packer, inputs: [comm_picks]}
  profile:      {type: run_profiler, inputs: {analysis: assessment, digests: digest}}

sinks:
  verdict:        {type: verdict, inputs: [assessment]}
  report:         {type: report, inputs: {digests: digest, analysis: assessment}}
  profile_file:   {type: run_profile_writer, inputs: [profile]}
  efficiency_table:
    {type: csv, inputs: [operator_efficiency], scope: job, file: operator_efficiency.csv}
  cluster_groups: {type: communication_group_writer, inputs: [comm_groups]}
  cluster_step_times:
    type: cluster_step_trace_time_writer
    inputs: {groups: comm_groups, times: step_times}
  cluster_communication:
    type: cluster_communication_writer
    inputs: {groups: comm_groups, operators: packed_ops}
  cluster_matrix:
    type: cluster_communication_matrix_writer
    inputs: {groups: comm_groups, links: packed_links}
  cluster_database:
    type: cluster_database_writer
    inputs: {groups: comm_groups, times: step_times, operators: packed_ops, links: packed_links}
  kernel_check:
    type: kernel_table_check
    inputs: {kernels: [kernel_rows, db_kernels], statistics: op_statistics, step_times: step_times}
