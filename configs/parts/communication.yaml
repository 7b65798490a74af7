transforms:
  comm_ops: {type: communication_reader, inputs: {steps: steps}}
  comm_links: {type: communication_matrix_reader, inputs: {steps: steps, operators: comm_ops}}
  comm_picks: {type: link_picks, inputs: [comm_links]}
  comm_groups: {type: communication_groups, inputs: {operators: comm_ops, links: comm_links}}
  packed_ops: {type: cluster_operator_packer, inputs: [comm_ops]}
  packed_links: {type: cluster_link_packer, inputs: [comm_picks]}
