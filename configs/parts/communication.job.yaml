sinks:
  cluster_groups: {type: communication_group_viewer, inputs: [comm_groups]}
  cluster_step_times:
    type: cluster_step_trace_time_viewer
    inputs: {groups: comm_groups, times: step_times}
  cluster_communication:
    type: cluster_communication_viewer
    inputs: {groups: comm_groups, operators: packed_ops}
  cluster_matrix:
    type: cluster_communication_matrix_viewer
    inputs: {groups: comm_groups, links: packed_links}
